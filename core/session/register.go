package session

import (
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/sdk/op"
)

// Register serves the operations on Sessions that need no I/O.
func (s *Service) Register(r *registry.Registry) {
	registry.Command(r, op.SessionSend, s.send)
	registry.Command(r, op.SessionReview, s.review)
	registry.Command(r, op.SessionLabel, s.label)
	registry.Command(r, op.SessionProgress, s.reportProgress)
	registry.Query(r, op.NodeQueue, s.listQueue)
	registry.Query(r, op.HoldList, listHolds)
	registry.Stream(r, op.SessionAwait, s.await)
	registry.Command(r, op.SessionWritable, s.makeWritable)
	registry.Command(r, op.SessionRename, s.rename)
	registry.Command(r, op.SessionResume, s.resume)
	registry.Command(r, op.SessionCancel, s.cancel)
	registry.Command(r, op.SessionInterrupt, s.interrupt)
	registry.Query(r, op.SessionShow, s.show)
	registry.Query(r, op.SessionTurns, turns)
	registry.Query(r, op.SessionLog, log)
	registry.SlowQuery(r, op.SessionWait, s.wait)
	registry.Stream(r, op.SessionAttach, s.attach)
	s.registerReplies(r)

	type stopping struct {
		op.SessionTarget
		id string
	}
	registry.Staged(r, op.SessionStop, registry.Stages[op.SessionTarget, *stopping, op.Accepted]{
		Prepare: func(_ context.Context, _ admission.Principal, in op.SessionTarget) (*stopping, error) {
			return &stopping{SessionTarget: in}, nil
		},
		Begin: func(c *journal.Change, caller admission.Principal, plan *stopping) error {
			head, err := Target(c.Tx, caller, plan.SessionTarget)
			if err == nil {
				if plan.id = head.ID; caller.Session() != "" { // its parent needs no news of this
					Hush(c.Tx, head, turnBySeq.One(c.Tx, head.last).ID)
				}
				s.stop(c, head)
			}
			return err
		},
		Perform: func(ctx context.Context, plan *stopping) (op.Accepted, error) {
			head, err := s.AwaitUnloaded(ctx, plan.id)
			return head.Accepted(), err
		},
	})
}
