package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// Repo is a git repository. Both paths have their symbolic links resolved.
type Repo struct {
	// Root is the main checkout. It is GitDir for a bare repository that has only linked worktrees.
	Root string
	// GitDir is the git folder that all its worktrees share.
	GitDir string
}

// Checkout is one working folder of a repository.
type Checkout struct {
	Repo
	// Dir is its top level: Root, or a linked worktree.
	Dir string
}

func (r Repo) git() git { return git{dir: r.Root, env: []string{"GIT_DIR=" + r.GitDir}} }

// Discover finds the checkout that a folder is in. It reads no file of that checkout.
func Discover(ctx context.Context, folder string) (_ Checkout, err error) {
	defer typed(&err)
	if !isFolder(os.Stat(folder)) {
		return Checkout{}, op.Errorf(op.Invalid, "there is no folder %s", folder).Next("change to a folder in a git repository")
	}
	result, err := git{dir: folder}.try(ctx, "rev-parse", "--is-bare-repository", "--path-format=absolute",
		"--show-toplevel", "--git-common-dir", "--git-dir")
	if err != nil {
		return Checkout{}, err
	}
	lines := strings.Split(strings.TrimSuffix(result.out, "\n"), "\n")
	if result.exit != 0 || len(lines) != 4 || !filepath.IsAbs(lines[1]) {
		if _, err := CheckGit(ctx); err != nil {
			return Checkout{}, err
		}
		return Checkout{}, notACheckout(folder, result)
	}
	found := Checkout{Repo{Root: lines[1], GitDir: lines[2]}, lines[1]}
	if linked := lines[3] != found.GitDir; linked {
		found.Root, err = mainCheckout(ctx, found.GitDir)
	}
	return found, err
}

func notACheckout(folder string, result outcome) error {
	switch {
	case strings.Contains(result.stderr, "dubious ownership"):
		return op.Errorf(op.Invalid, "git does not trust the repository at %s, which another user owns", folder).
			Next("if you trust it, run `git config --global --add safe.directory` with its top folder")
	case strings.Contains(result.stderr, "not a git repository"):
		return op.Errorf(op.Invalid, "%s is not in a git repository", folder).
			Next("change to one, or make one: `git init && git add -A && git commit -m Start`")
	case strings.HasPrefix(result.out, "true"):
		return op.Errorf(op.Invalid, "%s is a bare repository, with no checkout", folder).
			Next("make a checkout with `git clone` or `git worktree add`, and work from there")
	case strings.Contains(result.stderr, "must be run in a work tree"):
		return op.Errorf(op.Invalid, "%s is inside a git folder, not a checkout", folder).Next("change to the checkout")
	case result.exit == 0:
		return op.Errorf(op.Invalid, "the path of the repository at %q has a line break", folder).Next("rename the folder")
	}
	return op.Errorf(op.Invalid, "git cannot open a repository at %s: %s", folder, result.reason()).Next("run `git status` there")
}

func mainCheckout(ctx context.Context, gitDir string) (string, error) {
	if filepath.Base(gitDir) == ".git" {
		return filepath.Dir(gitDir), nil
	}
	// The git folder of a submodule names its checkout.
	root, named, err := Repo{gitDir, gitDir}.git().ask(ctx, "config", "--local", "core.worktree")
	if err != nil || !named {
		return gitDir, err
	}
	if !filepath.IsAbs(root) {
		root = filepath.Join(gitDir, root)
	}
	return filepath.EvalSymlinks(root)
}

// Branches returns the local branches whose names start with prefix.
// It fails when a branch has the name of one of the prefix's folders, since git could then make none of them.
func (r Repo) Branches(ctx context.Context, prefix string) (names []string, err error) {
	defer typed(&err)
	pattern := heads
	if folder, _, nested := strings.Cut(prefix, "/"); nested {
		pattern += folder
	}
	refs, err := r.git().refs(ctx, pattern)
	for _, ref := range refs {
		name := strings.TrimPrefix(ref.name, heads)
		if strings.HasPrefix(prefix, name+"/") {
			return nil, op.Errorf(op.Conflict, "the branch %q keeps git from making branches under %s/", name, name).
				Next("rename it: `git branch -m %s %s-old`", name, name)
		}
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names, err
}

// Gone reports whether the repository has been moved or deleted.
func (r Repo) Gone() bool {
	_, err := os.Stat(r.GitDir)
	return errors.Is(err, os.ErrNotExist)
}

// AnySession returns the ID of a Session that has worked on the repository, or none.
func (r Repo) AnySession(ctx context.Context) (string, error) {
	ref, err := r.git().line(ctx, "for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "refs/maia/")
	id, _, _ := strings.Cut(ref, "/")
	return id, err
}

// Knows reports whether a Session has worked on the repository.
func (r Repo) Knows(ctx context.Context, session string) (bool, error) {
	ref, err := r.git().line(ctx, "for-each-ref", "--count=1", "refs/maia/"+session)
	return ref != "", err
}
