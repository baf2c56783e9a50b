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

	// Each of these has one writer, and is read once that has finished.
	inboxes []inbox
	plans   []startedPlan
}

func TestCrashes(t *testing.T) {
	need.Sandbox(t)
	codex := rig.Agents()[0]
	w, err := rig.NewWorld(map[string]string{"a.txt": "a\n"}, binaries.Scripted, folders(t, codex)...)
	c := &chaos{site: &site{World: w}, t: t, prompts: map[string]map[string]string{}}
	c.check(t, err)
	defer func() { c.check(t, w.Close()) }()
	c.check(t, w.Write("home/config.jsonc", `{"slots": 4}`))
	c.check(t, w.Connect(codex))
	c.maia(t, "connection", "add", "scripted", "--executor", "scripted", "--gateway", w.Model.URL)
	c.maia(t, "source", "add", "chaos", "--type", "tick", "--per-minute", "100000")
	c.maia(t, "project", "guard", "--wakes-per-minute", "100000", "--messages-per-minute", "100000", "--yes")
	c.addRoutine()
	c.node, err = w.Client()
	c.check(t, err)

	c.ingest() // on a slow machine, the clients may get to none
	loaded, finish := context.WithCancel(t.Context())
	var users sync.WaitGroup
	for i, executor := range []string{"scripted", "scripted", "scripted", "scripted", "codex"} {
		users.Go(func() { c.use(loaded, executor, rand.New(rand.NewPCG(*seed, uint64(i)))) })
	}
	users.Go(func() { c.correspond(loaded, rand.New(rand.NewPCG(*seed, 97))) })
	users.Go(func() { c.delegate(loaded, rand.New(rand.NewPCG(*seed, 98))) })
	killed := c.killAtRandom(rand.New(rand.NewPCG(*seed, 99)))
	finish()
	users.Wait()

	mail := c.checkMail()
	ticks := c.checkTicks()
	tasks, taskSessions := c.checkPlans(ticks)
	ends := c.checkSessions(2*len(c.inboxes) + taskSessions + ticks)
	c.checkReceipts()
	c.checkEvents()
	c.maia(t, "node", "stop")
	if left := rig.ProcessesUnder(string(w.Home)); len(left) > 0 {
		t.Errorf("left running: %v", left)
	}
	c.maia(t, "journal", "verify")
	if ends[op.TurnCompleted] == 0 || mail[op.MessageDone] == 0 || tasks[op.WorkDone] == 0 || killed["Node"] == 0 {
		t.Error("nothing was put to the test")
	}
	t.Logf("killed %v; %d commands were acknowledged; turns ended %v, messages %v, Tasks %v", killed, len(c.acknowledged), ends, mail, tasks)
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
			preview, _ := c.node.Preview(c.t.Context(), o, in)
			options = append(options, client.WithConfirmation(preview.Confirmation))
		}
		out, err = c.node.Call(c.t.Context(), o, in, options...)
		if !client.Unanswered(err) {
			break
		}
		if !c.revive() {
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

// revive starts a Node, and reports whether another call is worth making.
func (c *chaos) revive() bool {
	if _, err := rig.Output(c.Maia("node", "start")); err != nil && !strings.Contains(err.Error(), "exit status 69") { // it was killed again
		c.t.Error(err)
		return false
	}
	return true
}

// use is one person, who works with one Session after another.
func (c *chaos) use(loaded context.Context, executor string, random *rand.Rand) {
	for loaded.Err() == nil {
		created, err := retry(c, op.SessionCreate, op.SessionCreateInput{Project: c.Repo, Executor: executor, Title: "Chaos"})
		if err != nil {
			c.t.Errorf("create: %v", err)
			return
		}
		prompts, target := map[string]string{}, op.SessionTarget{Session: created.ID}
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
		session, err := retry(c, op.SessionWait, op.SessionWaitInput{SessionRef: target.SessionRef, Attention: true, Timeout: "60s"})
		if err != nil || session.Attention != op.NeedsAnswer {
			return
		}
		asked, _ := retry(c, op.ApprovalList, op.ApprovalListInput{Session: target.Session, Limit: op.MaxPageSize})
		for _, question := range asked.Items {
			if question.State == op.Waiting {
				_, _ = retry(c, op.ApprovalAnswer, op.ApprovalAnswerInput{Approval: question.ID, Answer: "yes"})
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

// marks returns the last word of each request that reached the model, in order, and how often each did. The model is
// never killed, so it is a witness apart from the Node's own records.
func (c *chaos) marks() (inOrder []string, reached map[string]int) {
	reached = map[string]int{}
	for _, request := range c.Model.Requests() {
		mark := request.Prompt[strings.LastIndexByte(request.Prompt, ' ')+1:]
		inOrder = append(inOrder, mark)
		reached[mark]++
	}
	return inOrder, reached
}

func (c *chaos) turns(session string) []op.Turn {
	turns := all(c, op.SessionTurns, func(p op.Paging) op.SessionTurnsInput {
		return op.SessionTurnsInput{Session: session, Paging: p}
	})
	slices.SortFunc(turns, func(a, b op.Turn) int { return cmp.Compare(a.Number, b.Number) })
	return turns
}

func (c *chaos) log(session op.SessionRef) []op.Record {
	return all(c, op.SessionLog, func(p op.Paging) op.SessionLogInput { return op.SessionLogInput{SessionRef: session, Paging: p} })
}

// checkSessions is told how many Sessions the mail and the plans account for.
func (c *chaos) checkSessions(others int) map[op.TurnState]int {
	_, reached := c.marks()
	made := 0
	for _, state := range op.SessionState("").Values() {
		made += len(all(c, op.SessionList, func(p op.Paging) op.SessionListInput {
			return op.SessionListInput{State: op.SessionState(state), Paging: p}
		}))
	}
	if made != len(c.prompts)+others {
		c.t.Errorf("there are %d Sessions, and %d were acknowledged", made, len(c.prompts)+others)
	}

	ends := map[op.TurnState]int{}
	for id, prompts := range c.prompts {
		said, parked := map[string]int{}, map[string]bool{}
		for _, record := range c.log(op.SessionRef{Session: id}) {
			if item := cmp.Or(record.Item, &op.Item{}); item.Kind == op.MessageItem {
				said[item.Text]++
				parked[record.Turn] = parked[record.Turn] || strings.HasPrefix(item.Text, "Heard:") // then the answer replaced its script
			}
		}
		turns := c.turns(id)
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
	in := op.EventIngestInput{Source: "chaos", Type: "tick", ID: client.NewCommandID()}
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
		return op.SourceEventsInput{Source: "chaos", Paging: p}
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

// inbox is what one Session was sent.
type inbox struct {
	op.SessionTarget
	// acknowledged holds the mark of each message whose sender was given an ID, in order.
	acknowledged []string
	// doubtful holds those whose sender, an agent, got no answer and did not try again.
	doubtful map[string]bool
}

// letter is a script that shows the model its mark. Its last step takes up the heading of the next message.
func letter(mark string) string { return ";; model say " + mark + " ;; stream 5 5ms ;; say Read" }

func markOf(m op.Message) string { return strings.Fields(m.Text)[3] }

// correspond sends mail to one Session after another, as a person and through a peer.
func (c *chaos) correspond(loaded context.Context, random *rand.Rand) {
	for loaded.Err() == nil {
		var pair [2]op.SessionTarget
		for i := range pair {
			created, err := retry(c, op.SessionCreate, op.SessionCreateInput{Project: c.Repo, Executor: "scripted", Title: "Mail"})
			if err != nil {
				c.t.Errorf("create: %v", err)
				return
			}
			pair[i].Session = created.ID
		}
		box := inbox{SessionTarget: pair[0], doubtful: map[string]bool{}}
		for i := 0; i < 20 && loaded.Err() == nil; i++ {
			c.post(&box, pair[1], random)
		}
		c.inboxes = append(c.inboxes, box)
	}
}

func (c *chaos) post(box *inbox, peer op.SessionTarget, random *rand.Rand) {
	mark := "mark-" + client.NewCommandID()
	switch step := random.IntN(20); {
	case step < 11:
		if _, err := retry(c, op.MessageSend, op.MessageSendInput{Session: box.Session, Text: letter(mark)}); err != nil {
			c.t.Errorf("a message to %s: %v", box.Session, err)
			return
		}
		box.acknowledged = append(box.acknowledged, mark)
	case step < 14:
		text := strings.ReplaceAll(letter(mark), ";", `\u003b`) // or the peer would take the steps for its own
		prompt := fmt.Sprintf(`;; call message.send {"session":%q,"text":"%s"}`, box.Session, text)
		accepted, _ := retry(c, op.SessionSend, op.SessionSendInput{SessionTarget: peer, Prompt: prompt})
		sender, _ := retry(c, op.SessionWait, op.SessionWaitInput{SessionRef: peer.SessionRef, Turn: accepted.Turn, Timeout: "60s"})
		if sender.Turn != nil && strings.HasPrefix(sender.Turn.Reply, `{"id":"message_`) {
			box.acknowledged = append(box.acknowledged, mark)
		} else {
			box.doubtful[mark] = true
		}
	case step < 15:
		_, _ = retry(c, op.SessionStop, box.SessionTarget)
		_, _ = retry(c, op.SessionResume, op.SessionResumeInput{SessionTarget: box.SessionTarget})
	default:
		c.rest(box.SessionTarget)
	}
}

// closedMail returns an inbox, oldest first, once every message is done or dead. A Session is at rest while its mail
// waits out the pause after a failure, so this follows the events.
func (c *chaos) closedMail(box inbox) (messages []op.Message) {
	closed := func() bool {
		messages = all(c, op.MessageInbox, func(p op.Paging) op.MessageInboxInput {
			return op.MessageInboxInput{SessionRef: box.SessionRef, Paging: p}
		})
		slices.Reverse(messages)
		return !slices.ContainsFunc(messages, func(m op.Message) bool { return m.State != op.MessageDone && m.State != op.MessageDead })
	}
	newest, err := retry(c, op.EventList, op.JournalQuery{Limit: 1})
	if c.check(c.t, err); closed() {
		return messages
	}
	bounded, cancel := context.WithTimeout(c.t.Context(), 3*time.Minute) // longer than all of one message's pauses
	defer cancel()
	for event, err := range c.node.Stream(bounded, op.EventWatch, op.EventWatchInput{From: newest.Items[0].Seq}) {
		if err == nil && event.Subject == box.Session && closed() {
			return messages
		}
	}
	c.t.Fatalf("mail to %s is stuck: %+v", box.Session, messages)
	return nil
}

func (c *chaos) checkMail() map[op.MessageState]int {
	ends := map[op.MessageState]int{}
	for _, box := range c.inboxes {
		messages := c.closedMail(box)
		var stored []string
		for _, m := range messages {
			stored = append(stored, markOf(m))
			ends[m.State]++
		}
		if sure := slices.DeleteFunc(slices.Clone(stored), func(mark string) bool { return box.doubtful[mark] }); !slices.Equal(sure, box.acknowledged) {
			c.t.Errorf("the inbox of %s has %v, and %v were acknowledged", box.Session, sure, box.acknowledged)
		}
		heard, reached := c.marks()
		heard = slices.DeleteFunc(heard, func(mark string) bool { return !slices.Contains(stored, mark) })
		if once := slices.DeleteFunc(stored, func(mark string) bool { return reached[mark] == 0 }); !slices.Equal(heard, once) {
			c.t.Errorf("%s acted on %v, and not on %v once each, in order", box.Session, heard, once)
		}
		c.checkDeliveries(box, messages, reached)
		c.checkDeadLetters(box, messages)
	}
	return ends
}

// checkDeliveries holds each message's end to the turns whose prompts had it.
func (c *chaos) checkDeliveries(box inbox, messages []op.Message, reached map[string]int) {
	prompts := map[string]string{}
	for _, record := range c.log(box.SessionRef) {
		if record.Item != nil && record.Item.Kind == op.PromptItem {
			prompts[record.Turn] = record.Item.Text
		}
	}
	turns := c.turns(box.Session)
	for _, m := range messages {
		var carriers []op.TurnState
		var last op.TurnState
		sound := true
		for _, turn := range turns {
			if strings.Contains(prompts[turn.ID], markOf(m)) {
				sound = sound && last != op.TurnCompleted && last != op.TurnUnknown
				carriers, last = append(carriers, turn.State), turn.State
			}
		}
		if m.State == op.MessageDead {
			sound = sound && (last == op.TurnUnknown || len(carriers) == op.MaxDeliveries)
		} else {
			sound = sound && (last == op.TurnCompleted && reached[markOf(m)] == 1 || last == op.TurnInterrupted)
		}
		if !sound {
			c.t.Errorf("%s is %s; the turns that carried it ended %v, and it reached the model %d times", m.ID, m.State, carriers, reached[markOf(m)])
		}
	}
}

// checkDeadLetters shows that what died with an executor is not lost: a person can have it delivered.
func (c *chaos) checkDeadLetters(box inbox, messages []op.Message) {
	dead := slices.DeleteFunc(messages, func(m op.Message) bool { return m.State != op.MessageDead })
	_, before := c.marks()
	for _, m := range dead {
		_, err := retry(c, op.MessageRetry, op.MessageRef{Message: m.ID})
		c.check(c.t, err)
	}
	c.closedMail(box)
	_, after := c.marks()
	for _, m := range dead {
		if more := after[markOf(m)] - before[markOf(m)]; more != 1 {
			c.t.Errorf("the dead letter %s was retried, and reached the model %d more times", m.ID, more)
		}
	}
}

// startedPlan is a Run that was acknowledged, and what its person did with it. A Task's name is its mark.
type startedPlan struct {
	op.RunRef
	tasks              int
	cancelled, retried bool
}

// taskRetries is each Task's budget.
const taskRetries = 1

func randomPlan(random *rand.Rand) (plan op.Plan) {
	for range 2 + random.IntN(3) {
		task := op.PlannedTask{Name: fmt.Sprintf("task-%016x", random.Uint64()), Retries: new(taskRetries)}
		task.Prompt = fmt.Sprintf(";; model say %[1]s ;; run echo > %[1]s ;; stream 10 5ms ;; say Done", task.Name)
		if random.IntN(8) == 0 {
			task.Prompt += " ;; fail model_error"
		}
		for _, earlier := range plan.Tasks {
			if random.IntN(2) == 0 {
				task.After = append(task.After, earlier.Name)
			}
		}
		plan.Tasks = append(plan.Tasks, task)
	}
	return plan
}

// delegate runs one small plan after another.
func (c *chaos) delegate(loaded context.Context, random *rand.Rand) {
	for loaded.Err() == nil {
		in := op.LedgerStartInput{Project: c.Repo, Plan: randomPlan(random)}
		for i := range in.Tasks {
			in.Tasks[i].Executor = "scripted"
		}
		run, err := retry(c, op.LedgerStart, in)
		if err != nil {
			c.t.Errorf("start a plan: %v", err)
			return
		}
		plan := startedPlan{RunRef: run, tasks: len(in.Tasks)}
		if random.IntN(5) == 0 {
			_, err := retry(c, op.LedgerCancel, op.TaskRef{RunRef: run, Task: in.Tasks[random.IntN(plan.tasks)].Name})
			plan.cancelled = err == nil
		}
		if c.awaitRun(run); random.IntN(2) == 0 {
			_, err := retry(c, op.LedgerRetry, op.TaskRef{RunRef: run})
			plan.retried = err == nil
			c.awaitRun(run)
		}
		c.plans = append(c.plans, plan)
	}
}

// awaitRun returns when a Run has ended. One that is stuck runs into the timeout.
func (c *chaos) awaitRun(run op.RunRef) {
	for {
		var last op.RunSummary
		var err error
		for last, err = range c.node.Stream(c.t.Context(), op.LedgerWait, op.LedgerWaitInput{RunRef: run, Timeout: "60s"}) {
		}
		if client.Unanswered(err) && c.revive() {
			continue
		}
		if err != nil || last.State == op.WorkRunning {
			c.t.Errorf("%s did not end: %s, %v", run.Run, last.Summary, err)
		}
		return
	}
}

func (c *chaos) checkPlans(ticks int) (ends map[op.WorkState]int, sessions int) {
	if runs := all(c, op.LedgerList, func(p op.Paging) op.LedgerListInput { return op.LedgerListInput{Paging: p} }); len(runs) != len(c.plans)+ticks {
		c.t.Errorf("there are %d Runs, and %d were acknowledged", len(runs), len(c.plans)+ticks)
	}
	heard, reached := c.marks()
	ends = map[op.WorkState]int{}
	for _, plan := range c.plans {
		run, err := retry(c, op.LedgerShow, op.LedgerShowInput{RunRef: plan.RunRef})
		if c.check(c.t, err); run.State == op.WorkRunning || len(run.Tasks) != plan.tasks {
			c.t.Errorf("%s had %d Tasks, and is %s: %s", run.Run, plan.tasks, run.State, run.Summary)
		}
		done := map[string]bool{}
		for _, task := range run.Tasks {
			ends[task.State]++
			done[task.Name] = task.State == op.WorkDone
			var attempts []op.TurnState
			if task.Session != "" {
				sessions++
				for _, turn := range c.turns(task.Session) {
					attempts = append(attempts, turn.State)
				}
			}
			ready := !slices.ContainsFunc(task.After, func(name string) bool { return !done[name] })
			if task.Attempts != len(attempts) || !plan.allows(attempts, reached[task.Name]) || !plan.explains(task.State, attempts, ready) {
				c.t.Errorf("%+v of %+v has the turns %v, and reached the model %d times; ready: %t", task, plan, attempts, reached[task.Name], ready)
			}
			if began := slices.Index(heard, task.Name); began >= 0 && slices.ContainsFunc(heard[began:], func(mark string) bool { return slices.Contains(task.After, mark) }) {
				c.t.Errorf("%s of %s ran before a Task that it needs", task.Name, run.Run)
			}
		}
	}
	return ends, sessions
}

// allows reports whether a Task ran no more than it may: again only after a failure within its budget, or on the one
// retry by its person, and never after it was done.
func (p startedPlan) allows(attempts []op.TurnState, reached int) bool {
	budget, personal := taskRetries, p.retried
	for i, state := range attempts {
		switch {
		case i == len(attempts)-1:
			return state.Ended() && reached <= len(attempts) && (state != op.TurnCompleted || reached > 0)
		case state == op.TurnFailed && budget > 0:
			budget--
		case state != op.TurnCompleted && personal:
			personal = false
		default:
			return false
		}
	}
	return reached == 0
}

// explains reports whether a Task of an ended Run has a reason to be where it is. ready means that all it needs is done.
func (p startedPlan) explains(state op.WorkState, attempts []op.TurnState, ready bool) bool {
	if len(attempts) == 0 {
		return state == op.WorkBlocked && !ready || state == op.WorkCancelled && p.cancelled
	}
	switch last := attempts[len(attempts)-1]; state {
	case op.WorkDone:
		return ready && last == op.TurnCompleted
	case op.WorkFailed:
		return ready && (last == op.TurnUnknown || last == op.TurnFailed && len(attempts) > taskRetries)
	default:
		return ready && state == op.WorkCancelled && p.cancelled
	}
}
