package node

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// race makes fifty calls at once, and counts those that succeed.
func race(t *testing.T, call func() error, refusal op.Code) (passed int32) {
	var count atomic.Int32
	var calls sync.WaitGroup
	for range 50 {
		calls.Go(func() {
			if err := call(); err == nil {
				count.Add(1)
			} else if !op.Is(err, refusal) {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	return count.Load()
}

func TestRacingStartsNeverPassAGuard(t *testing.T) {
	need.Sandbox(t)
	for name, c := range map[string]struct {
		guard   op.GuardChanges
		refusal op.Code
		calls   int32
	}{
		"children":    {op.GuardChanges{MaxChildren: new(7)}, op.Full, 3},
		"descendants": {op.GuardChanges{MaxDescendants: new(5)}, op.Denied, 2},
		"rate":        {op.GuardChanges{StartsPerMinute: new(2)}, op.Full, 1},
		"depth":       {op.GuardChanges{MaxDepth: new(0)}, op.Denied, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			parent := s.create(op.Orchestrator, "")
			s.guard(c.guard)
			two := op.SessionStartInput{Sessions: slices.Repeat([]op.NewSession{{Prompt: "Work"}}, 2)}
			passed := race(t, func() error { _, err := try(s, parent, op.SessionStart, two); return err }, c.refusal)
			if children := do(s, s.operator, op.SessionList, op.SessionListInput{Parent: parent}).Items; passed != c.calls || len(children) != 2*int(c.calls) {
				t.Errorf("%d calls made %d children; want %d calls", passed, len(children), c.calls)
			}
		})
	}
}

func TestRacingStartsMakeOneHomeAndOneManager(t *testing.T) {
	need.Sandbox(t)
	s := newStage(t)
	do(s, s.operator, op.AgentCreate, op.AgentCreateInput{Name: "keeper", Home: true})
	create := func(in op.SessionCreateInput) func() error {
		in.Project = s.repo
		return func() error { _, err := try(s, s.operator, op.SessionCreate, in); return err }
	}
	prompted := race(t, create(op.SessionCreateInput{Agent: "keeper", Prompt: "Work"}), "")
	managers := race(t, create(op.SessionCreateInput{Role: op.SessionRole(op.Orchestrator), Label: []string{"owner=web"}}), op.Conflict)
	if all := do(s, s.operator, op.SessionList, op.SessionListInput{}).Items; len(all) != 2 || all[1].Queued != 50 || prompted != 50 || managers != 1 {
		t.Errorf("%d prompts and %d managers made %+v", prompted, managers, all)
	}
}

// Whatever mix of reads, failures and pauses there is, each message is first seen in its order, and ends done or dead.
func TestTheMailboxLosesAndReordersNothing(t *testing.T) {
	need.Sandbox(t)
	s := newStage(t)
	s.guard(op.GuardChanges{WakesPerMinute: new(1_000_000)})
	rapid.Check(t, func(t *rapid.T) {
		s.t = t
		id, sent, seen := s.create(op.Worker, ""), 0, 0
		var lastRead string
		see := func(text string) {
			previous := 0
			for _, match := range regexp.MustCompile(`number (\d+)`).FindAllStringSubmatch(text, -1) {
				n := must(strconv.Atoi(match[1]))
				if n <= previous || n > seen+1 {
					t.Fatalf("message %d came after %d, with %d seen", n, previous, seen)
				}
				previous, seen = n, max(seen, n)
			}
		}
		dispatch := func(later time.Duration) {
			s.dispatch(later)
			s.write(func(c *journal.Change) error {
				orders, _ := session.OrdersFor(c.Tx, id)
				see(session.PromptFor(c.Tx, orders.Turn).Text)
				return nil
			})
		}
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				text := fmt.Sprintf("number %d %s", sent+1, strings.Repeat("x", rapid.SampledFrom([]int{0, 0, 20 << 10}).Draw(t, "size")))
				if _, err := try(s, s.operator, op.MessageSend, op.MessageSendInput{Session: id, Text: text}); err == nil {
					sent++
				}
			},
			"read": func(t *rapid.T) {
				in := op.MessageClaimInput{Ack: rapid.SampledFrom([]string{"", lastRead}).Draw(t, "ack")}
				var texts string
				for _, m := range do(s, id, op.MessageClaim, in).Messages {
					texts, lastRead = texts+m.Text, m.ID
				}
				see(texts)
			},
			"dispatch": func(t *rapid.T) { dispatch(rapid.SampledFrom([]time.Duration{0, time.Hour}).Draw(t, "later")) },
			"end": func(t *rapid.T) {
				s.end(id, rapid.SampledFrom([]op.TurnState{op.TurnCompleted, op.TurnFailed, op.TurnUnknown}).Draw(t, "state"))
			},
		})
		for step := 0; step < 2*sent+2; step++ {
			dispatch(time.Duration(step+2) * time.Hour)
			s.end(id, op.TurnCompleted)
		}
		inbox := do(s, s.operator, op.MessageInbox, op.MessageInboxInput{Session: id, Limit: 1000}).Items
		if open := slices.IndexFunc(inbox, func(m op.Message) bool { return m.State != op.MessageDone && m.State != op.MessageDead }); open >= 0 || len(inbox) != sent || seen != sent {
			t.Fatalf("of %d sent, %d are stored and %d were seen; the one at %d is open", sent, len(inbox), seen, open)
		}
	})
}

