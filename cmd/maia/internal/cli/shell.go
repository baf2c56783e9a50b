package cli

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"syscall"

	"github.com/maiaos/maia/sdk/op"
)

type shellInput struct {
	op.SessionRef
	Command []string `json:"command,omitzero" cli:"rest" jsonschema:"a program to run there in place of your shell, after --"`
}

func shellCommand() *Command {
	return command[op.None](op.Spec{
		Name: "session.shell", Summary: "Open your own shell, with no sandbox, in a Session's worktree", Example: "maia session shell 3fa8",
	}, takeOver)
}

// takeOver replaces this process, so that the shell has the terminal, its signals and the exit status to itself.
func takeOver(ctx context.Context, inv *invocation, in shellInput) error {
	worktree, err := query(ctx, inv, op.SessionPath, in.SessionRef)
	if err != nil {
		return err
	}
	if in.Command == nil {
		in.Command = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}
		inv.note("This is the agent's worktree, and what you run here has no sandbox. Leave with `exit`.")
	}
	program, err := exec.LookPath(in.Command[0])
	if err == nil {
		err = cmp.Or(os.Chdir(worktree.Path), os.Setenv("PWD", worktree.Path))
	}
	if err == nil {
		err = syscall.Exec(program, in.Command, os.Environ())
	}
	return op.Errorf(op.NotFound, "cannot run %s: %v", in.Command[0], err).Next("name a program on your PATH")
}
