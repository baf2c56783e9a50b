// Package extensions runs the admitted gates and connectors: it keeps each one's process up, makes its calls within
// its limits, serves its listener, and commits what it gives.
package extensions

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// Options are the Node's. The last two let an author's throw-away Node replay fixtures.
type Options struct {
	// Version is the binary's.
	Version string
	// BuiltIn holds the manifests of the connectors that it has, by name.
	BuiltIn map[string][]byte
	// PollOnRequest leaves polling to extension.poll.
	PollOnRequest bool
	// Transport, if set, takes the fetches that were granted, in place of the network.
	Transport http.RoundTripper
}

// Manager runs the extensions of one Node.
type Manager struct {
	Options
	Service  *extension.Service
	machine  *machine.Local
	registry *registry.Registry
	// public reaches only public addresses, and anywhere also private ones.
	public, anywhere http.RoundTripper

	alive context.Context
	end   context.CancelFunc
	work  sync.WaitGroup

	mu      sync.Mutex
	runners map[string]*runner // by ID
	doors   map[string]*door
}

// New serves the operations on extensions. None runs before Service.Resume.
func New(r *registry.Registry, local *machine.Local, key admission.Key, options Options) *Manager {
	m := &Manager{Options: options, machine: local, registry: r, runners: map[string]*runner{}, doors: map[string]*door{}}
	m.alive, m.end = context.WithCancel(context.Background())
	m.public, m.anywhere = sandbox.PublicTransport(os.Environ()), sandbox.Transport(os.Environ())
	m.Service = &extension.Service{
		Key: key, Publish: m.publish, Connectors: slices.Collect(maps.Keys(m.BuiltIn)), ManifestOf: m.manifestOf,
		Enforced: func(i extension.Instance) []op.Detail { return m.runtimeOf(i).enforced(i) },
	}
	for _, manifest := range local.Executors.BuiltIn {
		m.Service.BuiltIn = append(m.Service.BuiltIn, manifest.Name)
	}
	m.Service.Register(r)
	m.register()
	return m
}

// Close ends every process and listener, and waits for them.
func (m *Manager) Close() {
	m.mu.Lock()
	m.end()
	m.mu.Unlock()
	m.work.Wait()
}

// publish makes what runs match the instances. It takes effect before the command that changed them is answered.
func (m *Manager) publish(instances []extension.Instance) {
	m.machine.Executors.SetAdmitted(instances)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.alive.Err() != nil {
		return
	}
	former := m.runners
	m.runners = map[string]*runner{}
	for _, i := range instances {
		r := former[i.ID]
		delete(former, i.ID)
		if r == nil || r.Revision != i.Revision {
			r = m.replace(r, i)
		}
		m.runners[i.ID] = r
	}
	for _, removed := range former {
		removed.retire()
		m.work.Go(func() {
			<-removed.done
			m.sweep(removed.ID)
		})
	}
	m.openDoors()
}

// sweep deletes the files of an instance that was removed.
func (m *Manager) sweep(id string) {
	if err := durable.RemoveAll(string(m.machine.Home.Extension(id))); err != nil {
		slog.Warn("the files of a removed extension stay until the next start", "error", err)
	}
}

// SweepOrphans deletes what a crash left of trials and of removed instances, and the compiled code that nothing uses.
// Call it before the Node takes requests.
func (m *Manager) SweepOrphans() {
	wanted := map[string]bool{}
	for _, r := range m.all() {
		wanted[string(r.folder())] = true
		wanted[m.machine.Home.Compiled(r.Digest)], wanted[m.machine.Home.Compiled(cmp.Or(r.Previous, &r.Package).Digest)] = true, true
	}
	for _, parent := range []string{string(m.machine.Home.Extension("")), m.machine.Home.Compiled("")} {
		entries, _ := os.ReadDir(parent) // no folder, no orphans
		for _, entry := range entries {
			if path := filepath.Join(parent, entry.Name()); !wanted[path] {
				m.work.Go(func() { _ = durable.RemoveAll(path) }) // the next start tries again
			}
		}
	}
}

func (m *Manager) all() []*runner {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.runners), func(a, b *runner) int { return strings.Compare(a.Name, b.Name) })
}

func (m *Manager) current(id string) (*runner, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.alive.Err() != nil {
		return nil, op.Errorf(op.Unavailable, "the Node is stopping").Next("start it again with `maia node start`")
	}
	if r := m.runners[id]; r != nil {
		return r, nil
	}
	return nil, op.Errorf(op.NotFound, "the extension was removed").Next("see `maia extension list`")
}

func (m *Manager) find(ctx context.Context, ref op.ExtensionRef) (*runner, error) {
	for _, r := range m.all() {
		if r.Name == ref.Extension && ref.Revision == 0 {
			return r, nil
		}
	}
	i, err := m.machine.Store.Read(ctx, func(tx *store.Tx) (extension.Instance, error) { return m.Service.Resolve(tx, ref) })
	if err != nil {
		return nil, err
	}
	return m.current(i.ID)
}

// outlasting does a job again when a change of the instance has cut it short. Every job here is safe to repeat.
func outlasting[T any](m *Manager, id string, job func(*runner) (T, error)) (result T, err error) {
	for {
		r, err := m.current(id)
		if err != nil {
			return result, err
		}
		if result, err = job(r); err == nil || r.alive.Err() == nil {
			return result, err
		}
	}
}

// Evaluate asks a gate. An error or a timeout gives no verdict, so it can never fire.
func (m *Manager) Evaluate(ctx context.Context, id string, in op.GateInput) (op.Verdict, error) {
	if in.Trigger.Kind == "" {
		in.Trigger.Kind = op.ManualTrigger
		if in.Event != nil {
			in.Trigger.Kind = op.EventTrigger
		}
	}
	in.Trigger.At = cmp.Or(in.Trigger.At, time.Now().UTC().Truncate(time.Millisecond))
	return outlasting(m, id, func(r *runner) (op.Verdict, error) {
		if !r.Manifest.Is(op.GateKind) {
			return op.Verdict{}, op.Errorf(op.Invalid, "%s is not a gate", r.Name).Next("try a connector with a fixture's steps, and an executor with `maia run --executor`")
		}
		reply, err := r.call(ctx, abi.Request{Gate: &in})
		if err := r.note(gating, err); err != nil {
			return op.Verdict{}, err
		}
		return op.Verdict{Fire: reply.Gate.Fire, Output: m.machine.Mask.Apply(reply.Gate.Output)}, nil
	})
}
