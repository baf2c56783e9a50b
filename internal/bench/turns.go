package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/plugins/claude"
	"github.com/maiaos/maia/plugins/codex"
	"github.com/maiaos/maia/plugins/pi"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

const (
	prompt = "Greet ;; say Hello there"
	// pause lets what one contender does after its answer finish, so that it is not charged to the next.
	pause = 150 * time.Millisecond
	// The time that Maia may add, as a share of what Codex takes alone.
	turnAllowance, launchAllowance = 0.1, 0.25
)

// timings are an agent's medians: alone, through the API, and through the command line with --json and without.
type timings struct{ direct, api, cli, narrated float64 }

func (b bench) turns() {
	turn, launch := b.timeAgent(codex.New())
	report("A later turn, API", "ms", turn.api, "Codex directly", turn.direct, atMost(1+turnAllowance))
	report("A later turn, `maia session send --json`", "ms", turn.cli, "Codex directly", turn.direct, atMost(1+turnAllowance))
	const directly = "`git worktree add` and Codex directly"
	report("A new Session to its first result, API", "ms", launch.api, directly, launch.direct, atMost(1+launchAllowance))
	report("A new Session to its first result, `maia run --json`", "ms", launch.cli, directly, launch.direct, atMost(1+launchAllowance))
	report("A new Session to its diffstat, `maia run`", "ms", launch.narrated, directly, launch.direct, atMost(1+launchAllowance))

	for _, e := range []executor.Executor{claude.New(), pi.New()} {
		theirTurn, theirLaunch := b.timeAgent(e)
		report(fmt.Sprintf("Added to a %s ms turn of %s, API", digits(theirTurn.direct), e.Manifest().Title), "ms",
			theirTurn.api-theirTurn.direct, "Codex's turn", turn.direct, atMost(turnAllowance))
		report(fmt.Sprintf("Added to a %s ms launch of %s, API", digits(theirLaunch.direct), e.Manifest().Title), "ms",
			theirLaunch.api-theirLaunch.direct, "Codex's launch", launch.direct, atMost(launchAllowance))
	}
}

// agentWorld returns a running Node with one pinned agent connected.
func (b bench) agentWorld(name string) (*rig.World, *client.Client) {
	agents := rig.Agents()
	agent := agents[slices.IndexFunc(agents, func(a rig.Agent) bool { return a.Name == name })]
	w := must(rig.NewWorld(repository(), b.Released, rig.Folders(b.tools, agent)...))
	check(w.Connect(agent))
	return w, must(w.Client())
}

func (b bench) firstTurn(w *rig.World, c *client.Client) op.Accepted {
	created := must(c.Call(b.ctx, op.SessionCreate, op.SessionCreateInput{Project: w.Repo, Prompt: prompt})).Accepted
	b.await(c, created)
	return created
}

func (b bench) timeAgent(e executor.Executor) (turn, launch timings) {
	w, c := b.agentWorld(e.Manifest().Name)
	defer w.Close()
	reference := b.newDirect(w, c, e)
	viaAPI, viaCLI, conversation := b.firstTurn(w, c).ID, b.firstTurn(w, c).ID, reference.open()
	reference.turn(conversation)
	took := medians(81,
		paused(func() float64 { return timed(func() { reference.turn(conversation) }) }),
		paused(func() float64 { return timed(func() { b.turn(c, viaAPI, prompt) }) }),
		paused(timedCommand(func() *exec.Cmd { return w.Maia("session", "send", viaCLI, "--json", prompt) })),
	)
	check(conversation.Close())
	turn = timings{direct: took[0], api: took[1], cli: took[2]}

	stopNewest := func() {
		newest := must(c.Call(b.ctx, op.SessionList, op.SessionListInput{})).Items[0]
		must(c.Call(b.ctx, op.SessionStop, op.SessionTarget{Session: newest.ID}))
	}
	run := func(flags ...string) func() float64 {
		return paused(func() float64 {
			defer stopNewest()
			return timedCommand(func() *exec.Cmd { return w.Maia(append([]string{"run", prompt}, flags...)...) })()
		})
	}
	took = medians(31,
		paused(func() float64 {
			defer func() { check(conversation.Close()) }()
			return timed(func() { conversation = reference.open(); reference.turn(conversation) })
		}),
		paused(func() float64 { defer stopNewest(); return timed(func() { b.firstTurn(w, c) }) }),
		run("--json"), run(),
	)
	return turn, timings{took[0], took[1], took[2], took[3]}
}

func paused(contender func() float64) func() float64 {
	return func() float64 {
		time.Sleep(pause)
		return contender()
	}
}

// direct drives an agent over its own stdio from this process, with the arguments and the sandbox that Maia gives it.
// There is no Node, store, cell, gRPC or snapshot.
type direct struct {
	bench
	world    *rig.World
	executor executor.Executor
	launch   executor.Launch
}

func (b bench) newDirect(w *rig.World, c *client.Client, e executor.Executor) direct {
	name := e.Manifest().Name
	executors := must(c.Call(b.ctx, op.ExecutorList, op.Surroundings{})).Items
	approved := executors[slices.IndexFunc(executors, func(e op.Executor) bool { return e.Name == name })].Approved
	root := w.Home.Path("pins", strings.TrimPrefix(approved.Digest, "sha256:"))
	launch := executor.Launch{
		AgentRoot: root, AgentProgram: filepath.Join(root, approved.Entry), Gateway: &executor.Gateway{URL: w.Model.URL, Key: rig.Key},
		Model: must(c.Call(b.ctx, op.ConnectionShow, op.ConnectionRef{Connection: name})).Model,
	}
	if approved.Interpreter != "" {
		launch.Interpreter = filepath.Join(root, approved.Interpreter)
	}
	return direct{b, w, e, launch}
}

func (d direct) open() executor.Conversation {
	name := rand.Text()
	folder := func(name string) string {
		path := filepath.Join(d.world.Dir, "direct", name)
		check(os.MkdirAll(path, 0o700))
		return path
	}
	launch := d.launch
	launch.Session, launch.Worktree, launch.VendorHome = name, folder(name), folder("vendor")
	launch.Readable, launch.Temp = []string{filepath.Join(d.world.Repo, ".git")}, folder(name+"-tmp")
	launch.Env = []string{"PATH=" + rig.SystemPath, "HOME=" + folder("home"), "TMPDIR=" + folder("tmp")}
	must(rig.Output(d.world.Command("git", "worktree", "add", "-q", "-b", "direct/"+name, launch.Worktree)))
	return must(d.executor.Open(d.ctx, launch))
}

func (d direct) turn(conversation executor.Conversation) {
	check(conversation.Run(d.ctx, executor.Turn{ID: rand.Text(), Prompt: prompt}, unheard{}))
}

type unheard struct{}

func (unheard) Thread(string)                             {}
func (unheard) Began(op.Item)                             {}
func (unheard) Delta(op.Delta)                            {}
func (unheard) Item(op.Item)                              {}
func (unheard) Steered(string)                            {}
func (unheard) Ask(context.Context, op.Request) op.Answer { return op.Answer{} }
