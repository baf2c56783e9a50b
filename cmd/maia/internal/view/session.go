package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Sessions is a table of Sessions. It names their Projects when they differ.
func Sessions(s *screen.Screen, page op.Page[op.Session]) {
	mixed := slices.ContainsFunc(page.Items, func(session op.Session) bool { return session.Project != page.Items[0].Project })
	pressing := slices.ContainsFunc(page.Items, func(session op.Session) bool { return session.Attention != "" })
	heading := []string{when(pressing, "NEEDS"), "ID", "STATE", "LAST TURN", when(mixed, "PROJECT"), "TITLE", "UPDATED"}
	list(s, page, `No Sessions. Start one with: maia run "what to do"`, heading, func(session op.Session) row {
		var last screen.Span
		if session.Turn != nil && session.Turn.State.Ended() {
			last = state(session.Turn.State)
		}
		return row{
			attention(session), bold.Of(Short(session.ID)), state(session.State), last, plain.Of(when(mixed, session.Project)),
			plain.Of(uncontained(session.Containment) + when(session.Parent != "", Short(session.Parent)+" › ") + session.Title), dim.Of(ago(session.UpdatedAt)),
		}
	})
}

func attention(session op.Session) screen.Span {
	switch session.Attention {
	case op.HasFinished:
		return green.Of("review")
	case op.HasFailed:
		return red.Of("turn failed")
	}
	return yellow.Of(string(session.Attention))
}

// Listed is Sessions, but says of an empty page what the list left out. local is a list of the current folder's Project.
func Listed(in op.SessionListInput, local bool) func(*screen.Screen, op.Page[op.Session]) {
	return func(s *screen.Screen, page op.Page[op.Session]) {
		filtered := in.State != "" || in.Attention || len(in.Label) > 0 || in.Parent != "" || in.Search != ""
		if len(page.Items) > 0 || !filtered && !local {
			Sessions(s, page)
			return
		}
		s.Line(plain.Of("No " + when(filtered, "such ") + "Sessions" + when(local, " in this Project; --all lists those of every Project") + "." +
			when(in.Search != "" && in.State == "", " Add --state archived to search those.")))
	}
}

// Waited shows how a Session that was waited for has ended.
func Waited(s *screen.Screen, session op.Session) {
	if session.Turn == nil {
		s.Line(plain.Of("Session "), bold.Of(Short(session.ID)), plain.Of(" has had no turns."))
		return
	}
	s.Block("", plain.Of(session.Turn.Reply))
	TurnLine(s, *session.Turn)
	lastCheck(s, *session.Turn)
	Pursued(s, session)
}

// Session shows one Session and its last turn.
func Session(s *screen.Screen, session op.Session) {
	s.Line(bold.Of(cmp.Or(session.Title, Short(session.ID))))
	facts(s, "  ",
		fact("Needs", attention(session).Text+when(session.Attention == op.HasLooped, ": its mail is held; see `maia message inbox`, and let it go on with `maia session review`")),
		fact("ID", session.ID),
		fact("State", joined(", ", string(session.State), when(session.OnHold, "on hold"), session.Waiting, when(session.Queued > 0, Count(session.Queued, "turn")+" in the queue"))),
		goalFact(session.Goal),
		fact("Merge", landing(session.Landing)),
		fact("Project", session.Project),
		fact("Agent", joined(", ", session.Agent, when(op.Role(session.Role) == op.Orchestrator, "orchestrator"), session.Executor, session.Model, when(session.Effort != "", string(session.Effort)+" effort"), when(session.ReadOnly, "read-only"))),
		fact("Placement", session.Placement),
		fact("Parent", Short(session.Parent)),
		fact("Labels", strings.Join(session.Labels, ", ")),
		fact("Connection", session.Connection),
		fact("Tier", string(session.Tier)),
		fact("Containment", string(session.Containment)),
		fact("Branch", session.Branch),
		fact("Base", joined(" on ", Short(session.Base), session.Target)),
		fact("Merged", Short(session.Merged)),
		fact("Worktree", session.Worktree),
		fact("Usage", usage(session.Usage)),
		fact("Updated", ago(session.UpdatedAt)),
	)
	if turn := session.Turn; turn != nil {
		s.Line()
		TurnLine(s, *turn)
		failure(s, turn.Failure)
		s.Block("  ", plain.Of(cmp.Or(turn.Reply+turn.Content, turn.Progress)))
		lastCheck(s, *turn)
	}
}

func lastCheck(s *screen.Screen, turn op.Turn) {
	if turn.Check != nil && !turn.Check.Passed() {
		(&Timeline{Screen: s}).result(turn.Check.Item())
	}
}

// Turns is a table of a Session's turns.
func Turns(s *screen.Screen, page op.Page[op.Turn]) {
	list(s, page, "No turns.", []string{"TURN", "STATE", "TIME", "TOKENS", "PROMPT"}, func(turn op.Turn) row {
		return row{
			bold.Of(strconv.FormatInt(turn.Number, 10)), state(turn.State), plain.Of(took(turn)),
			plain.Of(number(turn.Usage.Tokens())), plain.Of(firstLine(turn.Summary) + turn.Content),
		}
	})
}

