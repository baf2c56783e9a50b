package worktree

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestSnapshotMovesNothing(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	equal(w, s.snapshot(), s.Base)
	index := must(os.ReadFile(s.admin("index")))
	s.sh(`edit a.txt 1 9; mkdir many; for i in $(seq 150); do echo $i >many/$i; done`)
	snapshot := s.snapshot()
	equal(w, s.snapshot(), snapshot)
	equal(w, must(os.ReadFile(s.admin("index"))), index)
	equal(w, must(s.Kept(ctx)), s.Base)
	w.user(`git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --no-dangling`)
	equal(w, len(must(s.Diff(ctx, snapshot)).Files), 151)
	w.refused(errorOf(s.Diff(ctx, "--output=x")), op.Invalid)
}

func TestSnapshotLeavesOutMountPoints(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`mkdir .tool; touch .bashrc .tool/hooks; chmod 444 .bashrc .tool/hooks`)
	equal(w, s.snapshot(), s.Base)
	s.sh(`rm -f .bashrc; echo real >.bashrc; touch .keep empty; chmod 444 .bashrc empty`)
	equal(w, must(s.Diff(ctx, s.snapshot())).Files, []op.FileChange{
		{Path: ".bashrc", Change: op.Added, Additions: 1}, {Path: ".keep", Change: op.Added}, {Path: "empty", Change: op.Added},
	})
}

func TestDiffAndPatch(t *testing.T) {
	w := newWorld(t)
	w.user(`git config diff.noprefix true; git config diff.renames false; git config color.ui always; git config diff.context 0
		git config diff.external false; git config diff.x.textconv false; echo '*.txt diff=x' >.git/info/attributes`)
	s := w.session()
	s.sh(`mv a.txt 'ré named.txt'; edit b.txt 2 x; rm dir/c.txt; printf '\0\1' >blob; echo x >out.log`)
	w.write(s.Path, ":a\tb\n\"c*", "odd\n")
	equal(w, must(s.Diff(ctx, s.snapshot())), op.Diff{Base: s.Base, Snapshot: s.snapshot(), Additions: 2, Deletions: 2, Files: []op.FileChange{
		{Path: ":a\tb\n\"c*", Change: op.Added, Additions: 1},
		{Path: "b.txt", Change: op.Modified, Additions: 1, Deletions: 1},
		{Path: "blob", Change: op.Added, Binary: true},
		{Path: "dir/c.txt", Change: op.Deleted, Deletions: 1},
		{Path: "ré named.txt", From: "a.txt", Change: op.Renamed},
	}})
	var patch, brief bytes.Buffer
	w.ok(s.Patch(ctx, s.snapshot(), false, &patch))
	w.ok(s.Patch(ctx, s.snapshot(), true, &brief))
	equal(w, strings.Contains(brief.String(), "Binary files /dev/null and b/blob differ"), true)
	w.write(w.home, "patch", patch.String())
	w.user(`git apply ../patch; echo x >out.log`)
	equal(w, w.files(w.root), w.files(s.Path))
	if os.WriteFile(filepath.Join(s.Path, "\xff"), nil, 0o666) == nil { // not every file system takes the name
		equal(w, must(s.Diff(ctx, s.snapshot())).Files[5].Path, `"\xff"`)
	}
}

func TestSnapshotFollowsIgnoreRules(t *testing.T) {
	w := newWorld(t)
	w.write(w.home, ".config/git/ignore", "*.swp\n")
	w.user(`echo kept >tracked.log; git add -f tracked.log; git commit -qm Log`)
	s := w.session()
	s.sh(`mkdir build; echo o >build/o; echo s >a.swp; echo t >a.tmp; rm tracked.log`)
	s.shows("added a.tmp, added build/o, deleted tracked.log")
	s.sh(`echo changed >tracked.log`)
	s.shows("added a.tmp, added build/o, modified tracked.log")
	s.sh(`echo build >>.gitignore`)
	s.shows("modified .gitignore, added a.tmp, modified tracked.log")
	w.user(`echo '*.tmp' >../other; git config --global core.excludesFile '~/other'`)
	s.shows("modified .gitignore, added a.swp, modified tracked.log")
}

func TestSnapshotConvertsLineEndings(t *testing.T) {
	w := newWorld(t)
	w.user(`git config --global core.autocrlf true`)
	s := w.session()
	equal(w, s.sh(`cat dir/c.txt; printf 'd\r\n' >>dir/c.txt`), "c\r")
	equal(w, w.user(`git show `+s.snapshot()+`:dir/c.txt`), "c\nd")
}

