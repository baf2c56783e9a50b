package scenario

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/internal/fakegithub"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

var soak = flag.Duration("soak", 0, "how long TestSoak runs; 20m is enough")

const (
	soakSessions = 200
	// soakSettings keeps everything for about a minute.
	soakSettings = `{"slots": 215, "keep": {"receipts_days": 0.0007, "events_days": 0.0007, "content_days": 0.0007, "trace_days": 0.0007,
		"merged_worktree_days": 0.0007, "idle_worktree_days": 0.0014}}`
	// soakGitConfig does the same for git, which would keep a snapshot's objects for weeks.
	soakGitConfig = "[gc]\nauto = 256\npruneExpire = 2.minutes.ago\n[gc \"refs/maia/*\"]\nreflogExpire = 1.minute.ago\nreflogExpireUnreachable = 1.minute.ago\n"
)

// TestSoak holds a steady, mixed load, and wants all that the Node uses to level off. Its pauses set the load's pace.
func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("give it a length, as in -soak 20m")
	}
	need.Sandbox(t)
	w, err := rig.NewWorld(map[string]string{"a.txt": "a\n"}, binaries.Scripted)
	c := &chaos{site: &site{World: w}, t: t}
	c.check(t, err)
	defer func() { c.check(t, w.Close()) }()
	c.check(t, w.Write("home/config.jsonc", soakSettings))
	c.check(t, w.Write("user/.gitconfig", rig.GitConfig+soakGitConfig))
	c.maia(t, "connection", "add", "scripted", "--executor", "scripted")
	c.maia(t, "source", "add", "chaos", "--type", "tick")
	c.maia(t, "routine", "create", "event", "--source", "chaos", "--event", "tick", "--gate-command", "echo go", "--max-chain", "1000000", "--yes", "--", ";; say Fired")
	c.maia(t, "routine", "create", "cron", "--cron", "* * * * *", "--yes", "--", ";; say Fired")
	deliver := c.webhook()
	c.node, err = w.Client()
	c.check(t, err)

	loaded, finish := context.WithTimeout(t.Context(), *soak)
	defer finish()
	var load sync.WaitGroup
	every := func(ctx context.Context, mean time.Duration, act func()) {
		load.Go(func() {
			for ctx.Err() == nil {
				select {
				case <-time.After(rand.N(2 * mean)):
					act()
				case <-ctx.Done():
				}
			}
		})
	}
	for range soakSessions {
		every(loaded, 30*time.Second, c.worker(loaded))
	}
	every(loaded, 10*time.Second, c.ingest)
	var delivered, plugins, nodes int // each has one writer
	every(loaded, time.Second/2, func() { delivered += deliver() })
	every(loaded, time.Second, func() { glance(loaded, c, op.EventWatch, op.EventWatchInput{}) })
	every(loaded, 2*time.Second, func() { _, _ = rig.Output(c.Maia("dashboard", "--plain")) }) // it may meet a killed Node
	every(loaded, 5*time.Second, func() { plugins += c.killPlugin() })
	// A Node that is killed starts afresh, which would hide a leak. So the last one lives for three quarters of the time.
	early, endKills := context.WithTimeout(loaded, *soak/4)
	defer endKills()
	every(early, *soak/20, func() {
		if running, err := retry(c, op.NodeStatus, op.None{}); err == nil && syscall.Kill(running.PID, syscall.SIGKILL) == nil {
			nodes++
		}
	})
	uses := map[string][]float64{}
	for tick := time.Tick(*soak / 60); loaded.Err() == nil; <-tick {
		c.sample(uses)
	}
	load.Wait()
	c.checkLevel(uses)
	t.Logf("%d webhooks, %d events, %d plugins and %d Nodes killed, %d commands", delivered, len(c.ingested), plugins, nodes, len(c.acknowledged))
	if min(delivered, plugins, nodes) == 0 {
		t.Error("a part of the load never came")
	}
	for _, routine := range []string{"event", "cron"} {
		if fires := c.maia(t, "routine", "fires", routine, "--json"); !strings.Contains(fires, `"run":"run_`) {
			t.Errorf("the Routine %s has no recent Run: %s", routine, fires)
		}
	}
	c.maia(t, "journal", "verify")
}

// worker returns one person's next step: a turn that they glance at, and now and then a new Session in place of the last.
func (c *chaos) worker(loaded context.Context) func() {
	var target op.SessionTarget
	return func() {
		if target.Session != "" && rand.N(20) == 0 {
			_, _ = retry(c, op.SessionArchive, op.SessionArchiveInput{SessionTarget: target})
			target.Session = ""
		}
		if target.Session == "" {
			created, _ := retry(c, op.SessionCreate, op.SessionCreateInput{Project: c.Repo, Title: "Soak"})
			target.Session = created.ID
		}
		prompt := ";; stream 20 50ms ;; run date > a.txt; seq 2000 ;; say Done"
		if _, err := retry(c, op.SessionSend, op.SessionSendInput{SessionTarget: target, Prompt: prompt}); err != nil {
			c.t.Errorf("send: %v", err)
		}
		glance(loaded, c, op.SessionAttach, op.SessionAttachInput{SessionRef: target.SessionRef, Stay: true})
		c.rest(target)
	}
}

