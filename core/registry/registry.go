// Package registry binds declared operations to their handlers, and takes every call down one path:
//
//	authenticate ► authorize ► validate ► [ replay? ► admit ► change + receipt + events ] ► commit ► wake
package registry

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Registry holds the handlers of one Node.
type Registry struct {
	Store       *store.Store
	gate        *admission.Gate
	key         admission.Key
	entries     map[string]entry
	reconcilers map[string]reconciler
	tallies     tallies
}

type entry struct {
	spec   *op.Spec
	handle func(context.Context, admission.Principal, Request) ([]byte, error)
}

// Request is one call, whatever carried it.
type Request struct {
	Operation    string
	Token        string
	CommandID    string
	Confirmation string
	Preview      bool
	// Decode fills the operation's typed input. It runs only for a caller who may make the call.
	Decode func(input any, maxBytes int64) error
	// Send delivers the JSON of one record of a stream.
	Send func(record []byte) error
}

// New returns an empty registry.
func New(s *store.Store, gate *admission.Gate, key admission.Key) *Registry {
	return &Registry{Store: s, gate: gate, key: key, entries: map[string]entry{}, reconcilers: map[string]reconciler{}, tallies: tallies{kept: map[Tally]Tally{}}}
}

// Handle runs a call, and returns the JSON of its result. A stream that has ended returns nil.
func (r *Registry) Handle(ctx context.Context, request Request) ([]byte, error) {
	began, name := time.Now(), "unknown"
	if entry, known := r.entries[request.Operation]; known {
		name = entry.spec.Name
	}
	result, err := r.handle(ctx, request)
	r.tallies.add(name, codeOf(ctx, err), time.Since(began))
	return result, err
}

func (r *Registry) handle(ctx context.Context, request Request) ([]byte, error) {
	caller, err := r.gate.Authenticate(ctx, request.Token)
	if err != nil {
		return nil, err
	}
	entry, known := r.entries[request.Operation]
	switch {
	case !known:
		return nil, op.Errorf(op.NotFound, "this Node has no operation %.80q", request.Operation).
			Next("see `maia call --help`; after an upgrade, restart the Node")
	case !entry.spec.Admits(caller.Role):
		return nil, op.Errorf(op.Denied, "no %s may call %s", caller.Role, request.Operation).Next("see who may in the reference, or ask the operator")
	case caller.IsCockpit() && !entry.spec.Cockpit:
		return nil, op.Errorf(op.Denied, "the cockpit may not call %s", request.Operation).Next("use the command line")
	case caller.Role == op.ExtensionRole && !slices.Contains(caller.Operations, request.Operation):
		return nil, op.Errorf(op.Denied, "%s was not granted to this extension", request.Operation).Next("the manifest must ask for it; `maia extension admit --allow` undoes a denial")
	case request.Preview && caller.Role != op.Operator:
		return nil, op.Errorf(op.Denied, "only the operator previews and confirms").Next("call it directly, under a standing grant")
	case request.Preview && entry.spec.Risk != op.Consequential:
		return nil, op.Errorf(op.Invalid, "%s has no preview, since it is not consequential", request.Operation).Next("call it directly")
	}
	return entry.handle(ctx, caller, request)
}

// Unhandled lists the declared operations that have no handler.
func (r *Registry) Unhandled() (names []string) {
	for _, spec := range op.All() {
		if _, known := r.entries[spec.Name]; !known {
			names = append(names, spec.Name)
		}
	}
	return names
}

func (r *Registry) register[In any](spec *op.Spec, kind op.Kind, handle func(context.Context, admission.Principal, In, Request) ([]byte, error)) {
	if _, twice := r.entries[spec.Name]; twice || kind != spec.Kind {
		panic(fmt.Sprintf("%s, a %s, is registered twice or as a %s", spec.Name, spec.Kind, kind))
	}
	r.entries[spec.Name] = entry{spec, func(ctx context.Context, caller admission.Principal, request Request) ([]byte, error) {
		var in In
		if err := request.Decode(&in, cmp.Or(spec.MaxBytes, op.MaxRequestBytes)); err != nil {
			return nil, err
		}
		if err := spec.Validate(reflect.ValueOf(in)); err != nil {
			return nil, err
		}
		if caller.Role != op.Operator {
			in = withoutSurroundings(spec, in)
		}
		return handle(ctx, caller, in, request)
	}}
}

// withoutSurroundings blanks what an input says of the caller's shell.
func withoutSurroundings[In any](spec *op.Spec, in In) In {
	for _, field := range spec.Fields() {
		if field.Source == op.FromShell {
			reflect.ValueOf(&in).Elem().FieldByIndex(field.Index).SetZero()
		}
	}
	return in
}

// Query registers a query that one view of the store answers.
func (r *Registry) Query[In, Out any](o op.Op[In, Out], answer func(*store.Tx, admission.Principal, In) (Out, error)) {
	r.SlowQuery(o, func(ctx context.Context, caller admission.Principal, in In) (Out, error) {
		return r.Store.Read(ctx, func(tx *store.Tx) (Out, error) { return answer(tx, caller, in) })
	})
}

// SlowQuery registers a query that waits, or does I/O.
func (r *Registry) SlowQuery[In, Out any](o op.Op[In, Out], answer func(context.Context, admission.Principal, In) (Out, error)) {
	r.register(o.Spec, op.Query, func(ctx context.Context, caller admission.Principal, in In, _ Request) ([]byte, error) {
		out, err := answer(ctx, caller, in)
		if err != nil {
			return nil, err
		}
		return store.Encode(out), nil
	})
}

// Stream registers a stream.
func (r *Registry) Stream[In, Out any](o op.Op[In, Out], follow func(context.Context, admission.Principal, In, func(Out) error) error) {
	r.register(o.Spec, op.Stream, func(ctx context.Context, caller admission.Principal, in In, request Request) ([]byte, error) {
		return nil, follow(ctx, caller, in, func(record Out) error { return request.Send(store.Encode(record)) })
	})
}
