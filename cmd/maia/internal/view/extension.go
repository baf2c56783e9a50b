package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

func health(h op.Health) screen.Span {
	switch {
	case h == op.Healthy:
		return green.Of(string(h))
	case h == op.Unconfigured:
		return yellow.Of(string(h))
	case h.NeedsAttention():
		return red.Of(string(h))
	}
	return dim.Of(string(h))
}

func kinds(e op.Extension) string {
	names := make([]string, len(e.Kinds))
	for i, kind := range e.Kinds {
		names[i] = string(kind)
	}
	return strings.Join(names, ", ")
}

// Extensions is a table of extensions, and then what each that needs a person lacks.
func Extensions(s *screen.Screen, page op.Page[op.Extension]) {
	list(s, page, "No extensions.", []string{"NAME", "HEALTH", "KINDS", "RUNTIME", "PACKAGE", "DIGEST"}, func(e op.Extension) row {
		return row{
			bold.Of(e.Name), health(e.Health), plain.Of(kinds(e)), plain.Of(string(e.Runtime)),
			plain.Of(cmp.Or(when(e.BuiltIn, "built in"), e.Package+" "+e.Version)), dim.Of(e.Digest[:min(len(e.Digest), 19)]),
		}
	})
	ExtensionProblems(s, page.Items)
}

// ExtensionProblems has two lines for each extension that needs a person.
func ExtensionProblems(s *screen.Screen, extensions []op.Extension) {
	for _, e := range extensions {
		if e.Problem != nil && e.Health.NeedsAttention() {
			s.Line(yellow.F("%s is %s: ", e.Name, e.Health), plain.Of(firstLine(strings.TrimPrefix(e.Problem.Message, e.Name+": "))))
			s.Line(dim.Of("  next: "), plain.Of(e.Problem.Hint))
		}
	}
}

// Extension shows one in full.
func Extension(s *screen.Screen, e op.Extension) {
	s.Line(bold.Of(e.Name+"  "), health(e.Health))
	var incidents []string
	for _, incident := range e.LastErrors {
		incidents = append(incidents, fmt.Sprintf("%s  %s: %s", timestamp(incident.At), incident.Code, firstLine(incident.Message)))
	}
	facts(s, "  ", slices.Concat(
		[]op.Detail{
			fact("package", joined(", ", e.Package+" "+e.Version, when(e.BuiltIn, "a built-in "+kinds(e)))), fact("digest", e.Digest), fact("previous", e.Previous),
			fact("stored", e.Stored), fact("URL", e.URL),
		},
		e.Terms,
		[]op.Detail{
			fact("config", when(len(e.Config) > 2, string(e.Config))), fact("secrets set", strings.Join(e.Secrets, ", ")),
			fact("status", e.Status), fact("restarts", when(e.ID != "", strconv.Itoa(e.Restarts))), fact("last errors", strings.Join(incidents, "\n")),
		})...)
	ExtensionProblems(s, []op.Extension{e})
}

// ExtensionChanged returns a view that confirms a change with a word, and says what is left to do.
func ExtensionChanged(word string) func(*screen.Screen, op.ExtensionChanged) {
	return func(s *screen.Screen, e op.ExtensionChanged) {
		s.Line(plain.Of(word+" "), bold.Of(e.Name), plain.Of("."+when(e.URL != "", " It listens on "+e.URL)))
		if e.Lacks != nil {
			s.Line(yellow.F("It waits, since %s.", e.Lacks.Message))
			s.Line(dim.Of("  next: "), plain.Of(e.Lacks.Hint))
		}
	}
}

// ExtensionEnded is ExtensionChanged for one that no longer runs.
func ExtensionEnded(word string) func(*screen.Screen, op.ExtensionChanged) {
	return func(s *screen.Screen, e op.ExtensionChanged) {
		ExtensionChanged(word)(s, op.ExtensionChanged{Name: e.Name})
	}
}

// LogLine is one line of an extension's log.
func LogLine(s *screen.Screen, line op.LogLine) {
	style := map[op.Level]screen.Style{op.WarnLevel: yellow, op.ErrorLevel: red}[line.Level]
	s.Line(dim.Of(timestamp(line.At)+"  "), style.F("%-5s  ", line.Level), plain.Of(strings.ReplaceAll(line.Text, "\t", "    ")))
}

// Verdict is a gate's answer, and then its output.
func Verdict(s *screen.Screen, v op.Verdict) {
	if v.Fire {
		s.Line(green.Of("fire"))
	} else {
		s.Line(yellow.Of("skip"))
	}
	s.Block("  | ", plain.Of(v.Output))
}

// Fed says what a poll found.
func Fed(s *screen.Screen, fed op.Fed) {
	s.Line(plain.F("Stored %s%s.", Count(fed.Stored, "event"), when(fed.Repeated > 0, ", and dropped "+Count(fed.Repeated, "repeat"))))
}
