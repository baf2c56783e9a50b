package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// listed is how many Sessions, and how many of the peer's workflows, a list or a start finds.
const listed = 20

// repository has 200 small files.
func repository() map[string]string {
	files := map[string]string{}
	for i := range 200 {
		files[fmt.Sprintf("pkg%d/file%d.txt", i%20, i)] = fmt.Sprintf("line %d\n", i)
	}
	return files
}

// scriptedWorld returns a running Node with idle Sessions of the scripted executor.
func (b bench) scriptedWorld(sessions int) (w *rig.World, c *client.Client, ids []string) {
	w = must(rig.NewWorld(repository(), b.Scripted))
	check(w.Write("home/config.jsonc", `{"slots": `+strconv.Itoa(max(sessions, 16))+`}`))
	must(rig.Output(w.Maia("connection", "add", "bench", "--executor", "scripted")))
	c = must(w.Client())
	for i := range sessions {
		in := op.SessionCreateInput{Project: w.Repo, Title: "Task " + strconv.Itoa(i)}
		ids = append(ids, must(c.Call(b.ctx, op.SessionCreate, in)).ID)
	}
	return w, c, ids
}

// stocked returns the released binary's commands for a home with Sessions in it, and a peer with as many workflows.
// Neither is running.
func (b bench) stocked() (w *rig.World, maia func(...string) *exec.Cmd, p *peer) {
	w, c, ids := b.scriptedWorld(listed)
	p = b.newPeer(w)
	p.start()
	for _, id := range ids {
		b.turn(c, id, "Work ;; say Done")
		check(p.startWorkflow(id))
	}
	must(rig.Output(w.Maia("node", "stop")))
	p.stop()
	uncache(b.Released + "/maia")
	uncache(p.program)
	return w, func(args ...string) *exec.Cmd { return w.Command(b.Released+"/maia", args...) }, p
}

// uncache has a program read from the disk again, as after a boot. One that was just written is cached in a way that starts faster.
func uncache(program string) {
	file := must(os.Open(program))
	defer file.Close()
	check(file.Sync())
	must(rig.Output(exec.Command("dd", "if="+program, "iflag=nocache", "count=0")))
}

func (b bench) send(c *client.Client, session, prompt string) op.Accepted {
	target := op.SessionTarget{Session: session}
	return must(c.Call(b.ctx, op.SessionSend, op.SessionSendInput{SessionTarget: target, Prompt: prompt}))
}

func (b bench) turn(c *client.Client, session, prompt string) { b.await(c, b.send(c, session, prompt)) }

func (b bench) await(c *client.Client, accepted op.Accepted) {
	in := op.SessionWaitInput{Session: accepted.ID, Turn: accepted.Turn}
	if turn := must(c.Call(b.ctx, op.SessionWait, in)).Turn; turn.State != op.TurnCompleted {
		check(fmt.Errorf("a turn was %s: %w", turn.State, turn.Failure))
	}
}

func (b bench) list() {
	w, maia, p := b.stocked()
	defer w.Close()
	must(rig.Output(maia("node", "start")))
	p.start()
	defer p.stop()
	took := medians(100,
		timedCommand(func() *exec.Cmd { return maia("session", "list") }),
		timedCommand(func() *exec.Cmd { return maia("version") }),
		timedCommand(p.list))
	report("`maia session list`", "ms", took[0], peerName+"'s list", took[2], atMost(1.0/8))
	report("`maia session list`", "ms", took[0], "`maia version`", took[1], atMost(2))
}

func (b bench) start() {
	w, maia, p := b.stocked()
	defer w.Close()
	took := medians(15,
		func() float64 {
			defer func() { must(rig.Output(maia("node", "stop"))) }()
			return timed(func() {
				must(rig.Output(maia("node", "start")))
				must(must(w.Client()).Call(b.ctx, op.SessionList, op.SessionListInput{}))
			})
		},
		func() float64 {
			defer p.stop()
			return timed(p.start)
		})
	report("Node start, to a first list", "ms", took[0], peerName, took[1], atMost(1.0/3))

	must(rig.Output(maia("node", "start")))
	pid := must(must(w.Client()).Call(b.ctx, op.NodeStatus, op.None{})).PID
	p.start()
	defer p.stop()
	const settle, idle = 5 * time.Second, 10 * time.Second
	wakeUps := func(pid int) float64 { return procField(pid, "task/*/status", "voluntary_ctxt_switches") }
	time.Sleep(settle)
	ours, theirs := wakeUps(pid), wakeUps(p.server.Process.Pid)
	time.Sleep(idle)
	for _, m := range [][2]string{{"Idle memory (PSS)", "Pss"}, {"Idle memory, without the pages of files", "Pss_Anon"}} {
		report(m[0], "MiB", mebibytes(pid, m[1]), peerName, mebibytes(p.server.Process.Pid, m[1]), atMost(1.0/5))
	}
	report("Idle wake-ups", "in 10 s", wakeUps(pid)-ours, peerName, wakeUps(p.server.Process.Pid)-theirs, atMost(0))
}
