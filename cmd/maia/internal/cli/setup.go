package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

type setupResult struct {
	Executors   []op.Executor   `json:"executors"`
	Connections []op.Connection `json:"connections"`
}

// connectionOf returns the Connection that an executor uses by default, or else any of its own, or nil.
func (r setupResult) connectionOf(executor string) (found *op.Connection) {
	for _, connection := range r.Connections {
		if (connection.Executor == executor || connection.Name == executor) && (found == nil || connection.Default) {
			found = &connection
		}
	}
	return found
}

func setupCommand() *Command {
	return command[setupResult](op.Spec{
		Name: "setup", Summary: "Find the installed agent CLIs, approve them, and connect their logins", Example: "maia setup",
	}, setup)
}

func setup(ctx context.Context, inv *invocation, _ op.None) error {
	inv.node.mayStart = true
	executors, err := inv.approveInstalled(ctx)
	if err != nil {
		return err
	}
	connections, err := query(ctx, inv, op.ConnectionList, op.Paging{Limit: op.MaxPageSize})
	if err != nil {
		return err
	}
	result := setupResult{executors, connections.Items}
	for _, e := range executors {
		if e.Ready && e.SignedIn && !e.LoginExposed && result.connectionOf(e.Name) == nil {
			added, err := call(ctx, inv, op.ConnectionAdd, op.ConnectionAddInput{Name: e.Name, Executor: e.Name, Surroundings: inv.surroundings()}, "")
			if err != nil {
				return err
			}
			result.Connections = append(result.Connections, added)
		}
	}
	if err := show(inv, result, showSetup); err != nil {
		return err
	}
	if slices.ContainsFunc(executors, func(e op.Executor) bool { return e.Ready || e.Installed != nil }) {
		return nil
	}
	var tips []string
	for _, e := range executors {
		if e.InstallTip != "" {
			tips = append(tips, "`"+e.InstallTip+"`")
		}
	}
	return op.Errorf(op.NotInstalled, "no agent CLI is installed").Next("run %s, and then `maia setup`", strings.Join(tips, " or "))
}

// approveInstalled offers each agent CLI that is new or has changed, and returns the executors as they then stand.
func (inv *invocation) approveInstalled(ctx context.Context) ([]op.Executor, error) {
	found, err := query(ctx, inv, op.ExecutorList, inv.surroundings())
	if err != nil {
		return nil, err
	}
	for _, e := range found.Items {
		if e.Installed != nil && (!e.Ready || e.Update) {
			if err := inv.approve(ctx, e.Name); err != nil && !op.Is(err, op.Denied) { // a no leaves the others to set up
				return nil, err
			}
		}
	}
	found, err = query(ctx, inv, op.ExecutorList, inv.surroundings())
	return slices.DeleteFunc(found.Items, func(e op.Executor) bool { return e.PerConnection }), err
}

func showSetup(s *screen.Screen, result setupResult) {
	usable := false
	for i, e := range result.Executors {
		if i > 0 {
			s.Line()
		}
		connection := result.connectionOf(e.Name)
		view.Setup(s, e, connection)
		usable = usable || e.Ready && connection != nil
	}
	if usable {
		s.Line()
		s.Line(screen.Green.Of("Ready. "), screen.Plain.Of("In a git repository, try: "+runCommand().Example))
	}
}
