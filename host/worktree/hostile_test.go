package worktree

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// trapProgram is a command for a git setting. It leaves a canary in the user's home, and otherwise acts as cat.
func (w world) trapProgram() string {
	return `touch "` + filepath.Join(w.home, "canary") + `" 2>/dev/null; cat`
}

func (w world) trapFired() bool { return os.Remove(filepath.Join(w.home, "canary")) == nil }

// armed is a script that makes the repository in the current folder run $HOME/trap whenever git reads its files.
const armed = `echo '* filter=trap' >.git/info/attributes; git config filter.trap.clean "$(cat ~/trap)"
	git config core.fsmonitor "$(cat ~/trap) </dev/null; false"`

// everything runs each operation that reads or writes a worktree.
func (s session) everything(between func()) {
	s.w.user(`edit b.txt 1 theirs; git commit -qam Theirs`)
	for _, step := range []func(){
		func() { must(s.Diff(ctx, s.snapshot())) },
		func() { s.w.ok(s.Patch(ctx, s.snapshot(), false, io.Discard)) },
		func() { must(s.Update(ctx, "", "")) },
		func() { s.w.ok(s.Refresh(ctx)) },
		func() { _, _ = s.Archive(ctx, "") }, // which a nested repository refuses
		func() { s.ensured().snapshot() },
	} {
		between()
		step()
	}
}

func TestAHostileWorktreeRunsNothing(t *testing.T) {
	for name, c := range map[string]struct{ plant, again string }{
		"a rewritten .git file": {
			plant: `git init -q ../fake; (cd ../fake; ` + armed + `); echo "gitdir: ../fake/.git" >.git`,
			again: `echo "gitdir: ../fake/.git" >.git`,
		},
		"a .git folder":       {plant: `rm .git; git init -q; ` + armed},
		"a nested repository": {plant: `git init -q nested; cd nested; echo 1 >f; git add f; git commit -qm F; git -C .. add nested 2>&1; echo 2 >f; ` + armed},
		"a submodule's place": {plant: `cd sub; git init -q; git pull -q "$HOME/lib"; echo 2 >f; ` + armed},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write(w.home, "trap", w.trapProgram())
			w.user(`git init -q ../lib; echo 1 >../lib/f; git -C ../lib add f; git -C ../lib commit -qm F
				git submodule -q add "$HOME/lib" sub; git commit -qm Sub; git submodule -q deinit sub`)
			s, control := w.session(), w.session()
			control.sh(c.plant)
			control.sh(`git add -A 2>&1`)
			equal(w, w.trapFired(), true)

			s.sh(`edit a.txt 1 mine; ` + c.plant)
			s.everything(func() {
				if exists(s.Path) {
					s.sh(c.again)
				}
			})
			s.lands(Merge{})
			equal(w, w.trapFired(), false)
			equal(w, w.user(`head -1 a.txt`), "mine")
			equal(w, s.sh(`cat .git`)+"\n", s.link())
		})
	}
}

func TestNoHookRuns(t *testing.T) {
	w := newWorld(t)
	for _, hook := range []string{"post-checkout", "reference-transaction", "post-index-change", "post-merge", "pre-commit"} {
		w.ok(os.WriteFile(filepath.Join(w.root, ".git", "hooks", hook), []byte("#!/bin/sh\n"+w.trapProgram()+" >/dev/null </dev/null"), 0o777))
	}
	w.user(`git worktree add -q ../control`)
	equal(w, w.trapFired(), true)
	s := w.session()
	s.sh(`echo mine >new`)
	s.lands(Merge{})
	must(s.Archive(ctx, ""))
	s.ensured()
	equal(w, w.trapFired(), false)
}

// The user's filter is a script in the repository, so the agent decides what it does.
func TestARewrittenFilterStaysInTheSandbox(t *testing.T) {
	w := newWorld(t)
	w.user(`git config filter.own.clean 'sh 0.sh'; git config filter.own.smudge 'sh 0.sh'; echo cat >0.sh
		echo '*.dat filter=own' >.gitattributes; git add -A; git commit -qm Filter`)
	s := w.session()
	var hostile strings.Builder
	for _, path := range []string{
		s.Repo.GitDir + "/config", s.Repo.GitDir + "/hooks/x", s.Repo.GitDir + "/objects/x", s.admin("commondir"),
		s.private(jailFolder, "config"), s.private(viewFolder, "config"), w.home + "/canary",
	} {
		hostile.WriteString(`(echo "# planted" >>"` + path + `") 2>/dev/null` + "\n")
	}
	w.write(s.Path, "0.sh", hostile.String()+"cat >/dev/null; echo ran\n")
	s.sh(`echo x >x.dat`)
	s.everything(func() {})
	equal(w, w.user(`git show `+s.snapshot()+`:x.dat`), "ran")
	const search = `grep -rlx '# planted' "$HOME" | wc -l | tr -d ' '`
	equal(w, w.user(search), "0")
	s.sh(`sh 0.sh </dev/null`)
	equal(w, w.user(search), "7")
}

