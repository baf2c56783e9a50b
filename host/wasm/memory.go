package wasm

import (
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// memory is one instance's. It is mapped whole and paid for by the page, so growing copies nothing, the system has it
// back at once, and a refusal to grow can be told from any other trap.
type memory struct {
	mapped  []byte
	refused bool
}

func reserve(limit int) (*memory, error) {
	mapped, err := unix.Mmap(-1, 0, limit, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	return &memory{mapped: mapped}, err
}

func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.mapped)) {
		m.refused = true
		return nil
	}
	return m.mapped[:size]
}

// Free leaves it to release, which is called only once no code can be running.
func (m *memory) Free() {}

func (m *memory) release() { _ = unix.Munmap(m.mapped) } // it fails only for what was never mapped
