package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

var maiaIdentity = []string{
	"GIT_AUTHOR_NAME=Maia", "GIT_AUTHOR_EMAIL=maia@localhost", "GIT_COMMITTER_NAME=Maia", "GIT_COMMITTER_EMAIL=maia@localhost",
}

// committer makes commits under one identity.
type committer struct {
	git  git
	sign bool
}

// commit skips parents that are "".
func (c committer) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	if c.sign {
		args = append(args, "-S")
	}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	commit, err := c.git.input(strings.TrimSpace(message)+"\n").line(ctx, args...)
	if c.sign && op.Is(err, op.Failed) {
		err = op.AsError(err).Next("commit.gpgsign is on: unlock your signing key, or correct `git config user.signingkey`")
	}
	return commit, err
}

// internalCommit makes a commit that never reaches a branch.
func (g git) internalCommit(ctx context.Context, tree string, parents ...string) (string, error) {
	return committer{git: g.with(maiaIdentity...)}.commit(ctx, tree, "Snapshot", parents...)
}

// user commits as the user's own `git commit` would in the main checkout. Its error is op.Invalid without an identity.
func (r Repo) user(ctx context.Context) (committer, error) {
	g := r.git()
	if err := g.checkIdentity(ctx); err != nil {
		return committer{}, err
	}
	sign, _, err := g.ask(ctx, "config", "--type=bool", "commit.gpgsign")
	return committer{git: g, sign: sign == "true"}, err
}

func (g git) checkIdentity(ctx context.Context) error {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if result, err := g.try(ctx, "var", role); err != nil {
			return err
		} else if result.exit != 0 {
			return op.Errorf(op.Invalid, "git has no identity to commit under in %s", g.dir).
				Next("set one: `git config --global user.name NAME` and `git config --global user.email ADDRESS`")
		}
	}
	return nil
}

// CheckIdentity says whether git has one in the current folder, which a merge needs.
func CheckIdentity(ctx context.Context) error {
	here, _ := os.Getwd() // git then says that the folder is gone
	return git{dir: here}.checkIdentity(ctx)
}

// userOrMaia is for work that must not wait for an identity.
func (r Repo) userOrMaia(ctx context.Context) (committer, error) {
	by, err := r.user(ctx)
	if op.Is(err, op.Invalid) {
		return committer{git: r.git().with(maiaIdentity...)}, nil
	}
	return by, err
}

// work is a snapshot, in its relation to the Session's branch.
type work struct {
	// commit is the snapshot, or the tip when that holds the same.
	commit, tip string
	// merging is the second parent of an uncommitted snapshot.
	merging string
}

func (t Tree) locateWork(ctx context.Context, snapshot string) (work, error) {
	if err := t.checkSnapshot(snapshot); err != nil {
		return work{}, err
	}
	if t.isReady() {
		if err := t.checkCommittable(ctx); err != nil {
			return work{}, err
		}
	}
	tip, err := t.Kept(ctx)
	if err != nil {
		return work{}, err
	}
	ids, err := t.Repo.git().resolve(ctx, snapshot+"^1", snapshot+"^2", snapshot+"^{tree}", tip+"^{tree}")
	switch {
	case err != nil:
		return work{}, err
	case ids[0] == tip:
		return work{commit: snapshot, tip: tip, merging: ids[1]}, nil
	case ids[2] == ids[3]:
		return work{commit: tip, tip: tip}, nil
	}
	return work{}, op.Errorf(op.Conflict, "the branch %s has moved since this snapshot", t.Branch).Next("run the command again")
}

// commitWork puts uncommitted work on the Session's branch, and returns the branch's tip.
func (t Tree) commitWork(ctx context.Context, by committer, w work, message string) (string, error) {
	if w.commit == w.tip {
		return w.tip, nil
	}
	commit, err := by.commit(ctx, w.commit+"^{tree}", t.message(message), w.tip, w.merging)
	if err != nil {
		return "", err
	}
	return commit, t.advance(ctx, w.tip, commit)
}

func (t Tree) message(given string) string {
	return cmp.Or(strings.TrimSpace(given), "Work on "+t.Branch)
}

// advance moves the Session's branch to a commit that holds the worktree's files, with any other refs.
func (t Tree) advance(ctx context.Context, from, to string, others ...string) error {
	ctx = context.WithoutCancel(ctx)
	err := t.Repo.git().updateRefs(ctx, "commit", append(others, instruction("update", heads+t.Branch, to, from))...)
	if err != nil || !t.isReady() {
		return err
	}
	return errors.Join(t.setMerging(""), t.setIndex(ctx, to))
}
