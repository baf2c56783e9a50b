package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// Branch is one row of the tree. Exactly one of the fields after Depth is set.
type Branch struct {
	// Key is the same for a row from one Overview to the next.
	Key       string
	Depth     int
	Workspace string
	Project   *op.Project
	Routine   *op.RoutineSummary
	Session   *op.Session
}

// Tree lists Workspaces, their Projects, and each one's Routines and Sessions. A child comes under its parent if that is shown.
func (o Overview) Tree() (rows []Branch) {
	known, below := map[string]bool{}, map[string][]op.Session{}
	for _, s := range o.Sessions {
		known[s.ID] = true
	}
	for _, s := range o.Sessions {
		above := "project " + s.Project
		if known[s.Parent] {
			above = s.Parent
		}
		below[above] = append(below[above], s)
	}
	var add func(above string, depth int)
	add = func(above string, depth int) {
		for _, s := range below[above] {
			rows = append(rows, Branch{Key: s.ID, Depth: depth, Session: &s})
			add(s.ID, depth+1)
		}
	}
	projects := slices.SortedFunc(slices.Values(o.Projects), func(a, b op.Project) int {
		return cmp.Or(strings.Compare(a.Workspace, b.Workspace), strings.Compare(a.Name, b.Name))
	})
	for i, p := range projects {
		if i == 0 || projects[i-1].Workspace != p.Workspace {
			rows = append(rows, Branch{Key: "workspace " + p.Workspace, Workspace: p.Workspace})
		}
		rows = append(rows, Branch{Key: p.ID, Depth: 1, Project: &p})
		for _, r := range o.Routines {
			if r.Project == p.Name {
				rows = append(rows, Branch{Key: r.ID, Depth: 2, Routine: &r})
			}
		}
		add("project "+p.Name, 2)
	}
	return rows
}
