package dashboard

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/sdk/op"
)

// taskForm starts a Session.
type taskForm struct {
	prompt              *draft
	project, connection choice
	check               editor
	field               int
}

// The fields, from the top.
const (
	promptField = iota
	projectField
	connectionField
	checkField
	fields
)

// choice is one of a few words.
type choice struct {
	options []string
	at      int
}

func (c *choice) value() string { return c.options[c.at] }

func (c *choice) press(k key) {
	c.at = (c.at + len(c.options) + map[string]int{"left": -1, "h": -1, "right": 1, "l": 1, "space": 1}[k.name]) % len(c.options)
}

// newTask offers the Project that is selected, or else the one of the current folder, which need not be known yet.
// A prompt that has not been sent comes back with all that was chosen for it.
func (m *model) newTask() {
	if m.task != nil && m.task.prompt.text() != "" {
		m.dialog, m.task.field = m.task, promptField
		return
	}
	f := &taskForm{prompt: m.draft("task"), connection: choice{options: []string{""}}}
	here := projectAt(m.here, m.overview.Projects)
	for _, p := range m.overview.Projects {
		f.project.options = append(f.project.options, p.Name)
	}
	if !slices.Contains(f.project.options, here) && (here != "" || f.project.options == nil) {
		f.project.options = append(f.project.options, here)
	}
	selected := cmp.Or(cmp.Or(m.list.selected().Project, &op.Project{}).Name, cmp.Or(m.session(), &op.Session{}).Project, here)
	f.project.at = max(slices.Index(f.project.options, selected), 0)
	for _, c := range m.overview.Connections {
		f.connection.options = append(f.connection.options, c.Name)
	}
	m.dialog, m.task = f, f
}

// projectAt names the Project of the nearest repository around a folder. If that has none, it is the folder, for the Node to add.
func projectAt(folder string, projects []op.Project) string {
	for dir := folder; ; dir = filepath.Dir(dir) {
		if i := slices.IndexFunc(projects, func(p op.Project) bool { return p.Path == dir }); i >= 0 {
			return projects[i].Name
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return folder
		}
	}
}

func (f *taskForm) action() fleet.Action {
	return fleet.Action{
		Kind: fleet.Start, Target: f.project.value(), Connection: f.connection.value(),
		Text: strings.TrimSpace(f.prompt.text()), Check: strings.TrimSpace(f.check.text()),
	}
}

func (f *taskForm) command() string { return f.action().Command() }

func (f *taskForm) hints() []hint {
	chooses := f.field == projectField || f.field == connectionField
	return []hint{{"enter", "start"}, {"tab", "next field"}, either(chooses, hint{"←→", "choose"}, hint{"ctrl+j", "new line"}), {"esc", "keep as a draft"}}
}

func (f *taskForm) press(m *model, k key) {
	switch k.name {
	case "enter":
		m.send(f.prompt, f.action())
	case "tab", "down":
		f.field = (f.field + 1) % fields
	case "shift+tab", "up":
		f.field = (f.field + fields - 1) % fields
	default:
		[fields]func(key){f.prompt.press, f.project.press, f.connection.press, f.check.press}[f.field](k)
	}
}

func (f *taskForm) draw(_ *model, width, most int) []row {
	label := func(field int, name string) row {
		return row{either(f.field == field, blue.Of("❯ "), plain.Of("  ")), dim.F("%-12s", name)}
	}
	chosen := func(field int, name, value string) row {
		return append(label(field, name), dim.Of("‹ "), when(f.field == field, bold).Of(value), dim.Of(" ›"))
	}
	rows := append(f.prompt.draw(either(f.field == promptField, blue.Of("❯ "), plain.Of("  ")), "What should the agent do?", width-inset, min(most-6, 8), f.field == promptField),
		nil, chosen(projectField, "Project", f.project.value()), chosen(connectionField, "Connection", cmp.Or(f.connection.value(), "the default")),
		append(label(checkField, "Check"), f.check.draw(plain.Of(""), "a command that must pass", width-inset-14, 1, f.field == checkField)[0]...))
	return box{title: row{bold.Of("New task")}, edge: blue}.around(rows, width, len(rows)+2)
}
