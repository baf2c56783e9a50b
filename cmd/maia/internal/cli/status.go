package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/host/doctor"
	"github.com/maiaos/maia/host/node"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

const recentSessions = 5

type statusResult struct {
	Node        op.Node             `json:"node"`
	Executors   []op.Executor       `json:"executors"`
	Connections []op.Connection     `json:"connections"`
	Extensions  []op.Extension      `json:"extensions" jsonschema:"those that need a person"`
	Questions   []op.RunQuestion    `json:"questions" jsonschema:"the Tasks that wait for a person"`
	Routines    []op.RoutineSummary `json:"routines" jsonschema:"those that need a person"`
	Sessions    []op.Session        `json:"sessions" jsonschema:"those that need a person, the running and the queued ones, then the newest others"`
}

func statusCommand() *Command {
	return command[statusResult](op.Spec{
		Name: "status", Summary: "Show the Node, its accounts and executors, and the active and recent Sessions", Example: "maia status",
	}, printStatus)
}

func printStatus(ctx context.Context, inv *invocation, _ op.None) error {
	running, err := query(ctx, inv, op.NodeStatus, op.None{})
	if dir, _ := home.Locate(); op.Is(err, op.NoNode) && !inv.json && inv.node.remote == nil { // the query has located it already
		view.NoNode(inv.out, node.Version(), string(dir), daemon.WasKilled(dir))
	}
	if err != nil {
		return err
	}
	executors, err := query(ctx, inv, op.ExecutorList, inv.surroundings())
	if err != nil {
		return err
	}
	extensions, err := query(ctx, inv, op.ExtensionList, op.None{})
	if err != nil {
		return err
	}
	accounts, err := query(ctx, inv, op.ConnectionList, op.Paging{Limit: op.MaxPageSize})
	if err != nil {
		return err
	}
	questions, unasked := query(ctx, inv, op.LedgerQuestions, op.None{})
	routines, err := query(ctx, inv, op.RoutineList, op.RoutineListInput{Attention: true})
	if err := cmp.Or(unasked, err); err != nil {
		return err
	}
	status := statusResult{Node: running, Executors: executors.Items, Questions: questions.Items, Routines: routines.Items, Connections: accounts.Items}
	status.Extensions = slices.DeleteFunc(extensions.Items, func(e op.Extension) bool { return !e.Health.NeedsAttention() })
	for _, in := range []op.SessionListInput{{Attention: true}, {State: op.Running}, {State: op.Checking}, {State: op.InMergeQueue}, {State: op.Queued}, {Limit: recentSessions}} {
		page, err := query(ctx, inv, op.SessionList, in)
		if err != nil {
			return err
		}
		for _, session := range page.Items {
			if !slices.ContainsFunc(status.Sessions, func(listed op.Session) bool { return listed.ID == session.ID }) {
				status.Sessions = append(status.Sessions, session)
			}
		}
	}
	return show(inv, status, func(s *screen.Screen, status statusResult) {
		view.Sessions(s, op.Page[op.Session]{Items: status.Sessions})
		view.ExtensionProblems(s, status.Extensions)
		view.RoutineProblems(s, status.Routines)
		if len(questions.Items) > 0 {
			s.Line()
			view.RunQuestions(s, questions)
		}
		s.Line()
		view.Node(s, status.Node)
		s.Line()
		if len(accounts.Items) > 0 {
			view.Accounts(s, accounts)
			s.Line()
		}
		view.Executors(s, executors)
	})
}

type doctorResult struct {
	Checks []doctor.Check `json:"checks"`
}

func doctorCommand() *Command {
	return command[doctorResult](op.Spec{
		Name: "doctor", Summary: "Check this machine, the home and the Node, and say how to fix what is wrong", Example: "maia doctor",
	}, runDoctor)
}

func runDoctor(ctx context.Context, inv *invocation, _ op.None) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	checks := doctor.Run(ctx, dir, inv.manifests())
	if err := show(inv, doctorResult{checks}, func(s *screen.Screen, _ doctorResult) { view.Checks(s, checks) }); err != nil {
		return err
	}
	for _, check := range checks {
		if check.Status == doctor.Fail {
			return op.Errorf(op.Unavailable, "the %s check failed", check.Name).Next("%s", cmp.Or(check.Fix, check.Detail))
		}
	}
	return nil
}

type versionResult struct {
	Version  string `json:"version"`
	Protocol int    `json:"protocol"`
}

func versionCommand() *Command {
	return command[versionResult](op.Spec{Name: "version", Summary: "Print this program's version", Example: "maia version"}, printVersion)
}

func printVersion(_ context.Context, inv *invocation, _ op.None) error {
	return show(inv, versionResult{node.Version(), op.Protocol}, func(s *screen.Screen, v versionResult) {
		s.Line(screen.Plain.Of("maia " + v.Version))
	})
}
