package session

import (
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	insertAdoption = store.SQL(`INSERT INTO adoptions (executor, thread, session) VALUES (?, ?, ?)`)
	adopterOf      = store.Scalar[string](`SELECT session FROM adoptions WHERE executor = ? AND thread = ?`)
)

// CheckUnadopted refuses a conversation that has become a Session.
func CheckUnadopted(tx *store.Tx, conversation op.Conversation) error {
	if id, found := adopterOf.Find(tx, conversation.Executor, conversation.Thread); found {
		return op.Errorf(op.Conflict, "that conversation is the Session %s already", op.ShortID(id)).Next("go on with `maia session send %s`", op.ShortID(id)).About(id)
	}
	return nil
}

// Adopt has a new Session resume a conversation from outside.
func Adopt(c *journal.Change, id string, conversation op.Conversation) error {
	if err := CheckUnadopted(c.Tx, conversation); err != nil {
		return err
	}
	insertAdoption.Exec(c.Tx, conversation.Executor, conversation.Thread, id)
	setThread.Exec(c.Tx, conversation.Thread, Get(c.Tx, id).Seq)
	c.Emit("session.adopted", id, conversation.Executor)
	return nil
}
