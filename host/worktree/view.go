package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/sdk/sandbox"
)

// viewFolder is the git folder that an agent sees. It holds copies of what is harmless, so nothing has to be masked,
// and a gc in the middle of a turn cannot take a ref away.
const viewFolder = "view"

var viewedRefs = []string{"refs/heads", "refs/tags", "refs/remotes"}

// Access returns the read-only mounts that let git status, diff and log work in the worktree, to go on top of the
// Session's folder, and the paths that a sandbox within the cell must be allowed to read.
func (t Tree) Access(ctx context.Context) (mounts []sandbox.Mount, readable []string, err error) {
	defer typed(&err)
	return t.access(ctx, sandbox.CanRemap)
}

func (t Tree) access(ctx context.Context, canRemap bool) (mounts []sandbox.Mount, readable []string, err error) {
	if err := t.Refresh(ctx); err != nil {
		return nil, nil, err
	}
	return t.mounts(canRemap)
}

// Mounts is Access for a cell, while Ensure is Writing. The view is empty until Refresh.
func (t Tree) Mounts() (mounts []sandbox.Mount, readable []string, err error) {
	defer typed(&err)
	if err := os.MkdirAll(t.private(viewFolder, "objects"), 0o777); err != nil {
		return nil, nil, err
	}
	return t.mounts(true)
}

func (t Tree) mounts(canRemap bool) (mounts []sandbox.Mount, readable []string, err error) {
	objects := objectFolders(t.Repo.GitDir)
	link := sandbox.Mount{Path: filepath.Join(t.Path, ".git")}
	if !canRemap {
		readable = slices.Concat(objects, t.harmlessFiles())
		return append(readOnly(readable), link), readable, nil
	}
	// As a source the real file could be swapped for a link to a secret.
	link.Source = t.private("link")
	mounts = slices.Concat([]sandbox.Mount{{Path: t.Repo.GitDir, Source: t.private(viewFolder)}, link}, readOnly(objects))
	return mounts, append([]string{t.Repo.GitDir}, objects[1:]...), writeFile(link.Source, t.link())
}

// harmlessFiles are the real files to allow where no view can be mounted.
// A configuration that may hold a secret is left out, although git does not run without it.
func (t Tree) harmlessFiles() (paths []string) {
	names := []string{"HEAD", "refs", "packed-refs", "shallow", "info"}
	if !readNote[settings](t.private(settingsNote)).MayHoldSecret {
		names = append(names, "config")
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(t.Repo.GitDir, name))
	}
	return append(paths, t.admin("HEAD"), t.admin("index"), t.admin("commondir"), t.admin("MERGE_HEAD"))
}

func readOnly(paths []string) (mounts []sandbox.Mount) {
	for _, path := range paths {
		mounts = append(mounts, sandbox.Mount{Path: path, Optional: true})
	}
	return mounts
}

// objectFolders returns a repository's object folder, then every one that it borrows from.
func objectFolders(gitDir string) []string {
	folders := []string{filepath.Join(gitDir, "objects")}
	for i := 0; i < len(folders); i++ {
		alternates, _ := readOptional(filepath.Join(folders[i], "info", "alternates"))
		for path := range strings.SplitSeq(alternates, "\n") {
			if path == "" || path[0] == '#' {
				continue
			}
			if plain, err := strconv.Unquote(path); err == nil {
				path = plain
			}
			if !filepath.IsAbs(path) {
				path = filepath.Join(folders[i], path)
			}
			if path = filepath.Clean(path); exists(path) && !slices.Contains(folders, path) {
				folders = append(folders, path)
			}
		}
	}
	return folders
}

// viewConfig keeps a git-lfs that the system's configuration requires from failing on a read-only git folder.
func (t Tree) viewConfig() map[string]string {
	return map[string]string{
		"core.attributesfile": filepath.Join(t.Repo.GitDir, globalAttributes),
		"filter.lfs.required": "false", "lfs.storage": "/tmp/lfs",
	}
}

// Refresh brings the agent's view of the repository up to date. It runs git only when something has changed.
func (t Tree) Refresh(ctx context.Context) (err error) {
	defer typed(&err)
	if err := t.repairLink(); err != nil {
		return err
	}
	if _, err := t.refreshSettings(ctx); err != nil {
		return err
	}
	copied := []string{filepath.Join(t.Repo.GitDir, "shallow"), t.admin("index"), t.admin("commondir"), t.admin("MERGE_HEAD")}
	entries, _ := os.ReadDir(t.admin())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "sharedindex.") {
			copied = append(copied, t.admin(entry.Name()))
		}
	}
	return errors.Join(t.whenChanged("files.stamp", copied, func() error { return t.copyToView(copied) }), t.refreshRefs(ctx))
}

func (t Tree) refreshRefs(ctx context.Context) error {
	return t.whenChanged("refs.stamp", t.refStores(), func() error { return t.listRefsInView(ctx) })
}

func (t Tree) whenChanged(note string, watched []string, update func() error) error {
	now := stamp(watched)
	if seen, _ := readOptional(t.private(note)); seen == now {
		return nil
	}
	if err := update(); err != nil {
		return err
	}
	return writeFile(t.private(note), now)
}

// inView returns where the view keeps its version of a file in the git folder.
func (t Tree) inView(path string) string {
	return t.private(viewFolder, strings.TrimPrefix(path, t.Repo.GitDir))
}

func (t Tree) copyToView(paths []string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, copyFile(path, t.inView(path)))
	}
	return err
}

// refStores returns what changes when a viewed ref does. Git renames a loose ref into place, which touches its folder.
func (t Tree) refStores() []string {
	stores := []string{
		t.admin("HEAD"), t.admin("reftable"), filepath.Join(t.Repo.GitDir, "packed-refs"), filepath.Join(t.Repo.GitDir, "reftable"),
	}
	for _, name := range viewedRefs {
		_ = filepath.WalkDir(filepath.Join(t.Repo.GitDir, name), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				stores = append(stores, path)
			}
			return nil
		})
	}
	return append(stores, filepath.Join(t.Repo.GitDir, heads, t.Branch))
}

func (t Tree) listRefsInView(ctx context.Context) error {
	out, err := t.adminGit().run(ctx, append([]string{"for-each-ref", "--format=%(HEAD)%(objectname) %(refname)"}, viewedRefs...)...)
	if err != nil {
		return err
	}
	var head string
	var packed strings.Builder
	for line := range strings.Lines(out) {
		packed.WriteString(line[1:])
		if _, name, _ := strings.Cut(line, " "); line[0] == '*' {
			head = "ref: " + name
		}
	}
	if head == "" {
		if head, err = t.adminGit().run(ctx, "rev-parse", "--verify", "HEAD"); err != nil {
			return err
		}
	}
	return errors.Join(writeFile(t.private(viewFolder, "packed-refs"), packed.String()), writeFile(t.inView(t.admin("HEAD")), head))
}
