package node

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgram unmaps the clean pages of this binary. Starting has touched nearly all of them, and a Node uses few again.
// They stay in the page cache, no longer count as in use, and come back at a touch.
func releaseProgram() {
	maps, _ := os.ReadFile("/proc/self/smaps") // without it, nothing is released
	var clean [][2]uintptr
	var program uint64 // the binary is the first file that is mapped
	var mapping struct {
		start, end     uintptr
		access, offset string
		device         string
		inode          uint64
	}
	for line := range strings.Lines(string(maps)) {
		if line[0] < 'A' || line[0] > 'Z' { // the names of a mapping's fields are capitalized
			_, _ = fmt.Sscanf(line, "%x-%x %s %s %s %d", &mapping.start, &mapping.end, &mapping.access, &mapping.offset, &mapping.device, &mapping.inode)
			program = cmp.Or(program, mapping.inode)
			continue
		}
		// A read-only page that was written first, by relocation or a debugger, is anonymous and would be lost.
		size, isAnonymous := strings.CutPrefix(line, "Anonymous:")
		if isAnonymous && strings.TrimSpace(size) == "0 kB" && program != 0 && mapping.inode == program && (mapping.access == "r--p" || mapping.access == "r-xp") {
			clean = append(clean, [2]uintptr{mapping.start, mapping.end - mapping.start})
		}
	}
	for _, pages := range clean {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, pages[0], pages[1], unix.MADV_DONTNEED) // it is only advice
	}
}
