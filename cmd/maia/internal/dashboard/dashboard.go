// Package dashboard is the terminal's live view of a Node. It draws only the rows that are in sight, and only when a key
// or an event has come: it has no timer.
package dashboard

import (
	"context"
	"errors"
	"os"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// Run shows the dashboard until the person leaves. A new task starts in the folder here, unless they choose otherwise.
func Run(ctx context.Context, f fleet.Fleet, here string) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	profile := colorprofile.Env(os.Environ())
	if os.Getenv("NO_COLOR") != "" {
		profile = colorprofile.ASCII
	}
	m := newModel(ctx, f, here, profile)
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithColorProfile(profile), tea.WithFPS(120))
	m.post = func(u update) { program.Send(u) }
	go func() {
		for change := range f.Changes(ctx) {
			m.post(func() { m.changed(change) })
		}
	}()
	if _, err := program.Run(); err != nil && !errors.Is(err, tea.ErrInterrupted) {
		return op.Errorf(op.Failed, "the dashboard stopped: %v", err).Next("`maia dashboard --plain` needs no terminal")
	}
	return nil
}

// update is a change to the model that another goroutine has asked for.
type update func()

// model is all that is on the screen. Only the program's own goroutine touches it.
type model struct {
	ctx   context.Context
	fleet fleet.Fleet
	here  string
	post  func(update)

	width, height int
	profile       colorprofile.Profile
	theme         theme

	overview fleet.Overview
	loaded   bool
	reading  refresher
	lost     *op.Error

	list list
	// wanted is a Session to select as soon as it has been read.
	wanted string
	pane   *pane
	// inPane means that the keys go to the pane, and not to the list.
	inPane bool
	dialog dialog
	drafts map[string]*draft
	task   *taskForm
	notice notice
	quit   bool
}

func newModel(ctx context.Context, f fleet.Fleet, here string, profile colorprofile.Profile) *model {
	return &model{
		ctx: ctx, fleet: f, here: here, profile: profile, theme: themeFor(profile, true),
		list: list{folded: map[string]bool{}}, pane: &pane{leave: func() {}, timeline: newTimeline()}, drafts: map[string]*draft{},
	}
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return tea.RequestBackgroundColor }

// Update implements tea.Model.
func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case update:
		message()
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case tea.BackgroundColorMsg:
		m.theme = themeFor(m.profile, message.IsDark())
	case tea.PasteMsg: // never keys, so that nothing pasted can confirm anything
		if m.dialog != nil {
			m.dialog.press(m, key{text: message.Content})
		}
	case tea.KeyPressMsg:
		if message.String() == "ctrl+z" {
			return m, tea.Suspend
		}
		m.press(key{message.String(), message.Text})
	}
	if m.quit {
		return m, tea.Quit
	}
	m.followSelection()
	return m, nil
}

// inBackground does slow work, and then hands its result to the model.
func inBackground[T any](m *model, work func() (T, error), then func(T, error)) {
	go func() {
		result, err := work()
		m.post(func() { then(result, err) })
	}()
}

// refresher keeps one read under way at a time.
type refresher struct{ busy, again bool }

// refresh runs the read that prepare returns. If one is under way, one more follows it.
func refresh[T any](m *model, r *refresher, prepare func() func() (T, error), then func(T, error)) {
	if r.again = r.busy; r.busy {
		return
	}
	r.busy = true
	inBackground(m, prepare(), func(result T, err error) {
		r.busy = false
		if then(result, err); r.again {
			refresh(m, r, prepare, then)
		}
	})
}

func (m *model) changed(change fleet.Change) {
	if m.lost = change.Lost; m.lost != nil {
		return
	}
	if m.readOverview(); m.pane.diff.failed != nil && change.All {
		m.pane.diff.version = ""
	}
	m.pane.report.read(m)
	if shown, open := m.dialog.(*page); open {
		shown.report.read(m)
	}
}

func (m *model) readOverview() {
	refresh(m, &m.reading, func() func() (fleet.Overview, error) {
		extra := []string{m.wanted, m.list.selected().session()}
		return func() (fleet.Overview, error) { return m.overviewWith(extra) }
	}, func(overview fleet.Overview, err error) {
		if err != nil { // the dashboard is closing
			return
		}
		m.overview, m.loaded, m.lost = overview, true, nil
		if m.list.fill(overview); m.wanted != "" && m.list.reveal(overview, m.wanted) {
			m.wanted, m.inPane = "", true
		} else if m.wanted != "" && !m.reading.again {
			m.wanted, m.notice = "", notice{yellow.Of("Its Project is not in the tree."), view.SessionCommand("show", m.wanted)}
		}
	})
}

// overviewWith adds Sessions that are too old to be in an Overview. It runs in the background.
func (m *model) overviewWith(sessions []string) (fleet.Overview, error) {
	overview, err := m.fleet.AwaitOverview(m.ctx, func(lost *op.Error) { m.post(func() { m.lost = lost }) })
	for _, id := range sessions {
		if err != nil || id == "" || slices.ContainsFunc(overview.Sessions, func(s op.Session) bool { return s.ID == id }) {
			continue
		}
		if session, gone := m.fleet.Ask(m.ctx, op.SessionShow, op.SessionRef{Session: id}); gone == nil {
			overview.Sessions = append(overview.Sessions, session)
		}
	}
	return overview, err
}

// goTo opens a Session, or a row of the tree, by its ID.
func (m *model) goTo(id string) {
	if m.wanted, m.inPane = "", m.list.reveal(m.overview, id); !m.inPane {
		m.wanted = id
		m.readOverview()
	}
}

// session is the one that is selected, or nil.
func (m *model) session() *op.Session {
	id := m.list.selected().session()
	if i := slices.IndexFunc(m.overview.Sessions, func(s op.Session) bool { return s.ID == id }); i >= 0 {
		return &m.overview.Sessions[i]
	}
	return nil
}

// need is what the selection waits for, or nil.
func (m *model) need() *fleet.Need {
	selected := m.list.selected()
	if selected.need != nil || selected.Session == nil {
		return selected.need
	}
	if i := slices.IndexFunc(m.overview.Inbox, func(n fleet.Need) bool { return n.Session == selected.Key }); i >= 0 {
		return &m.overview.Inbox[i]
	}
	return nil
}
