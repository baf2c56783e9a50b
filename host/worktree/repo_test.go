package worktree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

func TestCheckGit(t *testing.T) {
	w := newWorld(t)
	equal(w, must(CheckGit(ctx)), w.user(`git version | cut -d' ' -f3`))
	programs := t.TempDir()
	t.Setenv("PATH", programs)
	w.refused(errorOf(CheckGit(ctx)), op.NotInstalled)
	w.ok(os.WriteFile(filepath.Join(programs, "git"), []byte("#!/bin/sh\necho git version 2.37.1\n"), 0o777))
	w.refused(errorOf(CheckGit(ctx)), op.Unavailable, "2.37.1", "2.38")
	w.refused(errorOf(Discover(ctx, w.root)), op.Unavailable)
}

func TestDiscover(t *testing.T) {
	w := newWorld(t)
	w.user(`ln -s "$PWD" ../link; git worktree add -q ../linked; git clone -q --bare . ../bare.git; mkdir ../plain
		git -C ../bare.git worktree add -q ../of-bare; git submodule -q add "$HOME/bare.git" sub; git -C sub worktree add -q "$HOME/of-sub"`)
	t.Setenv("GIT_DIR", filepath.Join(w.home, "bare.git"))
	t.Setenv("GIT_WORK_TREE", w.home)
	in := func(names ...string) string { return filepath.Join(w.home, filepath.Join(names...)) }
	repo := Repo{w.root, filepath.Join(w.root, ".git")}
	equal(w, must(Discover(ctx, in("link", "dir"))), Checkout{repo, w.root})
	equal(w, must(Discover(ctx, in("linked"))), Checkout{repo, in("linked")})
	equal(w, must(Discover(ctx, in("of-bare"))).Repo, Repo{in("bare.git"), in("bare.git")})
	equal(w, must(Discover(ctx, in("of-sub"))).Root, filepath.Join(w.root, "sub"))
	for folder, cause := range map[string]string{
		in("plain"): "not in a git repository", in("absent"): "no folder", in("bare.git"): "bare", repo.GitDir: "inside a git folder",
	} {
		w.refused(errorOf(Discover(ctx, folder)), op.Invalid, cause)
	}
	if os.Getuid() == 0 { // only root can give a folder away
		w.ok(os.Chown(w.root, 12345, 12345))
		w.refused(errorOf(Discover(ctx, w.root)), op.Invalid, "safe.directory")
	}
}

func TestBase(t *testing.T) {
	w := newWorld(t)
	first := w.user(`git tag -a v1 -m v1; git branch old; git rev-parse HEAD`)
	head := w.user(`git commit -q --allow-empty -m Next; echo x >ignored.log; git rev-parse HEAD`)
	for ref, want := range map[string]Base{
		"": {Commit: head, Name: "main", Target: "main"}, "old": {Commit: first, Name: "old", Target: "old"},
		"v1": {Commit: first, Name: "v1", Target: "main"}, "main~1": {Commit: first, Name: "main~1", Target: "main"},
	} {
		equal(w, must(w.checkout().Base(ctx, ref, false)), want)
	}
	for _, ref := range []string{"nope", "--all", "main\nold", "@{upstream}", "HEAD:a.txt"} {
		w.refused(errorOf(w.checkout().Base(ctx, ref, false)), op.Invalid, "not a branch")
	}
	w.refused(errorOf(w.checkout().Base(ctx, "old", true)), op.Invalid, "--include-dirty")
	w.user(`git switch -q --detach; git config status.showUntrackedFiles no; echo x >new`)
	equal(w, must(w.checkout().Base(ctx, "", false)), Base{Commit: head, Name: "HEAD", Dirty: true})
	w.user(`git switch -q --orphan empty`)
	w.refused(errorOf(w.checkout().Base(ctx, "", false)), op.Invalid, "no commit")
}

func TestBranches(t *testing.T) {
	w := newWorld(t)
	w.user(`git branch maia/fix; git branch maia/fix-2; git branch maia/other; git branch maiax`)
	equal(w, must(w.checkout().Branches(ctx, "maia/fix")), []string{"maia/fix", "maia/fix-2"})
	w.user(`git branch -D maia/fix maia/fix-2 maia/other; git branch maia`)
	w.refused(errorOf(w.checkout().Branches(ctx, "maia/fix")), op.Conflict, "git branch -m maia")
	w.refused(w.planned("", false).Ensure(ctx), op.Conflict, "git branch -m maia")
}

func TestDirtyChangesAreCarried(t *testing.T) {
	w := newWorld(t)
	w.user(`edit a.txt 1 staged; git add a.txt; edit a.txt 2 unstaged; rm b.txt; mkdir new; echo n >new/n; echo f >forced.log; git add -f forced.log`)
	before, index := w.userState(), must(os.ReadFile(filepath.Join(w.root, ".git", "index")))
	s := w.planned("", true)
	equal(w, must(os.ReadFile(filepath.Join(w.root, ".git", "index"))), index)
	equal(w, w.userState(), before)
	s.ensured().shows("modified a.txt, deleted b.txt, added forced.log, added new/n")
	equal(w, w.files(s.Path), w.files(w.root))
	equal(w, s.sh(`git rev-parse HEAD; git status --short`), s.Base+"\n M a.txt\n D b.txt\n?? new/")
}
