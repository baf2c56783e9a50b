package worktree

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

const (
	snapshotNote = "snapshot.json"
	// placeholder is an index entry that has no file. Git looks into any folder that the index has an entry in.
	placeholder = ".maia-placeholder"
	// nestingLimit bounds the scans of one snapshot: each opens one more level of repositories within repositories.
	nestingLimit = 16
)

// lastSnapshot says what the cached index holds, and under what conditions.
type lastSnapshot struct {
	At           position
	Settings     string
	Commit, Tree string
}

// Snapshot stores the worktree's files as a commit on top of its HEAD, or returns HEAD when they match it.
// Ignored files and the insides of submodules are left out. A nested repository's files count as ordinary ones.
func (t Tree) Snapshot(ctx context.Context) (commit string, err error) {
	defer typed(&err)
	if err := t.repairLink(); err != nil {
		return "", err
	}
	current, err := t.refreshSettings(ctx)
	if err != nil {
		return "", err
	}
	commit, err = t.snapshot(ctx, current.Stamp, false)
	// When a filter cannot run in the jail, the user can commit its files by hand, and their index then vouches for those.
	if len(current.Filters) > 0 && op.Is(err, op.Failed) {
		if commit, err := t.snapshot(ctx, current.Stamp, true); err == nil {
			return commit, nil
		}
	}
	return commit, err
}

func (t Tree) snapshot(ctx context.Context, settings string, fromUsersIndex bool) (string, error) {
	at, err := t.position(ctx)
	if err != nil {
		return "", err
	}
	j, err := t.openJail(at.Baseline)
	if err != nil {
		return "", err
	}
	defer j.close()
	load := j.loadCachedIndex
	if fromUsersIndex {
		load = j.loadUsersIndex
	}
	if err := load(); err != nil {
		return "", err
	}
	last := readNote[lastSnapshot](t.private(snapshotNote))
	changes, restarted, err := j.scan(ctx, fromUsersIndex || last.At != at || last.Settings != settings)
	if err != nil {
		return "", err
	}
	if changes.isEmpty() && !restarted {
		return last.Commit, j.keepIndex()
	}
	next := lastSnapshot{At: at, Settings: settings, Commit: last.Commit, Tree: at.BaselineTree}
	if !changes.isEmpty() {
		if next.Tree, err = j.writeTree(ctx, changes); err != nil {
			return "", err
		}
	}
	if next.At != last.At || next.Tree != last.Tree {
		if next.Commit, err = t.commitSnapshot(ctx, at, next.Tree); err != nil {
			return "", err
		}
	}
	// The note goes first and comes back last, so that it never describes another index.
	if err := remove(t.private(snapshotNote)); err != nil {
		return "", err
	}
	if err := j.keepIndex(); err != nil {
		return "", err
	}
	return next.Commit, writeNote(t.private(snapshotNote), next)
}

func (t Tree) commitSnapshot(ctx context.Context, at position, tree string) (commit string, err error) {
	commit = at.Head
	if tree != at.HeadTree || at.Merging != "" {
		if commit, err = t.Repo.git().internalCommit(ctx, tree, at.Head, at.Merging); err != nil {
			return "", err
		}
	}
	return commit, t.Repo.git().updateRefs(ctx, "snapshot", instruction("update", t.ref(snapshotRef), commit))
}

// restartIndex returns the index to the baseline. It keeps what it knows of unchanged files, unless it is damaged.
const restartIndex = `git read-tree --reset -i HEAD 2>/dev/null || { rm -f "$GIT_INDEX_FILE"; git read-tree HEAD; }`

// scan finds what to stage. It goes on from the last snapshot's index where that gives the same result as the baseline.
func (j jail) scan(ctx context.Context, restart bool) (changes staging, restarted bool, err error) {
	root, err := j.tree.open()
	if err != nil {
		return changes, false, err
	}
	defer root.Close()
	copied := setOf(j.tree.copied())
	var first script
	if restart {
		first.text = restartIndex
	}
	for range nestingLimit {
		entries, err := j.listChanges(ctx, first)
		if err != nil {
			return changes, false, err
		}
		entries = slices.DeleteFunc(entries, func(entry statusEntry) bool {
			return entry.unstaged == '?' && copied[entry.path] || isMountPoint(root, entry)
		})
		if !restart && slices.ContainsFunc(entries, func(entry statusEntry) bool { return altersTracking(root, entry) }) {
			restart, first = true, script{text: restartIndex}
			continue
		}
		closed := closedFolders(root, entries)
		if len(closed) == 0 {
			return stagingFor(entries), restart, nil
		}
		first = script{input: joinRecords(closed), text: `xargs -0 printf "100644 $(git rev-parse HEAD)\t%s/` + placeholder + `\0" |
			git update-index -z --index-info`}
	}
	return changes, false, j.tampered("repositories are nested too deeply")
}

// isMountPoint recognizes what bubblewrap leaves while an agent's sandbox covers a dotfile that does not exist:
// a new, empty file that nobody may write. One that is gone already would be back with the next command.
func isMountPoint(root *os.Root, entry statusEntry) bool {
	if entry.unstaged != '?' || !strings.HasPrefix(entry.path, ".") {
		return false
	}
	info, err := root.Lstat(entry.path)
	return errors.Is(err, os.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 && info.Mode()&0o222 == 0
}

// altersTracking reports whether the last snapshot's index may track a file that is now ignored,
// or lack an ignored one that the baseline tracks.
func altersTracking(root *os.Root, entry statusEntry) bool {
	if entry.staged == 'D' {
		info, err := root.Lstat(entry.path)
		return err == nil && !info.IsDir()
	}
	return entry.unstaged != '.' && path.Base(entry.path) == ".gitignore"
}

// closedFolders returns the folders that git may not have looked into: nested repositories, and those in a file's place.
func closedFolders(root *os.Root, entries []statusEntry) (folders []string) {
	for _, entry := range entries {
		replaced := (entry.unstaged == 'D' || entry.unstaged == 'T') && entry.indexMode != gitlinkMode
		if entry.isRepository() || replaced && isRealFolder(root, entry.path) {
			folders = append(folders, strings.TrimSuffix(entry.path, "/"))
		}
	}
	return folders
}

// isRealFolder reports whether name is a folder that is reached through no link.
func isRealFolder(root *os.Root, name string) bool {
	return name == "." || isFolder(root.Lstat(name)) && isRealFolder(root, path.Dir(name))
}
