package notify

import (
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// wording is what a person reads: what happened, and the command to run next.
type wording struct{ sentence, next string }

// wordingOf also says whether an event is notable: it needs a person, or work has failed or come to its end.
// What it words may leave the machine only if the event has been through withoutText.
func wordingOf(event op.Event) (_ wording, notable bool) {
	noun, inspect := nounOf(event.Subject)
	about := func(predicate string) wording { return wording{noun + " " + predicate + ".", inspect} }
	switch event.Type {
	case "approval.requested":
		return wording{noun + " waits for your approval or answer.", "maia approval show " + op.ShortID(event.Detail)}, true
	case "task.asking":
		return wording{noun + " waits for your answer.", "maia ledger questions"}, true
	case "turn.failed":
		return about("had a turn fail"), true
	case "turn.outcome_unknown":
		return about("had a turn whose outcome is unknown"), true
	case "turn.stalled":
		return about("has gone quiet in its turn"), true
	case "turn.completed":
		return about("finished a turn"), false
	case "session.looping", "routine.looping":
		return about("seems to be in a loop, and is held"), true
	case "goal.met":
		return about("met its goal"), true
	case "goal.budget_limited":
		return about("reached a limit before its goal"), true
	case "merge.landed":
		return about("landed its work"), true
	case "merge.needs_person":
		return about("cannot land its work without you"), true
	case "message.dead":
		return wording{noun + " could not be given a message.", "maia message inbox " + op.ShortID(event.Subject)}, true
	case "run.done":
		return about("is done"), true
	case "run.failed":
		return about("failed"), true
	case "tick.failed": // one that has a Run is told of as that
		return wording{noun + " had a tick fail.", "maia routine fires " + event.Subject}, !strings.Contains(event.Detail, "run_")
	case "routine.proposed":
		return about("was proposed, and waits for your decision"), true
	case "connection.signed_out":
		return about("is signed out"), true
	case "connection.limited":
		return about("reached its usage limit"), true
	case "extension.crashed":
		return about("kept failing, and was stopped"), true
	case op.GapEvent:
		return wording{"Some events were pruned before they could be sent.", "maia status"}, true
	}
	return about("had the event " + event.Type), false
}

// nounOf names a subject, and gives the command that shows it.
func nounOf(subject string) (noun, inspect string) {
	short := op.ShortID(subject)
	switch kind, _, _ := strings.Cut(subject, "_"); kind {
	case "session":
		return "Session " + short, "maia session show " + short
	case "run":
		return "Run " + short, "maia ledger show " + short
	case "routine":
		return "Routine " + short, "maia routine show " + subject // it takes no start of an ID
	case "connection":
		return "Connection " + short, "maia connection list"
	case "extension":
		return "Extension " + short, "maia extension show " + short
	case "", "node":
		return "The Node", "maia status"
	default:
		return "The " + kind + " " + short, "maia event list --subject " + subject
	}
}
