package operations

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const mostStored = 100

// collection is the plan of node.collect.
type collection struct {
	unused session.Unused
	ids    []string
	// dropped names the ignored files that go with each of the Sessions that a preview lists.
	dropped []string
}

func (h handlers) registerCollection(r *registry.Registry) {
	r.SlowQuery(op.NodeDisk, h.storage)
	r.Staged(op.NodeCollect, registry.Stages[op.CollectInput, collection, op.Collected]{
		Prepare: h.previewCollection,
		Propose: proposeCollection,
		Begin:   func(*journal.Change, admission.Principal, collection) error { return nil }, // each Session is claimed in its turn
		Perform: func(ctx context.Context, plan collection) (op.Collected, error) {
			return h.shelveAll(ctx, plan.unused, plan.ids), nil
		},
		Reconcile: func(context.Context, string, []byte) (*op.Collected, error) {
			return nil, op.Errorf(op.Failed, "the Node stopped part of the way; each removal has its own receipt").Next("see what is left with `maia gc`")
		},
	})
}

func (h handlers) planCollection(ctx context.Context, _ admission.Principal, in op.CollectInput) (plan collection, err error) {
	if !in.All {
		plan.unused = h.unused
	}
	plan.ids, _, err = h.due(ctx, plan.unused)
	return plan, err
}

func (h handlers) previewCollection(ctx context.Context, caller admission.Principal, in op.CollectInput) (collection, error) {
	plan, err := h.planCollection(ctx, caller, in)
	for _, id := range plan.ids[:min(len(plan.ids), mostStored)] {
		plan.dropped = append(plan.dropped, h.droppedWith(ctx, id).String())
	}
	return plan, cmp.Or(err, ctx.Err())
}

// droppedWith names nothing for a worktree that cannot be surveyed: its removal fails the same way, and says why.
func (h handlers) droppedWith(ctx context.Context, id string) op.Names {
	work, err := h.workOf(ctx, id)
	if err != nil {
		return op.Names{}
	}
	tree, release, err := h.Tree(ctx, work)
	if err != nil {
		return op.Names{}
	}
	defer release()
	_, ignored, _ := h.surveyIgnored(ctx, tree, work)
	return ignored.Dropped
}

func proposeCollection(tx *store.Tx, _ admission.Principal, plan collection) (admission.Proposal, error) {
	var list strings.Builder
	for i, dropped := range plan.dropped {
		fmt.Fprintf(&list, "%s  %s\n", op.ShortID(plan.ids[i]), session.Get(tx, plan.ids[i]).Title)
		if dropped != "" {
			fmt.Fprintf(&list, "  ignored, to delete: %s\n", dropped)
		}
	}
	return admission.Proposal{
		Summary: "Commit each unused Session's work to its branch, and remove its worktree and cache, with the files that git ignores.",
		Details: []op.Detail{{Label: "sessions", Value: strconv.Itoa(len(plan.ids))}}, Body: list.String(), Binds: slices.Concat(plan.ids, plan.dropped),
	}, nil
}

func (h handlers) storage(ctx context.Context, caller admission.Principal, in op.CollectInput) (storage op.Storage, err error) {
	plan, err := h.planCollection(ctx, caller, in)
	if err != nil {
		return storage, err
	}
	slices.Sort(plan.ids)
	works, strays, err := h.worksOnDisk(ctx)
	if err != nil {
		return storage, err
	}
	add := func(item op.Stored) {
		if item.Bytes > 0 {
			storage.Largest, storage.Bytes = append(storage.Largest, item), storage.Bytes+item.Bytes
		}
		if item.Unused {
			storage.UnusedBytes += item.Bytes
		}
	}
	for _, id := range strays {
		folder := string(h.Home.Session(id))
		add(op.Stored{Kind: op.StoredWorktree, Owner: id, Name: "no Session has " + folder, Bytes: folderBytes(ctx, folder)})
	}
	measured := map[string]bool{}
	for _, work := range works {
		folder := h.Home.Session(work.ID)
		_, unused := slices.BinarySearch(plan.ids, work.ID)
		add(op.Stored{Kind: op.StoredWorktree, Owner: work.ID, Name: work.Branch, Bytes: folderBytes(ctx, folder.Worktree()), Unused: unused})
		add(op.Stored{Kind: op.StoredCache, Owner: work.ID, Name: work.Branch, Bytes: folderBytes(ctx, folder.Cache()), Unused: unused})
		if measured[work.Project] {
			continue
		}
		measured[work.Project] = true
		add(op.Stored{Kind: op.StoredSharedCache, Owner: work.Project, Name: work.Root, Bytes: folderBytes(ctx, h.Home.Cache(work.Project, ""))})
		branches, snapshots, _ := h.History(work).Repo.SessionBytes(ctx) // a repository that is gone takes no space
		add(op.Stored{Kind: op.StoredBranches, Owner: work.Project, Name: work.Root, Bytes: branches})
		add(op.Stored{Kind: op.StoredSnapshots, Owner: work.Project, Name: work.Root, Bytes: snapshots})
	}
	slices.SortStableFunc(storage.Largest, func(a, b op.Stored) int { return cmp.Compare(b.Bytes, a.Bytes) })
	storage.Count = len(storage.Largest)
	storage.Largest = storage.Largest[:min(storage.Count, mostStored)]
	return storage, ctx.Err()
}

// worksOnDisk also returns the folders that have no Session, as a restore leaves them.
func (h handlers) worksOnDisk(ctx context.Context) (works []session.Work, strays []string, err error) {
	folders, err := os.ReadDir(h.Home.Work())
	if err != nil {
		return nil, nil, err
	}
	works, err = h.Store.Read(ctx, func(tx *store.Tx) (works []session.Work, _ error) {
		for _, folder := range folders {
			if work, found := session.FindWork(tx, folder.Name()); found {
				works = append(works, work)
			} else if !strings.HasPrefix(folder.Name(), "routine_") { // that is its gate's
				strays = append(strays, folder.Name())
			}
		}
		return works, nil
	})
	return works, strays, err
}

// folderBytes follows no link, and leaves out what it cannot read: an agent may be changing the files.
func folderBytes(ctx context.Context, folder string) (bytes int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return ctx.Err()
	})
	return bytes
}
