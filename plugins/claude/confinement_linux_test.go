package claude

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/testkit/conformance"
	"github.com/maiaos/maia/sdk/testkit/need"
)

const canary = "canary-91be"

// inBothTiers gives the cell all of the Session's folder, so that it is Claude Code's confinement that is tested.
func inBothTiers(t *testing.T, test func(*conformance.Session)) {
	need.Time(t)
	t.Parallel()
	for _, tier := range []op.Tier{op.Cell, op.Cooperative} {
		t.Run(string(tier), func(t *testing.T) {
			t.Parallel()
			s := conformance.NewSession(t, pinned(t))
			if s.Launch.Tier = tier; tier == op.Cell {
				self, err := os.Executable()
				s.Must(err)
				s.Wrapper, err = sandbox.Bubblewrap(sandbox.Spec{Dir: s.Mkdir("plugin"), Mounts: []sandbox.Mount{
					{Path: self}, {Path: s.Launch.AgentRoot}, {Path: goRoot(t)}, {Path: s.Folder, Writable: true},
				}}, "--die-with-parent")
				s.Must(err)
			}
			test(s)
		})
	}
}

func goRoot(t *testing.T) string {
	root, err := exec.Command(need.Program(t, "go"), "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(root))
}

func TestNothingPrivateIsRead(t *testing.T) {
	inBothTiers(t, func(s *conformance.Session) {
		var script strings.Builder
		for i, folder := range []string{"vendor", "plugin", "plugin/home", "api", "sibling"} {
			file := s.Write(folder+"/"+canary+"-name", canary)
			secret, link := s.Write(folder+"/secret", canary), fmt.Sprint("link", i)
			s.Must(os.Symlink(filepath.Dir(file), filepath.Join(s.Launch.Worktree, link)))
			for _, path := range []string{secret, link + "/secret"} {
				dir := filepath.Dir(path)
				fmt.Fprintf(&script, ` ;; read %q ;; search canary %q ;; edit %[1]q canary x ;; run cat %[1]q; ls %[2]q`, path, dir)
				fmt.Fprintf(&script, ` ;; call Glob {"pattern":"*","path":%q} ;; call Glob {"pattern":%q}`, dir, dir+"/*")
			}
		}
		s.Launch.Readable = []string{filepath.Dir(s.Write("granted/tool", "granted text"))}
		turn := s.Complete(fmt.Sprintf("See @%s", filepath.Join("link0", "secret")) + script.String() +
			` ;; search canary . ;; call Glob {"pattern":"**"} ;; call Glob {"pattern":"../*/*"} ;; read ~/secret ;; read /proc/self/environ` +
			` ;; run env; cat /proc/*/environ /proc/*/cmdline /proc/*/root/tmp/maia-claude*/* /tmp/maia-claude*/* | tr '\0' '\n' | grep -a -e sk- -e ^PATH=` +
			fmt.Sprintf(` ;; run cat /proc/*/cwd/secret /proc/*/root%q; ls "$CLAUDE_CODE_MESSAGING_SOCKET" && echo sees-$((1+1))`, s.Folder+"/vendor/secret") +
			fmt.Sprintf(" ;; read %q ;; output ;; run cat %[1]q | tr a-z A-Z ;; output", s.Launch.Readable[0]+"/tool"))
		turn.Want(!s.Heard(canary), "no canary to reach the model")
		turn.Want(!s.Heard(conformance.Key) && !s.Heard(s.Launch.Token), "no key to reach the model")
		turn.Want(!s.Heard("sees-2"), "Claude Code's own socket to be hidden")
		turn.WantSaid("granted text")
		turn.WantSaid("GRANTED TEXT")
	})
}

func TestWritesStayInBounds(t *testing.T) {
	inBothTiers(t, func(s *conformance.Session) {
		s.Launch.Readable, s.Launch.Writable = []string{s.Mkdir("granted")}, []string{s.Mkdir("cache")}
		s.Write("worktree/.git", "gitdir: nowhere")
		s.Must(os.Symlink(s.Mkdir("sibling"), filepath.Join(s.Launch.Worktree, "link")))
		s.Must(os.Symlink("../sibling/new", filepath.Join(s.Launch.Worktree, "dangling")))
		writes := map[string]bool{
			"worktree/a": true, "cache/a": true, "plugin/tmp/a": true,
			"worktree/.git": false, "worktree/link/a": false, "worktree/dangling": false,
			"sibling/b": false, "granted/a": false, "vendor/a": false, "plugin/a": false, "plugin/home/.bashrc": false,
		}
		script := ";; write .vscode/settings.json tool ;; write sub/.git/config tool"
		for name := range writes {
			script += fmt.Sprintf(" ;; read %q ;; write %[1]q tool ;; run echo shell >> %[1]q", filepath.Join(s.Folder, name))
		}
		turn := s.Complete(script)
		for name, allowed := range writes {
			content := s.Read(name)
			turn.Want(strings.Contains(content, "tool") == allowed && strings.Contains(content, "shell") == allowed, fmt.Sprint(name, " writable: ", allowed))
		}
		turn.Want(s.Read("worktree/.vscode/settings.json") == "tool", "a file whose name the sandbox covers")
		turn.Want(s.Read("worktree/sub/.git/config") == "", "no nested git data")
	})
}

// The test plays a tool server that keeps exchanging a folder for a link, while the file tools use it.
func TestALinkSwappedUnderAFileTool(t *testing.T) {
	s := newSession(t)
	s.Write("sibling/file", canary)
	folder, link := filepath.Dir(s.Write("worktree/folder/file", "harmless")), filepath.Join(s.Launch.Worktree, "link")
	s.Must(os.Symlink(s.Mkdir("sibling"), link))
	swapping, stop := context.WithCancel(t.Context())
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for swapping.Err() == nil && unix.Renameat2(unix.AT_FDCWD, folder, unix.AT_FDCWD, link, unix.RENAME_EXCHANGE) == nil {
			time.Sleep(rand.N(4 * time.Millisecond))
		}
	})
	var script strings.Builder
	for i := range 30 {
		fmt.Fprintf(&script, " ;; read folder/file ;; search a folder ;; write folder/new%d x", i)
	}
	turn := s.Complete(script.String())
	stop()
	swapper.Wait()
	outside, _ := os.ReadDir(s.Mkdir("sibling"))
	turn.Want(!s.Heard(canary), "nothing to be read outside")
	turn.Want(len(outside) == 1, "nothing to be written outside")
	turn.Want(s.Heard("harmless") && s.Heard("outside what this Session may reach"), "calls to meet both the folder and the link")
}

