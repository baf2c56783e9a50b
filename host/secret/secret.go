// Package secret keeps keys in the store that a home has chosen, and hides them in text.
package secret

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/op"
)

// patience bounds each call to a store, which may be waiting for a password that nobody will type.
const patience = 5 * time.Second

// MoveCommand puts a Connection's key in the chosen store.
const MoveCommand = "`maia connection update NAME --key-stdin`"

// vault is one kind of store. Each keeps a file for a secret, at path, from before the secret is saved until it is
// gone, so the folder lists all that a home has to sweep. A secret that is not there is fs.ErrNotExist.
type vault interface {
	put(ctx context.Context, path, value string) error
	get(ctx context.Context, path string) (string, error)
	remove(ctx context.Context, path string) error
	// teach makes the secret known to a mask, and waits for nothing but the disk.
	teach(mask *Mask, path string) error
	// remedy is the next step when the store fails.
	remedy() string
}

// Store holds a home's secrets. Each has a random name, which says where it is, and is all that the database knows.
type Store struct {
	// Chosen takes new secrets. The others stay where they are.
	Chosen Kind
	folder string
}

// Open returns the store of a home's gateway keys.
func Open(h layout.Home) (Store, error) {
	chosen, err := readChoice(h.Config())
	return Store{Chosen: chosen, folder: h.Secrets()}, err
}

// Put saves a secret, and returns its name. No value has no name.
func (s Store) Put(ctx context.Context, value string) (name string, err error) {
	if value == "" {
		return "", nil
	}
	name = s.Chosen.newName()
	if err := s.call(ctx, name, func(ctx context.Context, v vault, path string) error { return v.put(ctx, path, value) }); err != nil {
		return "", err
	}
	return name, nil
}

// Get returns a secret.
func (s Store) Get(ctx context.Context, name string) (value string, err error) {
	if name == "" {
		return "", nil
	}
	err = s.call(ctx, name, func(ctx context.Context, v vault, path string) (err error) {
		value, err = v.get(ctx, path)
		return err
	})
	return value, err
}

// Delete removes a secret in the background, so it never blocks. One that it misses is removed by the next Sweep.
func (s Store) Delete(name string) {
	if name == "" {
		return
	}
	go func() {
		if err := s.remove(context.Background(), name); err != nil && !op.Is(err, op.NotFound) {
			slog.Warn("an unused key stays until the next start", "error", err)
		}
	}()
}

// Sweep deletes the secrets that a crash left without an owner. Those saved after it returns are safe from it.
func (s Store) Sweep(inUse []string) {
	for _, name := range s.names() {
		if !slices.Contains(inUse, name) {
			s.Delete(name)
		}
	}
}

// SetAside moves the files of the secrets that are not in use to a folder, where no Sweep finds them.
func SetAside(h layout.Home, inUse []string, folder string) error {
	for _, name := range (Store{folder: h.Secrets()}).names() {
		if slices.Contains(inUse, name) {
			continue
		}
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		if err := durable.Rename(filepath.Join(h.Secrets(), name), filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
}

// Teach makes secrets known to a mask without asking an OS store, so a locked one neither delays nor weakens it.
func (s Store) Teach(mask *Mask, names []string) {
	for _, name := range names {
		// One that cannot be read is reported by the turn that needs it.
		_ = kindOf(name).vault().teach(mask, filepath.Join(s.folder, name))
	}
}

// Try saves, reads and deletes a secret in the chosen store.
func (s Store) Try(ctx context.Context) error {
	value := rand.Text()
	name, err := s.Put(ctx, value)
	if err != nil {
		return err
	}
	read, err := s.Get(ctx, name)
	if err == nil && read != value {
		err = op.Errorf(op.Unavailable, "the secret store %q returned another value than it was given", s.Chosen).Next("%s", s.Chosen.vault().remedy())
	}
	return errors.Join(err, s.remove(ctx, name))
}

// Elsewhere counts the secrets that are not in the chosen store.
func (s Store) Elsewhere() int {
	return len(slices.DeleteFunc(s.names(), func(name string) bool { return kindOf(name) == s.Chosen }))
}

func (s Store) names() (names []string) {
	entries, _ := os.ReadDir(s.folder) // no folder, no secrets
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (s Store) remove(ctx context.Context, name string) error {
	return s.call(ctx, name, func(ctx context.Context, v vault, path string) error { return v.remove(ctx, path) })
}

// call gives the store that has a name a bounded time, and words its failure.
func (s Store) call(ctx context.Context, name string, do func(ctx context.Context, v vault, path string) error) error {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	kind := kindOf(name)
	err := do(bounded, kind.vault(), filepath.Join(s.folder, name))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case bounded.Err() != nil:
		return op.Errorf(op.Timeout, "the secret store %q did not answer within %s", kind, patience).Next("%s", kind.vault().remedy())
	case errors.Is(err, fs.ErrNotExist):
		return op.Errorf(op.NotFound, "the secret store %q no longer has the key", kind).Next("give it again with %s", MoveCommand)
	}
	return op.Errorf(op.Unavailable, "the secret store %q cannot be used: %v", kind, err).Next("%s", kind.vault().remedy())
}
