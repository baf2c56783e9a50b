// Package headstart has a second core do work that a library would otherwise do before every command can start.
//
// Go initializes a package soon after its imports, so this one must import next to nothing.
package headstart

import "hash/crc32"

// The table is built once, and wazero asks for it as it initializes.
func init() { go crc32.MakeTable(crc32.Castagnoli) }
