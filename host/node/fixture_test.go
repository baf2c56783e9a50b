package node

import (
	"context"
	"encoding/json/v2"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Fatalf(format string, args ...any)
	Context() context.Context
}

// stage is a whole Node with no runner: the test plays the executors.
type stage struct {
	*node
	t        tester
	repo     string
	operator string
}

func newStage(t *testing.T) *stage {
	w := must(rig.NewWorld(map[string]string{"a": "a"}, ""))
	h := must(layout.Create(w.Home))
	n := newNode(h)
	must(0, n.assemble(t.Context(), Config{Executors: []executor.Manifest{{Name: "none"}}}))
	t.Cleanup(func() { must(0, errors.Join(n.close(), w.Model.Close(), os.RemoveAll(w.Dir))) })
	return &stage{n, t, w.Repo, strings.TrimSpace(string(must(os.ReadFile(h.Token()))))}
}

func try[In, Out any](s *stage, token string, o op.Op[In, Out], in In) (out Out, err error) {
	request := registry.Request{
		Operation: o.Name, Token: token,
		Decode: func(input any, _ int64) error { return json.Unmarshal(store.Encode(in), input) },
		Send:   func(record []byte) error { return json.Unmarshal(record, &out) },
	}
	if o.Risk == op.Consequential && token == s.operator {
		asked := request
		asked.Preview = true
		preview, _ := s.registry.Handle(s.t.Context(), asked) // the call meets the same refusal
		request.Confirmation = gjson.GetBytes(preview, "confirmation").Str
	}
	result, err := s.registry.Handle(s.t.Context(), request)
	if result != nil {
		err = json.Unmarshal(result, &out)
	}
	return out, err
}

func do[In, Out any](s *stage, token string, o op.Op[In, Out], in In) Out {
	out, err := try(s, token, o, in)
	if err != nil {
		s.t.Fatalf("%s: %v", o.Name, err)
	}
	return out
}

func (s *stage) write(change func(*journal.Change) error) {
	if err := journal.Write(s.t.Context(), s.store, change); err != nil {
		s.t.Fatalf("%v", err)
	}
}

// enroll makes a principal's name its token.
func (s *stage) enroll(p admission.Principal) (token string) {
	s.write(func(c *journal.Change) error { admission.Enroll(c.Tx, p, p.Actor); return nil })
	return p.Actor
}

// create makes an idle Session, whose ID is also its token.
func (s *stage) create(role op.Role, title string) string {
	id := do(s, s.operator, op.SessionCreate, op.SessionCreateInput{Project: s.repo, Role: op.SessionRole(role), Title: title}).ID
	return s.enroll(admission.Principal{Role: role, Actor: id, Project: do(s, s.operator, op.ProjectShow, op.ProjectRef{Project: s.repo}).ID})
}

func (s *stage) guard(changes op.GuardChanges) {
	do(s, s.operator, op.ProjectGuard, op.ProjectGuardInput{Project: s.repo, GuardChanges: changes})
}

// dispatch is one step of the dispatcher, some time from now.
func (s *stage) dispatch(later time.Duration) {
	s.write(func(c *journal.Change) error {
		defer func(now time.Time) { c.Now = now }(c.Now)
		c.Now = c.Now.Add(later)
		s.runner.Sessions.Dispatch(c, admission.Capacity{Slots: 10_000, IdleLimit: 1000 * time.Hour})
		return nil
	})
}

// end ends a Session's running turn, and returns its prompt. It reports false when none runs.
func (s *stage) end(id string, state op.TurnState) (prompt string, ran bool) {
	s.write(func(c *journal.Change) error {
		orders, _ := session.OrdersFor(c.Tx, id)
		if ran = orders.Turn != ""; !ran {
			return nil
		}
		prompt = session.PromptFor(c.Tx, orders.Turn).Text
		ended := &op.TurnEnd{State: state, Failure: &op.Failure{Reason: op.ModelError}}
		_, err := s.runner.Sessions.Accept(c, orders.Activation, []op.Report{
			{Epoch: orders.Epoch, Number: orders.Acked + 1, Turn: orders.Turn, Sent: true}, {Epoch: orders.Epoch, Number: orders.Acked + 2, Turn: orders.Turn, Ended: ended},
		})
		if err != nil || state == op.TurnCompleted {
			return err
		}
		token := admission.Principal{Role: op.Worker, Actor: id, Project: session.Get(c.Tx, id).Project}
		defer admission.Enroll(c.Tx, token, id)
		return s.runner.Sessions.Deactivate(c, orders.Activation, session.Exit{})
	})
	return prompt, ran
}
