package executor

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/sdk/op"
)

// node takes reports until it is cut off.
type node struct {
	got []int64
	cut bool
}

func (n *node) SendMsg(message any) error {
	if n.cut {
		return os.ErrClosed
	}
	n.got = append(n.got, message.(*op.Report).Number)
	return nil
}

func newSpool(t *testing.T) *os.File {
	t.Helper()
	spool, err := os.OpenFile(filepath.Join(t.TempDir(), SpoolFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { spool.Close() })
	return spool
}

func TestEachNodeGetsEveryUncommittedReportInOrder(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		out := &outbox{epoch: 1, spool: newSpool(outer)}
		var made, committed, attachedAt int64
		current := &node{cut: true}
		t.Repeat(map[string]func(*rapid.T){
			"report": func(t *rapid.T) {
				made++
				if _, err := out.keep(op.Report{Sent: true}); err != nil {
					t.Fatal("the spool failed")
				}
			},
			"commit": func(t *rapid.T) {
				committed = rapid.Int64Range(committed, max(committed, attachedAt+int64(len(current.got)))).Draw(t, "up to")
				if rapid.Bool().Draw(t, "acknowledged") {
					out.acknowledge(committed)
				}
			},
			"kill": func(*rapid.T) { current.cut = true },
			"attach": func(t *rapid.T) {
				if current, attachedAt = new(node), committed; out.resume(committed, current) != nil {
					t.Fatal("the spool could not be read")
				}
			},
			"": func(t *rapid.T) {
				for i, number := range current.got {
					if number != attachedAt+int64(i)+1 {
						t.Fatalf("after %d, the Node got %v", attachedAt, current.got)
					}
				}
				if !current.cut && attachedAt+int64(len(current.got)) != made {
					t.Fatalf("after %d of %d, the Node got %v", attachedAt, made, current.got)
				}
			},
		})
	})
}

// slow takes an hour over each turn.
type slow struct {
	Executor
	runs int
}

func (s *slow) Open(context.Context, Launch) (Conversation, error) { return s, nil }
func (s *slow) Done() <-chan struct{}                              { return nil }
func (s *slow) Close() error                                       { return nil }

func (s *slow) Run(context.Context, Turn, Reporter) error {
	s.runs++
	time.Sleep(time.Hour)
	return nil
}

func TestWithNoNodeAPluginFinishesItsTurnAndExits(t *testing.T) {
	spool := newSpool(t)
	synctest.Test(t, func(t *testing.T) {
		agent, began := new(slow), time.Now()
		s := newServer(agent, Start{Epoch: 1}, spool)
		s.agent.begin(Turn{ID: "one"})
		s.agent.begin(Turn{ID: "one"})
		if s.agent.run(); agent.runs != 1 || time.Since(began) != time.Hour {
			t.Errorf("it ran %d turns and left after %s", agent.runs, time.Since(began))
		}
	})
	var last op.Report
	_, _ = spool.Seek(0, 0)
	for report, err := range ReadSpool(spool) {
		if last = report; err != nil {
			t.Fatal(err)
		}
	}
	if last.Ended == nil || last.Ended.State != op.TurnCompleted {
		t.Errorf("the spool ends with %+v", last)
	}
}
