// Package home finds a Node's home, and the two things in it that a client needs.
package home

import (
	"os"
	"path/filepath"

	"github.com/maiaos/maia/sdk/op"
)

// Dir is the absolute path of a home.
type Dir string

// Locate returns MAIA_HOME, or ~/.maia. The folder need not exist.
func Locate() (Dir, error) {
	path := os.Getenv("MAIA_HOME")
	if path == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", op.Errorf(op.Invalid, "there is no home folder: %v", err).Next("set MAIA_HOME")
		}
		path = filepath.Join(user, ".maia")
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

// Path joins names onto the home.
func (d Dir) Path(names ...string) string { return filepath.Join(string(d), filepath.Join(names...)) }

// Socket is where the Node serves its API.
func (d Dir) Socket() string { return d.Path("run", "api.sock") }

// Token is the file that holds the operator's credential.
func (d Dir) Token() string { return d.Path("state", "token") }
