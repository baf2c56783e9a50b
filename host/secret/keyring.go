package secret

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/zalando/go-keyring"
)

const keyringService = "maia"

// keyringVault is the Keychain on macOS, and the Secret Service elsewhere.
type keyringVault struct{ recorded }

func (keyringVault) put(ctx context.Context, path, value string) error {
	if err := (record{Fingerprint: fingerprintOf(value), Origin: path}).write(path); err != nil {
		return err
	}
	_, err := askKeyring(ctx, func() (string, error) { return "", keyring.Set(keyringService, filepath.Base(path), value) })
	if err != nil && ctx.Err() == nil { // a call that was given up may yet save it, so then the record stays for the sweep
		_ = os.Remove(path)
	}
	return err
}

func (keyringVault) get(ctx context.Context, path string) (string, error) {
	if _, err := os.Stat(path); err != nil { // a database from another home names entries that are not this one's
		return "", err
	}
	return askKeyring(ctx, func() (string, error) { return keyring.Get(keyringService, filepath.Base(path)) })
}

func (keyringVault) remove(ctx context.Context, path string) error {
	r, err := readRecord(path)
	if err != nil {
		return err
	}
	if !isCopy(path, r.Origin) {
		_, err = askKeyring(ctx, func() (string, error) { return "", keyring.Delete(keyringService, filepath.Base(path)) })
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Remove(path)
}

func (keyringVault) remedy() string {
	return "unlock the keyring, start the Node from a login session that has it, and check with `maia doctor`"
}

// isCopy is false for a home that was moved, since its origin is gone.
func isCopy(path, origin string) bool {
	here, _ := os.Stat(filepath.Dir(path)) // it was just read
	there, err := os.Stat(filepath.Dir(origin))
	return err == nil && !os.SameFile(here, there)
}

// askKeyring leaves behind a call that outlasts the context, since the library cannot cancel one.
func askKeyring(ctx context.Context, call func() (string, error)) (string, error) {
	if !hasSessionBus() {
		return "", errors.New("there is no session bus (DBUS_SESSION_BUS_ADDRESS is not set)")
	}
	var value string
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if recover() != nil { // the library panics if the bus closes during a prompt
				err = errors.New("it went away")
			}
			done <- err
		}()
		value, err = call()
	}()
	select {
	case err := <-done:
		return value, explainKeyring(err)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func explainKeyring(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keyring.ErrNotFound):
		return fs.ErrNotExist
	case strings.Contains(err.Error(), "failed to unlock"):
		return errors.New("it is locked, or has no default collection")
	}
	return errors.New(err.Error()) // unwrapped, or a missing socket would pass for a missing key
}

// hasSessionBus keeps the library from launching a bus of its own, which would outlive the Node.
func hasSessionBus() bool {
	if address := os.Getenv("DBUS_SESSION_BUS_ADDRESS"); runtime.GOOS == "darwin" || address != "" && address != "autolaunch:" {
		return true
	}
	_, err := os.Stat(fmt.Sprintf("/run/user/%d/bus", os.Getuid()))
	return err == nil
}
