// Package secret keeps keys in files that only their owner can read.
package secret

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/host/durable"
)

// Store is a folder of secrets. Each has a random name, which is all that the database knows.
type Store string

// Put saves a secret, and returns its name. No value has no name.
func (s Store) Put(value string) (name string, err error) {
	if value == "" {
		return "", nil
	}
	name = rand.Text()
	return name, durable.WriteFile(filepath.Join(string(s), name), []byte(value))
}

// Get returns a secret.
func (s Store) Get(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	value, err := os.ReadFile(filepath.Join(string(s), name))
	return string(value), err
}

// Delete removes a secret. One that it misses is removed by the next Sweep.
func (s Store) Delete(name string) {
	if name != "" {
		_ = os.Remove(filepath.Join(string(s), name))
	}
}

// Sweep removes the secrets that a crash left without an owner.
func (s Store) Sweep(inUse []string) {
	files, _ := os.ReadDir(string(s)) // no folder, no secrets
	for _, file := range files {
		if !slices.Contains(inUse, file.Name()) {
			s.Delete(file.Name())
		}
	}
}

// Ensure returns the random secret in a file, and makes it on the first call.
func Ensure(path string) (string, error) {
	saved, err := os.ReadFile(path)
	if value := strings.TrimSpace(string(saved)); value != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return value, err
	}
	value := rand.Text() + rand.Text()
	return value, durable.WriteFile(path, []byte(value+"\n"))
}
