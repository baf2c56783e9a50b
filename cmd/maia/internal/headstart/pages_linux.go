package headstart

import (
	"syscall"
	"unsafe"
)

// advise changes no byte, so a wrong guess or a refusal costs only time.
func advise(from, size, advice uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, from, size, advice)
}

// afterCode has a value, so the linker puts it just past the program's code and constants.
var afterCode = [1]byte{1}

// preferLargePages has the kernel read the program into its cache in large pieces, which every later start maps with few faults.
func preferLargePages() {
	const largestPage, largestProgram = 64 << 10, 128 << 20
	end := uintptr(unsafe.Pointer(&afterCode)) &^ (largestPage - 1)
	size := min(end, largestProgram)
	advise(end-size, size, syscall.MADV_HUGEPAGE)
}

// mapHeap has the kernel map the pages that the libraries are about to fill.
func mapHeap(edge []byte) {
	const (
		populateWrite = 23 // MADV_POPULATE_WRITE
		step, filled  = 128 << 10, 1280 << 10
	)
	for offset := uintptr(0); offset < filled; offset += step {
		advise(uintptr(unsafe.Pointer(&edge[0]))+offset, step, populateWrite)
	}
}
