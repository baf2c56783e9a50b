package operations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// merging is the plan of session.merge: one Session to merge now, or some for the merge queue.
type merging struct {
	entries []mergeEntry
	queued  bool
	// grant is what the coordinator merges under.
	grant string
}

type mergeEntry struct {
	landing
	// check is the Session's own, and wholeCheck has the Project's too.
	check, wholeCheck string
	protected         []string
	protectedDigest   string
}

func (h handlers) registerMerge(r *registry.Registry) {
	r.Staged(op.SessionMerge, registry.Stages[op.SessionMergeInput, *merging, op.Merged]{
		Prepare: h.planMerge,
		Propose: proposeMerge,
		Granted: grantMerge,
		Begin:   h.beginMerge,
		Perform: func(ctx context.Context, m *merging) (op.Merged, error) {
			if m.queued {
				return m.joined(), nil
			}
			return onTree(h, func(ctx context.Context, tree worktree.Tree, l landing) (op.Merged, error) {
				return tree.Merge(ctx, l.merge)
			})(ctx, m.entries[0].landing)
		},
		Settle: func(c *journal.Change, m *merging, merged *op.Merged) {
			if !m.queued {
				settle(h.goals.RecordMerge)(c, m.entries[0].landing, merged)
			}
		},
		Note: func(m *merging) []byte {
			if m.queued {
				return store.Encode(m.joined())
			}
			return noteAttempt(m.entries[0].landing)
		},
		Reconcile: func(ctx context.Context, id string, note []byte) (*op.Merged, error) {
			if joined, err := wire.Unmarshal[op.Merged](note); err == nil { // they joined with the intent
				return &joined, nil
			}
			return recoverAttempt(h, worktree.Tree.RecoverMerge)(ctx, id, note)
		},
		Recovered: recovered(h.goals.RecordMerge),
	})
}

func (m *merging) joined() op.Merged {
	merged := op.Merged{ID: m.entries[0].work.ID, Into: m.entries[0].merge.Into}
	for _, e := range m.entries {
		merged.Queued = append(merged.Queued, e.work.ID)
	}
	return merged
}

func (h handlers) planMerge(ctx context.Context, caller admission.Principal, in op.SessionMergeInput) (*merging, error) {
	m := &merging{queued: len(in.Others) > 0}
	for _, ref := range append([]string{in.Session}, in.Others...) {
		in.Session = ref
		e, err := h.planEntry(ctx, caller, in, m)
		in.Revision = 0
		if err != nil && len(in.Others) > 0 {
			return nil, op.AsError(err).Within("%.80s", ref)
		} else if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(m.entries, func(other mergeEntry) bool { return other.work.ID == e.work.ID }) {
			m.entries = append(m.entries, e)
		}
	}
	return m, nil
}

func (h handlers) planEntry(ctx context.Context, caller admission.Principal, in op.SessionMergeInput, m *merging) (e mergeEntry, err error) {
	tree, l, err := h.holdQuiet(ctx, caller, in.SessionTarget, in.Surroundings)
	if err != nil {
		return e, err
	}
	defer tree.release()
	e.landing = l
	e.merge = worktree.Merge{Into: cmp.Or(in.Into, l.merge.Into), Message: cmp.Or(in.Message, l.merge.Message), Squash: in.Squash}
	if e.merge.Into = strings.TrimPrefix(e.merge.Into, "refs/heads/"); e.merge.Into == "" {
		return e, errNoTarget("--into")
	} else if in.Check != "" && caller.Role != op.Operator {
		return e, op.Errorf(op.Denied, "only the operator chooses the check of a merge").Next("leave out check")
	}
	config, unparsed := h.Config(ctx, l.work.Project)
	own, err := h.Store.Read(ctx, func(tx *store.Tx) (session.Pursuit, error) { return session.PursuitOf(tx, l.work.Head), nil })
	if err := cmp.Or(unparsed, err); err != nil {
		return e, err
	}
	e.check = cmp.Or(in.Check, own.Merge.Check, cmp.Or(own.Goal, &op.Goal{}).Check)
	e.wholeCheck = config.CheckWith(e.check)
	m.queued = m.queued || e.wholeCheck != ""
	if e.merge.Snapshot, err = tree.current(ctx); err != nil {
		return e, err
	}
	e.diff, err = tree.PlanMerge(worktree.As(ctx, l.caller), e.merge)
	if m.queued && (op.Is(err, op.Conflict) || len(in.Others) > 0 && err != nil && op.AsError(err).Subject == worktree.NothingToMerge) { // the queue deals with both
		e.diff, err = tree.Diff(ctx, e.merge.Snapshot)
	}
	if err == nil {
		e.protected, e.protectedDigest, err = tree.Guarded(ctx, e.merge.Snapshot, config.Protects(e.wholeCheck))
	}
	return e, err
}

