// Package socket opens Unix sockets at paths of any length.
package socket

import (
	"context"
	"net"
	"os"
	"path/filepath"
)

// longest is what fits in a socket address on macOS; Linux allows four bytes more.
const longest = 103

// Dial connects to the socket at path.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	return viaShortPath(path, func(short string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", short)
	})
}

// Listen serves a socket at path. The caller removes the file.
func Listen(path string) (net.Listener, error) {
	return viaShortPath(path, func(short string) (net.Listener, error) {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: short})
		if err != nil {
			return nil, err
		}
		listener.SetUnlinkOnClose(false)
		return listener, nil
	})
}

// viaShortPath reaches a long path through a private link that lasts for the one call.
func viaShortPath[T any](path string, open func(string) (T, error)) (opened T, err error) {
	if len(path) <= longest {
		return open(path)
	}
	private, err := os.MkdirTemp("/tmp", "maia") // not TMPDIR, which may be long too
	if err != nil {
		return opened, err
	}
	defer os.RemoveAll(private)
	link := filepath.Join(private, "d")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return opened, err
	}
	return open(filepath.Join(link, filepath.Base(path)))
}
