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
	r.Command(op.SessionSend, s.send)
	r.Command(op.SessionReview, s.review)
	r.Command(op.SessionLabel, s.label)
	r.Command(op.SessionProgress, s.reportProgress)
	r.Query(op.NodeQueue, s.listQueue)
	r.Query(op.HoldList, listHolds)
	r.Stream(op.SessionAwait, s.await)
	r.Command(op.SessionWritable, s.makeWritable)
	r.Command(op.SessionRename, s.rename)
	r.Command(op.SessionResume, s.resume)
	r.Command(op.SessionCancel, s.cancel)
	r.Command(op.SessionInterrupt, s.interrupt)
	r.Query(op.SessionShow, s.show)
	r.Query(op.SessionTurns, turns)
	r.Query(op.SessionLog, log)
	r.SlowQuery(op.SessionWait, s.wait)
	r.Stream(op.SessionAttach, s.attach)
	s.registerReplies(r)

	type stopping struct {
		op.SessionTarget
		id string
	}
	r.Staged(op.SessionStop, registry.Stages[op.SessionTarget, *stopping, op.Accepted]{
		Prepare: func(_ context.Context, _ admission.Principal, in op.SessionTarget) (*stopping, error) {
			return &stopping{SessionTarget: in}, nil
		},
		Begin: func(c *journal.Change, caller admission.Principal, plan *stopping) error {
			head, err := Target(c.Tx, caller, plan.SessionTarget)
			if err == nil {
				plan.id = head.ID
				if caller.Session() != "" { // its parent needs no news of this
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
