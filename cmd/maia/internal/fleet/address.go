package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/op"
)

// A merged Fleet has one space of addresses. A name on a remote Node is NODE:NAME, and an ID is found by asking.

// namedKinds are the fields that hold the name of something on one Node.
var namedKinds = []string{"project", "workspace", "connection", "agent", "extension"}

// shows has, for each field that can hold an ID, the kind of that ID and the query that finds it.
var shows = map[string]struct {
	noun string
	spec *op.Spec
}{
	"session": {"session", op.SessionShow.Spec}, "parent": {"session", op.SessionShow.Spec}, "run": {"run", op.LedgerShow.Spec},
	"approval": {"approval", op.ApprovalShow.Spec}, "routine": {"routine", op.RoutineShow.Spec}, "project": {"project", op.ProjectShow.Spec},
	"connection": {"connection", op.ConnectionShow.Spec}, "source": {"source", op.SourceShow.Spec}, "extension": {"extension", op.ExtensionShow.Spec},
}

// Ref is one field of an input.
type Ref struct{ Field, Value string }

// Split takes NODE:NAME apart. No name has a colon, and no Node's has a slash.
func (r Ref) Split() (node, name string) {
	node, name, found := strings.Cut(r.Value, ":")
	if !found || !slices.Contains(namedKinds, r.Field) || node == "" || strings.Contains(node, "/") {
		return "", r.Value
	}
	return node, name
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}

func (r Ref) isExactID() bool {
	_, digits, _ := strings.Cut(r.Value, "_")
	return shows[r.Field].spec != nil && isHex(digits, 20)
}

// isShortID is true of the form that Maia prints, for the things that have no name.
func (r Ref) isShortID() bool {
	return slices.Contains([]string{"session", "run", "approval"}, shows[r.Field].noun) && isHex(r.Value, 8)
}

// Travels reports whether it can lead to another Node than the first.
func (r Ref) Travels() bool {
	node, _ := r.Split()
	return node != "" || r.isExactID() || r.isShortID()
}

// Holder returns the Node that the fields of one input lead to.
func (f Fleet) Holder(ctx context.Context, refs ...Ref) (Fleet, error) {
	if f.members == nil {
		return f, nil
	}
	for _, ref := range refs {
		if node, _ := ref.Split(); node != "" {
			if i := slices.IndexFunc(f.members, func(m Fleet) bool { return m.Name == node }); i >= 0 {
				return f.members[i], nil
			}
			return f, op.Errorf(op.NotFound, "%.80q names the Node %.64q, and there is none", ref.Value, node).Next("see `maia node list`")
		}
	}
	if i := slices.IndexFunc(refs, Ref.Travels); i >= 0 && len(f.members) > 1 {
		return f.find(ctx, refs[i])
	}
	return f.members[0], nil
}

// find asks every Node for an ID. A short one that the first Node has needs no more.
func (f Fleet) find(ctx context.Context, ref Ref) (Fleet, error) {
	if known, found := f.holders.Load(ref.Value); found {
		return known.(Fleet), nil
	}
	holds := func(ctx context.Context, member Fleet) (bool, error) {
		show := shows[ref.Field]
		_, err := member.exchange(ctx, show.spec, object{}.with(show.noun, ref.Value))
		if op.Is(err, op.NotFound) {
			return false, nil
		}
		return err == nil, err
	}
	if ref.isShortID() && answerOf(ctx, f.members[0], holds).Result {
		return f.members[0], nil
	}
	holder := f.members[0] // which says in its own words that there is none
	var names []string
	var unasked *op.Error
	answers := f.Each(ctx, hastened(holds))
	for i, answer := range answers {
		if answer.Result {
			holder, names = f.members[i], append(names, answer.Node)
		} else if answer.Error != nil && f.members[i].isRemote() {
			unasked = op.Errorf(op.NoNode, "no Node that answered has %s, and %s is down: %v", ref.Value, answer.Node, answer.Error).Next("%s", answer.Error.Hint)
		}
	}
	_, neverRan := f.members[0].Client()
	switch {
	case names == nil && answers[0].Error != nil && neverRan == nil: // the first may have it, once it is started
	case len(names) > 1:
		return f, op.Errorf(op.Conflict, "%s is on more than one Node: %s", ref.Value, strings.Join(names, ", ")).Next("choose one with --node")
	case names == nil && unasked != nil:
		return f, unasked
	case names != nil && unasked == nil:
		f.holders.Store(ref.Value, holder)
	}
	return holder, nil
}

// hastened stops waiting for a Node that was silent before, soon after another has said yes. Every other gets the full wait.
func hastened(holds func(context.Context, Fleet) (bool, error)) func(context.Context, Fleet) (bool, error) {
	const grace = 500 * time.Millisecond
	expired, expire := context.WithCancel(context.Background())
	return func(ctx context.Context, member Fleet) (bool, error) {
		ctx, giveUp := context.WithCancel(ctx)
		defer giveUp()
		if member.Silence.IsRecent() {
			defer context.AfterFunc(expired, giveUp)()
		}
		has, err := holds(ctx, member)
		if has {
			time.AfterFunc(grace, expire)
		}
		return has, err
	}
}

// Own returns a field as this Node knows it, and refuses a name of another's.
func (f Fleet) Own(ref Ref) (string, error) {
	node, name := ref.Split()
	if node != "" && node != cmp.Or(f.Name, remote.Local) {
		return "", op.Errorf(op.Invalid, "the %s %.80q is not on %s", ref.Field, ref.Value, cmp.Or(f.Name, remote.Local)).Next("choose them all from one Node")
	}
	return name, nil
}

// place returns an Action's Node, and the Action in that Node's names.
func (f Fleet) place(ctx context.Context, a Action) (Fleet, Action, error) {
	if f.members == nil {
		return f, a, nil
	} else if a.Kind != Start {
		p, err := a.plan(op.Surroundings{})
		if err == nil {
			f, err = f.Holder(ctx, Ref{p.spec.Fields()[0].Name, a.Target})
		}
		return f, a, err
	}
	member, err := f.Holder(ctx, Ref{"project", a.Target})
	for field, value := range map[string]*string{"project": &a.Target, "connection": &a.Connection, "agent": &a.Agent} {
		ref := Ref{field, *value}
		if node, _ := ref.Split(); node == "" && *value != "" { // a list has offered it, as the first Node's
			ref.Value = f.members[0].Name + ":" + *value
		}
		own, foreign := member.Own(ref)
		*value, err = own, cmp.Or(err, foreign)
	}
	return member, a, err
}
