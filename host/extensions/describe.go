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
	"github.com/maiaos/maia/sdk/op"
)

func (m *Manager) list(ctx context.Context, _ admission.Principal, _ op.None) (page op.Page[op.Extension], err error) {
	for _, r := range m.all() {
		page.Items = append(page.Items, r.describe())
	}
	builtIn, err := m.builtIn(ctx)
	page.Items = append(page.Items, builtIn...)
	return page, err
}

func (m *Manager) show(ctx context.Context, _ admission.Principal, ref op.ExtensionRef) (op.Extension, error) {
	if i := slices.Index(m.Service.BuiltIn, strings.ToLower(ref.Extension)); i >= 0 {
		builtIn, err := m.builtIn(ctx)
		return builtIn[i], err
	}
	r, err := m.find(ctx, ref)
	if err != nil {
		return op.Extension{}, err
	}
	e := r.describe()
	e.Terms, e.Config, e.Secrets = m.Service.Terms(r.Instance), store.Encode(r.Config), slices.Sorted(maps.Keys(r.Secrets))
	if !r.IsBuiltIn() {
		e.Stored = m.machine.Pins.Root(r.Stored)
	}
	status, err := m.machine.Store.Read(ctx, func(tx *store.Tx) (string, error) { return extension.Status(tx, r.ID), nil })
	e.Status = m.machine.Mask.Apply(status)
	return e, err
}

func (r *runner) describe() op.Extension {
	e := op.Extension{
		ID: r.ID, Name: r.Name, Package: r.Manifest.Name, Version: r.Manifest.Version, Digest: r.Digest, Runtime: r.Manifest.Runtime,
		Kinds: r.Manifest.Kinds, Project: r.ProjectName, Operations: r.Operations(), Hosts: r.Hosts(), URL: r.URL(),
		PollSeconds: int(r.Interval().Seconds()), Previous: cmp.Or(r.Previous, new(extension.Package)).Digest, Revision: r.Revision,
	}
	if e.BuiltIn = r.IsBuiltIn(); e.BuiltIn {
		e.Digest, _ = r.machine.OwnDigest() // a binary that cannot be read is the instance's problem, below
	}
	r.Manager.mu.Lock()
	e.Problem = cmp.Or(r.doors[r.ID], new(door)).problem.Load()
	r.Manager.mu.Unlock()

	r.mu.Lock()
	defer r.mu.Unlock()
	e.Restarts, e.LastErrors = r.restarts, r.incidents
	if len(r.problems) > 0 {
		e.Problem = cmp.Or(e.Problem, r.problems[len(r.problems)-1].Error)
	}
	switch {
	case r.Disabled:
		e.Health = op.Disabled
	case r.Crash != nil:
		e.Health, e.Problem = op.Crashed, op.AsError(r.unready)
	case r.unready != nil:
		e.Health, e.Problem = op.Unconfigured, op.AsError(r.unready)
	case e.Problem != nil:
		e.Health = op.Failing
	case r.Manifest.TakesCalls() && !isClosed(r.attempt.started):
		e.Health = op.Starting
	default:
		e.Health = op.Healthy
	}
	return e
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
