package session

import (
	"cmp"
	"strings"
	"testing"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

func TestClassesAndAging(t *testing.T) {
	f := newFixture(t, 1)
	f.check(f.write(func(c *journal.Change) error {
		queue := func(title string, class Class) {
			origin := f.origin
			origin.Title = title
			created, _, err := f.Create(c, origin)
			_, refused := f.Send(c, Get(c.Tx, created.ID), Prompt{Text: "Go", Class: class})
			f.check(cmp.Or(err, refused))
		}
		queue("old-child", ChildClass)
		queue("old-routine", RoutineClass)
		queue("old-person", PersonClass)
		c.Now = c.Now.Add(agingAfter)
		for _, class := range []Class{ChildClass, RoutineClass, PersonClass, RecoveryClass} {
			queue(class.String(), class)
		}
		var order []string
		for _, seq := range (schedule{f.Service, c, map[string]int{}}).choose(100) {
			order = append(order, headBySeq.One(c.Tx, seq).Title)
		}
		if want := "recovery old-routine old-person person old-child routine child"; strings.Join(order, " ") != want {
			t.Errorf("the order is %v, want %s", order, want)
		}
		return nil
	}))
}

func TestACutTurnGoesOnOnce(t *testing.T) {
	f := newFixture(t, 1)
	id := f.create("Go")
	cut := func() {
		f.report(id, op.Report{Sent: true}, op.Report{Ended: &op.TurnEnd{State: op.TurnFailed, Failure: &op.Failure{Reason: op.Overloaded}}})
		f.check(f.write(func(c *journal.Change) error { return f.Deactivate(c, f.orders(id).Activation, Exit{}) }))
	}
	f.dispatch()
	cut()
	if f.dispatch(); f.orders(id).Turn != "" {
		t.Fatal("it went on with no rest")
	}
	f.check(f.write(func(c *journal.Change) error { c.Now = c.Now.Add(retryAfter); f.Dispatch(c, f.capacity); return nil }))
	if prompt := read(f, func(tx *store.Tx) Prompt { return PromptFor(tx, f.orders(id).Turn) }); prompt.Text != "Go" {
		t.Fatalf("an agent that never had the prompt goes on with %q", prompt.Text)
	}
	cut()
	if head := read(f, func(tx *store.Tx) Head { return Get(tx, id) }); head.State != op.Idle {
		t.Errorf("after its continuation failed too, the Session is %s", head.State)
	}
}
