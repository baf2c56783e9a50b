package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/op"
)

// Merged returns the Fleet of several Nodes, which each have a Name. What names no Node goes to the first.
func Merged(members ...Fleet) Fleet {
	for i := range members {
		members[i].reach = new(atomic.Pointer[reach])
	}
	return Fleet{members: members, holders: new(sync.Map)}
}

// reach is what the watcher of a Node's events last saw. While there is one, no read waits for a Node that is down.
type reach struct{ lost *op.Error }

// connecting is the reach of a Node that has neither answered nor failed yet.
var connecting = &reach{op.Errorf(op.NoNode, "it has not answered yet").Next("try again")}

func (f Fleet) isRemote() bool { return f.Name != "" && f.Name != remote.Local }

// Reply is what one Node says, or why it does not.
type Reply[T any] struct {
	Node   string    `json:"node"`
	Result T         `json:"result,omitzero"`
	Error  *op.Error `json:"error,omitzero"`
}

// Each reads from every Node at once, so that none holds up another for longer than a login may take.
func (f Fleet) Each[T any](ctx context.Context, read func(context.Context, Fleet) (T, error)) []Reply[T] {
	answers := make([]Reply[T], len(f.members))
	var reads sync.WaitGroup
	for i, member := range f.members {
		reads.Go(func() { answers[i] = answerOf(ctx, member, read) })
	}
	reads.Wait()
	return answers
}

func answerOf[T any](ctx context.Context, f Fleet, read func(context.Context, Fleet) (T, error)) Reply[T] {
	patience := 12 * time.Second
	if seen := f.reach.Load(); seen != nil && seen.lost != nil {
		return Reply[T]{Node: f.Name, Error: seen.lost}
	} else if seen != nil {
		patience = 5 * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	began := time.Now()
	result, err := read(ctx, f)
	if !errors.Is(err, context.Canceled) {
		f.Silence.Note(err != nil && time.Since(began) > patience/3)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = op.Errorf(op.Timeout, "it did not answer within %s", patience).Next("see `maia node status`")
	}
	if err != nil {
		return Reply[T]{Node: f.Name, Error: f.Place(err)}
	}
	return Reply[T]{Node: f.Name, Result: result}
}

// Place makes the commands in an error's next step run on this Node.
func (f Fleet) Place(err error) *op.Error {
	placed := *op.AsError(err)
	placed.Hint = f.placeCommands(placed.Hint)
	return &placed
}

func (f Fleet) placeCommands(text string) string {
	if !f.isRemote() {
		return text
	}
	var pairs []string
	for _, start := range []string{"`maia ", ": maia "} {
		for _, kept := range []string{"--node", "node install", "node register", "node list", "node remove"} {
			pairs = append(pairs, start+kept, start+kept)
		}
		pairs = append(pairs, start, start+"--node "+f.Name+" ")
	}
	return strings.NewReplacer(pairs...).Replace("`" + text)[1:]
}

// noneAnswered returns an error if every Node gave one. A refusal says more than an absence.
func noneAnswered[T any](answers []Reply[T]) error {
	if len(answers) == 0 || slices.ContainsFunc(answers, func(a Reply[T]) bool { return a.Error == nil }) {
		return nil
	}
	return answers[max(slices.IndexFunc(answers, func(a Reply[T]) bool { return a.Error.Code != op.NoNode }), 0)].Error
}