func TestAMessageIsTriedFiveTimesAndHoldsUpThoseBehindIt(t *testing.T) {
	need.Sandbox(t)
	s := newStage(t)
	id := s.create(op.Worker, "")
	first := do(s, s.operator, op.MessageSend, op.MessageSendInput{Session: id, Text: "first"})
	for attempt := range op.MaxDeliveries {
		s.dispatch(time.Hour)
		if prompt, _ := s.end(id, op.TurnFailed); !strings.Contains(prompt, "| first") || strings.Contains(prompt, "seen before") != (attempt > 0) {
			t.Fatalf("attempt %d carried %q", attempt, prompt)
		}
		if attempt == op.MaxDeliveries-2 {
			do(s, s.operator, op.MessageSend, op.MessageSendInput{Session: id, Text: "second"})
		}
		s.dispatch(0)
		if prompt, ran := s.end(id, op.TurnCompleted); ran {
			t.Fatalf("%q did not wait", prompt)
		}
	}
	s.dispatch(time.Hour)
	if prompt, _ := s.end(id, op.TurnCompleted); strings.Contains(prompt, "| first") || !strings.Contains(prompt, "| second") {
		t.Errorf("after a dead letter came %q", prompt)
	}
	do(s, s.operator, op.MessageRetry, op.MessageRef{Message: first.ID})
	s.dispatch(0)
	if prompt, _ := s.end(id, op.TurnCompleted); !strings.Contains(prompt, "| first") {
		t.Errorf("its retry carried %q", prompt)
	}
}

func TestAFullInboxRefuses(t *testing.T) {
	need.Sandbox(t)
	s := newStage(t)
	for text, fits := range map[string]int{"a": op.MaxInboxMessages, strings.Repeat("a", op.MaxMessageBytes): op.MaxInboxBytes / op.MaxMessageBytes} {
		in := op.MessageSendInput{Session: s.create(op.Worker, ""), Text: text}
		for range fits {
			do(s, s.operator, op.MessageSend, in)
		}
		if _, err := try(s, s.operator, op.MessageSend, in); !op.Is(err, op.Full) {
			t.Errorf("after %d: %v", fits, err)
		}
	}
}

// No Task starts before all that it needs are done, none runs beyond its budget, and every Run ends.
func TestAPlanRunsInItsOrder(t *testing.T) {
	need.Sandbox(t)
	s := newStage(t)
	rapid.Check(t, func(t *rapid.T) {
		s.t = t
		var tasks []op.PlannedTask
		for n := range rapid.IntRange(1, 6).Draw(t, "tasks") {
			task := op.PlannedTask{Name: "t" + strconv.Itoa(n), Prompt: "Work"}
			for earlier := range n {
				if rapid.Bool().Draw(t, "after") {
					task.After = append(task.After, "T"+strconv.Itoa(earlier))
				}
			}
			tasks = append(tasks, task)
		}
		plan := op.Plan{Tasks: rapid.Permutation(tasks).Draw(t, "order")}
		ref := op.LedgerShowInput{RunRef: do(s, s.operator, op.LedgerStart, op.LedgerStartInput{Project: s.repo, Plan: plan})}
		for {
			s.dispatch(0)
			run, states := do(s, s.operator, op.LedgerShow, ref), map[string]op.WorkState{}
			var running []string
			for _, task := range run.Tasks {
				ready := !slices.ContainsFunc(task.After, func(name string) bool { return states[name] != op.WorkDone })
				if states[task.Name] = task.State; ready != (task.Session != "") || task.Attempts > 2 {
					t.Fatalf("%+v, in %v", task, states)
				} else if task.State == op.WorkRunning {
					running = append(running, task.Session)
				}
			}
			if (running == nil) == (run.State == op.WorkRunning) {
				t.Fatalf("%+v", run)
			} else if running == nil {
				return
			}
			s.end(rapid.SampledFrom(running).Draw(t, "task"), rapid.SampledFrom([]op.TurnState{op.TurnCompleted, op.TurnCompleted, op.TurnFailed, op.TurnUnknown}).Draw(t, "end"))
		}
	})
}
