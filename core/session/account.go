package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// What a turn's failure means for its account, and for the work that it cut.

const (
	// retryAfter is the rest before a turn that an overload or a lost network cut goes on.
	retryAfter = 30 * time.Second
	// guessedReset is how long an account is held when its vendor does not say.
	guessedReset = 15 * time.Minute
	afterCut     = "Your last turn was cut short (%s), which was no fault of yours. Look at where you had got to, and go on with your task."
)

// Billing is whom a Session's turns are counted against.
type Billing struct {
	Project, Connection, Executor, Agent, Model string
	// Starter is the Session that started it, even if it has been detached since.
	Starter string
}

var (
	selectBilling = store.Select(`
		SELECT project, connection, executor, substr(agent_name, 1, instr(agent_name, '@') - 1), s.model, starter
		FROM sessions s JOIN connections c ON c.id = connection WHERE s.id = ?`,
		func(b *Billing) store.Columns {
			return store.Columns{&b.Project, &b.Connection, &b.Executor, &b.Agent, &b.Model, &b.Starter}
		})
	runningOnAccount = store.Select(headRow+`WHERE seq IN (SELECT session FROM activations) AND running_turn <> 0 AND +connection = ?`, headColumns)
	workingOn        = store.Scalar[int](`SELECT count(*) FROM sessions INDEXED BY sessions_working WHERE connection = ? AND ` + working)
	endRests         = store.Scalar[int64](`UPDATE turns SET due_at = 0 WHERE due_at > 0 AND due_at <= ? RETURNING session`)
	nextRestEnd      = store.Moment(`SELECT min(due_at) FROM turns WHERE due_at > 0`)
)

// BillingOf returns a Session's.
func BillingOf(tx *store.Tx, id string) Billing { return selectBilling.One(tx, id) }

// chooseAccount gives an Origin the least used of the accounts that it may have.
func (o *Origin) chooseAccount(tx *store.Tx) {
	if len(o.Accounts) > 1 {
		open := slices.DeleteFunc(slices.Clone(o.Accounts), func(id string) bool {
			return CheckNoHold(tx, "", id, "") != nil || connection.Get(tx, id).Removed
		})
		o.Connection = cmp.Or(connection.LeastUsed(tx, open, func(id string) int { return workingOn.One(tx, id) }), o.Connection)
	}
	o.Model = cmp.Or(o.Model, connection.Get(tx, o.Connection).Model)
}

// price settles the money of a usage item: by the Connection's price card, or else by the vendor's figure, or not at all.
func price(tx *store.Tx, head Head, t turn, item *op.Item) {
	billing, used := BillingOf(tx, head.ID), item.Usage
	if item.Quota != nil {
		connection.NoteQuota(tx, billing.Connection, *item.Quota)
	}
	used.InputTokens, used.OutputTokens = max(0, used.InputTokens), max(0, used.OutputTokens) // or an executor could refill a budget
	used.CachedTokens = min(max(0, used.CachedTokens), used.InputTokens)
	switch card, priced := connection.PriceOf(tx, billing.Connection, billing.Model); {
	case priced:
		used.Cost, used.Unpriced = card.Of(*used), 0
	case used.Cost > 0:
		used.Unpriced = -t.Usage.Unpriced
	default:
		used.Cost, used.Unpriced = 0, used.Tokens()
	}
}

// fail ends a turn that its executor failed. A limit or a refused sign-in holds the account, and a turn that was cut
// through no fault of its own gets one continuation.
func (s *Service) fail(c *journal.Change, head Head, t turn, failure *op.Failure) {
	account, short := connectionOf.One(c.Tx, head.Seq), head.Short()
	prompt := Prompt{Summary: "Go on", Text: fmt.Sprintf(afterCut, failure.Reason), Class: RecoveryClass, free: true}
	var resumes bool
	switch failure.Reason {
	case op.AuthRefused:
		failure.Hint = "the Connection's other turns wait; sign in with `" + connection.SignOut(c, account).Fix + "`"
	case op.UsageLimit:
		until := failure.ResetsAt
		if !until.After(c.Now) {
			until = c.Now.Add(guessedReset)
		}
		connection.Limit(c, account, until)
		for _, other := range runningOnAccount.All(c.Tx, account) {
			if other.Seq != head.Seq {
				pause(c, other, turnBySeq.One(c.Tx, other.running))
			}
		}
		resumes = true
	case op.RateLimited, op.Overloaded, op.Unreachable:
		resumes, prompt.dueAt = true, c.Now.Add(retryAfter).UnixMilli()
	}
	// Mail is delivered again by itself, though too late for a goal. A continuation that got nowhere would only be cut again.
	resumes = resumes && !t.interrupt && (!t.wake || head.Pursues) && (!t.free || t.Usage.ModelCalls > 0) && s.admits(c.Tx, head, prompt) == nil
	if resumes {
		failure.Hint = strings.TrimPrefix(failure.Hint+"; ", "; ") + "Maia goes on with it by itself, unless you run `maia session cancel " + short + "`"
	}
	s.end(c, head, t, op.TurnFailed, failure)
	if !resumes {
		return
	}
	if t.Usage.ModelCalls == 0 && (WorkOf(c.Tx, head).Thread == "" || s.require(c.Tx, head, op.CanResume) != nil) { // the agent has no memory of it
		original := nextPrompt.One(c.Tx, t.ID)
		prompt.Text, prompt.Images = original.Text, original.Images
	}
	_ = s.continueTurn(c, head, t, prompt) // a stop since then leaves the turn as it failed
}

// endRests lets the continuations start whose rest is over, and returns when the next may.
func (s *Service) endRests(c *journal.Change) time.Time {
	if next := nextRestEnd.One(c.Tx); next.IsZero() || next.After(c.Now) {
		return next
	}
	for _, session := range endRests.All(c.Tx, c.Now.UnixMilli()) {
		changed(c.Tx, session)
	}
	return nextRestEnd.One(c.Tx)
}
