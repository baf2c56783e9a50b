package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/cockpit"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

type monitorInput struct {
	NoOpen bool `json:"no_open,omitzero" jsonschema:"open no browser"`
	Port   int  `json:"port,omitzero" jsonschema:"the port on 127.0.0.1 (default: a free one)"`
}

type monitorLink struct {
	URL string `json:"url" jsonschema:"lets one browser in, within 10 minutes"`
}

func monitorCommand() *Command {
	return command[monitorLink](op.Spec{Name: "monitor", Summary: "Serve the browser cockpit on loopback", Example: "maia monitor --no-open"}, serveCockpit)
}

func serveCockpit(ctx context.Context, inv *invocation, in monitorInput) error {
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(in.Port))
	if err != nil {
		return op.Errorf(op.Invalid, "cannot serve on port %d: %v", in.Port, err).Next("choose another --port, or leave it out for a free one")
	}
	defer listener.Close()
	work, err := inv.shownFleet(remote.Cockpit)
	if err != nil {
		return err
	}
	if _, err := inv.node.ensure(ctx); err != nil && inv.bridges == nil { // among several, it is shown as down
		return err
	}
	pages, err := cockpit.New(work, listener.Addr().(*net.TCPAddr).Port)
	if err != nil {
		return err
	}
	announce := func(link string) error {
		return show(inv, monitorLink{link}, func(s *screen.Screen, l monitorLink) { s.Exact(l.URL + "\n") })
	}
	link := pages.Link()
	if err := announce(link); err != nil {
		return err
	}
	inv.note("The link works once, within 10 minutes. Press Enter for another, or Ctrl-C to stop. The agents go on working.")
	if !in.NoOpen {
		page := dir.Path("state", fmt.Sprintf("monitor-%d.html", os.Getpid()))
		defer os.Remove(page)
		go func() {
			if err := openBrowser(page, link); err != nil {
				inv.note("No browser was opened (%v). Open the link yourself.", err)
			}
		}()
	}
	go func() {
		signal.Ignore(syscall.SIGTTIN) // in the background, the read then fails instead of stopping the process
		for lines := bufio.NewScanner(inv.stdin); lines.Scan() && announce(pages.Link()) == nil; {
		}
	}()
	server := &http.Server{Handler: pages, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// cockpitClient keeps one client for as long as the home keeps its token.
func cockpitClient(dir home.Dir) func() (*client.Client, error) {
	var mu sync.Mutex
	var current *client.Client
	var written time.Time
	return func() (_ *client.Client, err error) {
		mu.Lock()
		defer mu.Unlock()
		if token, missing := os.Stat(dir.Token()); missing != nil {
			current = nil
		} else if !token.ModTime().Equal(written) {
			current, written = nil, token.ModTime()
		}
		if current == nil {
			current, err = client.OpenAsCockpit(dir)
		}
		return current, err
	}
}

// openBrowser hands over a private file that leads to the link, since other users can read a program's arguments.
func openBrowser(page, link string) error {
	if err := os.WriteFile(page, fmt.Appendf(nil, `<!doctype html><meta http-equiv="refresh" content="0;url=%s">`, link), 0o600); err != nil {
		return err
	}
	opener := exec.Command(cmp.Or(os.Getenv("BROWSER"), map[string]string{"darwin": "open"}[runtime.GOOS], "xdg-open"), page)
	opener.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that Ctrl-C spares the browser
	return opener.Run()
}
