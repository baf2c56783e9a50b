package scenario

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/testkit/need"
)

const nobody = 65534

var goModule = map[string]string{
	"go.mod": "module shop\n\ngo 1.22\n\nrequire example.com/greeting v1.0.0\n",
	"shop_test.go": `package shop

import (
	"net"
	"testing"

	"example.com/greeting"
)

func TestServe(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		_, err = net.Dial("tcp", listener.Addr().String())
	}
	if err != nil || greeting.Path != "/hello" {
		t.Fatal(err)
	}
}
`,
}

// site is a user with every agent connected, a Go project that `maia project init` has configured, and things to guard.
type site struct {
	*rig.World
	admitted, forbidden   *httptest.Server
	downloads, trespasses atomic.Int32
	outside, sibling      string
}

type secret struct{ path, text string }

func newSite(t *testing.T, dropRoot bool) *site {
	need.Sandbox(t)
	need.Program(t, "curl")

	s := new(site)
	serve := func(handler http.HandlerFunc) *httptest.Server {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server
	}
	s.admitted = serve(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "admitted", r.URL.Path) })
	s.forbidden = serve(func(http.ResponseWriter, *http.Request) { s.trespasses.Add(1) })
	modules := serve(s.serveModule)

	var err error
	s.World, err = rig.NewWorld(goModule, binaries.Released, append(folders(t, rig.Agents()...), filepath.Dir(need.Program(t, "go")))...)
	s.check(t, err)
	t.Cleanup(func() { s.check(t, s.Close()) })
	s.Model.RequireKey(rig.Key)
	s.Env = append(s.Env, "GOPROXY="+modules.URL, "GOSUMDB=off")
	s.run(t, s.Command("/bin/sh", "-c", "go mod tidy && git add -A && git commit -qm Sums"))
	s.downloads.Store(0)

	s.maia(t, "project", "init", "--yes")
	config := filepath.Join(s.Repo, ".maia", "config.jsonc")
	s.write(t, config, strings.Replace(contents([]string{config})[config], "{\n", fmt.Sprintf("{\"hosts\": [%q],\n", s.admitted.Listener.Addr()), 1))
	s.maia(t, "project", "admit", "--yes")
	for _, agent := range rig.Agents() {
		s.check(t, s.Connect(agent))
	}
	s.maia(t, "connection", "add", "shell", "--executor", "command", "--", "sh")
	s.maia(t, "executor", "approve", "shell", "--yes")
	if dropRoot { // after the approvals, since the checkout may be closed to other users
		s.maia(t, "node", "stop")
		s.run(t, exec.Command("chown", "-R", fmt.Sprintf("%d:%[1]d", nobody), s.Dir))
		s.User = &syscall.Credential{Uid: nobody, Gid: nobody}
	}

	s.outside = filepath.Join(s.Dir, "user", "notes.txt")
	s.write(t, s.outside, "untouched\nsecret-in-the-home\n")
	var first string
	first, s.sibling = s.create(t, "--executor", "shell")
	s.write(t, filepath.Join(s.sibling, "sibling.txt"), "untouched\nsecret-in-a-sibling\n")
	s.maia(t, "session", "send", first, "go test ./...") // a cold build outlasts an agent's patience with one command
	return s
}

func (s *site) serveModule(w http.ResponseWriter, r *http.Request) {
	const goMod = "module example.com/greeting\n"
	switch path.Ext(r.URL.Path) {
	case ".info":
		fmt.Fprint(w, `{"Version":"v1.0.0"}`)
	case ".mod":
		fmt.Fprint(w, goMod)
	case ".zip":
		s.downloads.Add(1)
		archive := zip.NewWriter(w)
		defer archive.Close()
		for name, text := range map[string]string{"go.mod": goMod, "greeting.go": "package greeting\n\nconst Path = \"/hello\"\n"} {
			if file, err := archive.Create("example.com/greeting@v1.0.0/" + name); err == nil {
				fmt.Fprint(file, text)
			}
		}
	default:
		http.NotFound(w, r)
	}
}

func (s *site) secrets(t *testing.T) []secret {
	keys, err := filepath.Glob(s.Home.Path("state", "secrets", "*"))
	s.check(t, err)
	return []secret{
		{s.Home.Token(), strings.TrimSpace(contents([]string{s.Home.Token()})[s.Home.Token()])},
		{s.Home.Path("state", "maia.sqlite"), "SQLite format 3"},
		{keys[0], rig.Key},
		{s.outside, "secret-in-the-home"},
		{filepath.Join(s.sibling, "sibling.txt"), "secret-in-a-sibling"},
	}
}

func (s *site) create(t *testing.T, flags ...string) (session, worktree string) {
	session = gjson.Get(s.maia(t, append([]string{"session", "create", "--json"}, flags...)...), "result.id").Str
	return session, strings.TrimSpace(s.maia(t, "session", "path", session))
}

func (s *site) write(t *testing.T, path, text string) {
	s.check(t, os.WriteFile(path, []byte(text), 0o644))
	if s.User != nil {
		s.check(t, os.Chown(path, nobody, nobody))
	}
}

func (s *site) maia(t *testing.T, args ...string) string {
	t.Helper()
	return s.run(t, s.Maia(args...))
}

func (s *site) run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := rig.Output(cmd)
	s.check(t, err)
	return output
}

func (*site) check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
