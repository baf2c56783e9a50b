// Package headstart shortens the libraries' initialization, which comes before every command and is mostly page faults.
//
// Go initializes a package soon after its imports, so this one must import next to nothing.
package headstart

import "hash/crc32"

func init() {
	preferLargePages()
	edge := make([]byte, 40<<10) // an object this large gets new pages, so it lies where the heap grows
	go func() {
		mapHeap(edge)
		crc32.MakeTable(crc32.Castagnoli) // it is built once, and wazero asks for it
	}()
}
