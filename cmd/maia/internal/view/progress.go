package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Task is one of several Sessions that run side by side.
type Task struct {
	Created op.Created
	Prompt  string
	// Executor is set when several try the same prompt.
	Executor string
	// Turn is its latest, and Usage is over all of them.
	Turn     op.Turn
	Usage    op.Usage
	Goal     *op.Goal
	Landing  *op.Landing
	began    time.Time
	Activity string
	Diff     *op.Diff
}

// Note takes in one record of the task's turn, and reports whether its state changed.
func (t *Task) Note(record op.Record) bool {
	before := t.Turn.State
	if item := cmp.Or(record.Item, record.Began); item != nil {
		if before == op.TurnQueued || item.Kind == op.PromptItem && before.Ended() {
			t.Turn, t.began = op.Turn{State: op.TurnRunning}, cmp.Or(t.began, record.At)
		}
		if record.Item != nil && item.Usage != nil {
			t.Usage = t.Usage.Plus(*item.Usage)
		}
		t.Activity = cmp.Or(activity(*item), t.Activity)
	}
	if a := record.Approval; a != nil {
		t.Activity = when(a.State == op.Waiting, "needs you: maia approval show "+Short(a.ID))
	}
	if record.Ended != nil {
		t.Turn = *record.Ended
	}
	return t.Turn.State != before
}

// End takes in the Session as its work left it.
func (t *Task) End(session op.Session) {
	t.Turn, t.Usage, t.Goal, t.Landing = *cmp.Or(session.Turn, &t.Turn), session.Usage, session.Goal, session.Landing
	if t.began.IsZero() && t.Turn.Number > 1 && !t.Created.Existing {
		t.began = session.CreatedAt
	}
	t.began = cmp.Or(t.began, t.Turn.StartedAt)
}

// Took is the time from the start of its first turn to the end of its last.
func (t *Task) Took() time.Duration {
	if t.began.IsZero() {
		return 0
	}
	return cmp.Or(t.Turn.EndedAt, time.Now()).Sub(t.began)
}

// Check is the word for its last check, or none when it has no goal.
func (t *Task) Check() string {
	switch {
	case t.Goal == nil:
		return ""
	case t.Turn.Check == nil:
		return "not_run"
	case t.Turn.Check.Passed():
		return "passed"
	}
	return "failed"
}

func (t *Task) state() screen.Span {
	style := green
	if op.Shortfall(t.Created.ID, t.Goal, t.Landing) != nil {
		style = yellow
	}
	switch {
	case t.Landing != nil:
		return style.Of(landingWord(t.Landing.State))
	case t.Goal != nil:
		return style.Of(string(t.Goal.State))
	case t.Created.Pursues && t.Turn.State == op.TurnCompleted:
		return state(op.Checking)
	}
	return state(t.Turn.State)
}

// landingWord is the one that the dashboard and the cockpit have for the state.
func landingWord(state op.LandingState) string {
	return cmp.Or(map[op.LandingState]string{op.LandingDone: "merged", op.LandingBlocked: "unmerged"}[state], string(state))
}

func activity(item op.Item) string {
	switch item.Kind {
	case op.CommandItem:
		return "$ " + firstLine(item.Command)
	case op.ToolCallItem:
		return item.Tool
	case op.FileChangeItem:
		return "edited " + Count(len(item.Files), "file")
	case op.PromptItem:
		return ""
	}
	return firstLine(item.Text)
}

func (t *Task) detail() string {
	switch {
	case t.Turn.Failure != nil:
		return string(t.Turn.Failure.Reason)
	case t.Landing != nil:
		return landing(t.Landing)
	case t.Goal != nil && t.Goal.Reason != "":
		return t.Goal.Reason
	case t.Diff != nil && len(t.Diff.Files) == 0:
		return "no changes"
	case t.Diff != nil:
		return fmt.Sprintf("%s, +%d -%d", Count(len(t.Diff.Files), "file"), t.Diff.Additions, t.Diff.Deletions)
	}
	return t.Activity
}

// TasksStarted says what the tasks start from.
func TasksStarted(s *screen.Screen, tasks []*Task) {
	s.Line(plain.F("%s from %s", Count(len(tasks), "Session"), base(tasks[0].Created)))
	notices(s, tasks[0].Created)
	s.Line()
}

