package worktree

import (
	"path/filepath"
	"testing"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestMergeKeepsUnrelatedChanges(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`edit a.txt 1 mine; rm -r dir; echo file >dir`)
	w.user(`edit a.txt 20 theirs; git commit -qam Theirs; touch -t 202001010000 a.txt; edit b.txt 1 dirty; echo s >staged; git add staged`)
	before := w.userState()
	equal(w, summary(must(s.PlanMerge(ctx, Merge{Snapshot: s.snapshot()}))), "modified a.txt, added dir, deleted dir/c.txt")
	equal(w, w.userState(), before)
	merged := s.lands(Merge{Message: "Fix it"})
	equal(w, merged, op.Merged{ID: s.Session, Into: "main", Commit: w.user(`git rev-parse main`), Landed: true, Checkout: w.root})
	equal(w, w.user(`git status --short; sed -n '1p;$p' a.txt; git log -1 --format='%an %cn %s' main^2`),
		" M b.txt\nA  staged\nmine\ntheirs\nTest User Test User Fix it")
	equal(w, s.sh(`git status --short`), "")
	w.refused(errorOf(s.merge(Merge{})), op.Invalid, "nothing to merge")
}

func TestMergeWaitsOnOverlap(t *testing.T) {
	for _, c := range []struct{ agent, user, overlap string }{
		{`edit a.txt 1 mine`, `edit a.txt 20 dirty`, "a.txt"},
		{`rm a.txt`, `edit a.txt 20 staged; git add a.txt`, "a.txt"},
		{`echo mine >new`, `echo untracked >new`, "new"},
		{`rm .gitignore; echo mine >x.log`, `echo ignored >x.log`, "x.log"},
		{`mkdir new; echo mine >new/f`, `ln -s dir new`, "new"},
		{`rm -r dir; echo mine >dir`, `echo ignored >dir/x.log`, "dir/x.log"},
	} {
		t.Run(c.user, func(t *testing.T) {
			w := newWorld(t)
			s := w.session()
			s.sh(c.agent)
			w.user(c.user)
			before := w.files(w.root)
			merged := must(s.merge(Merge{Squash: true}))
			equal(w, merged.Landed, false)
			equal(w, merged.Overlap, []string{c.overlap})
			equal(w, w.files(w.root), before)
			equal(w, w.user(`git rev-parse main `+merged.WaitsOn), s.Base+"\n"+merged.Commit)
			equal(w, must(s.Diff(ctx, s.snapshot())).Base, s.Base)
			w.user(`git reset -q --hard; git clean -qfdx`)
			s.lands(Merge{})
			equal(w, must(s.Repo.Branches(ctx, "maia/")), []string{s.Branch})
		})
	}
}

func TestAWaitingResultCanBeLandedByHand(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`edit a.txt 1 mine`)
	w.user(`edit a.txt 20 dirty`)
	w.user(`git restore a.txt; git merge -q --ff-only ` + must(s.merge(Merge{Squash: true})).WaitsOn)
	s.shows("")
	s.sh(`edit a.txt 1 again`)
	s.lands(Merge{Squash: true})
	equal(w, w.user(`head -1 a.txt; git rev-list --count main`), "again\n3")
}

func TestMergeFinishesOneThatWasCutShort(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`edit a.txt 1 mine; echo new >new; rm b.txt`)
	w.user(`git read-tree -m -u HEAD ` + s.snapshot())
	s.lands(Merge{})
	equal(w, w.user(`git status --short`), "")
}

func TestMergeIntoOtherBranches(t *testing.T) {
	w := newWorld(t)
	w.user(`git branch idle; git worktree add -q ../linked; git worktree add -q ../rebased
		cd ../rebased; git commit -q --allow-empty -m Empty; git rebase -q --exec false main 2>/dev/null || true`)
	s := w.session()
	s.sh(`echo mine >new`)
	equal(w, s.lands(Merge{Into: "idle", Squash: true}).Checkout, "")
	s.shows("")
	equal(w, s.lands(Merge{Into: "linked"}).Checkout, filepath.Join(w.home, "linked"))
	equal(w, w.user(`git show idle:new; cat ../linked/new; git rev-parse main`), "mine\nmine\n"+s.Base)
	equal(w, must(s.merge(Merge{Into: "rebased"})).Landed, false)
	for _, into := range []string{"nope", "idle~1", "-d", s.Branch} {
		w.refused(errorOf(s.merge(Merge{Into: into})), op.Invalid, "--into")
	}
	s.Target = ""
	w.refused(errorOf(s.merge(Merge{})), op.Invalid, "--into")
}

func TestMergeRebuildsAfterALostRace(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`edit a.txt 1 mine`)
	// A merge driver runs while the result is being built, which lets it commit at just that moment.
	w.user(`edit a.txt 20 theirs; git commit -qam Theirs; echo 'a.txt merge=racing' >.git/info/attributes
		git config merge.racing.driver 'test -e late || { echo late >late; git add late; git commit -qm Late; } >&2; git merge-file %A %O %B'`)
	s.lands(Merge{})
	equal(w, w.user(`git log -1 --format=%s main^1; git status --short; head -1 a.txt`), "Late\nmine")
}

func TestMergeSignsAsTheUser(t *testing.T) {
	need.Program(t, "ssh-keygen")
	w := newWorld(t)
	s := w.session()
	s.sh(`echo mine >new`)
	w.user(`git commit -q --allow-empty -m Theirs; git config --global --remove-section user`)
	before := w.userState()
	w.refused(errorOf(s.merge(Merge{})), op.Invalid, "user.email")
	equal(w, w.userState(), before)
	w.user(`ssh-keygen -q -t ed25519 -N '' -f ../key; echo "signer@example.com $(cat ../key.pub)" >../signers
		git config user.name Signer; git config user.email signer@example.com; git config user.signingkey "$HOME/key"
		git config gpg.format ssh; git config gpg.ssh.allowedSignersFile "$HOME/signers"; git config commit.gpgsign true`)
	s.lands(Merge{})
	equal(w, w.user(`git show -s --format='%G? %cn' main main^2`), "G Signer\nG Signer")
}

func TestCommitsByHand(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`echo 1 >one`)
	stale := s.snapshot()
	s.sh(`echo 2 >two.log; git add -f one two.log; git commit -qm 'By hand'; echo 3 >three`)
	w.refused(errorOf(s.Merge(ctx, Merge{Snapshot: stale})), op.Conflict, "has moved")
	s.shows("added one, added three, added two.log")
	w.user(`echo 4 >four; git add four; git commit -qm Theirs`)
	s.sh(`git merge -q --no-commit main 2>&1`)
	w.refused(errorOf(s.merge(Merge{})), op.Conflict, "git merge --abort")
	s.sh(`git merge --abort; git rebase -q main`)
	s.shows("added one, added three, added two.log")
	s.lands(Merge{Message: "Rest"})
	equal(w, w.user(`git log --format=%s`), "Rest\nBy hand\nTheirs\nStart")
}
