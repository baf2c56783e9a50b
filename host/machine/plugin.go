package machine

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
)

// Plugin is a verified program, with the folder that its cell must be given.
type Plugin struct{ Root, Program, Digest string }

// Self returns the snapshot of this binary, which an upgrade cannot pull from under a running process.
func (l *Local) Self() (Plugin, error) {
	self, digest, err := l.self()
	if err != nil {
		return Plugin{}, err
	}
	root, err := l.Pins.Keep(self, digest)
	return Plugin{root, filepath.Join(root, self.Entry), digest}, err
}

// OwnDigest is this binary's, and so that of every built-in plugin.
func (l *Local) OwnDigest() (string, error) {
	_, digest, err := l.self()
	return digest, err
}

func (l *Local) self() (self pin.Package, digest string, err error) {
	if self, err = pin.Self(); err == nil {
		digest, err = l.Pins.Digest(self)
	}
	return self, digest, err
}

// StoredCopy returns the folder of an extension's package, if its bytes are still those that were admitted.
func (l *Local) StoredCopy(i extension.Instance) (root string, err error) {
	if i.IsBuiltIn() {
		self, err := l.Self()
		return self.Root, err
	}
	if root, err = l.Pins.Verify(i.Stored); err != nil {
		return "", op.Errorf(op.NotApproved, "the stored copy of %s is missing or has changed, so it was not started", i.Manifest.Name).
			Next("admit it again: `maia extension admit FILE --name %s --digest %s`", i.Name, i.Digest)
	}
	return root, nil
}

// CheckConfinable refuses a third party's process where there are no cells, unless the operator has accepted that.
func (l *Local) CheckConfinable(i extension.Instance) error {
	if l.Tier() == op.Cell || i.Unconfined || i.IsBuiltIn() {
		return nil
	}
	return op.Errorf(op.Denied, "this machine has no cells, so the process of %s would run as you", i.Name).
		Next("see `maia doctor`, use a Wasm build, or admit it with --unconfined")
}

// Secret returns one of an instance's secrets.
func (l *Local) Secret(ctx context.Context, i extension.Instance, name string) (string, error) {
	value, err := l.Secrets.Get(ctx, i.Secrets[name])
	if op.Is(err, op.NotFound) {
		return "", op.AsError(err).Next("give it again with `maia extension configure %s --secret %s`", i.Name, name)
	}
	l.Mask.Add(value)
	return value, err
}

// Introduce returns what an instance is told about itself.
func (l *Local) Introduce(ctx context.Context, i extension.Instance) (self abi.Instance, err error) {
	self = abi.Instance{Name: i.Name, Project: i.ProjectName, Secrets: map[string]string{}}
	self.Config, err = i.Settings()
	for name, spec := range i.Manifest.Secrets {
		if spec.Use == op.Revealed && i.Secrets[name] != "" && err == nil {
			self.Secrets[name], err = l.Secret(ctx, i, name)
		}
	}
	return self, err
}

// CheckPlugin refuses an admitted executor that cannot run now.
func (l *Local) CheckPlugin(name string) error {
	if i, admitted := l.Executors.Admitted(name); admitted {
		return cmp.Or(i.CheckReady(), l.CheckConfinable(i))
	}
	return nil
}
