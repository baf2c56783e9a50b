package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/testkit/need"
)

var ctx = context.Background()

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a throw-away user with one repository. Its paths have spaces, a colon and non-ASCII letters.
type world struct {
	failer
	home, root string
	sessions   *int
}

func newWorld(t testing.TB) world {
	t.Helper()
	need.Program(t, "git")
	if sandbox.CanRemap {
		need.Program(t, "bwrap")
	}
	temp, err := filepath.EvalSymlinks(t.TempDir())
	w := world{failer: t, home: filepath.Join(temp, "Zoë's hōme"), sessions: new(int)}
	w.ok(err)
	w.root = filepath.Join(w.home, "my: répo")
	w.ok(os.MkdirAll(w.root, 0o777))
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", w.home)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(w.home, ".gitconfig"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CEILING_DIRECTORIES", temp)
	w.write(w.home, ".gitconfig", "[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main\n"+
		"[protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n")
	w.user(`git init -q; seq 1 20 >a.txt; seq 21 40 >b.txt; mkdir dir; echo c >dir/c.txt; echo '*.log' >.gitignore
		git add -A; git commit -qm Start`)
	return w
}

func (w world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatalf("%v", err)
	}
}

// must unwraps a result. The panic's stack names the line.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](w world, got, want T) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

// refused checks an error's code, and that its message or hint has each text.
func (w world) refused(err error, code op.Code, texts ...string) {
	w.Helper()
	if !op.Is(err, code) || op.AsError(err).Hint == "" {
		w.Fatalf("got %#v, want a %s error with a hint", err, code)
	}
	for _, text := range texts {
		if said := err.Error() + " " + op.AsError(err).Hint; !strings.Contains(said, text) {
			w.Fatalf("%q is not in %q", text, said)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (w world) write(dir, name, content string) {
	w.Helper()
	path := filepath.Join(dir, name)
	w.ok(os.MkdirAll(filepath.Dir(path), 0o777))
	w.ok(os.WriteFile(path, []byte(content), 0o666))
}

func (w world) output(cmd *exec.Cmd) string {
	w.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("%s: %v\n%s%s", cmd.Args[len(cmd.Args)-1], err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// editFunction replaces one line of a file: edit FILE LINE TEXT.
const editFunction = `edit() { sed "$2s/.*/$3/" "$1" >"$1.new"; mv "$1.new" "$1"; }` + "\n"

func (w world) sh(dir, script string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", editFunction+script)
	cmd.Dir = dir
	return w.output(cmd)
}

// user runs a script in the user's checkout.
func (w world) user(script string) string {
	w.Helper()
	return w.sh(w.root, script)
}

func (w world) checkout() Checkout { return must(Discover(ctx, w.root)) }

// session is a Tree, with the steps that a test takes on it.
type session struct {
	Tree
	w world
}

// planned returns a Session that has no branch or worktree yet.
func (w world) planned(ref string, includeDirty bool) session {
	checkout := w.checkout()
	base := must(checkout.Base(ctx, ref, includeDirty))
	*w.sessions++
	id := fmt.Sprintf("session_%d", *w.sessions)
	return session{w: w,
		Repo: checkout.Repo, Session: id, Branch: fmt.Sprintf("maia/task-%d", *w.sessions),
		Base: base.Commit, DirtyTree: base.DirtyTree, Target: base.Target,
		Path: filepath.Join(w.home, "work", id, "worktree"), Private: filepath.Join(w.home, "work", id, "git")}
}

func (w world) session() session { return w.planned("", false).ensured() }

func (s session) ensured() session {
	s.w.Helper()
	s.w.ok(s.Ensure(ctx))
	return s
}

func (s session) sh(script string) string {
	s.w.Helper()
	return s.w.sh(s.Path, script)
}

func (s session) snapshot() string { return must(s.Snapshot(ctx)) }

func summary(diff op.Diff) string {
	var lines []string
	for _, file := range diff.Files {
		lines = append(lines, fmt.Sprintf("%s %s", file.Change, file.Path))
	}
	return strings.Join(lines, ", ")
}

// shows checks the Session's diff.
func (s session) shows(want string) {
	s.w.Helper()
	equal(s.w, summary(must(s.Diff(ctx, s.snapshot()))), want)
}

func (s session) merge(m Merge) (op.Merged, error) {
	m.Snapshot = s.snapshot()
	return s.Merge(ctx, m)
}

func (s session) lands(m Merge) op.Merged {
	s.w.Helper()
	merged, err := s.merge(m)
	if err != nil || !merged.Landed {
		s.w.Fatalf("the merge did not land: %+v, %v", merged, err)
	}
	return merged
}

// cell runs a script with the worktree and what Access grants.
func (s session) cell(script string) *exec.Cmd {
	mounts, _, err := s.Access(ctx)
	s.w.ok(err)
	programs, path := gitPrograms()
	mounts = append(append(readOnly(programs), sandbox.Mount{Path: s.Path, Writable: true}), mounts...)
	return must(sandbox.Command(ctx, sandbox.Spec{Mounts: mounts, Dir: s.Path, Env: []string{"PATH=" + path}}, "sh", "-ec", script))
}

// files describes every file below dir but for .git: its kind and its content.
func (w world) files(dir string) map[string]string {
	found := map[string]string{}
	root := must(os.OpenRoot(dir))
	defer root.Close()
	w.ok(walk(root, ".", func(name string, info fs.FileInfo) error {
		switch {
		case info.IsDir() || strings.Contains("/"+name+"/", "/.git/"):
		case info.Mode().IsRegular():
			found[name] = fmt.Sprintf("executable=%t %s", info.Mode()&0o100 != 0, must(root.ReadFile(name)))
		default:
			found[name] = "link " + must(root.Readlink(name))
		}
		return nil
	}))
	return found
}

// userState is all that the user can see of their repository.
func (w world) userState() string {
	return fmt.Sprint(w.user(`git for-each-ref refs/heads; git ls-files --stage`), w.files(w.root))
}
