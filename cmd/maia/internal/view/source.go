package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

func eventTypes(source op.EventSource) []string { return slices.Sorted(maps.Keys(source.Events)) }

func feeder(source op.EventSource) string {
	return cmp.Or(when(source.Extension != "", "its connector"), "scripts")
}

// Sources is a table of event sources.
func Sources(s *screen.Screen, page op.Page[op.EventSource]) {
	list(s, page, "No sources. Add one with: maia source add NAME --type TYPE", []string{"NAME", "PROJECT", "FED BY", "TYPES"}, func(source op.EventSource) row {
		return row{bold.Of(source.Name), plain.Of(source.Project), plain.Of(feeder(source)), plain.Of(strings.Join(eventTypes(source), ", "))}
	})
}

// Source shows one in full.
func Source(s *screen.Screen, source op.EventSource) {
	s.Line(bold.Of(source.Name))
	details := []op.Detail{
		fact("Project", source.Project), fact("fed by", feeder(source)),
		fact("limits", fmt.Sprintf("%s of data, %s a minute", humanize.IBytes(uint64(source.MaxBytes)), Count(source.PerMinute, "event"))),
	}
	for _, name := range eventTypes(source) {
		details = append(details, fact("type", name+"  "+string(source.Events[name])))
	}
	facts(s, "  ", details...)
}

// SourceChanged returns a view that confirms a change with a word, and shows a new credential.
func SourceChanged(word string) func(*screen.Screen, op.SourceChanged) {
	return func(s *screen.Screen, source op.SourceChanged) {
		s.Line(plain.Of(word+" the source "), bold.Of(source.Name), plain.Of("."+when(source.Token != "", " Its credential can only ingest, and is shown only now:")))
		if source.Token != "" {
			s.Line()
			s.Line(plain.Of("MAIA_TOKEN=" + source.Token))
			steps(s, fact("With it set", `maia event ingest --type TYPE --id ID '{"any":"data"}'`))
		}
	}
}

// SourceEvents is a table of a source's events.
func SourceEvents(s *screen.Screen, page op.Page[op.SourceEvent]) {
	list(s, page, "No events yet.", []string{"SEQ", "AT", "TYPE", "ID", "DATA"}, func(e op.SourceEvent) row {
		return row{dim.F("%d", e.Seq), plain.Of(timestamp(e.At)), bold.Of(e.Type), plain.Of(e.ID), plain.F("%.200s", cmp.Or(string(e.Data), "expired"))}
	})
}

// Ingested confirms an event.
func Ingested(s *screen.Screen, event op.Ingested) {
	if event.Repeated {
		s.Line(plain.F("Dropped a repeat of event %d.", event.Seq))
	} else {
		s.Line(plain.F("Stored event %d.", event.Seq))
	}
}