// TasksDetached lists tasks that were left running.
func TasksDetached(s *screen.Screen, tasks []*Task) {
	list(s, op.Page[*Task]{Items: tasks}, "", []string{"ID", "BRANCH", "TASK"}, func(t *Task) row {
		return row{bold.Of(Short(t.Created.ID)), plain.Of(t.Created.Branch), plain.Of(firstLine(t.Prompt))}
	})
	steps(s, fact("Check", "maia session list"), fact("Follow", SessionCommand("attach", tasks[0].Created.ID)))
}

// TaskLine reports a task's new state where the output cannot be redrawn.
func TaskLine(s *screen.Screen, task *Task) {
	s.Line(plain.F("%s  %-11s  %s", Short(task.Created.ID), task.state().Text, joined(": ", task.Executor, firstLine(task.Prompt))))
}

// Progress draws the tasks within the window. When some do not fit, the running ones come first.
func Progress(s *screen.Screen, tasks []*Task, interrupting bool) {
	_, rows := s.Size()
	// Leave lines for the heading, the tally and the cursor, and one above: tmux copies a screen that is cleared from
	// its top into the scrollback.
	room := rows - 4
	shown := tasks
	if len(tasks) > room {
		urgency := map[op.TurnState]int{op.TurnRunning: -3, op.TurnFailed: -2, op.TurnUnknown: -2, op.TurnQueued: -1}
		shown = slices.SortedStableFunc(slices.Values(tasks), func(a, b *Task) int { return urgency[a.Turn.State] - urgency[b.Turn.State] })
		shown = shown[:max(room, 0)]
	}
	if len(shown) > 0 {
		taskTable(s, shown, "NOW")
	}
	s.Fit(
		yellow.Of(when(interrupting, "Interrupting; Ctrl-C again leaves at once. ")), plain.Of(tally(tasks)),
		dim.Of(when(len(shown) < len(tasks), fmt.Sprintf(" (%d not shown)", len(tasks)-len(shown)))),
	)
}

// TasksEnded is the last word on the tasks: each one's result, the total, and what to do next.
func TasksEnded(s *screen.Screen, tasks []*Task) {
	taskTable(s, tasks, "RESULT")
	var total op.Usage
	for _, task := range tasks {
		total = total.Plus(task.Usage)
	}
	s.Line()
	s.Line(plain.Of(tally(tasks)), dim.Of(" · "+usage(total)))
	open := slices.DeleteFunc(slices.Clone(tasks), func(t *Task) bool { return t.Landing != nil && t.Landing.State == op.LandingDone })
	if len(open) == 0 {
		steps(s, fact("Tidy up", SessionCommand("archive", tasks[0].Created.ID)))
		return
	}
	changed := slices.IndexFunc(open, func(t *Task) bool { return t.Diff != nil && len(t.Diff.Files) > 0 })
	next := open[max(changed, 0)]
	nextSteps(s, op.Session{ID: next.Created.ID, Goal: next.Goal, Landing: next.Landing, Pursued: true}, true, changed >= 0)
}

func taskTable(s *screen.Screen, tasks []*Task, last string) {
	list(s, op.Page[*Task]{Items: tasks}, "", []string{"ID", "STATE", "TIME", "TOKENS", "TASK", last}, func(t *Task) row {
		return row{
			bold.Of(Short(t.Created.ID)), t.state(), plain.Of(when(t.Took() > 0, duration(t.Took()))), plain.Of(number(t.Usage.Tokens())),
			plain.Of(joined(": ", t.Executor, firstLine(t.Prompt))), dim.Of(t.detail()),
		}
	})
}

func tally(tasks []*Task) string {
	counts := map[string]int{}
	for _, task := range tasks {
		counts[task.state().Text]++
	}
	var parts []string
	for _, name := range slices.Concat(op.TurnState("").Values(), []string{string(op.Checking)}, op.GoalState("").Values(), []string{landingWord(op.LandingDone), landingWord(op.LandingBlocked)}) {
		parts = append(parts, when(counts[name] > 0, fmt.Sprintf("%d %s", counts[name], name)))
	}
	return joined(", ", parts...)
}
