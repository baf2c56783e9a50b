package worktree

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// This is a worker's half of keeping two worktrees the same.

// Cache is a bare repository that lends its objects to every replica of one Project on a machine. It never drops one.
type Cache string

// manyPacks is how many a Cache has before they are joined.
const manyPacks = 32

func (c Cache) repo() Repo { return Repo{string(c), string(c)} }

// initFor makes a bare repository that can hold an Offer, unless there is one.
func (r Repo) initFor(ctx context.Context, o Offer) error {
	format := "sha256"
	if len(o.Head) == 2*sha1.Size {
		format = "sha1"
	}
	if !exists(filepath.Join(r.GitDir, "info", "exclude")) {
		if err := cmp.Or(os.MkdirAll(r.GitDir, 0o700), r.git().do(ctx, "init", "-q", "--bare", "--template=", "--object-format="+format)); err != nil {
			return err
		}
	}
	if o.Shallow != "" {
		if err := writeFile(filepath.Join(r.GitDir, "shallow"), o.Shallow); err != nil {
			return err
		}
	}
	return writeFile(filepath.Join(r.GitDir, "info", "exclude"), o.Exclude)
}

// Stock adds an Offer's objects. fetch is given the newest commits that the cache has, and writes a bundle. Calls must not overlap.
func (c Cache) Stock(ctx context.Context, o Offer, fetch func(has []string, bundle io.Writer) error) (err error) {
	defer typed(&err)
	g := c.repo().git()
	if err := c.repo().initFor(ctx, o); err != nil {
		return err
	}
	tips, err := g.line(ctx, "for-each-ref", "--sort=-committerdate", "--count=64", "--format=%(objectname)", "refs/tips")
	bundle, uncreated := os.Create(filepath.Join(string(c), "incoming.bundle"))
	if err := cmp.Or(err, uncreated); err != nil {
		return err
	}
	defer os.Remove(bundle.Name())
	if err := errors.Join(fetch(strings.Fields(tips), bundle), bundle.Close()); err != nil {
		return err
	}
	if err := g.do(ctx, "bundle", "unbundle", bundle.Name()); err != nil {
		return err
	}
	if packs, _ := filepath.Glob(filepath.Join(string(c), "objects", "pack", "*.pack")); len(packs) > manyPacks {
		_ = g.do(ctx, "repack", "-q", "-d", "--geometric=2") // it only saves time
	}
	return g.updateRefs(ctx, "stock", instruction("update", "refs/tips/"+o.Head, o.Head))
}

// Replicate makes the repository and the worktree, or changes them, to match an Offer that the cache has.
func (t Tree) Replicate(ctx context.Context, from Cache, o Offer) (err error) {
	defer typed(&err)
	err = cmp.Or(t.Repo.initFor(ctx, o), writeFile(filepath.Join(t.Repo.GitDir, "objects", "info", "alternates"), filepath.Join(string(from), "objects")+"\n"))
	if err := cmp.Or(err, t.Ensure(ctx)); err != nil {
		return err
	}
	found, err := t.Snapshot(ctx)
	if err == nil {
		err = t.rewriteFiles(ctx, progress{From: found, To: o.Files})
	}
	if err != nil {
		return err
	}
	carried := instruction("update", t.ref(carriedRef), o.Baseline)
	if o.Baseline == o.Head {
		carried = instruction("delete", t.ref(carriedRef))
	}
	err = t.Repo.git().updateRefs(ctx, "replicate", carried, instruction("update", heads+t.Branch, o.Head), instruction("update", t.ref(keptRef), o.Head))
	return cmp.Or(err, t.setMerging(o.Merging), t.setIndex(ctx, o.Head), t.Refresh(ctx))
}

// SendBack takes a snapshot, writes a pack of what it has beyond a tree, and returns its own tree.
func (t Tree) SendBack(ctx context.Context, shared string, pack io.Writer) (tree string, err error) {
	defer typed(&err)
	snapshot, err := t.Snapshot(ctx)
	g := t.Repo.git()
	ids, unread := g.resolve(ctx, snapshot+"^{tree}")
	if err := cmp.Or(err, unread); err != nil || ids[0] == shared {
		return shared, err
	}
	g.stdout = pack
	return ids[0], g.input(ids[0]+"\n^"+shared+"\n").do(ctx, "pack-objects", "-q", "--revs", "--stdout")
}
