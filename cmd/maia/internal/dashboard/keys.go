package dashboard

import (
	"strconv"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// key is one press, with the text that it types. A paste has no name.
type key struct{ name, text string }

// command is something that a key does now. The hints, the launcher and the keys all come from one list of them.
type command struct {
	// word is its hint, if it has one, and line is the same thing from a shell.
	key, word, label, line string
	run                    func()
}

func (m *model) press(k key) {
	m.notice = notice{}
	switch {
	case m.dialog != nil && (k.name == "esc" || k.name == "ctrl+c"):
		m.dialog = nil
		return
	case m.dialog != nil:
		m.dialog.press(m, k)
		return
	}
	for _, c := range m.commands() {
		if c.key == k.name {
			c.run()
			return
		}
	}
	switch k.name {
	case "ctrl+c":
		m.quit = true
	case "ctrl+k":
		m.launch()
	case "enter", "right", "l":
		m.inPane = true
	case "esc", "left", "h":
		m.inPane = m.inPane && m.pane.onDiff
		m.pane.onDiff = false
	default:
		switch {
		case m.inPane:
			m.pane.press(m, k)
		case k.name == "space":
			m.list.fold(m.overview)
		default:
			m.list.move(step(k, m.list.tree.height))
		}
	}
}

// commands are those that apply to the selection, the likeliest first, and then those that always do.
func (m *model) commands() []command {
	var all []command
	if need := m.need(); need != nil {
		all = m.needCommands(*need)
	}
	if s := m.session(); s != nil {
		all = append(all, m.sessionCommands(*s, len(all) > 0)...)
	}
	if r := m.list.selected().Routine; r != nil && r.State != op.RoutineDisabled && r.State != op.RoutineProposed {
		all = append(all, m.asking("R", "run now", "Run "+r.Name+" now", fleet.Action{Kind: fleet.RunRoutine, Target: r.ID}))
		if r.State == op.RoutineActive {
			all = append(all, m.asking("p", "pause", "Pause "+r.Name, fleet.Action{Kind: fleet.PauseRoutine, Target: r.ID}))
		} else {
			all = append(all, m.asking("p", "resume", "Resume "+r.Name, fleet.Action{Kind: fleet.ResumeRoutine, Target: r.ID}))
		}
	}
	return append(all,
		command{"tab", when(m.list.needs > 0, "next"), "Go to the next thing that needs you", "maia session list --attention", m.list.nextNeed},
		command{"n", "new task", "Start a new task", "maia run", m.newTask},
		command{"/", "find", "", "", m.launch},
		command{"u", "usage", "Show the queue and usage", "maia queue; maia usage", m.showUsage},
		command{"?", "", "Show the keys", "", m.showKeys},
		command{"q", "quit", "Quit the dashboard", "", func() { m.quit = true }},
	)
}

// asking is a command that is confirmed first.
func (m *model) asking(key, word, label string, a fleet.Action) command {
	return command{key, word, label, a.Command(), func() { m.confirm(label, a) }}
}

// writing is a command that takes some words.
func (m *model) writing(key, word, label string, a fleet.Action, about func(width int) []row) command {
	return command{key, word, label, a.Command(), func() { m.compose(label, a, about) }}
}

func (m *model) needCommands(need fleet.Need) []command {
	if step := need.Step; step != nil {
		question := func(width int) []row { return quoted(purple, bold.Of(step.Question), width) }
		return []command{
			m.writing("r", "answer", "Answer "+need.Title, fleet.Action{Kind: fleet.AnswerStep, Target: step.Run, Task: step.Task}, question),
			m.asking("D", "refuse", "Refuse "+need.Title, fleet.Action{Kind: fleet.RefuseStep, Target: step.Run, Task: step.Task}),
		}
	}
	r := need.Request
	if r == nil {
		return nil
	}
	action := func(kind fleet.ActionKind) fleet.Action {
		return fleet.Action{Kind: kind, Target: r.ID, Digest: r.Digest}
	}
	request := func(width int) []row { return requestRows(*r, width) }
	deciding := func(key, word, label string, a fleet.Action) command {
		return command{key, word, label, a.Command(), func() { m.dialog = &confirmation{title: label, action: a, about: request} }}
	}
	if !r.Question {
		return []command{
			deciding("a", "approve", "Approve this for "+need.Title, action(fleet.Approve)),
			deciding("D", "deny", "Deny this to "+need.Title, action(fleet.Deny)),
		}
	}
	answer := m.writing("r", "answer", "Answer "+need.Title, action(fleet.Answer), request)
	all := []command{answer, deciding("D", "decline", "Decline to answer "+need.Title, action(fleet.Deny))}
	for i, option := range r.Options[:min(len(r.Options), 9)] { // by its words, since another option may be its number
		all = append(all, command{key: strconv.Itoa(i + 1), run: func() { m.compose(answer.label, action(fleet.Answer), request).set(option) }})
	}
	return all
}

func (m *model) sessionCommands(s op.Session, asks bool) (all []command) {
	p, title := m.pane, view.Title(s)
	action := func(kind fleet.ActionKind) fleet.Action { return fleet.Action{Kind: kind, Target: s.ID} }
	add := func(applies bool, c command) { all = append(all, when(applies, []command{c})...) }
	working, archived := s.State == op.Running || s.State == op.Parked, s.State == op.Archived
	add(p.onDiff && !archived, command{"c", "comment", "Comment on this line", prompting(s).Command(), func() { m.comment(s) }})
	add(!archived, m.writing("r", when(!asks, "reply"), "Write to "+title, prompting(s), nil))
	add(true, command{"d", either(p.onDiff, "timeline", "diff"), either(p.onDiff, "Show the timeline", "Show the diff"), view.SessionCommand(either(p.onDiff, "attach", "diff"), s.ID), func() {
		p.onDiff, p.diff.version, m.inPane = !p.onDiff, "", true
	}})
	// These two are the Node's to refuse, since the state that is shown can be a moment old.
	add(!archived, m.asking("x", when(working && !asks, "interrupt"), "Interrupt "+title, action(fleet.Interrupt)))
	add(!archived, m.asking("m", when(!working, "merge"), "Merge "+title, action(fleet.Merge)))
	add(s.Attention != "" && !asks, command{"v", "seen", "Mark as seen", action(fleet.Review).Command(), func() { m.do(action(fleet.Review), nil) }})
	add(s.State == op.Stopped || archived, m.asking("s", "resume", "Resume "+title, action(fleet.Resume)))
	add(s.State != op.Stopped && !archived, m.asking("s", "", "Stop "+title, action(fleet.Stop)))
	add(!archived, m.asking("A", when(s.Merged != "", "archive"), "Archive "+title, action(fleet.Archive)))
	add(!p.onDiff, command{"o", "", "Fold or unfold the output of commands", view.SessionCommand("log", s.ID), p.timeline.toggleFolds})
	return all
}

func (m *model) showKeys() {
	line := func(kind fleet.ActionKind) string { return fleet.Action{Kind: kind, Target: "any_ID"}.Command() }
	keys := func(keys, does, line string) row { return row{bold.With(blue).Of(keys), plain.Of(does), dim.Of(line)} }
	m.dialog = &page{title: "Keys", line: "maia help", report: report{drawing: func(s *screen.Screen) {
		s.Columns("",
			keys("↑↓ jk g G", "move; PgUp, PgDn", ""), keys("enter esc", "open, go back", ""), keys("space", "fold a branch", ""),
			keys("tab", "next that needs you", "maia session list --attention"), keys("/ ctrl+k", "find anything", "maia session list --search"),
			keys("n", "start a task", "maia run PROMPT"), keys("u", "queue and usage", "maia queue; maia usage"),
			keys("a Y", "approve", line(fleet.Approve)), keys("D Y", "deny, or decline", line(fleet.Deny)),
			keys("r 1-9", "answer", line(fleet.Answer)), keys("r", "write to the agent", line(fleet.Send)),
			keys("d [ ]", "diff; file to file", "maia session diff ID"), keys("c", "comment on a line", line(fleet.Send)),
			keys("m Y", "merge", line(fleet.Merge)), keys("v", "mark as seen", line(fleet.Review)), keys("o", "unfold output", "maia session log ID"),
			keys("x Y", "interrupt", line(fleet.Interrupt)), keys("s Y", "stop, or resume", line(fleet.Stop)), keys("A Y", "archive", line(fleet.Archive)),
			keys("R Y", "run a Routine", line(fleet.RunRoutine)), keys("p Y", "pause, or resume", line(fleet.PauseRoutine)), keys("q", "quit; work goes on", ""),
		)
	}}}
}
