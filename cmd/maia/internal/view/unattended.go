package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

func dollars(amount float64) string {
	if amount > 0 && amount < 0.01 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// cost never passes a part for the whole.
func cost(u op.Usage) string {
	switch {
	case u.Unpriced <= 0 && (u.Tokens() > 0 || u.Cost > 0): // an agent that reports nothing may have spent something
		return dollars(u.Cost)
	case u.Cost == 0:
		return "unknown"
	}
	return dollars(u.Cost) + " + unknown"
}

func seconds(n float64) string { return duration(time.Duration(n * float64(time.Second))) }

// Usage is a table of what was used.
func Usage(s *screen.Screen, report op.UsageReport) {
	if len(report.Items) == 0 {
		s.Line(plain.F("Nothing was used since %s.", report.Since))
		return
	}
	cells := func(r op.UsageRow, keys row) row {
		return append(keys, plain.Of(number(r.Turns)), plain.Of(number(r.Tokens())), dim.Of(number(r.CachedTokens)), plain.Of(seconds(r.Seconds)), plain.Of(cost(r.Usage)))
	}
	var rows []row
	for _, r := range report.Items {
		var keys row
		for _, key := range report.By {
			keys = append(keys, bold.Of(cmp.Or(map[string]string{"project": r.Project, "agent": r.Agent, "connection": r.Connection, "model": r.Model, "day": r.Day}[key], "-")))
		}
		rows = append(rows, cells(r, keys))
	}
	total := make(row, len(report.By))
	total[0] = dim.Of("since " + report.Since)
	s.Table(append(strings.Fields(strings.ToUpper(strings.Join(report.By, " "))), "TURNS", "TOKENS", "CACHED", "TIME", "COST"), append(rows, cells(report.Total, total)))
	if report.Total.Unpriced > 0 {
		steps(s, fact("Give a price", "maia connection update NAME --price INPUT/CACHED/OUTPUT"))
	}
}

// amount words the dimensions that a limit bounds.
func amount(a, limit op.Amount) string {
	return joined(", ", when(limit.Tokens > 0, Count(a.Tokens, "token")), when(limit.Turns > 0, Count(a.Turns, "turn")),
		when(limit.Seconds > 0, seconds(a.Seconds)), when(limit.Cost > 0, dollars(a.Cost)))
}

// Budgets is a table of budgets.
func Budgets(s *screen.Screen, page op.Page[op.Budget]) {
	list(s, page, "No budgets. Set one with: maia budget set --max-tokens N", []string{"FOR", "PER", "LIMIT", "SPENT", "RESERVED"}, func(b op.Budget) row {
		return row{
			bold.Of(joined(" ", b.Scope, b.Name)), plain.Of(cmp.Or(string(b.Per), "life")),
			plain.Of(amount(b.Limit, b.Limit)), plain.Of(amount(b.Spent, b.Limit)), dim.Of(amount(b.Reserved, b.Limit)),
		}
	})
}

// BudgetChanged returns a view that confirms a change with a word.
func BudgetChanged(word string) func(*screen.Screen, op.Budget) {
	return func(s *screen.Screen, b op.Budget) {
		s.Line(plain.Of(word+" the budget of "), bold.Of(joined(" ", b.Scope, b.Name)),
			plain.F(": %s%s. Spent: %s.", amount(b.Limit, b.Limit), when(b.Per != "", " a "+string(b.Per)), amount(b.Spent, b.Limit)))
	}
}

// Queue is a table of the work that waits.
func Queue(s *screen.Screen, page op.Page[op.QueueEntry]) {
	list(s, page, "Nothing waits.", []string{"ID", "PROJECT", "WORK", "WAITED", "FOR", "TITLE"}, func(e op.QueueEntry) row {
		work := e.Work
		if e.Turns > 1 {
			work = Count(e.Turns, "turn")
		}
		return row{bold.Of(Short(e.Session)), plain.Of(e.Project), plain.Of(joined(", ", work, e.Class)), plain.Of(duration(time.Since(e.Since))), yellow.Of(e.WaitsFor), dim.Of(e.Title)}
	})
}

// ProjectState says where a Project is, and whether it takes work.
func ProjectState(s *screen.Screen, p op.Project) {
	s.Line(plain.Of("Project "), bold.Of(p.Name), plain.F(" at %s is %s.", p.Path, p.State))
}

func goalFact(goal *op.Goal) op.Detail {
	if goal == nil || goal.Check == "" {
		return op.Detail{}
	}
	after := fmt.Sprintf(" after %d of %s", goal.Turns, Count(goal.MaxTurns, "turn"))
	return fact("Goal", joined(": ", string(goal.State)+when(!strings.HasSuffix(goal.Reason, after), after), goal.Reason)+"\n$ "+goal.Check)
}

func landing(l *op.Landing) string {
	switch {
	case l == nil:
		return ""
	case l.State == op.LandingDone && l.Commit == "":
		return l.Into + " has all of its work already"
	case l.State == op.LandingDone:
		return "landed on " + l.Into + " as " + Short(l.Commit)
	}
	return joined(": ", map[op.LandingState]string{op.LandingQueued: "queued", op.LandingFixing: "back with its agent", op.LandingBlocked: "needs you"}[l.State], l.Reason)
}

// Landed is one Session's way out of the merge queue.
func Landed(s *screen.Screen, session op.Session) {
	style := yellow
	if op.Shortfall(session.ID, nil, session.Landing) == nil {
		style = green
	}
	s.Line(bold.Of(Short(session.ID)+"  "), style.Of(landing(session.Landing)), dim.Of("  "+session.Title))
}

// Pursued says what came of a Session's goal and merge.
func Pursued(s *screen.Screen, session op.Session) {
	facts(s, "", goalFact(session.Goal), fact("Merge", landing(session.Landing)))
}

// Comparison sets the agents that tried one task side by side.
func Comparison(s *screen.Screen, tasks []*Task) {
	list(s, op.Page[*Task]{Items: tasks}, "", []string{"EXECUTOR", "ID", "STATE", when(tasks[0].Goal != nil, "CHECK"), "CHANGES", "TOKENS", "COST", "TIME"}, func(t *Task) row {
		return row{
			bold.Of(t.Executor), plain.Of(Short(t.Created.ID)), t.state(), map[string]screen.Style{"passed": green, "failed": red}[t.Check()].Of(t.Check()),
			plain.Of(cmp.Or(t.Diff, &op.Diff{}).Summary()), plain.Of(number(t.Usage.Tokens())), plain.Of(cost(t.Usage)), plain.Of(duration(t.Took())),
		}
	})
	steps(s, fact("Review", "maia session diff ID"), fact("Merge", "maia session merge ID"))
}
