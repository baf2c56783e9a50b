package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// The sizes of the two homes that a surface is compared on.
const smallCrowd, largeCrowd = 100, 10_000

// crowd returns a running Node with this many Sessions, titled "Task 0" and up. The newest five have finished a turn, and
// so are in the inbox. The others are written straight to the store, since session.create asks git about each.
func (b bench) crowd(sessions int) (*rig.World, *client.Client) {
	const finished = 5
	w, c, ids := b.scriptedWorld(1)
	first := must(c.Call(b.ctx, op.SessionShow, op.SessionRef{Session: ids[0]}))
	must(rig.Output(w.Maia("node", "stop")))
	s := must(store.Open(b.ctx, layout.Home{Dir: w.Home}.Database()))
	check(errors.Join(journal.Write(b.ctx, s, func(change *journal.Change) error {
		service, origin := session.New(s, session.Host{}), session.Origin{
			Project:    must(project.Resolve(change.Tx, admission.Node, first.Project)).ID,
			Connection: must(connection.Resolve(change.Tx, op.ConnectionRef{Connection: first.Connection})).ID,
			Base:       first.Base, Target: first.Target, Containment: op.Sandboxed,
		}
		for i := 1; i < sessions-finished; i++ {
			origin.Title = "Task " + strconv.Itoa(i)
			if _, _, err := service.Create(change, origin); err != nil {
				return fmt.Errorf("%s: %w", origin.Title, err)
			}
		}
		return nil
	}), s.Close()))
	must(rig.Output(w.Maia("node", "start")))
	c = must(w.Client())
	for i := sessions - finished; i < sessions; i++ {
		in := op.SessionCreateInput{Project: w.Repo, Title: "Task " + strconv.Itoa(i), Prompt: "Work ;; say Done"}
		b.await(c, must(c.Call(b.ctx, op.SessionCreate, in)).Accepted)
	}
	return w, c
}
