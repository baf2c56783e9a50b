package secret

import (
	"context"
	"os"

	"github.com/maiaos/maia/host/durable"
)

// fileVault keeps each secret in a file that only its owner can read.
type fileVault struct{}

func (fileVault) put(_ context.Context, path, value string) error {
	return durable.WriteFile(path, []byte(value))
}

func (fileVault) get(_ context.Context, path string) (string, error) {
	value, err := os.ReadFile(path)
	return string(value), err
}

func (fileVault) remove(_ context.Context, path string) error { return os.Remove(path) }

func (v fileVault) teach(mask *Mask, path string) error {
	value, err := v.get(context.Background(), path)
	mask.Add(value)
	return err
}

func (fileVault) remedy() string { return "check the free space and the permissions of the home" }
