package session

import (
	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var unfinished = store.Select(headRow+`WHERE seq IN (
	SELECT session FROM turns WHERE state = 'queued' UNION SELECT session FROM turns WHERE state = 'running'
	UNION SELECT session FROM turns WHERE state = 'parked' UNION SELECT session FROM activations)`, headColumns)

// An epoch names a placement's job, so none that was used after the backup may come again. No count outruns the clock.
var skipEpochs = store.SQL(`UPDATE sessions SET epoch = max(epoch, ?), unplaced = '' WHERE placement <> ''`)

// SettleRestored ends every turn that an older database holds as unfinished. Any of them may have run since.
func (s *Service) SettleRestored(c *journal.Change) {
	skipEpochs.Exec(c.Tx, c.Now.Unix())
	for _, head := range unfinished.All(c.Tx) {
		turns := queuedTurns.All(c.Tx, head.Seq)
		if t, found := turnBySeq.Find(c.Tx, head.Active()); found {
			turns = append([]turn{t}, turns...)
		}
		for _, t := range turns {
			s.end(c, head, t, op.TurnUnknown, lost(head, &op.Failure{Message: "the database was restored to a time before this turn ended"}))
		}
		deleteActivation.Exec(c.Tx, head.Seq)
		admission.Revoke(c.Tx, head.ID)
		s.changed(c, head.Seq)
	}
}
