package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// cockpitFigures is what cockpit.mjs prints. Each pair is of the large case and then the small one.
type cockpitFigures struct {
	Inbox    [2]float64 `json:"inbox"`
	Sessions [2]float64 `json:"sessions"`
	Timeline longPage   `json:"timeline"`
	Diff     longPage   `json:"diff"`
	// Requests are the browser's, while it rests and while it loads. WakeUps are the Node's, likewise.
	Requests [2]float64 `json:"requests"`
	WakeUps  [2]float64 `json:"wake_ups"`
}

type longPage struct {
	Paint  [2]float64 `json:"paint"`
	Scroll [2]float64 `json:"scroll"`
}

func (b bench) cockpit() {
	large, _ := b.crowd(largeCrowd)
	defer large.Close()
	small, _ := b.crowd(smallCrowd)
	defer small.Close()
	w, c, _ := b.scriptedWorld(0)
	defer w.Close()
	f := b.browse[cockpitFigures](w, "cockpit.mjs", string(large.Home), string(small.Home), b.longSession(w, c, 5000, 20_000), b.longSession(w, c, 500, 2000))

	report("Cockpit: the inbox painted, 10,000 Sessions", "ms", f.Inbox[0], "100 Sessions", f.Inbox[1], atMost(1.5))
	report("Cockpit: the list painted, 10,000 Sessions", "ms", f.Sessions[0], "100 Sessions", f.Sessions[1], atMost(1.5))
	report("Cockpit: a 5,000-item timeline painted", "ms", f.Timeline.Paint[0], "500 items", f.Timeline.Paint[1], atMost(3))
	report("Cockpit: a scroll through it, p95", "ms", f.Timeline.Scroll[0], "500 items", f.Timeline.Scroll[1], atMost(1.5))
	report("Cockpit: a 20,000-line diff painted", "ms", f.Diff.Paint[0], "2,000 lines", f.Diff.Paint[1], atMost(3))
	report("Cockpit: a scroll through it, p95", "ms", f.Diff.Scroll[0], "2,000 lines", f.Diff.Scroll[1], atMost(1.5))
	report("Cockpit: requests in 10 s of rest", "requests", f.Requests[0], "its loading", f.Requests[1], atMost(0))
	report("Cockpit: the Node's wake-ups in that rest", "wake-ups", f.WakeUps[0], "its loading", f.WakeUps[1], atMost(0))
}

// timePages returns, for each page, its time on each home.
func (b bench) timePages(large, small *rig.World) map[string][]float64 {
	return b.browse[map[string][]float64](small, "pages.mjs", string(large.Home), string(small.Home))
}

// browse runs a script that drives Chromium, and returns what it prints.
func (b bench) browse[Figures any](w *rig.World, script string, arguments ...string) Figures {
	root := filepath.Dir(b.tools)
	drive := w.Command(filepath.Join(b.tools, "node/bin/node"), append([]string{filepath.Join(root, "internal/bench", script)}, arguments...)...)
	drive.Env, drive.Stderr = append(drive.Env, "MODULE="+root, "CHROMIUM="+must(exec.LookPath("chromium"))), os.Stderr
	return must(wire.Unmarshal[Figures](must(drive.Output())))
}

// longSession returns one whose timeline has this many items, and whose diff this many lines, 200 to a file.
func (b bench) longSession(w *rig.World, c *client.Client, items, lines int) string {
	write := fmt.Sprintf(`;; run for f in $(seq %d); do seq -f 'total := add(total, %%g, "cents") // so far' 200 > sum$f.go; done`, lines/200)
	prompt := write + strings.Repeat(" ;; say Changed **one** thing in `sum.go`, and ran the tests again.", items-2)
	created := must(c.Call(b.ctx, op.SessionCreate, op.SessionCreateInput{Project: w.Repo, Title: "Long", Prompt: prompt}))
	b.await(c, created.Accepted)
	return created.ID
}
