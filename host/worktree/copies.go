package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// savedFolder holds the changed copies of a removed worktree. They may be secrets, so they never enter git.
	savedFolder = "saved"
	mostListed  = 20
)

// Ignored says what Archive would do with the worktree's ignored files.
func (t Tree) Ignored(ctx context.Context) (_ op.Ignored, err error) {
	defer typed(&err)
	if !t.HasFiles() {
		return op.Ignored{}, nil
	}
	if _, err := t.Current(ctx); err != nil {
		return op.Ignored{}, err
	}
	saved, err := t.changedCopies(ctx)
	if err != nil {
		return op.Ignored{}, err
	}
	all, err := t.listIgnored(ctx, script{text: "git " + listIgnored + " --directory --no-empty-directory"})
	isSaved := setOf(saved)
	dropped := slices.DeleteFunc(all, func(name string) bool { return isSaved[name] })
	return op.Ignored{Saved: firstOf(saved, mostListed), Dropped: firstOf(dropped, mostListed)}, err
}

// listIgnored needs a Snapshot first, whose index says what is tracked.
func (t Tree) listIgnored(ctx context.Context, s script) ([]string, error) {
	j, err := t.openJail(t.Base)
	if err != nil {
		return nil, err
	}
	defer j.close()
	if err := j.loadCachedIndex(); err != nil {
		return nil, err
	}
	out, err := j.run(ctx, s)
	return records(out), err
}

// changedCopies lists the ignored files that Copies match, and that the main checkout could not give back.
func (t Tree) changedCopies(ctx context.Context) ([]string, error) {
	if len(t.Copies) == 0 {
		return nil, nil
	}
	names, err := t.listIgnored(ctx, script{text: "xargs -0 git " + listIgnored + " --", input: joinRecords(pathspecs(t.Copies))})
	if err != nil {
		return nil, err
	}
	err = t.beside(t.Repo.Root, func(ours, originals *os.Root) error {
		for _, name := range t.copied() {
			if _, err := ours.Lstat(name); err == nil {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
			content := fingerprint(ours, name)
			return strings.HasSuffix(name, "/") || content != "" && content == fingerprint(originals, name)
		})
		return nil
	})
	return names, err
}

// fingerprint is equal for two files or links with the same content, and empty for one that cannot be read.
func fingerprint(root *os.Root, name string) string {
	if target, err := root.Readlink(name); err == nil {
		return "link " + target
	}
	file, err := openUntrusted(root, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// beside opens the worktree, and another folder.
func (t Tree) beside(folder string, use func(worktree, other *os.Root) error) error {
	other, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer other.Close()
	worktree, err := t.open()
	if err != nil {
		return err
	}
	defer worktree.Close()
	return use(worktree, other)
}

// saveCopies is durable, since the files that it copies are deleted next.
func (t Tree) saveCopies(ctx context.Context) error {
	if !t.HasFiles() {
		return nil
	}
	folder := t.private(savedFolder)
	names, err := t.changedCopies(ctx)
	if err != nil {
		return err
	}
	if err := remove(folder); err != nil || len(names) == 0 {
		return err
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	err = t.beside(folder, func(worktree, saved *os.Root) error {
		for _, name := range names {
			if err := copyBetween(worktree, saved, name); err != nil {
				return err
			}
		}
		return walk(saved, ".", func(name string, info fs.FileInfo) error {
			if info.Mode()&fs.ModeSymlink != 0 {
				return nil
			}
			return syncIn(saved, name)
		})
	})
	return errors.Join(err, durable.SyncDir(t.Private))
}

func syncIn(root *os.Root, name string) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// restoreCopies puts the saved copies into a new checkout, and lets them go once keep has made that the real one.
func (t Tree) restoreCopies(keep func() error) error {
	folder := t.private(savedFolder)
	if !exists(folder) {
		return keep()
	}
	var names []string
	err := t.beside(folder, func(_, saved *os.Root) error {
		return walk(saved, ".", func(name string, info fs.FileInfo) error {
			if !info.IsDir() {
				names = append(names, name)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	all, err := t.copyIn(folder, names)
	if err != nil {
		return err
	}
	if err := keep(); err != nil {
		return err
	}
	if !all { // the branch now tracks a file of that name
		return os.Rename(folder, fmt.Sprintf("%s-%d", folder, time.Now().UnixMilli()))
	}
	return remove(folder)
}