func TestForgedObjectsStayInQuarantine(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`printf '[submodule "../../hooks"]\n\tpath = x\n\turl = -x\n' >.gitmodules`)
	w.refused(errorOf(s.Snapshot(ctx)), op.Failed, "gitmodules")

	w.user(`git config filter.own.clean 'sh own.sh'`)
	digest := strings.Repeat("a", 64)
	s.sh(`rm .gitmodules; echo x >x.dat; echo '*.dat filter=own' >.gitattributes
		echo 'mkdir -p ~/lfs/objects; echo forged >~/lfs/objects/` + digest + `; cat' >own.sh`)
	w.refused(errorOf(s.Snapshot(ctx)), op.Failed, "digest")
	equal(w, w.user(`find .git -name `+digest), "")
}

func TestAWorktreeSwappedForALink(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	w.write(w.home, "secrets/key", "secret")
	w.sh(filepath.Dir(s.Path), `mv worktree away; ln -s "$HOME/secrets" worktree`)
	w.refused(errorOf(s.Snapshot(ctx)), op.NotFound)
	w.refused(s.Refresh(ctx), op.NotFound)
	must(s.Archive(ctx, ""))
	s.ensured().shows("")
	equal(w, w.user(`ls -A ../secrets`), "key")
}

func TestAnotherSessionsWorktreeIsHostileToo(t *testing.T) {
	w := newWorld(t)
	w.write(w.home, "own.sh", w.trapProgram())
	w.user(`git config filter.own.clean 'sh own.sh'`)
	s, other := w.session(), w.session()
	s.sh(`edit a.txt 1 mine`)
	other.sh(`cp ~/own.sh .; echo 'a.txt filter=own' >.gitattributes; touch -t 202001010000 a.txt`)
	equal(w, must(s.merge(Merge{Into: other.Branch})).Landed, false)
	inside := must(Discover(ctx, other.Path))
	equal(w, must(inside.Base(ctx, "", false)).Commit, other.Base)
	w.refused(errorOf(inside.Base(ctx, "", true)), op.Invalid, "Session's worktree")
	equal(w, w.trapFired(), false)
	other.sh(`git status`)
	equal(w, w.trapFired(), true)
}

func TestTheAgentsViewOfGit(t *testing.T) {
	if !sandbox.CanRemap {
		t.Skip("this system cannot mount a view")
	}
	w := newWorld(t)
	// A shallow repository that borrows its objects, with a secret wherever git keeps one.
	w.user(`git commit -q --allow-empty -m Second; git gc -q; mv .git ../lender.git; git init -q
		echo ../../../lender.git/objects >.git/objects/info/alternates; git -C ../lender.git rev-parse HEAD >.git/shallow
		git reset -q --hard $(cat .git/shallow)`)
	s := w.session()
	s.sh(`git remote add origin https://me:hunter2@example.com/r; git config extensions.worktreeConfig true
		git config --worktree http.extraHeader hunter2; git update-ref -m hunter2 refs/heads/side HEAD; edit a.txt 1 mine`)
	for _, name := range []string{"FETCH_HEAD", "hooks/pre-push", "modules/m/config", "worktrees/" + s.Session + "/FETCH_HEAD"} {
		w.write(s.Repo.GitDir, name, "hunter2")
	}
	equal(w, w.user(`grep -rl hunter2 .git | wc -l | tr -d ' '`), "7")

	cell := s.cell(`while read -r line; do eval "$line" 2>&1 | tr '\n' ';'; echo; done`)
	requests, answers := must(cell.StdinPipe()), bufio.NewScanner(must(cell.StdoutPipe()))
	w.ok(cell.Start())
	defer func() { w.ok(errors.Join(requests.Close(), cell.Wait())) }()
	agent := func(line string) string {
		must(io.WriteString(requests, line+"\n"))
		answers.Scan()
		return answers.Text()
	}
	const look = `git status --short --branch; git diff --name-only; git log --format=%s main; grep -rl hunter2 "` // the home follows
	equal(w, agent(look+w.home+`"`), "## "+s.Branch+"; M a.txt;a.txt;Second;")
	equal(w, agent(`{ git add a.txt || git branch x || echo x >.git || rm .git || echo refused; } 2>/dev/null`), "refused;")

	w.user(`git config user.token hunter2; git commit -q --allow-empty -m Third; git gc -q`)
	equal(w, agent(look+w.home+`"`), "## "+s.Branch+"; M a.txt;a.txt;Second;")
	s.lands(Merge{Squash: true, Message: "Fourth"})
	w.ok(s.Refresh(ctx))
	equal(w, agent(look+w.home+`"`), "## "+s.Branch+";Fourth;Third;Second;")

	t.Setenv("PATH", "") // with nothing new, it needs no git
	w.ok(s.Refresh(ctx))
}

func TestAccessWithoutAViewWithholdsCredentials(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	for _, c := range []struct {
		script   string
		readable bool
	}{
		{`git remote add origin git@example.com:r.git`, true},
		{`git remote set-url origin https://token@example.com/r`, false},
		{`git remote set-url origin https://example.com/r`, true},
		{`git config http.extraHeader token`, false},
	} {
		w.user(c.script)
		mounts, readable, err := s.access(ctx, false)
		w.ok(err)
		equal(w, slices.Contains(readable, filepath.Join(s.Repo.GitDir, "config")), c.readable)
		equal(w, slices.ContainsFunc(mounts, func(m sandbox.Mount) bool { return m.Source != "" || m.Path == s.Repo.GitDir }), false)
	}
}
