package admission

import (
	"crypto/hmac"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/sdk/op"
)

// Proposal is what a consequential operation would do.
type Proposal struct {
	Summary string
	Details []op.Detail
	Body    string
	// Binds are the revisions and digests of what was shown. If one changes, the confirmation is void.
	Binds []string
}

// Preview shows a proposal, with a confirmation for it. The Node stores nothing: the confirmation proves itself.
func (k Key) Preview(command journal.Command, proposal Proposal, now time.Time) op.Preview {
	expiry := now.Add(op.ConfirmationLifetime).Truncate(time.Second)
	return op.Preview{
		Operation: command.Operation, Summary: proposal.Summary, Details: proposal.Details, Body: proposal.Body,
		Confirmation: k.confirmation(command, proposal, expiry.Unix()), ExpiresAt: expiry,
	}
}

// Confirm checks that a confirmation was given to this actor, for this input and this state, a moment ago.
func (k Key) Confirm(command journal.Command, proposal Proposal, confirmation string, now time.Time) error {
	stamp, _, _ := strings.Cut(confirmation, ".")
	expiry, _ := strconv.ParseInt(stamp, 10, 64) // a bad one fails the comparison
	if !hmac.Equal([]byte(confirmation), []byte(k.confirmation(command, proposal, expiry))) {
		return op.Errorf(op.Conflict, "the confirmation is not for this input, or what it showed has changed since").
			Next("run the command again to see a new preview")
	}
	if now.Unix() > expiry {
		return op.Errorf(op.Conflict, "the confirmation has expired, as it does after two minutes").
			Next("run the command again to see a new preview")
	}
	return nil
}

func (k Key) confirmation(command journal.Command, proposal Proposal, expiry int64) string {
	stamp := strconv.FormatInt(expiry, 10)
	parts := append([]string{"confirmation", stamp, command.Actor, string(command.InputDigest)}, proposal.Binds...)
	return stamp + "." + hex.EncodeToString(k.Digest(parts...))
}
