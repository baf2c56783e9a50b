package worktree

import (
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

// conflicted returns a Session that conflicts with main in a.txt. Main has other changes too.
func conflicted(w world) session {
	s := w.session()
	s.sh(`edit a.txt 1 mine`)
	w.user(`edit a.txt 1 theirs; edit b.txt 1 theirs; echo x >forced.log; git add -f .; git commit -qm Theirs`)
	return s
}

func TestConflictUpdateResolveMerge(t *testing.T) {
	for name, m := range map[string]Merge{"merge": {}, "squash": {Squash: true}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := conflicted(w)
			before := w.userState()
			w.refused(errorOf(s.merge(m)), op.Conflict, "a.txt", "maia session update "+s.short())
			equal(w, w.userState(), before)

			want := op.Updated{ID: s.Session, From: "main", Commit: w.user(`git rev-parse main`), Conflicts: []string{"a.txt"}}
			equal(w, must(s.Update(ctx, "", "")), want)
			equal(w, w.output(s.cell(`git status --short; sed -n '2,4p' a.txt`)), "UU a.txt\nM  b.txt\nA  forced.log\nmine\n=======\ntheirs")
			s.shows("modified a.txt")
			want.UpToDate = true
			equal(w, must(s.Update(ctx, "", "")), want)
			w.refused(errorOf(s.merge(m)), op.Conflict, "markers", "a.txt")

			s.sh(`{ echo both; seq 2 20; } >a.txt; echo '<<<<<<< HEAD' >about-markers`)
			s.lands(m)
			equal(w, w.files(w.root), w.files(s.Path))
			equal(w, w.user(`git log --all --not --glob=refs/maia --format=%s -G=======; git log --format=%s -G======= main`), "")
			equal(w, s.sh(`git status --short`), "")
			s.shows("")
		})
	}
}

func TestAnOpenUpdateSurvives(t *testing.T) {
	for name, meanwhile := range map[string]func(session){
		"an archive":       func(s session) { must(s.Archive(ctx, "")) },
		"a commit by hand": func(s session) { s.sh(`git commit -qam Markers`) },
		"a lost worktree":  func(s session) { s.snapshot(); s.w.ok(remove(s.Path)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := conflicted(w)
			must(s.Update(ctx, "", ""))
			meanwhile(s)
			w.refused(errorOf(s.ensured().merge(Merge{})), op.Conflict, "markers")
			w.user(`echo later >later; git add later; git commit -qm Later`)
			w.refused(errorOf(s.Update(ctx, "", "")), op.Conflict, "markers")
			s.sh(`echo both >a.txt`)
			equal(w, must(s.Update(ctx, "", "")).Conflicts, []string{})
			s.shows("modified a.txt")
			s.lands(Merge{})
		})
	}
}

func TestUpdateOverwritesNoIgnoredFile(t *testing.T) {
	w := newWorld(t)
	s := conflicted(w)
	s.sh(`echo precious >forced.log`)
	w.refused(errorOf(s.Update(ctx, "", "")), op.Conflict, "forced.log")
	equal(w, s.sh(`cat forced.log; head -1 a.txt`), "precious\nmine")
}

func TestAFailedUpdateLeavesTheFiles(t *testing.T) {
	w := newWorld(t)
	w.user(`git config filter.picky.smudge 'grep -v refuse'; echo 'b.txt filter=picky' >.git/info/attributes`)
	s := w.session()
	s.sh(`echo mine >mine`)
	w.user(`echo new >added; edit a.txt 1 theirs; echo refuse >b.txt; git add -A; git commit -qm Theirs`)
	before := w.files(s.Path)
	w.refused(errorOf(s.Update(ctx, "", "")), op.Failed, "b.txt")
	equal(w, w.files(s.Path), before)
	s.shows("added mine")
}

func TestDiffFromABaseOffTheTarget(t *testing.T) {
	w := newWorld(t)
	w.user(`git switch -q --detach; echo f >feature; git add .; git commit -qm Feature; git tag feature
		git switch -q main; echo m >moved; git add .; git commit -qm Moved`)
	s := w.planned("feature", false).ensured()
	s.sh(`echo mine >mine`)
	s.shows("added mine")
	must(s.Update(ctx, "", ""))
	s.shows("added mine")
	equal(w, summary(must(s.PlanMerge(ctx, Merge{Snapshot: s.snapshot()}))), "added feature, added mine")
}

func TestSubmodules(t *testing.T) {
	w := newWorld(t)
	w.user(`for r in inner lib; do git init -q ../$r; echo 1 >../$r/f; echo '*.o' >../$r/.gitignore; git -C ../$r add .; git -C ../$r commit -qm One; done
		git -C ../lib submodule -q add "$HOME/inner" inner; git -C ../lib commit -qm Inner
		git submodule -q add "$HOME/lib" vendor/lib; git submodule -q add "$HOME/inner" absent; git commit -qm Submodules
		git submodule -q update --init --recursive; git submodule -q deinit absent`)
	gitlinks := w.user(`git ls-tree HEAD vendor/lib absent`)
	s := w.session()
	equal(w, w.output(s.cell(`cat vendor/lib/f vendor/lib/inner/f; ls absent; git status --short`)), "1\n1")
	s.sh(`echo mine >new; echo built >vendor/lib/f.o`)
	s.shows("added new")
	s.lands(Merge{})
	equal(w, w.user(`git ls-tree HEAD vendor/lib absent; git status --short`), gitlinks)

	w.user(`echo 2 >vendor/lib/f; git -C vendor/lib commit -qam Two; git commit -qam Bump`)
	s.sh(`echo edit >vendor/lib/inner/f; echo edit >absent/f`)
	w.refused(errorOf(s.Archive(ctx, "")), op.Conflict, "absent/, vendor/lib/inner/f")
	w.refused(errorOf(s.Update(ctx, "", "")), op.Conflict, "vendor/lib/inner/f")
	s.sh(`echo 1 >vendor/lib/inner/f; rm absent/f`)
	must(s.Update(ctx, "", ""))
	equal(w, s.sh(`cat vendor/lib/f vendor/lib/inner/f`), "2\n1")
	s.shows("")
	must(s.Archive(ctx, ""))
}
