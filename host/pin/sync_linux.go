package pin

import (
	"os"

	"golang.org/x/sys/unix"
)

func syncFileSystem(folder string) error {
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Syncfs(int(dir.Fd()))
}
