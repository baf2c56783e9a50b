package secret

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// systemdVault keeps each secret in a file, encrypted with the machine's host key or its TPM.
type systemdVault struct{ recorded }

func (systemdVault) put(ctx context.Context, path, value string) error {
	sealed, err := systemdCreds(ctx, "encrypt", path, value)
	if err != nil {
		return err
	}
	return record{Fingerprint: fingerprintOf(value), Sealed: sealed}.write(path)
}

func (systemdVault) get(ctx context.Context, path string) (string, error) {
	r, err := readRecord(path)
	if err != nil {
		return "", err
	}
	return systemdCreds(ctx, "decrypt", path, r.Sealed)
}

func (systemdVault) remove(_ context.Context, path string) error { return os.Remove(path) }

func (systemdVault) remedy() string {
	return "install systemd 250 or later, run the Node as a user who can read its host key, and check with `maia doctor`"
}

// systemdCreds passes the secret through pipes, since anyone can read a process's arguments.
func systemdCreds(ctx context.Context, verb, path, input string) (string, error) {
	cmd := exec.CommandContext(ctx, "systemd-creds", verb, "--name="+filepath.Base(path), "-", "-")
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(input), time.Second
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return string(output), err
}
