package main

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/plugins/codex"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

const (
	benchModel = "gpt-5.5"
	prompt     = "Greet ;; say Hello there"
	// pause lets what one contender does after its answer finish, so that it is not charged to the next.
	pause = 150 * time.Millisecond
)

func (b bench) turns() {
	agents := filepath.Join(b.tools, "codex", "node_modules", ".bin")
	w := must(rig.NewWorld(project(), b.Released, agents))
	defer w.Close()
	must(rig.Output(w.Maia("connection", "add", "bench", "--executor", "codex", "--gateway", w.Model.URL, "--model", benchModel)))
	must(rig.Output(w.Maia("executor", "approve", "codex", "--yes")))
	c := must(w.Client())
	reference := direct{b, w, codex.New(), must(pin.Find(codex.New().Manifest().Agent, agents))}

	create := func() op.Accepted {
		created := must(client.Call(b.ctx, c, op.SessionCreate, op.SessionCreateInput{Project: w.Repo, Prompt: prompt})).Accepted
		b.await(c, created)
		return created
	}
	viaAPI, viaCLI, conversation := create().ID, create().ID, reference.open()
	reference.turn(conversation)
	took := medians(30,
		paused(func() float64 { return timed(func() { reference.turn(conversation) }) }),
		paused(func() float64 { return timed(func() { b.turn(c, viaAPI, prompt) }) }),
		paused(timedCommand(func() *exec.Cmd { return w.Maia("session", "send", viaCLI, "--json", prompt) })),
	)
	check(conversation.Close())
	report("A later turn, API", "ms", took[1], "Codex directly", took[0], atMost(1.1))
	report("A later turn, `maia session send --json`", "ms", took[2], "Codex directly", took[0], atMost(1.1))

	stopNewest := func() {
		newest := must(client.Call(b.ctx, c, op.SessionList, op.SessionListInput{})).Items[0]
		must(client.Call(b.ctx, c, op.SessionStop, op.SessionTarget{SessionRef: op.SessionRef{Session: newest.ID}}))
	}
	took = medians(20,
		paused(func() float64 {
			defer func() { check(conversation.Close()) }()
			return timed(func() { conversation = reference.open(); reference.turn(conversation) })
		}),
		paused(func() float64 { defer stopNewest(); return timed(func() { create() }) }),
		paused(func() float64 {
			defer stopNewest()
			return timedCommand(func() *exec.Cmd { return w.Maia("run", prompt) })()
		}),
	)
	const directly = "`git worktree add` and Codex directly"
	report("A new Session to its first result, API", "ms", took[1], directly, took[0], atMost(1.25))
	report("A new Session, `maia run` with its diffstat", "ms", took[2], directly, took[0], atMost(1.25))
}

func paused(contender func() float64) func() float64 {
	return func() float64 {
		time.Sleep(pause)
		return contender()
	}
}

// direct drives an agent over its own stdio from this process, with the arguments that Maia gives it.
// There is no Node, store, cell, gRPC or snapshot.
type direct struct {
	bench
	world    *rig.World
	executor executor.Executor
	agent    pin.Package
}

func (d direct) open() executor.Conversation {
	name := rand.Text()
	folder := func(name string) string {
		path := filepath.Join(d.world.Dir, "direct", name)
		check(os.MkdirAll(path, 0o700))
		return path
	}
	worktree := folder(name)
	must(rig.Output(d.world.Command("git", "worktree", "add", "-q", "-b", "direct/"+name, worktree)))
	return must(d.executor.Open(d.ctx, executor.Launch{
		Worktree: worktree, Grants: executor.Grants{Readable: []string{filepath.Join(d.world.Repo, ".git")}, Temp: folder(name + "-tmp")},
		Env:       []string{"PATH=" + rig.SystemPath, "HOME=" + folder("home"), "TMPDIR=" + folder("tmp")},
		AgentRoot: d.agent.Path, AgentProgram: filepath.Join(d.agent.Path, d.agent.Entry), VendorHome: folder("vendor"),
		Gateway: &executor.Gateway{URL: d.world.Model.URL}, Model: benchModel,
	}))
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
