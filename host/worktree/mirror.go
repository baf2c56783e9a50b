package worktree

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/maiaos/maia/sdk/op"
)

// A Session that runs on another machine has a worktree on both. This is the Node's half of keeping them the same.

// Offer is a worktree's state, as another machine needs it.
type Offer struct {
	// Files is a commit of the files, on top of Baseline. The rest are those of its position.
	Files    string `json:"files"`
	Head     string `json:"head"`
	Baseline string `json:"baseline"`
	Merging  string `json:"merging,omitzero"`
	// Shallow lists where a shallow clone's history ends, and Exclude has the user's own ignore rules.
	Shallow string `json:"shallow,omitzero"`
	Exclude string `json:"exclude,omitzero"`
}

// Offer takes a snapshot for Bundle. changed is false when it is what the other machine was last known to have.
func (t Tree) Offer(ctx context.Context) (o Offer, changed bool, err error) {
	defer typed(&err)
	snapshot, err := t.Snapshot(ctx)
	at, unread := t.position(ctx)
	if err := cmp.Or(err, unread); err != nil {
		return o, false, err
	}
	g := t.Repo.git()
	ids, err := g.resolve(ctx, snapshot+"^{tree}", t.ref(sharedRef)+"^{tree}", t.ref(sharedRef)+"^1")
	o = Offer{Head: at.Head, Baseline: at.Baseline, Merging: at.Merging}
	o.Shallow, _ = readOptional(filepath.Join(t.Repo.GitDir, "shallow"))  // git has just read it
	o.Exclude, _ = readOptional(t.private(viewFolder, "info", "exclude")) // the snapshot has written it
	if err == nil {
		o.Files, err = g.internalCommit(ctx, ids[0], at.Baseline)
	}
	if err != nil {
		return o, false, err
	}
	return o, ids[0] != ids[1] || ids[2] != at.Baseline, g.updateRefs(ctx, "offer", instruction("update", t.ref(offeredRef), o.Files))
}

// Bundle writes the last Offer as a git bundle, less the history of the commits that the other machine has.
func (t Tree) Bundle(ctx context.Context, has []string, to io.Writer) error {
	g := t.Repo.git()
	known, err := g.resolve(ctx, slices.DeleteFunc(slices.Clone(has), func(id string) bool { return !objectID().MatchString(id) })...)
	args := []string{"bundle", "create", "-q", "-", t.ref(offeredRef)}
	for _, id := range known {
		if id != "" {
			args = append(args, "^"+id)
		}
	}
	g.stdout = to
	return cmp.Or(err, g.do(ctx, args...))
}

// Share records that the other machine has taken an Offer.
func (t Tree) Share(ctx context.Context, o Offer) error {
	return t.Repo.git().updateRefs(ctx, "share", instruction("update", t.ref(sharedRef), o.Files))
}

// TakeBack brings the other machine's changes into the worktree. fetch is given the tree that both last had; it writes a
// pack of what is new, and returns the tree that is there now. Edits that were made here meanwhile are kept, and in a file
// where the two conflict they are left for a revert's undo. It can be repeated after a crash.
func (t Tree) TakeBack(ctx context.Context, fetch func(shared string, pack io.Writer) (tree string, err error)) (err error) {
	defer typed(&err)
	g, shared := t.Repo.git(), t.ref(sharedRef)
	ids, err := g.resolve(ctx, shared, shared+"^{tree}", shared+"^1")
	if err := cmp.Or(err, t.Ensure(ctx)); err != nil {
		return err
	}
	tree, err := t.receive(ctx, ids[1], fetch)
	if err != nil || tree == ids[1] {
		return err
	}
	theirs, err := g.internalCommit(ctx, tree, ids[0])
	if err == nil {
		err = g.updateRefs(ctx, "return", instruction("update", t.ref(returnedRef), theirs))
	}
	if err == nil {
		err = t.mergeReturned(ctx, ids[0], ids[1], theirs)
	}
	next, uncommitted := g.internalCommit(ctx, tree, ids[2])
	if err := cmp.Or(err, uncommitted); err != nil {
		return err
	}
	return t.Share(ctx, Offer{Files: next})
}

func (t Tree) receive(ctx context.Context, shared string, fetch func(string, io.Writer) (string, error)) (tree string, _ error) {
	pack, err := os.Create(t.private("returned.pack"))
	if err != nil {
		return "", err
	}
	defer os.Remove(pack.Name())
	defer pack.Close()
	if tree, err = fetch(shared, pack); err != nil || tree == shared {
		return tree, err
	} else if !objectID().MatchString(tree) {
		return "", op.Errorf(op.Malformed, "the worker sent no tree").Next("see that it runs the same version of Maia")
	}
	return tree, t.Repo.git().receivePack(ctx, pack, 0)
}

func (t Tree) mergeReturned(ctx context.Context, shared, sharedTree, theirs string) error {
	found, err := t.Snapshot(ctx)
	g := t.Repo.git()
	ids, unread := g.resolve(ctx, found+"^{tree}")
	if err := cmp.Or(err, unread); err != nil {
		return err
	}
	if ids[0] != sharedTree {
		ours, err := g.internalCommit(ctx, ids[0], shared)
		both, unmerged := g.mergeTrees(ctx, ours, theirs)
		if err = cmp.Or(err, unmerged); err == nil && !both.clean {
			both, err = t.yield(ctx, shared, ours, theirs, both.conflicts())
			err = cmp.Or(err, g.updateRefs(ctx, "return", t.holdFound(found)...))
		}
		if err == nil && both.clean {
			theirs, err = g.internalCommit(ctx, both.tree, shared)
		}
		if err != nil {
			return err
		}
	}
	return t.rewriteFiles(ctx, progress{From: found, To: theirs})
}

// yield merges again, with the files that conflict put back on our side as both last had them.
func (t Tree) yield(ctx context.Context, shared, ours, theirs string, conflicts []string) (combination, error) {
	index := t.private("returned.index")
	defer os.Remove(index)
	g, conflicting := t.Repo.git().with("GIT_INDEX_FILE="+index), setOf(conflicts)
	edits, err := g.changes(ctx, shared, ours)
	var entries []string
	for _, edit := range edits {
		if !conflicting[edit.path] {
			entries = append(entries, edit.newMode+" "+edit.newID+"\t"+edit.path)
		}
	}
	err = cmp.Or(err, g.do(ctx, "read-tree", shared), g.input(joinRecords(entries)).do(ctx, "update-index", "-z", "--index-info"))
	rest, unwritten := g.line(ctx, "write-tree")
	if err = cmp.Or(err, unwritten); err == nil {
		ours, err = g.internalCommit(ctx, rest, shared)
	}
	if err != nil {
		return combination{}, err
	}
	return g.mergeTrees(ctx, ours, theirs)
}
