package dashboard

import (
	"cmp"
	"context"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// drawing is a view of the CLI's with its result.
type drawing func(*screen.Screen)

// report is a drawing that is read again at each change, if it has a source.
type report struct {
	source  func(context.Context, fleet.Fleet) (drawing, error)
	drawing drawing
	reading refresher
	window  window
}

func (r *report) read(m *model) {
	if r.source == nil {
		return
	}
	refresh(m, &r.reading, func() func() (drawing, error) {
		return func() (drawing, error) { return r.source(m.ctx, m.fleet) }
	}, func(d drawing, err error) { r.drawing = either(err == nil, d, failure(err)) })
}

func failure(err error) drawing { return func(s *screen.Screen) { view.Error(s, op.AsError(err)) } }

func (r *report) rows(width int) []row {
	if r.drawing == nil {
		return nil
	}
	return captured(width, r.drawing)
}

func section(s *screen.Screen, title string) {
	s.Line()
	s.Line(bold.With(blue).Of(title))
}

func routineReport(id string) func(context.Context, fleet.Fleet) (drawing, error) {
	return func(ctx context.Context, f fleet.Fleet) (drawing, error) {
		ref := op.RoutineRef{Routine: id}
		routine, unread := f.Ask(ctx, op.RoutineShow, ref)
		fires, err := f.Ask(ctx, op.RoutineFires, op.RoutineFiresInput{RoutineRef: ref, Limit: 20})
		return func(s *screen.Screen) {
			view.Routine(s, routine)
			section(s, "Firings")
			view.Fires(s, op.Page[op.Fire]{Items: fires.Items})
		}, cmp.Or(unread, err)
	}
}

func (m *model) showUsage() {
	p := &page{title: "Queue and usage", line: "maia queue; maia usage --by day --days 7"}
	p.report.source = func(ctx context.Context, f fleet.Fleet) (drawing, error) {
		days, unread := f.Ask(ctx, op.NodeUsage, op.UsageInput{By: []string{"day"}, Days: 7})
		projects, err := f.Ask(ctx, op.NodeUsage, op.UsageInput{By: []string{"project"}, Days: 7})
		return func(s *screen.Screen) {
			s.Line(bold.With(blue).Of("Queue"), dim.F("  %d of %s in use", m.overview.Node.Live, view.Count(m.overview.Node.Slots, "slot")))
			view.Queue(s, op.Page[op.QueueEntry]{Items: m.overview.Queue})
			section(s, "The last seven days")
			bars(s, days.Items)
			view.Usage(s, projects)
			section(s, "Accounts")
			view.Accounts(s, op.Page[op.Connection]{Items: m.overview.Connections})
		}, cmp.Or(unread, err)
	}
	m.dialog = p
	p.report.read(m)
}

func bars(s *screen.Screen, days []op.UsageRow) {
	const longest = 24
	most := int64(1)
	for _, day := range days {
		most = max(most, day.Tokens())
	}
	for _, day := range days {
		length := int((day.Tokens()*longest + most - 1) / most)
		s.Fit(dim.Of(day.Day+"  "), cyan.Of(strings.Repeat("▇", length)), plain.Of(strings.Repeat(" ", longest-length+2)+view.Spent(day.Usage)))
	}
	if len(days) > 0 {
		s.Line()
	}
}

// page is a dialog that is only read.
type page struct {
	title, line string
	report      report
}

func (p *page) command() string { return p.line }
func (p *page) hints() []hint   { return []hint{{"↑↓", "scroll"}, {"esc", "close"}} }

func (p *page) press(m *model, k key) {
	if p.report.window.press(k); k.name == "q" || k.name == "enter" {
		m.dialog = nil
	}
}

func (p *page) draw(_ *model, width, most int) []row {
	return scrolled(box{title: row{bold.Of(p.title)}, edge: blue}, &p.report.window, p.report.rows(width-inset), width, most)
}
