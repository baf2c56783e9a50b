package extensions

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/sdk/op"
)

// manifestOf parses a built-in connector's manifest, which is done only when one is used.
func (m *Manager) manifestOf(name string) (op.Manifest, error) {
	text, known := m.BuiltIn[name]
	if !known {
		return op.Manifest{}, op.Errorf(op.NotFound, "no connector %.80q is built in", name).Next("see `maia extension list`")
	}
	return bundle.ReadManifest(text)
}

// BuiltInPackage is what an admission of a built-in connector admits.
func (m *Manager) BuiltInPackage(name string) (extension.Package, error) {
	manifest, err := m.manifestOf(strings.ToLower(name))
	return extension.Package{Digest: extension.BuiltInDigest, Manifest: manifest}, err
}

// builtIn lists the executors, and the connectors that have no instance under their own name.
func (m *Manager) builtIn(ctx context.Context) (described []op.Extension, err error) {
	digest, err := m.machine.OwnDigest()
	add := func(name string, health op.Health, kinds ...op.ExtensionKind) {
		described = append(described, op.Extension{
			Name: name, Package: "maia", Version: m.Version, Digest: digest, BuiltIn: true, Runtime: op.Process, Kinds: kinds, Health: health,
		})
	}
	for _, name := range m.Service.BuiltIn {
		health, unread := m.executorHealth(ctx, name)
		err = cmp.Or(err, unread)
		add(name, health, op.ExecutorKind)
	}
	for _, name := range slices.Sorted(maps.Keys(m.BuiltIn)) {
		if !slices.ContainsFunc(m.all(), func(r *runner) bool { return strings.EqualFold(r.Name, name) }) {
			manifest, unread := m.manifestOf(name)
			err = cmp.Or(err, unread)
			add(name, op.Available, manifest.Kinds...)
		}
	}
	return described, err
}

// executorHealth agrees with `maia executor list`: an executor is not ready until its agent CLI is approved.
func (m *Manager) executorHealth(ctx context.Context, name string) (op.Health, error) {
	manifest, err := m.machine.Executors.Find(name)
	if err != nil || manifest.Agent == nil {
		return op.Healthy, err
	}
	return m.machine.Store.Read(ctx, func(tx *store.Tx) (op.Health, error) {
		if _, approved := admission.Approved(tx, name); !approved {
			return op.Available, nil
		}
		return op.Healthy, nil
	})
}
