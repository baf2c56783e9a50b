package session

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var operator = admission.Principal{Role: op.Operator, Actor: "operator"}

// tester is what testing.T and rapid.T share.
type tester interface {
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// fixture is a real store with one Project and one Connection. The test plays the host.
type fixture struct {
	*Service
	t        tester
	origin   Origin
	capacity admission.Capacity
}

func newFixture(t tester, slots int) *fixture {
	f := &fixture{t: t, capacity: admission.Capacity{Slots: slots, IdleLimit: time.Hour}}
	dir, err := os.MkdirTemp("", "maia-session")
	f.check(err)
	s, err := store.Open(t.Context(), filepath.Join(dir, "maia.sqlite"))
	f.check(err)
	t.Cleanup(func() { s.Close(); os.RemoveAll(dir) })
	f.Service = New(s, Host{
		Locate: func(*op.Session) {}, Require: func(string, op.Capability) error { return nil }, ApprovalLifetime: time.Hour,
	})
	shop := f.addProject("/shop")
	f.check(f.write(func(c *journal.Change) error {
		account, err := connection.Add(c, connection.Connection{Name: "test", Executor: "scripted"})
		f.origin = Origin{Project: shop, Connection: account.ID, Title: "Task", Containment: op.Sandboxed}
		return err
	}))
	return f
}

func (f *fixture) addProject(path string) (id string) {
	f.check(f.write(func(c *journal.Change) error {
		p, err := project.Add(c, op.Project{Path: path, GitDir: path + "/.git"})
		id = p.ID
		return err
	}))
	return id
}

func (f *fixture) check(err error) {
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f *fixture) write(fn func(*journal.Change) error) error {
	return journal.Write(f.t.Context(), f.store, fn)
}

func read[T any](f *fixture, fn func(*store.Tx) T) T {
	result, err := f.store.Read(f.t.Context(), func(tx *store.Tx) (T, error) { return fn(tx), nil })
	f.check(err)
	return result
}

func (f *fixture) create(prompt string) (id string) {
	f.check(f.write(func(c *journal.Change) error {
		origin := f.origin
		origin.Prompt = prompt
		accepted, _, err := f.Create(c, origin)
		id = accepted.ID
		return err
	}))
	return id
}

func (f *fixture) dispatch() {
	f.check(f.write(func(c *journal.Change) error { f.Dispatch(c, f.capacity); return nil }))
}

func (f *fixture) orders(id string) Orders {
	return read(f, func(tx *store.Tx) Orders { orders, _ := OrdersFor(tx, id); return orders })
}

// report sends the next reports of the Session's activation, about its running turn.
func (f *fixture) report(id string, reports ...op.Report) []op.Report {
	orders := f.orders(id)
	for i := range reports {
		reports[i].Epoch, reports[i].Number, reports[i].Turn = orders.Epoch, orders.Acked+int64(i)+1, orders.Turn
	}
	f.check(f.accept(orders.Activation, reports))
	return reports
}

func (f *fixture) accept(a Activation, reports []op.Report) error {
	return f.write(func(c *journal.Change) error { _, err := f.Accept(c, a, reports); return err })
}

func message(text string) op.Report {
	return op.Report{Item: &op.Item{Kind: op.MessageItem, Text: text}}
}

func completed() op.Report { return op.Report{Ended: &op.TurnEnd{State: op.TurnCompleted}} }

func target(id string) op.SessionTarget {
	return op.SessionTarget{Session: id}
}
