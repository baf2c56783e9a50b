package fleet

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/maiaos/maia/sdk/op"
)

// shown bounds each list of an Overview, so that its cost is the same for any number of Sessions. A search finds the rest.
const shown = 100

// Overview is a Node at a glance. Of a merged Fleet it has the first Node that answered, with the load of them all.
type Overview struct {
	Node op.Node `json:"node"`
	// Inbox is what needs a person, the most pressing first.
	Inbox []Need `json:"inbox"`
	// Sessions are those that need a person, those at work, and the newest. More says that there are others.
	Sessions    []op.Session        `json:"sessions"`
	More        bool                `json:"more"`
	Projects    []op.Project        `json:"projects"`
	Routines    []op.RoutineSummary `json:"routines"`
	Connections []op.Connection     `json:"connections"`
	Queue       []op.QueueEntry     `json:"queue"`
	Today       op.UsageRow         `json:"today"`
}

// items returns what runs one query of an Overview.
func items[In, Item any](ctx context.Context, f Fleet, o op.Op[In, op.Page[Item]], in In, into *[]Item) func() error {
	return func() error {
		page, err := f.Ask(ctx, o, in)
		*into = page.Items
		return err
	}
}

// Overview reads one.
func (f Fleet) Overview(ctx context.Context) (o Overview, err error) {
	if f.members != nil {
		return f.mergedOverview(ctx), nil
	}
	var waiting pending
	var reads errgroup.Group
	some, many := op.Paging{Limit: shown}, op.Paging{Limit: op.MaxPageSize}
	filters := []op.SessionListInput{{}, {Attention: true}, {State: op.Running}, {State: op.Queued}, {State: op.Parked}, {State: op.Checking}, {State: op.InMergeQueue}}
	lists := make([][]op.Session, len(filters))
	for i, filter := range filters {
		filter.Paging = some
		reads.Go(items(ctx, f, op.SessionList, filter, &lists[i]))
	}
	reads.Go(items(ctx, f, op.ProjectList, op.ProjectListInput{Paging: many}, &o.Projects))
	reads.Go(items(ctx, f, op.RoutineList, op.RoutineListInput{Paging: some}, &o.Routines))
	reads.Go(items(ctx, f, op.ConnectionList, many, &o.Connections))
	reads.Go(items(ctx, f, op.NodeQueue, some, &o.Queue))
	reads.Go(items(ctx, f, op.ApprovalList, op.ApprovalListInput{Paging: some}, &waiting.requests))
	reads.Go(items(ctx, f, op.LedgerQuestions, op.None{}, &waiting.steps))
	reads.Go(items(ctx, f, op.RoutineList, op.RoutineListInput{Attention: true}, &waiting.routines))
	reads.Go(items(ctx, f, op.ExtensionList, op.None{}, &waiting.extensions))
	reads.Go(func() (err error) { o.Node, err = f.Ask(ctx, op.NodeStatus, op.None{}); return err })
	reads.Go(func() error {
		report, err := f.Ask(ctx, op.NodeUsage, op.UsageInput{Days: 1})
		o.Today = report.Total
		return err
	})
	if err := reads.Wait(); err != nil {
		return o, err
	}
	listed := map[string]bool{}
	o.Sessions = slices.DeleteFunc(slices.Concat(lists...), func(s op.Session) (seen bool) {
		seen, listed[s.ID] = listed[s.ID], true
		return seen
	})
	slices.SortStableFunc(o.Sessions, newerSession)
	waiting.sessions, waiting.accounts, o.More = lists[1], o.Connections, len(lists[0]) == shown
	o.Inbox = waiting.inbox()
	for i, need := range o.Inbox {
		o.Inbox[i].Command = f.placeCommands(need.Command)
	}
	return o, nil
}

// AwaitOverview reads one, again and again if it must: no event need follow a failure. It fails only as the context ends.
func (f Fleet) AwaitOverview(ctx context.Context, failed func(*op.Error)) (o Overview, err error) {
	persist(ctx, func() error { o, err = f.Overview(ctx); return err }, func(err error) bool {
		if err != nil {
			failed(op.AsError(err))
		}
		return err != nil
	})
	return o, err
}

func newerSession(a, b op.Session) int { return b.CreatedAt.Compare(a.CreatedAt) }

func (f Fleet) mergedOverview(ctx context.Context) (sum Overview) {
	var down []Need
	for i, answer := range f.Each(ctx, func(ctx context.Context, member Fleet) (Overview, error) { return member.Overview(ctx) }) {
		if why := answer.Error; why != nil && why != connecting.lost {
			down = append(down, Need{
				Key: "node " + answer.Node, Kind: NodeNeed, Word: "down", Title: answer.Node, Text: why.Message, Command: f.members[i].placeCommands("maia node start"),
			})
		}
		o, load := answer.Result, sum.Node.Load
		sum = Overview{
			Node: cmp.Or(sum.Node, o.Node), More: sum.More || o.More, Today: plus(sum.Today, o.Today),
			Inbox: append(sum.Inbox, o.Inbox...), Sessions: append(sum.Sessions, o.Sessions...), Projects: append(sum.Projects, o.Projects...),
			Routines: append(sum.Routines, o.Routines...), Connections: append(sum.Connections, o.Connections...), Queue: append(sum.Queue, o.Queue...),
		}
		sum.Node.Load = op.Load{
			Slots: load.Slots + o.Node.Slots, Live: load.Live + o.Node.Live, Attached: load.Attached + o.Node.Attached,
			Running: load.Running + o.Node.Running, Queued: load.Queued + o.Node.Queued,
		}
	}
	blocking := slices.DeleteFunc(slices.Clone(sum.Inbox), func(n Need) bool { return !n.Blocks })
	sum.Inbox = slices.Concat(blocking, down, slices.DeleteFunc(sum.Inbox, func(n Need) bool { return n.Blocks }))
	slices.SortStableFunc(sum.Sessions, newerSession)
	return sum
}
