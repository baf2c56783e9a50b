package session

import (
	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	activeUncontained = store.Select(headRow+`WHERE containment = 'none' AND hold = '' LIMIT 1`, headColumns)
	setWritable       = store.SQL(`UPDATE sessions SET read_only = 0 WHERE seq = ?`)
	executorOf        = store.Scalar[string](`SELECT executor FROM sessions JOIN connections c ON c.id = connection WHERE seq = ?`)
)

// ErrOperatorOnly refuses anyone else who would create or drive a Session with host authority.
func ErrOperatorOnly() error {
	return op.Errorf(op.Denied, "only the operator creates or drives a Session with host authority").Next("the operator does that from a terminal")
}

// checkContainment lets one Session at a time go without containment.
func checkContainment(tx *store.Tx, wanted op.Containment) error {
	if wanted != op.Uncontained {
		return nil
	}
	if other, found := activeUncontained.Find(tx); found {
		return op.Errorf(op.Conflict, "the Session %s has host authority, which one Session has at a time", other.Short()).
			Next("end it first with `maia session stop %s`", other.Short())
	}
	return nil
}

func (s *Service) require(tx *store.Tx, head Head, capability op.Capability) error {
	return s.host.Require(executorOf.One(tx, head.Seq), capability)
}

func (s *Service) makeWritable(c *journal.Change, caller admission.Principal, in op.SessionTarget) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in)
	if err != nil {
		return op.Accepted{}, err
	}
	if !WorkOf(c.Tx, head).ReadOnly {
		return op.Accepted{}, op.Errorf(op.Conflict, "the Session is writable already").Next("go on with `maia session send %s`", head.Short())
	}
	if err := s.require(c.Tx, head, op.CanResume); err != nil {
		return op.Accepted{}, err
	}
	setWritable.Exec(c.Tx, head.Seq)
	retire.Exec(c.Tx, head.Seq) // a sandbox is fixed at launch
	c.Emit("session.writable", head.ID, "")
	return changed(c.Tx, head.Seq).Accepted(), nil
}
