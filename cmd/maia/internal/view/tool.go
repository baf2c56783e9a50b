package view

import (
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Grants is a table of who has which tools on what.
func Grants(s *screen.Screen, page op.Page[op.GrantedTool]) {
	tools := map[[2]string][]string{}
	var holders [][2]string
	for _, g := range page.Items {
		holder := [2]string{g.Agent, g.On}
		if tools[holder] = append(tools[holder], g.Tool); len(tools[holder]) == 1 {
			holders = append(holders, holder)
		}
	}
	list(s, op.Page[[2]string]{Items: holders}, "No tool is granted.", []string{"AGENT", "ON", "TOOLS"}, func(holder [2]string) row {
		return row{bold.Of(holder[0]), plain.Of(holder[1]), plain.Of(strings.Join(tools[holder], ", "))}
	})
}

// Tools shows an extension's tools, grants and policies.
func Tools(s *screen.Screen, t op.Tools) {
	list(s, op.Page[string]{Items: slices.Sorted(maps.Keys(t.Tools))}, "", []string{"TOOL", "KIND", "DOES"}, func(name string) row {
		spec := t.Tools[name]
		kind := joined(", ", cmp.Or(when(spec.Writes, "writes"), "reads"), when(spec.Explicit, "by name"), when(spec.OperatorOnly, "yours only"))
		return row{bold.Of(name), plain.Of(kind), plain.Of(spec.Summary)}
	})
	s.Line()
	Grants(s, op.Page[op.GrantedTool]{Items: t.Grants})
	for _, policy := range t.Policies {
		s.Line(yellow.F("The policy %s forbids: ", policy.Name), plain.Of(policy.When))
	}
}

// Policy returns a view that confirms a change with a word.
func Policy(word string) func(*screen.Screen, op.ToolPolicy) {
	return func(s *screen.Screen, p op.ToolPolicy) {
		s.Line(plain.Of(word+" the policy "), bold.Of(p.Name), plain.Of("."))
	}
}

// ToolResult prints a tool's answer as it is.
func ToolResult(s *screen.Screen, r op.ToolResult) {
	if r.Result.Indent(jsontext.WithIndent("  ")) == nil {
		s.JSON(r.Result)
	}
}