// TurnLine says where a turn stands and what it has used.
func TurnLine(s *screen.Screen, turn op.Turn) {
	s.Line(plain.F("Turn %d ", turn.Number), state(turn.State), dim.Of(" · "+joined(" · ", took(turn), usage(turn.Usage))))
}

func failure(s *screen.Screen, f *op.Failure) {
	if f != nil {
		s.Block("  ", red.F("%s: %s", f.Reason, f.Message))
		s.Block("  ", dim.Of(f.Hint))
	}
}

// Accepted returns a view that confirms a command on a Session with a phrase, such as "Renamed".
func Accepted(phrase string) func(*screen.Screen, op.Accepted) {
	return func(s *screen.Screen, accepted op.Accepted) {
		s.Line(red.Of(uncontained(accepted.Containment)), plain.Of(phrase+" Session "), bold.Of(Short(accepted.ID)), plain.Of("."))
	}
}

// Stopped confirms a stop, and says how to undo it.
func Stopped(s *screen.Screen, accepted op.Accepted) {
	Accepted("Stopped")(s, accepted)
	steps(s, fact("Resume", SessionCommand("resume", accepted.ID)))
}

// Started names a new Session and what it starts from.
func Started(s *screen.Screen, created op.Created) {
	if created.Existing {
		s.Line(plain.Of("Home Session "), bold.Of(Short(created.ID)), plain.Of(" on "+created.Branch))
		return
	}
	s.Line(plain.Of("Session "), bold.Of(Short(created.ID)), plain.F(" on %s, from %s", created.Branch, base(created)))
	notices(s, created)
}

// Created is Started for a Session that is not followed.
func Created(s *screen.Screen, created op.Created) {
	Started(s, created)
	Detached(s, created.Accepted)
}

// Detached says how to come back to a Session.
func Detached(s *screen.Screen, accepted op.Accepted) {
	if accepted.Turn == "" && accepted.State == op.Idle || accepted.Turn == "" && !accepted.Pursues {
		steps(s, fact("Start", ContinueCommand(accepted.ID)))
		return
	}
	steps(s, fact("Follow", SessionCommand("attach", accepted.ID)), fact("Wait", SessionCommand("wait", accepted.ID)))
}

func base(created op.Created) string {
	commit := Short(created.Base)
	return commit + when(created.BaseName != "" && Short(created.BaseName) != commit, " ("+created.BaseName+")")
}

func notices(s *screen.Screen, created op.Created) {
	if created.Containment == op.Uncontained {
		s.Line(red.Of("containment: none. The agent runs as you."))
	}
	switch created.Config {
	case op.ConfigUnadmitted:
		s.Line(yellow.Of(".maia/config.jsonc is not as it was admitted, so its changes do not apply; see `maia project admit`."))
	case op.ConfigSuggested:
		s.Line(yellow.Of("The agent has no network for dependencies; `maia project init` proposes what a build needs."))
	}
	if len(created.LeftOff) > 0 {
		s.Line(dim.F("Left off until .maia/config.jsonc names them: %s.", strings.Join(created.LeftOff, ", ")))
	}
	if created.DirtyLeftOut {
		s.Line(yellow.Of("Your uncommitted changes are left out; --include-dirty carries them."))
	} else if created.DirtyIncluded {
		s.Line(dim.Of("Your uncommitted changes are included."))
	}
}

// Outcome ends a followed turn: what changed, what it used, and what to do next. diff is nil when it is not known.
func Outcome(s *screen.Screen, session op.Session, diff *op.Diff) {
	turn := *cmp.Or(session.Turn, &op.Turn{})
	s.Line()
	completed, changed := turn.State == op.TurnCompleted, diff == nil || len(diff.Files) > 0
	if diff != nil && (changed || completed && session.Landing == nil) {
		Diffstat(s, *diff)
	}
	TurnLine(s, turn)
	Pursued(s, session)
	if session.Landing != nil && session.Landing.State == op.LandingDone {
		steps(s, fact("Tidy up", SessionCommand("archive", session.ID)))
	} else if changed || completed {
		nextSteps(s, session, completed, changed)
	}
}

// nextSteps leaves out how to continue a turn that did not complete, and how to merge work that fell short of its goal
// or its landing, since their errors say so.
func nextSteps(s *screen.Screen, session op.Session, completed, changed bool) {
	succeeded := op.Shortfall(session.ID, session.Goal, session.Landing) == nil || !session.Pursued
	steps(s,
		fact("Continue", when(completed, ContinueCommand(session.ID))),
		fact("Review", when(changed, SessionCommand("diff", session.ID))),
		fact("Merge", when(changed && succeeded, SessionCommand("merge", session.ID))),
	)
}

// uncontained marks a Session that runs with host authority, wherever it is named.
func uncontained(c op.Containment) string { return when(c == op.Uncontained, "[containment: none] ") }
