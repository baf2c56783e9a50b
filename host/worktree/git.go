package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/maiaos/maia/sdk/excerpt"
	"github.com/maiaos/maia/sdk/op"
)

const installGit = "install git 2.38 or later, from your package manager or https://git-scm.com/downloads"

// CheckGit returns the version of the git on PATH, and refuses one that has no `merge-tree --write-tree`.
func CheckGit(ctx context.Context) (version string, err error) {
	out, err := git{dir: "/"}.line(ctx, "version")
	if err != nil {
		return "", err
	}
	version, _, _ = strings.Cut(strings.TrimPrefix(out, "git version "), " ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 38 {
		return version, op.Errorf(op.Unavailable, "%s is too old: Maia needs 2.38 or later", out).Next(installGit)
	}
	return version, nil
}

// git runs the git program unconfined, so it is never pointed at a Session's files once an agent has had them.
type git struct {
	dir   string
	env   []string
	stdin io.Reader
	// stdout takes the output in place of the returned string.
	stdout  io.Writer
	process *syscall.SysProcAttr
}

// forcedConfig turns off what would run the repository's programs, and makes results independent of preferences.
var forcedConfig = []string{
	"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "core.splitIndex=false", "core.ignoreStat=false",
	"submodule.recurse=false", "user.useConfigOnly=true", "core.quotePath=true", "diff.suppressBlankEmpty=false",
	// Merged as text, two LFS pointers would become markers that the next snapshot stores as the file's content.
	"merge.lfs.driver=false",
}

// inheritedVariables are the prefixes of the GIT_ variables that describe the user. The others describe a repository.
var inheritedVariables = []string{
	"GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=", "GIT_EXEC_PATH=", "GIT_SSH", "GIT_SSL_", "GIT_LFS_",
	"GIT_CEILING_DIRECTORIES=",
}

type userKey struct{}

// As makes git commit and sign as it would in the caller's shell.
func As(ctx context.Context, caller op.Surroundings) context.Context {
	var user []string
	for _, name := range op.UserVariables {
		if value := caller.Lookup(name); value != "" {
			user = append(user, name+"="+value)
		}
	}
	return context.WithValue(ctx, userKey{}, user)
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) input(text string) git {
	g.stdin = strings.NewReader(text)
	return g
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	var flags []string
	for _, setting := range forcedConfig {
		flags = append(flags, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(flags, args...)...)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !hasAnyPrefix(variable, inheritedVariables...)
	})
	user, _ := ctx.Value(userKey{}).([]string)
	fixed := []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1"}
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout = g.dir, slices.Concat(inherited, user, fixed, g.env), g.stdin, g.stdout
	// On SIGTERM git removes its lock files from the user's repository. Its filters are in its group, and end too.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay, cmd.SysProcAttr = 5*time.Second, new(*cmp.Or(g.process, &syscall.SysProcAttr{}))
	cmd.SysProcAttr.Setpgid = true
	return cmd
}

// try runs git and leaves its exit status to the caller.
func (g git) try(ctx context.Context, args ...string) (outcome, error) {
	result, err := capture(ctx, g.command(ctx, args...))
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return result, op.Errorf(op.NotInstalled, "git is not installed").Next(installGit)
	case err != nil && !exists(g.dir):
		return result, op.Errorf(op.NotFound, "the folder %s is gone", g.dir).Next("move it back, or run `maia project add` in its new place")
	}
	return result, err
}

// run returns the output of a git command that must succeed.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	result, err := g.try(ctx, args...)
	if err == nil && result.exit != 0 {
		err = g.failure(args[0], result)
	}
	return result.out, err
}

func (g git) do(ctx context.Context, args ...string) error {
	_, err := g.run(ctx, args...)
	return err
}

func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// ask runs a command that exits 1 for "no".
func (g git) ask(ctx context.Context, args ...string) (out string, yes bool, err error) {
	result, err := g.try(ctx, args...)
	if err == nil && result.exit != 0 && result.exit != 1 {
		err = g.failure(args[0], result)
	}
	return strings.TrimSuffix(result.out, "\n"), result.exit == 0, err
}

func (g git) failure(verb string, result outcome) *op.Error {
	return op.Errorf(op.Failed, "git %s failed in %s: %s", verb, g.dir, result.reason()).
		Next("fix what git reports, then try again; `maia doctor` checks the rest")
}

// outcome is what a finished program left.
type outcome struct {
	out, stderr string
	exit        int
}

func (o outcome) reason() string {
	text := strings.Join(strings.Fields(o.stderr), " ")
	return cmp.Or(strings.ToValidUTF8(text[:min(len(text), 1000)], "?"), fmt.Sprintf("exit status %d", o.exit))
}

// capture runs cmd. Its error is for a program that could not run to its end.
func capture(ctx context.Context, cmd *exec.Cmd) (outcome, error) {
	var out strings.Builder
	stderr := excerpt.Writer{Head: 1 << 20} // a hostile filter could make it endless
	if cmd.Stdout == nil {
		cmd.Stdout = &out
	}
	cmd.Stderr = &stderr
	err := cmd.Run()
	result := outcome{out: out.String(), stderr: stderr.String()}
	if err != nil && ctx.Err() != nil {
		return result, op.Errorf(op.Timeout, "git was stopped: %v", context.Cause(ctx)).Next("try again")
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		result.exit, err = exit.ExitCode(), nil
	}
	return result, err
}
