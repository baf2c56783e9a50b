package session

import (
	"encoding/hex"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

type approval struct {
	op.Approval
	seq, session, turn int64
}

// Reply is an answer for the request that one report made.
type Reply struct {
	Report int64
	op.Answer
}

const approvalRow = `
	SELECT a.seq, session, turn, a.id, s.id, title, containment, a.state, cause, digest, answer, request, asked_at, expires_at
	FROM approvals a CROSS JOIN sessions s ON s.seq = session `

func approvalColumns(a *approval) store.Columns {
	return store.Columns{
		&a.seq, &a.session, &a.turn, &a.ID, &a.Session, &a.Title, &a.Containment, &a.State, &a.Cause, &a.Digest, &a.Answer,
		store.JSON(&a.Request), store.Time(&a.AskedAt), store.Time(&a.ExpiresAt),
	}
}

var (
	insertApproval = store.SQL(`
		INSERT INTO approvals (id, session, turn, epoch, report, question, state, digest, asked_at, expires_at, request)
		VALUES (?, ?, ?, ?, ?, ?, 'waiting', ?, ?, ?, ?)`)
	setDecision      = store.SQL(`UPDATE approvals SET state = ?, cause = ?, answer = ? WHERE seq = ?`)
	approvalBySeq    = store.Select(approvalRow+`WHERE a.seq = ?`, approvalColumns)
	waitingApprovals = store.Select(approvalRow+`WHERE turn = ? AND a.state = 'waiting'`, approvalColumns)
	waitingByReport  = store.Select(approvalRow+`WHERE turn = ? AND a.epoch = ? AND report = ? AND a.state = 'waiting'`, approvalColumns)
	expiredApprovals = store.Select(approvalRow+`WHERE a.state = 'waiting' AND expires_at > 0 AND expires_at <= ?`, approvalColumns)
	nextExpiry       = store.Moment(`SELECT min(expires_at) FROM approvals WHERE state = 'waiting' AND expires_at > 0`)
	selectReplies    = store.Select(`
		SELECT report, state <> 'denied', answer FROM approvals WHERE turn = ? AND epoch = ? AND state <> 'waiting'`,
		func(r *Reply) store.Columns { return store.Columns{&r.Report, &r.Given, &r.Text} })
)

// ask stores an executor's request.
func (s *Service) ask(c *journal.Change, head Head, t turn, report op.Report) {
	s.mask(&report.Asked.Text, &report.Asked.Reason)
	request, expires := store.Encode(report.Asked), c.Now.Add(s.host.ApprovalLifetime).UnixMilli()
	if report.Asked.Question {
		expires = 0
	}
	id := store.NewID("approval")
	digest := "hmac-sha256:" + hex.EncodeToString(s.host.Key.Digest("request", id, string(request)))
	a := approvalBySeq.One(c.Tx, insertApproval.Exec(c.Tx, id, head.Seq, t.seq, report.Epoch, report.Number, report.Asked.Question,
		digest, c.Now.UnixMilli(), expires, request))
	s.record(c.Tx, head, t, op.Record{Approval: &a.Approval})
	c.Emit("approval.requested", head.ID, id)
	if t.interrupt {
		s.deny(c, a, "interrupted")
	} else if len(waitingApprovals.All(c.Tx, t.seq)) > op.MaxWaitingApprovals {
		s.deny(c, a, "too_many")
	}
	s.changed(c, head.Seq)
}

// settle gives a waiting request the final state that it carries. The caller then calls changed.
func (s *Service) settle(c *journal.Change, a approval) {
	setDecision.Exec(c.Tx, a.State, a.Cause, a.Answer, a.seq)
	setStalled.Exec(c.Tx, false, a.turn) // it was quiet because it waited
	s.record(c.Tx, headBySeq.One(c.Tx, a.session), turnBySeq.One(c.Tx, a.turn), op.Record{Approval: &a.Approval})
	c.Emit("approval."+string(a.State), a.Session, a.ID)
}

func (s *Service) deny(c *journal.Change, a approval, cause string) {
	a.State, a.Cause = op.Refused, cause
	s.settle(c, a)
}

func (s *Service) denyWaiting(c *journal.Change, turn int64, cause string) {
	for _, a := range waitingApprovals.All(c.Tx, turn) {
		s.deny(c, a, cause)
	}
}

// withdraw is for a request that the agent no longer waits for. A turn that is being parked keeps its questions.
func (s *Service) withdraw(c *journal.Change, head Head, t turn, report op.Report) {
	if a, waiting := waitingByReport.Find(c.Tx, t.seq, report.Epoch, report.Withdrawn); waiting && (!t.parking || !a.Question) {
		s.deny(c, a, "withdrawn")
		s.changed(c, head.Seq)
	}
}

// expire denies the approvals whose time is up, and returns when the next one's will be.
func (s *Service) expire(c *journal.Change) time.Time {
	for _, a := range expiredApprovals.All(c.Tx, c.Now.UnixMilli()) {
		s.deny(c, a, "expired")
		s.changed(c, a.session)
	}
	return nextExpiry.One(c.Tx)
}
