package view

import (
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

func routineState(r op.RoutineSummary) screen.Span {
	style := map[op.RoutineState]screen.Style{op.RoutineActive: green, op.RoutineLooping: red, op.RoutineProposed: yellow, op.RoutineDisabled: dim}[r.State]
	return style.Of(string(r.State) + when(r.Proposed && r.State != op.RoutineProposed, ", with a proposal"))
}

// Routines is a table of Routines.
func Routines(s *screen.Screen, page op.Page[op.RoutineSummary]) {
	list(s, page, "No Routines. Add one with: maia routine create NAME --cron @daily -- PROMPT", []string{"NAME", "PROJECT", "STATE", "NEXT", "TRIGGER"}, func(r op.RoutineSummary) row {
		return row{bold.Of(r.Name), plain.Of(r.Project), routineState(r), plain.Of(when(!r.Next.IsZero(), timestamp(r.Next))), plain.Of(r.Trigger)}
	})
}

// RoutineChanged returns a view that confirms a change with a word.
func RoutineChanged(word string) func(*screen.Screen, op.RoutineSummary) {
	return func(s *screen.Screen, r op.RoutineSummary) {
		s.Line(plain.Of(word+" Routine "), bold.Of(r.Name), plain.Of("."+when(!r.Next.IsZero(), " It next fires at "+timestamp(r.Next)+".")))
	}
}

// Routine shows one, with its steps.
func Routine(s *screen.Screen, r op.Routine) {
	var times []string
	for _, at := range r.Upcoming {
		times = append(times, at.Format(time.RFC3339))
	}
	d := r.Definition
	details := []op.Detail{
		fact("ID", r.ID), fact("Project", r.Project), fact("State", routineState(r.RoutineSummary).Text), fact("Revision", number(r.Revision)),
		fact("Trigger", joined(", ", r.Trigger, when(d.CatchUp != "", "catch-up "+string(d.CatchUp)), when(d.Overlap != "", "overlap "+string(d.Overlap)))),
		fact("Next", strings.Join(times, "\n")), fact("Gate", d.Gate+when(d.GateCommand != "", "$ "+d.GateCommand)),
	}
	for _, step := range d.Plan(r.Name).Tasks {
		who := joined(", ", when(step.Person, "a person"), step.Agent, step.Executor, when(step.After != nil, "after "+strings.Join(step.After, " and ")))
		details = append(details, fact("Step "+step.Name, joined("\n", who, step.Prompt, when(step.Check != "", "$ "+step.Check))))
	}
	if r.Proposal != nil {
		details = append(details, fact("Proposed", joined("\n", r.Proposal.Trigger(), r.Proposal.Prompt)))
	}
	s.Line(bold.Of(r.Name))
	facts(s, "  ", details...)
}

func fireState(f op.Fire) screen.Span {
	style := map[op.FireState]screen.Style{op.FireDone: green, op.FireRunning: cyan, op.FireFailed: red, op.FireBlocked: yellow, op.FireMissed: yellow, op.FireEmpty: dim}[f.State]
	return style.Of(string(f.State) + when(f.Count > 1, " ×"+strconv.Itoa(f.Count)))
}

// Fires is a table of ticks.
func Fires(s *screen.Screen, page op.Page[op.Fire]) {
	list(s, page, "It has not fired.", []string{"TICK", "AT", "TRIGGER", "STATE", "RUN", "REASON"}, func(f op.Fire) row {
		return row{
			bold.Of(strconv.FormatInt(f.Tick, 10)), dim.Of(timestamp(f.At)), plain.Of(string(f.Trigger) + when(f.Event != 0, " "+strconv.FormatInt(f.Event, 10))),
			fireState(f), plain.Of(Short(f.Run)), plain.Of(firstLine(f.Reason)),
		}
	})
}

// Fire is one tick in a line.
func Fire(s *screen.Screen, f op.Fire) {
	s.Line(plain.F("Tick %d is ", f.Tick), fireState(f), plain.Of(when(f.Run != "", " as Run "+Short(f.Run))+when(f.Reason != "", ": "+f.Reason)+"."))
}

// RunQuestions is a table of the steps that wait for a person.
func RunQuestions(s *screen.Screen, page op.Page[op.RunQuestion]) {
	list(s, page, "No step waits for you.", []string{"RUN", "TITLE", "STEP", "EXPIRES", "QUESTION"}, func(q op.RunQuestion) row {
		return row{bold.Of(Short(q.Run)), plain.Of(q.Title), plain.Of(q.Task), dim.Of(timestamp(q.ExpiresAt)), yellow.Of(firstLine(q.Question))}
	})
	if len(page.Items) > 0 {
		steps(s, fact("Read", "maia ledger show "+Short(page.Items[0].Run)), fact("Answer", "maia ledger answer "+Short(page.Items[0].Run)+" TEXT"))
	}
}

// RoutineProblems says which Routines need a person.
func RoutineProblems(s *screen.Screen, routines []op.RoutineSummary) {
	for _, r := range routines {
		target := op.Quote(r.Name) + " --project " + op.Quote(r.Project)
		if r.State == op.RoutineLooping {
			s.Line(red.F("The Routine %s may be triggering itself, so its ticks wait: ", r.Name), plain.Of("maia routine resume "+target))
		} else {
			s.Line(yellow.F("An agent proposes the Routine %s: ", r.Name), plain.Of("maia routine admit "+target))
		}
	}
}
