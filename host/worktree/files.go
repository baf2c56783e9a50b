package worktree

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isFolder is false for a symbolic link to one.
func isFolder(info fs.FileInfo, err error) bool { return err == nil && info.IsDir() }

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// readOptional reads a trusted file. A missing one is empty.
func readOptional(path string) (string, error) {
	data, err := os.ReadFile(path)
	return string(data), unlessMissing(err)
}

// replaceFile fills a file and then gives it its name, so that a reader sees all of it or none.
func replaceFile(path string, fill func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Chmod(0o644), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

// writeFile leaves a file that has this content alone, since replacing it would drop a mount on it.
func writeFile(path, content string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == content {
		return nil
	}
	return replaceFile(path, func(file *os.File) error {
		_, err := file.WriteString(content)
		return err
	})
}

// copyFile keeps the modification time, by which git judges which entries of an index it must check again.
// A missing source removes the copy.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return errors.Join(unlessMissing(err), unlessMissing(os.Remove(to)))
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return replaceFile(to, func(file *os.File) error {
		_, err := io.Copy(file, source)
		return errors.Join(err, os.Chtimes(file.Name(), info.ModTime(), info.ModTime()))
	})
}

// readNote returns a cached value, or the zero value when it is missing or damaged.
func readNote[T any](path string) T {
	var note, none T
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &note) != nil {
		return none
	}
	return note
}

func writeNote[T any](path string, note T) error {
	data, err := json.Marshal(note)
	if err != nil {
		return err
	}
	return writeFile(path, string(data))
}

// stamp changes when one of these files or folders does.
func stamp(paths []string) string {
	sum := sha256.New()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// walk visits name and all below it, following no link. Unlike fs.WalkDir it takes names that are not UTF-8.
func walk(root *os.Root, name string, visit func(name string, info fs.FileInfo) error) error {
	info, err := root.Lstat(name)
	if err != nil {
		return unlessMissing(err)
	}
	if err := visit(name, info); err != nil || !info.IsDir() {
		return err
	}
	children, err := list(root, name)
	for _, child := range children {
		if err := walk(root, filepath.Join(name, child), visit); err != nil {
			return err
		}
	}
	return err
}

func list(root *os.Root, name string) ([]string, error) {
	folder, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(0)
}

// openUntrusted opens a regular file, and never waits on a pipe that took its place.
func openUntrusted(root *os.Root, name string) (*os.File, error) {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(err, fmt.Errorf("%s is not a regular file", name))
	}
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// removeIn removes name and all below it, read-only folders included.
func removeIn(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	err := walk(root, name, func(name string, info fs.FileInfo) error {
		if info.IsDir() {
			return root.Chmod(name, 0o700)
		}
		return nil
	})
	return errors.Join(err, root.RemoveAll(name))
}

// remove is removeIn for a path whose parent is trusted.
func remove(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return unlessMissing(err)
	}
	defer parent.Close()
	return removeIn(parent, filepath.Base(path))
}
