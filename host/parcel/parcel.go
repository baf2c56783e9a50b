// Package parcel moves files between machines, as a tar stream. Neither side follows a link out of its folder.
package parcel

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/maiaos/maia/host/durable"
)

// Pack writes the named files and folders of a folder, and skips those that are missing. Only files and links go.
func Pack(to io.Writer, folder string, names ...string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	archive := tar.NewWriter(to)
	for _, name := range names {
		if err := add(archive, root, filepath.Clean(name)); err != nil {
			return err
		}
	}
	return archive.Close()
}

func add(archive *tar.Writer, root *os.Root, name string) error {
	if target, err := root.Readlink(name); err == nil {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target})
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)  // an agent may have left a pipe
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENXIO) { // the second is a socket
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		children, err := file.Readdirnames(0)
		for _, child := range children {
			err = cmp.Or(err, add(archive, root, filepath.Join(name, child)))
		}
		return err
	case !info.Mode().IsRegular():
		return nil
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.CopyN(archive, file, info.Size())
	return err
}

// Unpack fills a new folder, and returns the names that it wrote.
func Unpack(from io.Reader, folder string) (names []string, _ error) {
	if err := cmp.Or(durable.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for archive := tar.NewReader(from); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		if err := cmp.Or(root.MkdirAll(filepath.Dir(header.Name), 0o700), extract(root, header, archive)); err != nil {
			return nil, err
		}
		names = append(names, header.Name)
	}
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeSymlink {
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, header.FileInfo().Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
