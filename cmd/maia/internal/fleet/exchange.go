package fleet

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// object is an input or a result of any operation, with the members that merging does not touch left as they came.
type object map[string]op.JSON

// recast gives a message another type that has the same JSON.
func recast[To, From any](from From) (to To, _ error) {
	text, err := json.Marshal(from, json.Deterministic(true))
	if err == nil {
		err = json.Unmarshal(text, &to)
	}
	return to, err
}

func (o object) text(key string) string { return gjson.ParseBytes(o[key]).Str }

func (o object) with(key, text string) object {
	changed := object{}
	maps.Copy(changed, o)
	changed[key], _ = wire.Marshal(text) // text always encodes
	return changed
}

func (o object) refs() (refs []Ref) {
	for _, field := range slices.Sorted(maps.Keys(o)) {
		if value := o.text(field); value != "" && (shows[field].spec != nil || slices.Contains(namedKinds, field)) {
			refs = append(refs, Ref{field, value})
		}
	}
	return refs
}

// exchange runs a query on one Node, and turns names into its own and back.
func (f Fleet) exchange(ctx context.Context, spec *op.Spec, in object) (out object, _ error) {
	for _, ref := range in.refs() {
		own, err := f.Own(ref)
		if err != nil {
			return nil, err
		}
		in = in.with(ref.Field, own)
	}
	if in = maps.Clone(in); f.isRemote() {
		delete(in, "shell") // it describes this machine
	}
	node, err := f.Client()
	if err == nil {
		out, err = node.Call(ctx, op.Op[object, object]{Spec: spec}, in)
	}
	if err != nil || !f.isRemote() {
		return out, err
	}
	if out["items"] != nil {
		items, err := recast[[]object](out["items"])
		if err != nil {
			return nil, err
		}
		for i := range items {
			items[i] = f.qualify(spec, items[i])
		}
		if out["items"], err = recast[op.JSON](items); err != nil {
			return nil, err
		}
	}
	return f.qualify(spec, out), nil
}

func (f Fleet) qualify(spec *op.Spec, result object) object {
	noun, _, _ := strings.Cut(spec.Name, ".")
	for _, field := range namedKinds {
		if field == noun && result[field] == nil {
			field = "name"
		}
		if name := result.text(field); name != "" {
			result = result.with(field, f.Name+":"+name)
		}
	}
	return result
}

// askMembers sends a query to the Node that it is about. A list or a total that is about none comes from them all.
func askMembers[Out, In any](ctx context.Context, f Fleet, spec *op.Spec, typed In) (out Out, _ error) {
	in, err := recast[object](typed)
	if err != nil {
		return out, op.Errorf(op.Invalid, "the input must be a JSON object").Next("correct it")
	}
	switch whole := f.members != nil && in.refs() == nil; {
	case whole && spec == op.NodeUsage.Spec:
		return recasting[Out](f.usage(ctx, in))
	case whole && Lists(spec):
		return recasting[Out](f.list(ctx, spec, in))
	}
	member, err := f.Holder(ctx, in.refs()...)
	if err != nil {
		return out, err
	}
	return recasting[Out](member.exchange(ctx, spec, in))
}

func recasting[To, From any](from From, err error) (to To, _ error) {
	if err != nil {
		return to, err
	}
	return recast[To](from)
}

func (f Fleet) usage(ctx context.Context, in object) (sum op.UsageReport, _ error) {
	answers := f.Each(ctx, func(ctx context.Context, member Fleet) (op.UsageReport, error) {
		return recasting[op.UsageReport](member.exchange(ctx, op.NodeUsage.Spec, in))
	})
	for _, answer := range answers {
		if r := answer.Result; answer.Error == nil {
			sum = op.UsageReport{Since: cmp.Or(sum.Since, r.Since), By: r.By, Items: append(sum.Items, r.Items...), Total: plus(sum.Total, r.Total)}
		}
	}
	return sum, noneAnswered(answers)
}

func plus(a, b op.UsageRow) op.UsageRow {
	return op.UsageRow{Usage: a.Plus(b.Usage), Turns: a.Turns + b.Turns, Seconds: a.Seconds + b.Seconds}
}