// glance follows a stream, and leaves it without a word.
func glance[In, Out any](ctx context.Context, c *chaos, o op.Op[In, Out], in In) {
	ctx, leave := context.WithTimeout(ctx, rand.N(3*time.Second))
	defer leave()
	c.node.Stream(ctx, o, in)(func(Out, error) bool { return true })
}

// webhook sets the GitHub connector up, and returns what posts it a signed delivery.
func (c *chaos) webhook() func() (accepted int) {
	examples, err := os.ReadFile(need.Tool(c.t, "webhooks/node_modules/@octokit/webhooks-examples/api.github.com/index.json"))
	c.check(c.t, err)
	payload := []byte(gjson.GetBytes(examples, `#(name=="issues").examples.#(action=="labeled")|@ugly`).Raw)
	configure := c.Maia("extension", "configure", "github", "--yes", "--json", "--secret", "webhook", "--set", `repositories=["Codertocat/Hello-World"]`)
	configure.Stdin = strings.NewReader(fakegithub.WebhookSecret)
	said, err := rig.Output(configure)
	c.check(c.t, err)
	return func() int {
		// An error is a Node that was just killed.
		answer, _ := fakegithub.Deliver(gjson.Get(said, "result.url").Str, "issues", client.NewCommandID(), payload, nil)
		return strings.Count(answer, "202")
	}
}

func (c *chaos) killPlugin() (killed int) {
	for pid, arguments := range rig.ProcessesUnder(string(c.Home)) { // a map's order is random
		program, verb, _ := strings.Cut(arguments, " ")
		if strings.Contains(program, "/pins/") && strings.HasPrefix(verb, "serve-executor") && syscall.Kill(pid, syscall.SIGKILL) == nil {
			return 1
		}
	}
	return 0
}

func (c *chaos) sample(uses map[string][]float64) {
	now := map[string]float64{"processes": float64(len(rig.ProcessesUnder(string(c.Home))))}
	measured, _ := retry(c, op.NodeMetrics, op.None{})
	for _, m := range measured.Metrics {
		if slices.Contains([]string{"maia_sessions_total", "maia_activations", "go_goroutines", "go_gc_heap_live_bytes", "process_resident_memory_bytes", "process_open_fds"}, m.Name) {
			now[m.Name] = m.Samples[0].Value
		}
	}
	// A Node waits for each of its children with a goroutine and a descriptor. A cell that it adopted is not its child, so
	// both would rise for as long as those are being replaced.
	running, _ := retry(c, op.NodeStatus, op.None{})
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", running.PID)) // the pattern is valid
	for _, thread := range threads {
		listed, _ := os.ReadFile(thread) // it may have ended
		children := float64(len(bytes.Fields(listed)))
		now["go_goroutines"] -= children
		now["process_open_fds"] -= children
	}
	for name, folder := range map[string]string{"state": c.Home.Path("state"), "work": c.Home.Path("work"), "repository": c.Repo} {
		_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error { // files come and go meanwhile
			if err == nil {
				now["bytes in "+name] += float64(info.Sys().(*syscall.Stat_t).Blocks * 512)
			}
			return nil
		})
	}
	for name, value := range now {
		uses[name] = append(uses[name], value)
	}
}

// checkLevel compares the median of the last sixth of the time with that of the fourth. No Session is ever deleted, so each
// new one may add a little disk.
func (c *chaos) checkLevel(uses map[string][]float64) {
	const keptOfASession = 64 << 10
	sixths := func(name string) (medians [6]float64) {
		for i, all := 0, uses[name]; i < 6; i++ {
			part := slices.Sorted(slices.Values(all[i*len(all)/6 : (i+1)*len(all)/6]))
			medians[i] = part[len(part)/2]
		}
		return medians
	}
	made := sixths("maia_sessions_total")
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		used := sixths(name)
		c.t.Logf("%-32s %10.0f", name, used)
		allowed := 1.15 * used[3]
		if strings.HasPrefix(name, "bytes in") {
			allowed = max(allowed, used[3]+keptOfASession*(made[5]-made[3]))
		}
		if used[5] > allowed && name != "maia_sessions_total" {
			c.t.Errorf("%s has not levelled off", name)
		}
	}
	if live := sixths("maia_activations")[5]; live < 0.9*soakSessions {
		c.t.Errorf("only %.0f Sessions were live", live)
	}
}
