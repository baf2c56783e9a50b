package scenario

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

var (
	kills = flag.Int("kills", 40, "how many processes TestCrashes kills")
	seed  = flag.Uint64("seed", 1, "the seed of TestCrashes")
)

// chaos is a Node under a mixed load, whose processes are killed at random moments.
type chaos struct {
	*site
	t    *testing.T
	node *client.Client

	mu sync.Mutex
	// acknowledged holds the ID of each command that was answered with success.
	acknowledged []string
	// prompts holds what each Session was told, by the ID of the turn.
	prompts map[string]map[string]string
	// ingested holds the ID of each event that was accepted.
	ingested []string
}

func TestCrashes(t *testing.T) {
	need.Sandbox(t)
	codex := rig.Agents()[0]
	w, err := rig.NewWorld(map[string]string{"a.txt": "a\n"}, binaries.Scripted, folders(t, codex)...)
	c := &chaos{site: &site{World: w}, t: t, prompts: map[string]map[string]string{}}
	c.check(t, err)
	defer w.Close()
	c.check(t, w.Write("home/config.jsonc", `{"slots": 4}`))
	c.check(t, w.Connect(codex))
	c.maia(t, "connection", "add", "scripted", "--executor", "scripted", "--gateway", w.Model.URL)
	c.maia(t, "source", "add", "chaos", "--type", "tick", "--per-minute", "100000")
	c.node, err = w.Client()
	c.check(t, err)

	loaded, finish := context.WithCancel(t.Context())
	var users sync.WaitGroup
	for i, executor := range []string{"scripted", "scripted", "scripted", "scripted", "codex"} {
		users.Go(func() { c.use(loaded, executor, rand.New(rand.NewPCG(*seed, uint64(i)))) })
	}
	killed := c.killAtRandom(rand.New(rand.NewPCG(*seed, 99)))
	finish()
	users.Wait()

	ends := c.checkSessions()
	c.checkReceipts()
	c.checkEvents()
	c.maia(t, "node", "stop")
	if left := rig.ProcessesUnder(string(w.Home)); len(left) > 0 {
		t.Errorf("left running: %v", left)
	}
	c.maia(t, "journal", "verify")
	if ends[op.TurnCompleted] == 0 || killed["Node"] == 0 {
		t.Error("nothing was put to the test")
	}
	t.Logf("killed %v; %d commands were acknowledged; turns ended %v", killed, len(c.acknowledged), ends)
}

// killAtRandom ends only processes of this test's own home. Its pauses choose the moments; nothing waits on them.
func (c *chaos) killAtRandom(random *rand.Rand) (killed map[string]int) {
	killed = map[string]int{}
	for done := 0; done < *kills; {
		time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
		victim := []string{"Node", "Node", "plugin", "agent"}[random.IntN(4)]
		candidates := rig.ProcessesUnder(string(c.Home))
		maps.DeleteFunc(candidates, func(_ int, arguments string) bool {
			program, verb, _ := strings.Cut(arguments, " ")
			return !strings.Contains(program, "/pins/") || !strings.HasPrefix(verb, map[string]string{"plugin": "serve-executor", "agent": "app-server"}[victim])
		})
		pids := slices.Sorted(maps.Keys(candidates))
		if victim == "Node" {
			running, _ := retry(c, op.NodeStatus, op.None{})
			pids = []int{running.PID}
		}
		if len(pids) > 0 && pids[0] > 0 && syscall.Kill(pids[random.IntN(len(pids))], syscall.SIGKILL) == nil {
			killed[victim]++
			done++
		}
	}
	return killed
}

