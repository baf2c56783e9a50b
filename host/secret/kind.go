package secret

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
)

// Kind names a store.
type Kind string

// The stores.
const (
	Files        Kind = "files"
	Keyring      Kind = "keyring"
	SystemdCreds Kind = "systemd-creds"
)

// Values implements op.Enum.
func (Kind) Values() []string { return []string{string(Files), string(Keyring), string(SystemdCreds)} }

func (k Kind) vault() vault {
	switch k {
	case Keyring:
		return keyringVault{}
	case SystemdCreds:
		return systemdVault{}
	default:
		return fileVault{}
	}
}

// newName is random, so no two homes share one. A file's has no prefix.
func (k Kind) newName() string {
	if k == Files {
		return rand.Text()
	}
	return string(k) + "." + rand.Text()
}

func kindOf(name string) Kind {
	if prefix, _, _ := strings.Cut(name, "."); slices.Contains(Files.Values(), prefix) {
		return Kind(prefix)
	}
	return Files
}

// readChoice reads one member of the settings, since a restore needs it and has no Node to read the rest.
func readChoice(path string) (Kind, error) {
	text, err := jsonc.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Files, nil
	} else if err == nil {
		text, err = jsonc.Plain(path, text)
	}
	if err != nil {
		return "", op.Errorf(op.Invalid, "%s does not say where secrets go: %v", path, err).Next("correct the file")
	}
	chosen := cmp.Or(gjson.GetBytes(text, "secrets").String(), string(Files))
	if !slices.Contains(Files.Values(), chosen) {
		return "", op.Errorf(op.Invalid, "%s: secrets must be one of %s", path, strings.Join(Files.Values(), ", ")).Next("correct the value")
	}
	return Kind(chosen), nil
}
