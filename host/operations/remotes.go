package operations

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/extensions"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// transferLimit bounds one push or pull.
const transferLimit = 10 * time.Minute

type pushing struct {
	op.SessionPushInput
	caller admission.Principal
}

// registerRemotes serves session.push and session.pull.
func (h handlers) registerRemotes(r *registry.Registry, manager *extensions.Manager) {
	allow := func(ctx context.Context, caller admission.Principal, remote op.Remote) error {
		_, credential, _ := strings.Cut(remote.Authorization, " ")
		h.Mask.Add(credential)
		return manager.CheckHost(ctx, caller, remote.URL)
	}
	r.Staged(op.SessionPush, registry.Stages[op.SessionPushInput, pushing, op.Pushed]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.SessionPushInput) (pushing, error) {
			work, err := h.readWork(ctx, caller, op.SessionTarget{SessionRef: in.SessionRef})
			in.Session = work.ID
			return pushing{in, caller}, cmp.Or(err, allow(ctx, caller, in.Remote))
		},
		Begin:   func(c *journal.Change, _ admission.Principal, p pushing) error { c.About(p.Session); return nil },
		Perform: h.push,
		Settle: func(c *journal.Change, p pushing, pushed *op.Pushed) {
			if pushed != nil {
				c.Emit("session.pushed", p.Session, pushed.Commit)
			}
		},
		KeptError: withoutServersWords,
	})
	r.Staged(op.SessionPull, registry.Stages[op.SessionPullInput, landing, op.Updated]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.SessionPullInput) (landing, error) {
			l, err := h.planUpdate(ctx, caller, op.SessionUpdateInput{SessionRef: in.SessionRef, From: in.Branch})
			l.remote = in.Remote
			return l, cmp.Or(err, allow(ctx, caller, in.Remote))
		},
		Begin: claim(op.SessionPull.Spec),
		Perform: onTree(h, func(ctx context.Context, tree worktree.Tree, l landing) (op.Updated, error) {
			ctx, cancel := context.WithTimeout(ctx, transferLimit)
			defer cancel()
			return tree.Pull(ctx, l.remote, l.merge.Into, l.merge.Message)
		}),
		Settle: settle(session.RecordUpdate), Note: noteAttempt, KeptError: withoutServersWords,
		Reconcile: recoverAttempt(h, worktree.Tree.RecoverUpdate), Recovered: recovered(session.RecordUpdate),
	})
}

func withoutServersWords(failure *op.Error) *op.Error {
	return op.Errorf(failure.Code, "the transfer failed").Next("call it again, with a new command ID")
}

// push holds the worktree from the look at its paths to the end, so what the policies saw is what is sent.
func (h handlers) push(ctx context.Context, p pushing) (pushed op.Pushed, _ error) {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	tree, err := h.hold(ctx, p.caller, op.SessionTarget{SessionRef: p.SessionRef})
	if err != nil {
		return pushed, err
	}
	defer tree.release()
	snapshot, err := tree.current(ctx)
	if err != nil {
		return pushed, err
	}
	outgoing, err := tree.PlanPush(ctx, snapshot)
	if err != nil {
		return pushed, err
	}
	guarded, err := h.Store.Read(ctx, func(tx *store.Tx) (bool, error) { return extension.HasPolicies(tx, p.caller.Actor), nil })
	if guarded {
		outgoing.Paths, err = tree.UnsentPaths(ctx, outgoing, p.Remote)
	}
	_, forbidden := h.Store.Read(ctx, func(tx *store.Tx) (op.None, error) {
		write := extension.Write{Tool: "push", Agent: agent.NameOf(tx, tree.work.Agent), Resource: p.Resource, Paths: outgoing.Paths}
		return op.None{}, extension.CheckPolicies(tx, p.caller.Actor, write)
	})
	if err := cmp.Or(err, forbidden); err != nil {
		return pushed, err
	}
	return tree.Push(ctx, outgoing, p.Remote, h.Mask.Apply(cmp.Or(p.Message, tree.work.Title)))
}