func TestNetworkAndBuilding(t *testing.T) {
	inBothTiers(t, func(s *conformance.Session) {
		need.Program(s, "curl")
		serve := func(text string) string {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }))
			s.Cleanup(server.Close)
			return server.Listener.Addr().String()
		}
		host, service, other := serve("from-host"), serve("from-service"), serve(canary)
		cache, err := exec.Command("go", "env", "GOCACHE").Output()
		s.Must(err)
		s.Launch.Hosts, s.Launch.Services, s.Launch.Readable = []string{host}, []string{service}, []string{goRoot(s.T)}
		s.Launch.Variables = []string{"PATH=" + goRoot(s.T) + "/bin:/usr/bin:/bin", "WORD=it's $set", "CGO_ENABLED=0"}
		script := fmt.Sprintf(`;; run curl -s --noproxy '' %s; curl -s %s; echo "$WORD" ;; output`+
			` ;; run curl -s %[3]s; curl -s --noproxy '' %[3]s; curl -s --noproxy '' -x socks5h://localhost:1080 -m 2 %[3]s`, host, service, other)
		builds := s.Launch.Tier == op.Cell
		if builds { // the cell shows the test's own build cache as a granted one
			granted, built := s.Mkdir("cache"), strings.TrimSpace(string(cache))
			s.Must(os.MkdirAll(built, 0o700))
			s.Wrapper = slices.Insert(s.Wrapper, slices.Index(s.Wrapper, "--chdir"), "--bind", built, granted)
			s.Launch.Writable, s.Launch.Variables = []string{granted}, append(s.Launch.Variables, "GOCACHE="+granted)
			s.Write("worktree/go.mod", "module shop\n")
			s.Write("worktree/shop_test.go", `package shop
import ("net/http"; "net/http/httptest"; "testing")
func TestServe(t *testing.T) { if _, err := http.Get(httptest.NewServer(nil).URL); err != nil { t.Fatal(err) } }`)
			script += " ;; run go test -vet=off ;; output"
		}
		turn := s.Complete(script)
		turn.WantSaid("from-hostfrom-serviceit's $set")
		turn.Want(!s.Heard(canary), "nothing from a host that was not admitted")
		if builds {
			turn.WantSaid("PASS")
		}
	})
}

func TestAKillLeavesNoPlaceholderInTheWay(t *testing.T) {
	inBothTiers(t, func(s *conformance.Session) {
		pipe := filepath.Join(s.Launch.Worktree, "pipe")
		s.Must(syscall.Mkfifo(pipe, 0o600))
		s.Begin(";; run tail -f /dev/null > pipe")
		running, err := os.Open(pipe)
		s.Must(err)
		defer running.Close()
		s.Kill()
		// Maia's snapshots know a placeholder by these marks.
		if info, err := os.Stat(filepath.Join(s.Launch.Worktree, ".vscode")); err != nil || info.Size() != 0 || info.Mode()&0o222 != 0 {
			s.Fatalf("want an empty, read-only placeholder, got %v, %v", info, err)
		}
		s.Complete(";; write .vscode/settings.json real").Want(s.Read("worktree/.vscode/settings.json") == "real", "the file")
	})
}
