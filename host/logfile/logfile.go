// Package logfile keeps a log within a size, as a file and the one before it.
package logfile

import (
	"errors"
	"os"
	"path/filepath"
)

// File is a log. It holds no descriptor and is not synced. Its writes must not overlap.
type File struct {
	Path string
	// MaxBytes is the size past which it becomes the older of the two.
	MaxBytes int64
}

func (f File) older() string { return f.Path + ".1" }

// Write appends whole lines.
func (f File) Write(lines []byte) (int, error) {
	if info, err := os.Stat(f.Path); err != nil {
		_ = os.MkdirAll(filepath.Dir(f.Path), 0o700) // then the open fails
	} else if info.Size() > f.MaxBytes {
		_ = os.Rename(f.Path, f.older()) // then it grows until the next write
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	written, err := file.Write(lines)
	return written, errors.Join(err, file.Close())
}

// Trim is for a log that a process has open for appending, which a rename would take along.
func (f File) Trim() {
	if info, err := os.Stat(f.Path); err != nil || info.Size() <= f.MaxBytes {
		return
	}
	if lines, err := os.ReadFile(f.Path); err == nil && os.WriteFile(f.older(), lines, 0o600) == nil {
		_ = os.Truncate(f.Path, 0) // then the next start tries again
	}
}

// Read returns all that is kept, the oldest first.
func (f File) Read() []byte {
	older, _ := os.ReadFile(f.older()) // either may not exist yet
	newer, _ := os.ReadFile(f.Path)
	return append(older, newer...)
}

// Remove deletes all that is kept.
func (f File) Remove() error { return errors.Join(os.RemoveAll(f.Path), os.RemoveAll(f.older())) }
