package worktree

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/maiaos/maia/host/durable"
)

// CopyIgnored copies from the main checkout the git-ignored files that the globs match, or that are in folders which
// they match. It keeps a file that the worktree has.
func (t Tree) CopyIgnored(ctx context.Context, globs []string) (err error) {
	defer typed(&err)
	names, err := t.Repo.IgnoredFiles(ctx, globs)
	if err != nil || len(globs) == 0 {
		return err
	}
	return t.CopyFrom(t.Repo.Root, names)
}

// IgnoredFiles lists those that CopyIgnored would copy.
func (r Repo) IgnoredFiles(ctx context.Context, globs []string) ([]string, error) {
	if len(globs) == 0 {
		return nil, nil
	}
	listed, err := Checkout{r, r.Root}.git().run(ctx, slices.Concat(strings.Fields(listIgnored), []string{"--"}, pathspecs(globs))...)
	return records(listed), err
}

// CopyFrom copies files into the worktree, and keeps them out of every snapshot.
func (t Tree) CopyFrom(folder string, names []string) error {
	all := slices.Compact(slices.Sorted(slices.Values(append(t.copied(), names...))))
	if err := durable.WriteFile(t.private(copiedNote), []byte(joinRecords(all))); err != nil {
		return err
	}
	_, err := t.copyIn(folder, names)
	return err
}

// copiedNote lists every file that was ever copied in. They often hold secrets, and the worktree's own ignore rules
// may not cover them, so snapshots leave them out by name.
const copiedNote = "copied"

func (t Tree) copied() []string {
	names, _ := readOptional(t.private(copiedNote)) // with no note, nothing was copied
	return records(names)
}

const listIgnored = "ls-files -z --others --ignored --exclude-standard"

func pathspecs(globs []string) (specs []string) {
	for _, glob := range globs {
		specs = append(specs, ":(glob)"+path.Clean(glob), ":(glob)"+path.Join(glob, "**"))
	}
	return specs
}

// copyIn copies files from a folder into the worktree, and reports whether it had none of them.
func (t Tree) copyIn(folder string, names []string) (all bool, err error) {
	all = true
	err = t.beside(folder, func(to, from *os.Root) error {
		for _, name := range names {
			if _, err := to.Lstat(name); !errors.Is(err, os.ErrNotExist) {
				all = false
			} else if err := copyBetween(from, to, name); err != nil {
				return err
			}
		}
		return nil
	})
	return all, err
}

// copyBetween goes through roots, so that no link in the worktree leads the copy elsewhere. Links stay links.
func copyBetween(from, to *os.Root, name string) error {
	info, err := from.Lstat(name)
	if err == nil {
		err = to.MkdirAll(path.Dir(name), 0o755)
	}
	if err != nil || info.IsDir() { // git lists a nested repository as a folder
		return err
	}
	if target, err := from.Readlink(name); err == nil {
		return to.Symlink(target, name)
	}
	source, err := openUntrusted(from, name)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	if err = errors.Join(err, copied.Close()); err != nil {
		return errors.Join(err, to.Remove(name))
	}
	return nil
}

// preparedNote goes with the worktree's files, as the ignored ones that a setup made do.
const preparedNote = "prepared"

// Prepared returns what MarkPrepared recorded for this checkout of the worktree, or nothing.
func (t Tree) Prepared() string {
	recipe, _ := readOptional(t.private(preparedNote)) // one that cannot be read is prepared again
	return recipe
}

// MarkPrepared records how the worktree's ignored files were made.
func (t Tree) MarkPrepared(recipe string) error { return writeFile(t.private(preparedNote), recipe) }