// retry calls as a careful client does: under one command ID, until a Node has answered.
func retry[In, Out any](c *chaos, o op.Op[In, Out], in In) (out Out, err error) {
	id := client.NewCommandID()
	for {
		options := []client.Option{client.WithCommandID(id)}
		if o.Risk == op.Consequential { // a preview that is refused may follow a call that was applied, so the call is still made
			preview, _ := client.Preview(c.t.Context(), c.node, o, in)
			options = append(options, client.WithConfirmation(preview.Confirmation))
		}
		out, err = client.Call(c.t.Context(), c.node, o, in, options...)
		if !client.Unanswered(err) {
			break
		}
		if _, err := rig.Output(c.Maia("node", "start")); err != nil && !strings.Contains(err.Error(), "exit status 69") { // it was killed again
			c.t.Error(err)
			return out, err
		}
	}
	if err == nil && o.Writes() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.acknowledged = append(c.acknowledged, id)
	} else if op.Is(err, op.Internal) || op.Is(err, op.StoreFailed) || op.Is(err, op.Timeout) {
		c.t.Errorf("%s: %v", o.Name, err)
	}
	return out, err
}

// use is one person, who works with one Session after another.
func (c *chaos) use(loaded context.Context, executor string, random *rand.Rand) {
	for loaded.Err() == nil {
		created, err := retry(c, op.SessionCreate, op.SessionCreateInput{Project: c.Repo, Executor: executor, Title: "Chaos"})
		if err != nil {
			c.t.Errorf("create: %v", err)
			return
		}
		prompts, target := map[string]string{}, op.SessionTarget{SessionRef: op.SessionRef{Session: created.ID}}
		for i := 0; i < 40 && loaded.Err() == nil; i++ {
			c.act(executor, target, prompts, random)
		}
		c.rest(target)
		c.mu.Lock()
		c.prompts[created.ID] = prompts
		c.mu.Unlock()
		if random.IntN(2) == 0 {
			_, _ = retry(c, op.SessionArchive, op.SessionArchiveInput{SessionTarget: target})
		}
	}
}

// act takes one step. A refusal is no fault: the step may not fit the moment.
func (c *chaos) act(executor string, target op.SessionTarget, prompts map[string]string, random *rand.Rand) {
	switch step := random.IntN(20); {
	case step < 9:
		mark := "mark-" + client.NewCommandID()
		script := map[string]string{
			"codex":    "say " + mark,
			"scripted": fmt.Sprintf("model say %[1]s ;; run echo > %[1]s ;; stream 10 5ms ;; say %[1]s", mark),
		}[executor]
		if step == 0 && executor == "scripted" {
			script = "ask Go on? ;; " + script
		}
		if accepted, err := retry(c, op.SessionSend, op.SessionSendInput{SessionTarget: target, Prompt: ";; " + script}); err == nil {
			prompts[accepted.Turn] = mark
		}
	case step < 10:
		c.ingest()
	case step < 12:
		_, _ = retry(c, op.SessionRename, op.SessionRenameInput{SessionTarget: target, Title: "Renamed"})
	case step < 13:
		_, _ = retry(c, op.SessionInterrupt, op.TurnRef{SessionTarget: target})
	case step < 14:
		_, _ = retry(c, op.SessionStop, target)
		_, _ = retry(c, op.SessionResume, op.SessionResumeInput{SessionTarget: target})
	case step < 16:
		c.rest(target)
		_, _ = retry(c, op.SessionMerge, op.SessionMergeInput{SessionTarget: target})
	default:
		c.rest(target)
	}
}

// rest answers the Session's questions until it has no work. One that is stuck runs into the timeout.
func (c *chaos) rest(target op.SessionTarget) {
	for {
		session, err := retry(c, op.SessionWait, op.SessionWaitInput{SessionRef: target.SessionRef, Attention: true, Patience: op.Patience{Timeout: "60s"}})
		if err != nil || session.Attention != op.NeedsAnswer {
			return
		}
		asked, _ := retry(c, op.ApprovalList, op.ApprovalListInput{Session: target.Session, Paging: op.Paging{Limit: op.MaxPageSize}})
		for _, question := range asked.Items {
			if question.State == op.Waiting {
				_, _ = retry(c, op.ApprovalAnswer, op.ApprovalAnswerInput{ApprovalRef: op.ApprovalRef{Approval: question.ID}, Answer: "yes"})
			}
		}
	}
}

func all[In, Item any](c *chaos, o op.Op[In, op.Page[Item]], in func(op.Paging) In) (items []Item) {
	for paging := (op.Paging{Limit: op.MaxPageSize}); ; {
		page, err := retry(c, o, in(paging))
		c.check(c.t, err)
		if items = append(items, page.Items...); page.Next == nil {
			return items
		}
		paging.Cursor = *page.Next
	}
}

