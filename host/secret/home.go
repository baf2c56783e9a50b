package secret

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/op"
)

// Keys are the secrets that a home makes for itself.
type Keys struct {
	// Token is the operator's credential.
	Token string
	// Digest keys the journal's digests, and Signing its checkpoints.
	Digest, Signing string
}

// NodeKeys is HomeKeys, but refuses a database whose keys are lost: a new one would hide that.
func NodeKeys(ctx context.Context, h layout.Home) (Keys, error) {
	if _, err := os.Stat(h.Database()); err == nil {
		for _, path := range []string{h.DigestKey(), h.SigningKey()} {
			if key, err := readKeyFile(path); key == "" {
				return Keys{}, cmp.Or(err, errKeyLost(path, Files))
			}
		}
	}
	return HomeKeys(ctx, h)
}

// HomeKeys returns them, and makes those that are missing. The caller holds the Node's lock.
func HomeKeys(ctx context.Context, h layout.Home) (Keys, error) {
	chosen, err := readChoice(h.Config())
	if err != nil {
		return Keys{}, err
	}
	s := journalStore(h, chosen)
	if _, err := os.Stat(h.Database()); errors.Is(err, fs.ErrNotExist) { // only a crash at the first start leaves an orphan
		digest, digestErr := readKeyFile(h.DigestKey())
		signing, signingErr := readKeyFile(h.SigningKey())
		if digestErr == nil && signingErr == nil {
			s.Sweep([]string{digest, signing})
		}
	}
	for _, path := range []string{h.DigestKey(), h.SigningKey()} {
		if _, err := s.ensureKeyFile(ctx, path); err != nil {
			return Keys{}, err
		}
	}
	keys, err := JournalKeys(ctx, h)
	if err == nil {
		keys.Token, err = Store{Chosen: Files}.ensureKeyFile(ctx, h.Token()) // clients read it
	}
	return keys, err
}

// JournalKeys returns Digest and Signing from wherever they were put, and never makes one.
func JournalKeys(ctx context.Context, h layout.Home) (keys Keys, err error) {
	s := journalStore(h, Files)
	if keys.Digest, err = s.journalKey(ctx, h.DigestKey()); err != nil && !op.Is(err, op.NotFound) {
		return keys, err
	}
	var unread error
	keys.Signing, unread = s.journalKey(ctx, h.SigningKey())
	return keys, cmp.Or(err, unread)
}

// journalStore has a folder of its own, out of reach of the sweep of gateway keys.
func journalStore(h layout.Home, chosen Kind) Store {
	return Store{Chosen: chosen, folder: h.Path("state", "keys")}
}

func (s Store) journalKey(ctx context.Context, path string) (string, error) {
	key, err := readKeyFile(path)
	kind := kindOf(key)
	if kind != Files {
		key, err = s.Get(ctx, key)
	}
	if op.Is(err, op.NotFound) || err == nil && key == "" {
		return "", errKeyLost(path, kind)
	}
	return key, err
}

func errKeyLost(path string, kind Kind) error {
	return op.Errorf(op.NotFound, "the journal's key %s is missing from the secret store %q", path, kind).
		Next("put it back; or seal the journal anew with `maia backup restore`, with nothing left at that path")
}

// readKeyFile returns a key, or its name in an OS store, or nothing.
func readKeyFile(path string) (string, error) {
	saved, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(saved)), err
}

func (s Store) ensureKeyFile(ctx context.Context, path string) (content string, err error) {
	if content, err = readKeyFile(path); content != "" || err != nil {
		return content, err
	}
	content = rand.Text() + rand.Text()
	if s.Chosen != Files {
		if content, err = s.Put(ctx, content); err != nil {
			return "", err
		}
	}
	return content, durable.WriteFile(path, []byte(content+"\n"))
}
