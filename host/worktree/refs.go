package worktree

import (
	"context"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

var (
	objectID = pattern(`^[0-9a-f]{40}([0-9a-f]{24})?$`)
	// notABranchName matches what git would read as an option or an expression, such as main~1.
	notABranchName = pattern(`^-|^$|[\x00- ~^:?*\[\\]|\.\.|@\{`)
)

// resolve returns the object that each name stands for, or "" where there is none, in one run of git.
func (g git) resolve(ctx context.Context, names ...string) ([]string, error) {
	out, err := g.input(strings.Join(names, "\n")+"\n").line(ctx, "cat-file", "--batch-check=%(objectname)")
	ids := make([]string, len(names))
	for i, line := range strings.SplitN(out, "\n", len(names)) {
		ids[i] = objectID().FindString(line)
	}
	return ids, err
}

type ref struct{ name, id string }

// refs lists refs. Its arguments are the filters and patterns of for-each-ref.
func (g git) refs(ctx context.Context, args ...string) ([]ref, error) {
	out, err := g.run(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, args...)...)
	var refs []ref
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs = append(refs, ref{name, id})
	}
	return refs, err
}

// updateRefs applies the instructions of `update-ref --stdin`: all of them, or none.
func (g git) updateRefs(ctx context.Context, reason string, instructions ...string) error {
	return g.input(strings.Join(instructions, "\n")+"\n").do(ctx, "update-ref", "--create-reflog", "-m", "maia: "+reason, "--stdin")
}

// setRefs is updateRefs for refs whose earlier values are of no use. A reflog would double the files of each.
func (g git) setRefs(ctx context.Context, instructions ...string) error {
	return g.input(strings.Join(instructions, "\n")+"\n").do(ctx, "update-ref", "--stdin")
}

// Tidy has git pack the repository if it is due by the user's own settings, as it does after their commits.
func (r Repo) Tidy(ctx context.Context) error {
	if wanted, _, err := r.git().ask(ctx, "config", "--type=bool", "maintenance.auto"); err != nil || wanted == "false" {
		return err
	}
	return r.git().do(ctx, "-c", "gc.autoDetach=false", "-c", "gc.cruftPacks=true", "-c", "gc.worktreePruneExpire=never", "gc", "--auto", "--quiet")
}

func instruction(words ...string) string { return strings.Join(words, " ") }

func (g git) isAncestor(ctx context.Context, older, newer string) (bool, error) {
	_, yes, err := g.ask(ctx, "merge-base", "--is-ancestor", older, newer)
	return yes, err
}

// currentBranch is "" when HEAD is detached.
func (g git) currentBranch(ctx context.Context) (string, error) {
	name, _, err := g.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(name, heads), err
}

func (t Tree) checkSnapshot(snapshot string) error {
	if !objectID().MatchString(snapshot) {
		return op.Errorf(op.Invalid, "%q is not the ID of a snapshot", snapshot).Next("run `maia session diff %s`", t.short())
	}
	return nil
}