func (c *chaos) checkSessions() map[op.TurnState]int {
	reached := map[string]int{}
	for _, request := range c.Model.Requests() {
		reached[request.Prompt[strings.LastIndexByte(request.Prompt, ' ')+1:]]++
	}
	made := 0
	for _, state := range op.SessionState("").Values() {
		made += len(all(c, op.SessionList, func(p op.Paging) op.SessionListInput {
			return op.SessionListInput{State: op.SessionState(state), Paging: p}
		}))
	}
	if made != len(c.prompts) {
		c.t.Errorf("there are %d Sessions, and %d were acknowledged", made, len(c.prompts))
	}

	ends := map[op.TurnState]int{}
	for id, prompts := range c.prompts {
		ref := op.SessionRef{Session: id}
		said, parked := map[string]int{}, map[string]bool{}
		for _, record := range all(c, op.SessionLog, func(p op.Paging) op.SessionLogInput { return op.SessionLogInput{SessionRef: ref, Paging: p} }) {
			if item := cmp.Or(record.Item, &op.Item{}); item.Kind == op.MessageItem {
				said[item.Text]++
				parked[record.Turn] = parked[record.Turn] || strings.HasPrefix(item.Text, "Heard:") // then the answer replaced its script
			}
		}
		turns := all(c, op.SessionTurns, func(p op.Paging) op.SessionTurnsInput { return op.SessionTurnsInput{SessionRef: ref, Paging: p} })
		if len(turns) != len(prompts) {
			c.t.Errorf("%s has %d turns, and %d were acknowledged", id, len(turns), len(prompts))
		}
		for _, turn := range turns {
			ends[turn.State]++
			mark, least := prompts[turn.ID], 0
			if turn.State == op.TurnCompleted && !parked[turn.ID] {
				least = 1
			}
			if mark == "" || !turn.State.Ended() || min(reached[mark], said[mark]) < least || max(reached[mark], said[mark]) > 1 {
				c.t.Errorf("%s is %s; its prompt %q reached the model %d times, and its reply is stored %d times", turn.ID, turn.State, mark, reached[mark], said[mark])
			}
		}
	}
	return ends
}

// ingest sends one event twice, as a sender that missed the answer would.
func (c *chaos) ingest() {
	in := op.EventIngestInput{Source: "chaos", NewEvent: op.NewEvent{Type: "tick", ID: client.NewCommandID()}}
	if _, err := retry(c, op.EventIngest, in); err == nil {
		_, _ = retry(c, op.EventIngest, in)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.ingested = append(c.ingested, in.ID)
	}
}

func (c *chaos) checkEvents() {
	var stored []string
	for _, event := range all(c, op.SourceEvents, func(p op.Paging) op.SourceEventsInput {
		return op.SourceEventsInput{SourceRef: op.SourceRef{Source: "chaos"}, Paging: p}
	}) {
		stored = append(stored, event.ID)
	}
	if !slices.Equal(slices.Sorted(slices.Values(stored)), slices.Sorted(slices.Values(c.ingested))) {
		c.t.Errorf("%d events are stored, and %d were accepted", len(stored), len(c.ingested))
	}
}

func (c *chaos) checkReceipts() {
	applied, open := map[string]int{}, map[int64]string{}
	for _, receipt := range slices.Backward(all(c, op.ReceiptList, func(p op.Paging) op.JournalQuery { return op.JournalQuery{Paging: p} })) {
		delete(open, receipt.Settles)
		switch receipt.Outcome {
		case op.Applied:
			applied[receipt.CommandID]++
		case op.Intended:
			open[receipt.Seq] = receipt.Operation
		}
	}
	for _, id := range c.acknowledged {
		if applied[id] != 1 {
			c.t.Errorf("the acknowledged command %s has %d receipts", id, applied[id])
		}
	}
	if len(open) > 0 {
		c.t.Errorf("intents that were never settled: %v", open)
	}
}