func TestSnapshotSkipsNothingSilently(t *testing.T) {
	w := newWorld(t)
	for script, name := range map[string]string{
		`mkdir shut; echo x >shut/x; chmod 0 shut`: "shut", `mkdir GIT~1; echo x >GIT~1/x`: "GIT~1", `rm a.txt; mkfifo a.txt`: "a.txt",
	} {
		s := w.session()
		s.sh(script)
		w.refused(errorOf(s.Snapshot(ctx)), op.Failed, name)
		w.refused(errorOf(s.Archive(ctx, "")), op.Failed, name)
		s.sh(`chmod -R u+rwx .`)
	}
}

func TestNestedRepositoriesAreFiles(t *testing.T) {
	w := newWorld(t)
	s := w.session()
	s.sh(`rm a.txt b.txt; for r in a.txt b.txt '%n' '%n/deep'; do git init -q $r; echo x >$r/f; echo x >$r/x.log; done; git init -q empty
		cd b.txt; git add f; git commit -qm Nested`)
	s.shows("added %n/deep/f, added %n/f, deleted a.txt, added a.txt/f, deleted b.txt, added b.txt/f")
	equal(w, s.snapshot(), s.snapshot())
}

func TestFilters(t *testing.T) {
	w := newWorld(t)
	// The second filter is in the user's home, out of the sandbox's sight.
	w.user(`git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
		printf '#!/bin/sh\nsed /output/d\n' >../strip; chmod +x ../strip; git config filter.strip.clean '"$HOME/strip"'
		printf '*.rot filter=rot\n*.nb filter=strip\n' >.gitattributes; echo abc >x.rot; echo cell >x.nb; git add -A; git commit -qm Filters`)
	s := w.session()
	equal(w, s.sh(`cat x.rot; echo def >x.rot`), "abc")
	equal(w, w.user(`git show `+s.snapshot()+`:x.rot`), "qrs")
	s.sh(`printf 'more\noutput\n' >>x.nb`)
	w.refused(errorOf(s.Snapshot(ctx)), op.Failed, "x.nb", "git commit")
	s.sh(`touch -t 202001010000 x.nb; git commit -qm Notebook x.nb`)
	s.shows("modified x.nb, modified x.rot")
	equal(w, w.user(`git show `+must(s.Archive(ctx, ""))+`:x.nb`), "cell\nmore")
}

func TestLargeFileStorage(t *testing.T) {
	need.Program(t, "git-lfs")
	w := newWorld(t)
	w.user(`git lfs install >/dev/null; git lfs track '*.bin' >/dev/null; echo one >one.bin; git add -A; git commit -qm Large`)
	s := w.session()
	equal(w, w.output(s.cell(`git status --short; cat one.bin; echo two >two.bin`)), "one")
	equal(w, w.user(`git cat-file blob `+s.snapshot()+`:two.bin | head -c 7`), "version")
	w.user(`echo three >three.bin; git add -A; git commit -qm More`)
	must(s.Update(ctx, "", ""))
	must(s.Archive(ctx, ""))
	s.ensured().lands(Merge{})
	equal(w, s.sh(`cat one.bin two.bin three.bin`), "one\ntwo\nthree")
	equal(w, w.user(`cat two.bin; git status --short; git lfs fsck >/dev/null`), "two")

	s.sh(`echo mine >one.bin`)
	w.user(`echo theirs >one.bin; git commit -qam Theirs`)
	equal(w, must(s.Update(ctx, "", "")).Conflicts, []string{"one.bin"})
	equal(w, s.sh(`cat one.bin`), "mine")
}

func BenchmarkStart(b *testing.B) {
	w := newWorld(b)
	for b.Loop() {
		s := w.planned("", false)
		must(s.Repo.Branches(ctx, s.Branch))
		s.ensured().cell("")
	}
}

func BenchmarkSnapshot(b *testing.B) {
	for _, size := range []int{100, 50_000} {
		w := newWorld(b)
		for i := range size {
			w.write(w.root, fmt.Sprintf("src/%d/%d", i/50, i), fmt.Sprintln(i))
		}
		w.user(`git add -A; git commit -qm Many; git gc -q`)
		s := w.session()
		s.snapshot()
		b.Run(fmt.Sprintf("%d files, unchanged", size), func(b *testing.B) {
			for b.Loop() {
				s.snapshot()
			}
		})
		b.Run(fmt.Sprintf("%d files, one edit", size), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				w.write(s.Path, "a.txt", fmt.Sprintln("edit", i))
				s.snapshot()
			}
		})
	}
}
