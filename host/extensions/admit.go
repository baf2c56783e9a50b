package extensions

import (
	"cmp"
	"context"
	"os"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
)

// Candidate is an admission with what the host needs to carry it out.
type Candidate struct {
	extension.Admission
	// Bundle is nil for a rollback, whose copy is stored already.
	Bundle *bundle.Bundle

	before *extension.Instance
	after  extension.Instance
}

// AdmissionStages completes the stages of extension.admit and extension.rollback. An instance changes only once the
// package has been seen to start, so a broken upgrade never replaces what works.
func AdmissionStages[In any](m *Manager, prepare func(context.Context, admission.Principal, In) (*Candidate, error)) registry.Stages[In, *Candidate, op.ExtensionChanged] {
	plan := func(tx *store.Tx, c *Candidate) (err error) {
		if c.before, c.after, err = m.Service.Plan(tx, c.Admission); err != nil {
			return err
		}
		return m.runtimeOf(c.after).check(c.after)
	}
	return registry.Stages[In, *Candidate, op.ExtensionChanged]{
		Prepare: func(ctx context.Context, caller admission.Principal, in In) (*Candidate, error) {
			m.machine.Tier() // the first look runs a program, which a transaction must not
			c, err := prepare(ctx, caller, in)
			if err == nil && c.Manifest.Connector.Listen != "" {
				c.FreeAddress = m.freeAddress()
			}
			return c, err
		},
		Propose: func(tx *store.Tx, _ admission.Principal, c *Candidate) (admission.Proposal, error) {
			if err := plan(tx, c); err != nil {
				return admission.Proposal{}, err
			}
			return m.Service.Propose(tx, c.Admission)
		},
		Begin: func(change *journal.Change, _ admission.Principal, c *Candidate) error {
			change.About(cmp.Or(c.after.ID, c.Digest))
			return nil
		},
		Perform: func(_ context.Context, c *Candidate) (op.ExtensionChanged, error) {
			if err := m.keep(c); err != nil {
				return op.ExtensionChanged{}, err
			}
			return op.ExtensionChanged{}, m.try(c)
		},
		Apply: func(change *journal.Change, _ admission.Principal, c *Candidate) (op.ExtensionChanged, error) {
			if _, now, _ := m.Service.Plan(change.Tx, c.Admission); now.ID != c.after.ID || now.Revision != c.after.Revision { // Admit returns its error
				return op.ExtensionChanged{}, op.Errorf(op.Conflict, "%s changed while it was being admitted", now.Name).Next("run the command again")
			}
			return m.Service.Admit(change, c.Admission)
		},
		Reconcile: func(context.Context, string, []byte) (*op.ExtensionChanged, error) {
			return nil, op.Errorf(op.Failed, "the Node stopped before the package was admitted, and nothing was changed").Next("run the command again")
		},
		KeptError: withoutWords,
	}
}

// keep puts the package's files in the digest-named store.
func (m *Manager) keep(c *Candidate) error {
	if c.Bundle == nil {
		_, err := m.machine.StoredCopy(c.after)
		return err
	}
	scratch := string(m.machine.Home.Extension(store.NewID("incoming")))
	defer os.RemoveAll(scratch)
	err := cmp.Or(os.MkdirAll(scratch, 0o700), c.Bundle.Unpack(scratch))
	if err == nil {
		c.Stored, err = m.machine.Pins.KeepFolder(scratch)
	}
	c.after.Stored = c.Stored
	return err
}

// try starts the package with no credential, secret or data, and ends it once it answers. That also compiles a module.
func (m *Manager) try(c *Candidate) error {
	if c.after.URL() != "" && (c.before == nil || c.before.Disabled || c.before.URL() != c.after.URL()) {
		listener, err := listen(c.after.Listen)
		if err != nil {
			return err
		}
		listener.Close()
	}
	if !c.Manifest.TakesCalls() {
		return nil
	}
	id := store.NewID("trial")
	defer m.sweep(id)
	start := abi.Start{Instance: abi.Instance{Name: c.after.Name, Config: op.JSON("{}")}}
	p, err := m.spawn(m.alive, launch{c.after, m.machine.Home.Extension(id), start, func(op.Level, string) {}})
	if err != nil {
		failure := op.AsError(err)
		return op.Errorf(failure.Code, "the package does not start, so nothing was changed: %s", failure.Message).
			Next("%s", cmp.Or(failure.Hint, "it needs another build; see the ABI in the manual's page on writing extensions"))
	}
	_ = p.end(nil) // its end is this one
	return nil
}
