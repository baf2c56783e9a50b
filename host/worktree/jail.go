package worktree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

const (
	// jailFolder is the git folder of confined git. It is read-only there, and borrows the repository's objects.
	jailFolder = "jail"
	// quarantineFolder takes all that confined git writes, other than the worktree's files. Nothing in it is trusted.
	quarantineFolder = "quarantine"
	// cachedIndex spares git from reading files that have not changed. Only confined git ever parses it.
	cachedIndex = "index"

	// jailTimeLimit ends a filter that hangs, or a git that waits on a pipe named .gitignore.
	jailTimeLimit = 10 * time.Minute
)

// jail runs git on a worktree's files, in the sandbox. A Tree has one open at a time.
type jail struct {
	tree Tree
	// dir is the worktree, or a submodule's folder within it.
	dir string
	// gitDir and lfsStore lend their objects.
	gitDir, lfsStore string
	env              []string
}

// openJail starts with an empty quarantine and no index. It needs refreshSettings first.
func (t Tree) openJail(head string) (jail, error) {
	j := jail{tree: t, dir: t.Path, gitDir: t.Repo.GitDir, lfsStore: readNote[settings](t.private(settingsNote)).LFSStore}
	if err := remove(j.quarantine()); err != nil {
		return j, err
	}
	return j, errors.Join(os.MkdirAll(j.quarantine("objects"), 0o700), writeFile(t.private(jailFolder, "HEAD"), head+"\n"))
}

// close leaves what it cannot remove to the next openJail, which reports it.
func (j jail) close() { _ = remove(j.quarantine()) }

func (j jail) quarantine(names ...string) string {
	return j.tree.private(quarantineFolder, filepath.Join(names...))
}

// jailConfig has the user's filters, each required: git would otherwise store a file unfiltered when its filter fails.
func (t Tree) jailConfig(c config) map[string]string {
	values := map[string]string{
		"core.attributesfile": t.private(jailFolder, globalAttributes), "core.safecrlf": "false",
		"core.compression": "1", "lfs.storage": t.private(quarantineFolder, "lfs"),
	}
	for _, name := range c.filters() {
		key := "filter." + name + "."
		values[key+"required"] = "true"
		values[key+"clean"], values[key+"smudge"] = cmp.Or(c.values[key+"clean"], "cat"), cmp.Or(c.values[key+"smudge"], "cat")
		if process := c.values[key+"process"]; process != "" {
			values[key+"process"] = process
		}
	}
	return values
}

// script is shell commands for the jail. No name from a repository goes into its text.
type script struct {
	text, input string
	output      io.Writer
	writesFiles bool
}

func (j jail) run(ctx context.Context, s script) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, jailTimeLimit)
	defer cancel()
	// Git-lfs borrows from the store beside an object folder that this file names.
	if err := writeFile(j.tree.private(jailFolder, "objects", "info", "alternates"), filepath.Join(j.gitDir, "objects")+"\n"); err != nil {
		return "", err
	}
	// A submodule's folder is entered from within, where a link that took its place leads nowhere new.
	cmd, err := sandbox.Command(ctx, j.spec(s.writesFiles), "/bin/sh", "-ec", `cd "$GIT_WORK_TREE"; `+s.text)
	if err != nil {
		return "", err
	}
	cmd.Stdin, cmd.Stdout, cmd.WaitDelay = strings.NewReader(s.input), s.output, 5*time.Second
	result, err := capture(ctx, cmd)
	// Git only warns of a folder that it cannot read and of a name that it refuses, and leaves their files out.
	skipped := strings.Contains(result.stderr, "Permission denied") || strings.Contains(result.stderr, "Ignoring path")
	if err != nil || result.exit == 0 && !skipped {
		return result.out, err
	}
	if strings.HasPrefix(result.stderr, "bwrap:") {
		if err := sandbox.Check(ctx); err != nil {
			return "", err
		}
	}
	hint := "fix or remove that file in " + j.dir + ", then try again"
	if strings.Contains(result.stderr, "filter") {
		hint = "filters run without the network or your own programs: do this step yourself, with `git commit` or `git merge` in " + j.dir
	}
	return "", op.Errorf(op.Failed, "git failed on the worktree's files: %s", result.reason()).Next("%s", hint)
}

