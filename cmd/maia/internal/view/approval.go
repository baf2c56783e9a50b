package view

import (
	"strconv"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Approvals is a table of requests.
func Approvals(s *screen.Screen, page op.Page[op.Approval]) {
	list(s, page, "Nothing waits for you.", []string{"ID", "KIND", "STATE", "SESSION", "ASKED", "REQUEST"}, func(a op.Approval) row {
		return row{
			bold.Of(Short(a.ID)), yellow.Of(requestKind(a)), plain.Of(string(a.State)), plain.Of(Short(a.Session)),
			dim.Of(ago(a.AskedAt)), plain.Of(uncontained(a.Containment) + firstLine(a.Text)),
		}
	})
}

func requestKind(a op.Approval) string {
	if a.Question {
		return "question"
	}
	return "approval"
}

// Approval shows one request in full, and how it was or can be settled.
func Approval(s *screen.Screen, a op.Approval) {
	s.Line(plain.Of("Session "), bold.Of(Short(a.Session)), dim.Of(" "+a.Title))
	request(s, a)
	facts(s, "", fact("Digest", a.Digest))
	if a.State == op.Waiting {
		HowToReply(s, a, false)
	} else {
		settled(s, a)
	}
}

// request puts a margin before every line that the agent wrote, so that none can pass for Maia's own.
func request(s *screen.Screen, a op.Approval) {
	if a.Question {
		s.Line(yellow.Of("Question " + Short(a.ID)))
	} else {
		s.Line(yellow.Of("Approval "+Short(a.ID)+": the agent asks to do this. "), bold.Of(a.Reach()))
	}
	s.Block("  | ", bold.Of(a.Text))
	s.Block("  why: ", dim.Of(a.Reason))
	for i, option := range a.Options {
		s.Block("  "+strconv.Itoa(i+1)+") ", plain.Of(option))
	}
}

func settled(s *screen.Screen, a op.Approval) {
	s.Block("", dim.Of(joined(": ", "The "+requestKind(a)+" "+Short(a.ID)+" was "+string(a.State), a.Cause, a.Answer)))
}

// HowToReply prompts a person who is at the keyboard, and gives anyone else the commands.
func HowToReply(s *screen.Screen, a op.Approval, atKeyboard bool) {
	switch id := Short(a.ID); {
	case atKeyboard && a.Question:
		s.Text(yellow.Of("Your answer to " + id + when(len(a.Options) > 0, ", or its number") + ": "))
	case atKeyboard:
		s.Text(yellow.Of("Approve " + id + "? [y/n] "))
	case a.Question:
		steps(s, fact("Answer", "maia approval answer "+id+` "your answer"`), fact("Decline", "maia approval deny "+id))
	default:
		steps(s, fact("Approve", "maia approval approve "+id), fact("Deny", "maia approval deny "+id), fact("Expires", timestamp(a.ExpiresAt)))
	}
}

// Decided confirms a reply.
func Decided(s *screen.Screen, d op.Decided) {
	s.Line(plain.F("Request %s is %s, and Session %s goes on.", Short(d.ID), d.State, Short(d.Session)))
}
