package worktree

import (
	"bytes"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// quickAndSeeded sets rapid's defaults. Its flags still override them, for a longer search.
func quickAndSeeded() {
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.nofailfile": "true"} {
		if !given[name] {
			_ = flag.Set(name, value)
		}
	}
}

var (
	randomPath = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a.txt", "dir", "c.txt", "é b", "-x", ":*\n\""}), 1, 3),
		func(names []string) string { return filepath.Join(names...) })
	randomContent = rapid.OneOf(rapid.SampledFrom([]string{"", "c\n", "d\n", "no end", "crlf\r\n", "\x00\x01"}), rapid.String())
)

// randomEdit changes one path, and replaces whatever is in its way.
func randomEdit(t *rapid.T, w world, root *os.Root) {
	path := randomPath.Draw(t, "path")
	for parent := filepath.Dir(path); parent != "."; parent = filepath.Dir(parent) {
		if !isRealFolder(root, parent) && isRealFolder(root, filepath.Dir(parent)) {
			w.ok(root.RemoveAll(parent))
		}
	}
	w.ok(root.MkdirAll(filepath.Dir(path), 0o777))
	w.ok(root.RemoveAll(path))
	switch rapid.SampledFrom([]string{"write", "program", "link", "rename", "delete"}).Draw(t, "edit") {
	case "write":
		w.ok(root.WriteFile(path, []byte(randomContent.Draw(t, "content")), 0o666))
	case "program":
		w.ok(root.WriteFile(path, []byte(randomContent.Draw(t, "content")), 0o777))
	case "link":
		w.ok(root.Symlink(randomPath.Draw(t, "target"), path))
	case "rename":
		w.ok(unlessMissing(root.Rename("b.txt", path)))
	}
}

func TestSnapshotAndPatchReproduceTheWorktree(t *testing.T) {
	quickAndSeeded()
	w := newWorld(t)
	rapid.Check(t, func(t *rapid.T) {
		w.failer = t
		s := w.session()
		root := must(os.OpenRoot(s.Path))
		defer root.Close()
		var snapshot string
		for range rapid.IntRange(1, 3).Draw(t, "turns") {
			for range rapid.IntRange(1, 5).Draw(t, "edits") {
				randomEdit(t, w, root)
			}
			snapshot = s.snapshot()
		}
		var patch bytes.Buffer
		w.ok(s.Patch(ctx, snapshot, false, &patch))
		w.write(w.home, "patch", patch.String())
		w.user(`rm -rf ../copy; git clone -qs . ../copy; cd ../copy; git apply --index --allow-empty --whitespace=nowarn ../patch`)
		equal(w, w.files(filepath.Join(w.home, "copy")), w.files(s.Path))
	})
}

// Each side edits its own lines, so no order of merges, squashes and updates may conflict or lose an edit.
func TestAnyOrderOfMergesAndUpdates(t *testing.T) {
	quickAndSeeded()
	w := newWorld(t)
	start := w.user(`git rev-parse HEAD`)
	rapid.Check(t, func(t *rapid.T) {
		w.failer = t
		w.user(`git reset -q --hard ` + start)
		s := w.session()
		mine, landed, theirs := "1", "1", "20"
		steps := rapid.SampledFrom([]string{"work", "commit", "update", "merge", "squash"})
		for _, step := range rapid.SliceOfN(steps, 3, 9).Draw(t, "steps") {
			if step == "work" || mine == landed && (step == "merge" || step == "squash") {
				mine += "m"
				s.sh(`edit a.txt 1 ` + mine)
			}
			switch step {
			case "commit":
				theirs += "t"
				w.user(`edit a.txt 20 ` + theirs + `; git commit -qam Theirs`)
			case "update":
				equal(w, must(s.Update(ctx, "", "")).Conflicts, []string{})
				equal(w, s.sh(`sed -n '1p;$p' a.txt`), mine+"\n"+theirs)
			case "merge", "squash":
				s.lands(Merge{Squash: step == "squash"})
				landed = mine
			}
			equal(w, w.user(`sed -n '1p;$p' a.txt`), landed+"\n"+theirs)
			var patch strings.Builder
			w.ok(s.Patch(ctx, s.snapshot(), false, &patch))
			_, hunks, _ := strings.Cut(patch.String(), "@@\n")
			if mine == landed {
				equal(w, hunks, "")
			} else {
				equal(w, hunks, "-"+landed+"\n+"+mine+"\n 2\n 3\n 4\n")
			}
		}
	})
}

// Either machine edits, and each exchange leaves both with the same files.
func TestAReplicaAndItsMirrorStayTheSame(t *testing.T) {
	quickAndSeeded()
	w := newWorld(t)
	cache := Cache(filepath.Join(w.home, "cache"))
	rapid.Check(t, func(t *rapid.T) {
		w.failer = t
		mirror := w.session()
		away := filepath.Join(w.home, "away", mirror.Session)
		repository := filepath.Join(away, "repository")
		replica := Tree{
			Repo: Repo{repository, repository}, Session: mirror.Session, Branch: mirror.Branch, Base: mirror.Base,
			Path: filepath.Join(away, "worktree"), Private: filepath.Join(away, "git"),
		}
		for _, onWorker := range append([]bool{false}, rapid.SliceOfN(rapid.Bool(), 1, 3).Draw(t, "sides")...) {
			edited := map[bool]string{false: mirror.Path, true: replica.Path}[onWorker]
			root := must(os.OpenRoot(edited))
			for range rapid.IntRange(0, 4).Draw(t, "edits") {
				randomEdit(t, w, root)
			}
			root.Close()
			want := w.files(edited)
			if onWorker {
				w.ok(mirror.TakeBack(ctx, func(shared string, pack io.Writer) (string, error) { return replica.SendBack(ctx, shared, pack) }))
			} else {
				offer, _, err := mirror.Offer(ctx)
				w.ok(err)
				w.ok(cache.Stock(ctx, offer, func(has []string, bundle io.Writer) error { return mirror.Bundle(ctx, has, bundle) }))
				w.ok(replica.Replicate(ctx, cache, offer))
				w.ok(mirror.Share(ctx, offer))
			}
			equal(w, w.files(mirror.Path), want)
			equal(w, w.files(replica.Path), want)
		}
	})
}