func (j jail) spec(writesFiles bool) sandbox.Spec {
	objects := objectFolders(j.gitDir)
	programs, path := gitPrograms()
	lfs := sandbox.Mount{Path: filepath.Join(j.gitDir, "lfs", "objects"), Optional: true}
	if sandbox.CanRemap {
		lfs.Source = j.lfsStore
	}
	return sandbox.Spec{
		Dir: "/",
		Mounts: append(readOnly(slices.Concat(programs, objects)), lfs,
			sandbox.Mount{Path: j.tree.Path, Writable: writesFiles},
			sandbox.Mount{Path: j.tree.private(jailFolder)},
			sandbox.Mount{Path: j.quarantine(), Writable: true}),
		Env: append([]string{
			"PATH=" + path, "LC_ALL=C", "HOME=" + j.quarantine(), "TMPDIR=" + j.quarantine(),
			"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
			"GIT_DIR=" + j.tree.private(jailFolder), "GIT_WORK_TREE=" + j.dir, "GIT_INDEX_FILE=" + j.quarantine("index"),
			"GIT_OBJECT_DIRECTORY=" + j.quarantine("objects"), "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoted(objects[0]),
		}, j.env...),
	}
}

// gitPrograms returns what the user's git and git-lfs need beyond the system's folders, and a PATH that finds them.
func gitPrograms() (files []string, path string) {
	for _, name := range []string{"git", "git-lfs"} {
		program, err := exec.LookPath(name)
		if err == nil {
			program, err = filepath.EvalSymlinks(program)
		}
		if err != nil {
			continue
		}
		path += filepath.Dir(program) + ":"
		if homebrew, _, found := strings.Cut(program, "/Cellar/"); found {
			files = append(files, homebrew)
		} else if prefix := filepath.Dir(filepath.Dir(program)); prefix != "/" && !hasAnyPrefix(program, "/usr/", "/nix/store/") {
			files = append(files, program, filepath.Join(prefix, "lib"), filepath.Join(prefix, "libexec"))
		}
	}
	return files, path + "/usr/local/bin:/usr/bin:/bin"
}

// checkOut writes a commit's files into an empty folder.
func (j jail) checkOut(ctx context.Context, commit string) error {
	_, err := j.run(ctx, script{text: "git read-tree --reset -u " + commit, writesFiles: true})
	return err
}

// listChanges compares the files with the index, after the commands in first.
func (j jail) listChanges(ctx context.Context, first script) ([]statusEntry, error) {
	first.text += "\ngit " + statusArguments + " --untracked-files=all"
	out, err := j.run(ctx, first)
	entries, _ := parseStatus(out)
	return entries, err
}

// loadCachedIndex lends the cached index. Git replaces the file to change it, so the cache stays as it is until keepIndex.
func (j jail) loadCachedIndex() error {
	if os.Link(j.tree.private(cachedIndex), j.quarantine("index")) == nil {
		return nil
	}
	return copyFile(j.tree.private(cachedIndex), j.quarantine("index"))
}

// loadUsersIndex starts from what the user's own git knows of the files.
func (j *jail) loadUsersIndex() error {
	if sandbox.SameOwners() != nil { // then that git recorded other owners, and only this setting overlooks them
		j.env = []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.checkStat", "GIT_CONFIG_VALUE_0=minimal"}
	}
	return copyFile(j.tree.admin("index"), j.quarantine("index"))
}

// keepIndex is for when every object that the index names is in the repository.
func (j jail) keepIndex() error {
	if info, err := os.Lstat(j.quarantine("index")); err != nil || !info.Mode().IsRegular() {
		return remove(j.tree.private(cachedIndex))
	}
	return os.Rename(j.quarantine("index"), j.tree.private(cachedIndex))
}
