// Package worktree does all of Maia's git work: it checks a Session out, snapshots its files, and diffs, merges and
// archives those snapshots.
//
// A worktree is hostile. After the first checkout, git reads and writes its files only in a jail, and this package
// touches them only through an os.Root. Everything else works on commits, away from any worktree.
package worktree

import (
	"path/filepath"

	"github.com/maiaos/maia/sdk/op"
)

// Tree is one Session's branch and worktree. Calls on one Tree must not overlap; different Trees may run at once.
type Tree struct {
	Repo    Repo
	Session string
	Branch  string
	// Base, DirtyTree and Target come from Checkout.Base.
	Base, DirtyTree, Target string
	// Inherited says that DirtyTree is an agent's work, so that it is checked out confined.
	Inherited bool
	// Path is the worktree. No cell may write its parent, or it could swap the worktree for a link just before a mount.
	Path string
	// Private is a folder for this Session that no cell can write.
	Private string
	// Copies are the globs of the ignored files that the Project copies in. Archive saves those that have changed.
	Copies []string
	// Attempt names one merge, update or revert, so that a later Node can find how far it came.
	Attempt string
	// Writing, if set, is called when Ensure begins to write the user's own files into a new worktree. From then on
	// the folder stays in place, and Mounts may be used. Git is unconfined, so nothing untrusted may run there yet.
	Writing func()

	since string // what Diff and Patch compare with, when that is not where the unmerged work starts
}

// The refs under refs/maia/<session>/.
const (
	keptRef     = "kept"      // proves that the Session made its branch, and holds the tip that it last left there
	snapshotRef = "snapshot"  // the latest snapshot; its reflog holds the earlier ones
	carriedRef  = "carried"   // what Maia put in the worktree uncommitted: dirty changes, or a merge with conflicts
	takenRefs   = "taken/"    // commits whose content is no longer unmerged work
	squashRefs  = "squashes/" // <result>/result and <result>/work, since history does not link the two
	waitingRefs = "waiting/"  // per target, the result that could not land
	startRef    = "start"     // the uncommitted changes that the Session began with, if any
	nextRef     = "next"      // the files as the last turn, update or revert left them
	turnRefs    = "turns/"    // <turn>/before and <turn>/after
	undoRef     = "undo"      // the files as the last revert found them
	revertRefs  = "reverts/"  // the same for every revert, each under its commit
	fetchedRef  = "fetched"   // the last commit that came from a git server
	offeredRef  = "offered"   // the files that were last bundled for another machine
	sharedRef   = "shared"    // the files that both machines last had
	returnedRef = "returned"  // the files that the other machine last sent
	rescuedRef  = "rescued"   // the files as a new Node found them, after an update or a revert was cut off
)

const heads = "refs/heads/"

// short is the Session's ID as a hint gives it.
func (t Tree) short() string { return op.ShortID(t.Session) }

func (t Tree) ref(name string) string { return "refs/maia/" + t.Session + "/" + name }

func (t Tree) private(names ...string) string {
	return filepath.Join(t.Private, filepath.Join(names...))
}

// admin is a path in the folder where git keeps this worktree's HEAD and index.
func (t Tree) admin(names ...string) string {
	return filepath.Join(t.Repo.GitDir, "worktrees", t.Session, filepath.Join(names...))
}

// typed gives a fault of the file system the shape of every other error.
func typed(err *error) {
	if *err != nil {
		*err = op.AsError(*err)
	}
}
