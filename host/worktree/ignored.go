package worktree

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"
)

// CopyIgnored copies from the main checkout the git-ignored files that the globs match, or that are in folders which
// they match. Only ignored files are copied, so none can end up in a diff. It keeps a file that the worktree has.
func (t Tree) CopyIgnored(ctx context.Context, globs []string) (err error) {
	defer typed(&err)
	if len(globs) == 0 {
		return nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
	for _, glob := range globs {
		args = append(args, ":(glob)"+path.Clean(glob), ":(glob)"+path.Join(glob, "**"))
	}
	listed, err := Checkout{t.Repo, t.Repo.Root}.git().run(ctx, args...)
	if err != nil {
		return err
	}
	to, err := t.open()
	if err != nil {
		return err
	}
	defer to.Close()
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		if _, err := to.Lstat(name); name != "" && errors.Is(err, os.ErrNotExist) {
			if err := copyInto(to, name, path.Join(t.Repo.Root, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyInto writes through a root, so that no link in the worktree leads the copy elsewhere. Links stay links.
func copyInto(to *os.Root, name, source string) error {
	info, err := os.Lstat(source)
	if err == nil {
		err = to.MkdirAll(path.Dir(name), 0o755)
	}
	if err != nil || info.IsDir() { // git lists a nested repository as a folder
		return err
	}
	if target, err := os.Readlink(source); err == nil {
		return to.Symlink(target, name)
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	copied, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, from)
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
