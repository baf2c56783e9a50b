package extensions

import (
	"cmp"
	"context"
	"maps"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
)

func (m *Manager) register() {
	r := m.registry
	r.SlowQuery(op.ExtensionList, m.list)
	r.SlowQuery(op.ExtensionShow, m.show)
	r.Stream(op.ExtensionLogs, func(ctx context.Context, _ admission.Principal, in op.ExtensionLogsInput, send func(op.LogLine) error) error {
		found, err := m.find(ctx, op.ExtensionRef{Extension: in.Extension})
		if op.Is(err, op.Conflict) {
			return op.AsError(err).Next("an executor logs to work/SESSION/executor.log in the home")
		} else if err != nil {
			return err
		}
		return found.log.read(ctx, in, send)
	})
	r.SlowQuery(op.ExtensionEvaluate, func(ctx context.Context, _ admission.Principal, in op.ExtensionEvaluateInput) (op.Verdict, error) {
		found, err := m.find(ctx, op.ExtensionRef{Extension: in.Extension})
		if err != nil {
			return op.Verdict{}, err
		}
		return m.Evaluate(ctx, found.ID, in.GateInput)
	})
	r.SlowQuery(op.LogWrite, func(_ context.Context, caller admission.Principal, in op.LogWriteInput) (op.None, error) {
		own, err := m.current(caller.Actor)
		if err == nil {
			own.log.write(cmp.Or(in.Level, op.InfoLevel), in.Text)
		}
		return op.None{}, err
	})
	r.Staged(op.HTTPFetch, registry.Stages[op.HTTPRequest, fetch, op.HTTPResponse]{
		Prepare: m.allowFetch, Perform: performFetch,
		Begin: func(c *journal.Change, _ admission.Principal, f fetch) error { c.About(f.ID); return nil },
		Kept:  func(whole op.HTTPResponse) op.HTTPResponse { return op.HTTPResponse{Status: whole.Status} },
	})
	m.registerCommand()
	m.registerPoll()
	m.registerTools()
	m.registerChanges()
}

func (m *Manager) registerPoll() {
	m.registry.Staged(op.ExtensionPoll, registry.Stages[op.ExtensionRef, string, op.Fed]{
		Prepare: func(ctx context.Context, _ admission.Principal, ref op.ExtensionRef) (string, error) {
			found, err := m.find(ctx, ref)
			if err != nil {
				return "", err
			} else if found.Interval() == 0 {
				return "", op.Errorf(op.Invalid, "%s does not poll", found.Name).Next("see `maia extension show %s`", found.Name)
			}
			return found.ID, found.unready
		},
		Begin: func(c *journal.Change, _ admission.Principal, id string) error { c.About(id); return nil },
		Perform: func(ctx context.Context, id string) (fed op.Fed, err error) {
			_, err = outlasting(m, id, func(r *runner) (abi.Polled, error) { return r.poll(ctx, &fed) })
			return fed, err
		},
		KeptError: withoutWords,
	})
}

// withoutWords keeps what an extension said out of a receipt.
func withoutWords(failure *op.Error) *op.Error {
	return op.Errorf(failure.Code, "the extension failed").Next("see `maia extension list`")
}

// configuration is an input whose secret is in the store.
type configuration struct {
	op.ExtensionConfigureInput
	saved string
}

func (m *Manager) registerChanges() {
	secrets := m.machine.Secrets
	dropReplaced := func(c *journal.Change, before, after map[string]string) {
		for name, saved := range before {
			if after[name] != saved {
				c.After(func() { secrets.Delete(saved) })
			}
		}
	}
	m.registry.Staged(op.ExtensionConfigure, registry.Stages[op.ExtensionConfigureInput, configuration, op.ExtensionChanged]{
		Prepare: func(ctx context.Context, _ admission.Principal, in op.ExtensionConfigureInput) (configuration, error) {
			saved, err := secrets.Put(ctx, in.Value)
			return configuration{in, saved}, err
		},
		Discard: func(unused configuration) { secrets.Delete(unused.saved) },
		Apply: func(c *journal.Change, _ admission.Principal, in configuration) (op.ExtensionChanged, error) {
			return m.Service.Change(c, in.ExtensionRef, "extension.configured", func(i *extension.Instance) error {
				before := maps.Clone(i.Secrets)
				err := i.Configure(in.ExtensionConfigureInput, in.saved)
				dropReplaced(c, before, i.Secrets)
				c.After(func() { m.machine.Mask.Add(in.Value) }) // a value that is refused must not mask ordinary text
				i.Crash = nil                                    // the configuration may have been the cause
				return err
			})
		},
	})
	m.registry.Staged(op.ExtensionRemove, registry.Stages[op.ExtensionRef, op.ExtensionRef, op.ExtensionChanged]{
		Prepare: registry.AsGiven[op.ExtensionRef], Propose: m.Service.ProposeRemoval,
		Apply: func(c *journal.Change, _ admission.Principal, ref op.ExtensionRef) (op.ExtensionChanged, error) {
			removed, err := m.Service.Remove(c, ref)
			dropReplaced(c, removed.Secrets, nil)
			return op.ExtensionChanged{ID: removed.ID, Name: removed.Name, Digest: removed.Digest, Revision: removed.Revision}, err
		},
	})
}
