// Package resources measures the machine and trees of processes. What it cannot measure, it says why.
package resources

import (
	"golang.org/x/sys/unix"

	"github.com/maiaos/maia/sdk/op"
)

// Disk returns the room on the file system that holds a path.
func Disk(path string) (op.Disk, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(path, &stat)
	block := uint64(stat.Bsize)
	return op.Disk{Path: path, Total: stat.Blocks * block, Available: stat.Bavail * block}, err
}