func proposeMerge(_ *store.Tx, _ admission.Principal, m *merging) (p admission.Proposal, _ error) {
	for _, e := range m.entries {
		verb := "Merge"
		if e.merge.Squash || e.wholeCheck != "" {
			verb = "Squash"
		}
		p.Summary = fmt.Sprintf("%s %s into %s.", verb, e.work.Branch, e.merge.Into)
		details := []op.Detail{{Label: "repository", Value: e.work.Root}, {Label: "message", Value: e.merge.Message}, {Label: "changes", Value: e.diff.Summary()}}
		if len(m.entries) > 1 {
			details = []op.Detail{{Label: e.work.Short(), Value: p.Summary + " " + e.diff.Summary()}}
		}
		p.Details = append(append(p.Details, details...), op.Detail{Label: "check", Value: e.wholeCheck}, op.Detail{Label: "protected", Value: strings.Join(e.protected, ", ")})
		// The target's tip is left out: another merge may land first, and this work is still what was shown.
		p.Binds = append(p.Binds, e.work.ID, strconv.FormatInt(e.work.Revision, 10), e.merge.Snapshot, e.merge.Into, e.wholeCheck)
	}
	p.Details = slices.DeleteFunc(p.Details, func(d op.Detail) bool { return d.Value == "" })
	if len(m.entries) > 1 {
		p.Summary = fmt.Sprintf("Merge %d Sessions, one at a time.", len(m.entries))
	}
	if m.queued {
		p.Body = "A conflict or a failed check goes back to the agent, and what it then changes lands with no new preview.\n"
	}
	return p, nil
}

func grantMerge(tx *store.Tx, _ admission.Principal, m *merging) (_ string, err error) {
	for _, e := range m.entries {
		if m.grant, err = project.Granted(tx, e.work.Project, op.MergeGrant); err != nil {
			return "", err
		} else if e.protected != nil {
			return "", op.Errorf(op.Denied, "the work changes protected paths, which only a person merges: %.200s", strings.Join(e.protected, ", ")).
				Next("ask the user to run `maia session merge %s`", e.work.Short())
		}
	}
	return m.grant, nil
}

func (h handlers) beginMerge(c *journal.Change, caller admission.Principal, m *merging) error {
	if !m.queued {
		return claim(op.SessionMerge.Spec)(c, caller, m.entries[0].landing)
	}
	for _, e := range m.entries {
		head := session.Get(c.Tx, e.work.ID)
		order := session.MergeOrder{
			Check: e.check, Message: h.Mask.Apply(e.merge.Message), Squash: e.merge.Squash, Approved: e.protectedDigest,
			Authority: cmp.Or(m.grant, caller.Actor), Shell: e.caller.Identity(),
		}
		if err := cmp.Or(store.CheckRevision(head.ID, e.work.Revision, head.Revision), h.goals.Enqueue(c, head, e.merge.Into, order)); err != nil {
			return err
		}
	}
	return nil
}
