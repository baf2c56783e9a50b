package worktree

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

func TestEnsureMakesARealWorktree(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	equal(w, w.files(s.Path), w.files(w.root))
	equal(w, must(s.Repo.checkoutsOf(ctx, s.Branch)), []string{s.Path})
	equal(w, s.sh(`git status --short --branch; git worktree prune -v; git fsck --no-dangling`), "## "+s.Branch)
	t.Setenv("PATH", "") // a ready worktree needs no git
	w.ok(s.Ensure(ctx))
}

func TestEnsureAdoptsNoForeignBranch(t *testing.T) {
	w := newWorld(t)
	s := w.planned("", false)
	w.user(`git branch ` + s.Branch)
	w.refused(s.Ensure(ctx), op.Conflict, "did not make")
	equal(w, must(s.Archive(ctx, "")), s.Base)

	s = w.session()
	s.sh(`echo work >work`)
	kept := must(s.Archive(ctx, ""))
	w.user(`git branch -M ` + s.Branch + ` renamed; git branch ` + s.Branch + ` renamed~1`)
	w.refused(s.Ensure(ctx), op.Conflict, "did not make")
	equal(w, must(s.Kept(ctx)), kept)
	w.user(`git branch -D renamed ` + s.Branch)
	s.ensured().shows("added work")
}

func TestEnsureAfterACrash(t *testing.T) {
	for name, cut := range map[string]func(session){
		"before the branch": func(s session) { must(s.claim(ctx)); s.w.user(`git branch -D ` + s.Branch) },
		"after the branch":  func(s session) { must(s.claim(ctx)) },
		"in the checkout": func(s session) {
			s.ensured().sh(`rm b.txt; echo half >a.txt; touch "$(git rev-parse --git-dir)/index.lock"`)
			s.w.write(s.Private, disposableMarker, "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.user(`echo dirty >dirty`)
			s := w.planned("", true)
			cut(s)
			s.ensured().shows("added dirty")
			equal(w, w.files(s.Path), w.files(w.root))
		})
	}
}

func TestEnsureKeepsWorkThroughDamage(t *testing.T) {
	w := newWorld(t)
	for _, lost := range []func(session) string{
		func(s session) string { return s.Path }, func(s session) string { return s.Private }, func(s session) string { return s.admin() },
	} {
		s := w.session()
		s.sh(`echo work >work`)
		s.snapshot()
		w.ok(os.RemoveAll(lost(s)))
		s.ensured().shows("added work")
		equal(w, s.sh(`git status --short`), "?? work")
	}
	s := w.planned("", false)
	w.write(s.Path, "stranger", "")
	w.refused(s.Ensure(ctx), op.Conflict, "has files")
}

func TestTwentyAtOnce(t *testing.T) {
	w := newWorld(t)
	var sessions []session
	for range 20 {
		sessions = append(sessions, w.planned("", false))
	}
	var all sync.WaitGroup
	for i, s := range sessions {
		all.Go(func() {
			err := s.Ensure(ctx)
			if err == nil {
				err = os.WriteFile(fmt.Sprintf("%s/task-%d", s.Path, i), []byte(s.Session), 0o666)
			}
			if err == nil {
				err = errorOf(s.merge(Merge{Squash: i%2 == 0}))
			}
			if err == nil {
				err = errorOf(s.Archive(ctx, ""))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	equal(w, w.user(`git status --short; git fsck --no-dangling; ls | grep -c task-; git worktree list | grep -c .`), "20\n1")
}

func TestArchive(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`edit a.txt 1 mine; mkdir -p cache/deep; echo x >cache/deep/x.log; chmod 555 cache/deep cache`)
	kept := must(s.Archive(ctx, "Save it"))
	equal(w, w.user(`git log -1 --format='%H %an %s' `+s.Branch), kept+" Test User Save it")
	equal(w, exists(s.Path) || exists(s.admin()), false)
	equal(w, must(s.Archive(ctx, "Again")), kept)
	equal(w, summary(must(s.Diff(ctx, must(s.Kept(ctx))))), "modified a.txt")

	w.user(`git switch -q ` + s.Branch)
	w.refused(s.Ensure(ctx), op.Conflict, "checked out")
	w.user(`git switch -q main`)
	s.ensured().shows("modified a.txt")
	equal(w, s.sh(`git status --short; head -1 a.txt`), "mine")

	equal(w, must(s.Merge(ctx, Merge{Snapshot: must(s.Archive(ctx, ""))})).Landed, true)
	equal(w, w.user(`head -1 a.txt`), "mine")
}

func TestArchiveBeforeEnsure(t *testing.T) {
	w := newWorld(t)
	s := w.planned("", false)
	equal(w, must(s.Kept(ctx)), s.Base)
	equal(w, must(s.Archive(ctx, "")), w.user(`git rev-parse HEAD`))
	w.user(`echo dirty >dirty; git config --global --remove-section user`)
	s = w.planned("", true)
	must(s.Archive(ctx, ""))
	equal(w, w.user(`git show `+s.Branch+`:dirty`), "dirty")
}

func TestArchiveLosesNothing(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`git init -q nested; cd nested; echo n >n; git add n; git commit -qm Nested`)
	w.refused(errorOf(s.Archive(ctx, "")), op.Conflict, "nested/.git")
	s.sh(`rm -rf nested/.git; git switch -q --detach`)
	w.refused(errorOf(s.Archive(ctx, "")), op.Conflict, "git switch")
	s.sh(`git switch -q ` + s.Branch + `; git config commit.gpgsign true; git config gpg.program false`)
	w.refused(errorOf(s.Archive(ctx, "")), op.Failed, "signing key")
	s.sh(`git config commit.gpgsign false; test -f nested/n`)
	equal(w, w.user(`git show `+must(s.Archive(ctx, ""))+`:nested/n`), "n")
}

func TestOtherRepositoryFormats(t *testing.T) {
	for _, flag := range []string{"--object-format=sha256", "--ref-format=reftable", "--separate-git-dir=../apart.git"} {
		t.Run(flag, func(t *testing.T) {
			w := newWorld(t)
			if w.user(`rm -rf .git; git init -q `+flag+` || echo unknown`) != "" {
				t.Skip("this git cannot make such a repository")
			}
			w.user(`git add -A; git commit -qm Start`)
			s := w.session()
			s.sh(`edit a.txt 1 mine`)
			equal(w, w.output(s.cell(`git status --short`)), " M a.txt")
			w.user(`edit a.txt 1 theirs; git commit -qam Theirs`)
			equal(w, must(s.Update(ctx, "", "")).Conflicts, []string{"a.txt"})
			s.sh(`echo both >a.txt`)
			s.lands(Merge{})
			equal(w, w.user(`cat a.txt; git status --short`), "both")
			must(s.Archive(ctx, ""))
			s.ensured().shows("")
		})
	}
}
