package headstart

import (
	"syscall"
	"unsafe"
)

// mapHeap has the kernel map the pages that the libraries are about to fill, which spares them a fault for each.
// It changes no byte, so a wrong guess or a refusal costs only time.
func mapHeap(edge []byte) {
	const (
		populateWrite = 23 // MADV_POPULATE_WRITE
		step, filled  = 128 << 10, 1280 << 10
	)
	for offset := uintptr(0); offset < filled; offset += step {
		_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, uintptr(unsafe.Pointer(&edge[0]))+offset, step, populateWrite)
	}
}
