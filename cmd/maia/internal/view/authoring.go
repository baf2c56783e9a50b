package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/host/workbench"
	"github.com/maiaos/maia/sdk/op"
)

// Scaffolded is the result of `maia extension new`.
type Scaffolded struct {
	Folder string   `json:"folder"`
	Files  []string `json:"files"`
}

// Packed is the result of `maia extension pack`.
type Packed struct {
	File   string `json:"file"`
	Digest string `json:"digest"`
	Bytes  int    `json:"bytes"`
}

// Reloaded is what `maia extension dev` prints after each save.
type Reloaded struct {
	Home      string              `json:"home" jsonschema:"of the throw-away Node"`
	Extension op.ExtensionChanged `json:"extension"`
	Report    workbench.Report    `json:"report,omitzero" jsonschema:"with --input"`
}

// NewExtension lists a new project's files, and the commands that take it further.
func NewExtension(s *screen.Screen, made Scaffolded) {
	s.Line(plain.Of("Wrote "), bold.Of(made.Folder), plain.F(": %s.", strings.Join(made.Files, ", ")))
	next := []op.Detail{fact("Test", "go -C "+made.Folder+" test")}
	for _, input := range made.Files {
		if input == "event.json" || input == "fixture.jsonc" {
			next = append(next, fact("Try", fmt.Sprintf("maia extension test %s --input %[1]s/%s", made.Folder, input)))
		}
	}
	steps(s, append(next, fact("Develop", "maia extension dev "+made.Folder), fact("Pack", "maia extension pack "+made.Folder))...)
}

// Report shows each step of a fixture, and then what the extension logged.
func Report(s *screen.Screen, report workbench.Report) {
	for _, step := range report.Steps {
		mark := green.Of("ok    ")
		if len(step.Faults) > 0 {
			mark = red.Of("FAIL  ")
		}
		s.Line(mark, bold.Of(step.Name))
		verdict, failure := cmp.Or(step.Verdict, new(op.Verdict)), cmp.Or(step.Error, new(op.Error))
		details := []op.Detail{
			fact("verdict", when(step.Verdict != nil, cmp.Or(when(verdict.Fire, "fire"), "skip"))), fact("output", verdict.Output),
			fact("status", when(step.Status != 0, strconv.Itoa(step.Status))), fact("error", joined(": ", string(failure.Code), failure.Message)),
		}
		for _, event := range step.Events {
			details = append(details, fact("event", fmt.Sprintf("%s %s %.200s", event.Type, event.ID, event.Data)))
		}
		facts(s, "      ", append(details, fact("wrong", strings.Join(step.Faults, "\n")))...)
	}
	for _, line := range report.Log {
		LogLine(s, line)
	}
}

// Reload confirms a rebuild.
func Reload(s *screen.Screen, reloaded Reloaded) {
	ExtensionChanged("Reloaded")(s, reloaded.Extension)
	Report(s, reloaded.Report)
}
