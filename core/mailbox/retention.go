package mailbox

import (
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
)

var (
	purgeInbox   = store.SQL(`DELETE FROM messages WHERE inbox = ?`)
	purgeAuthor  = store.SQL(`DELETE FROM messages WHERE iif(subject = '', sender, subject) = ?`)
	dropClosed   = store.SQL(`DELETE FROM messages WHERE seq IN (SELECT seq FROM messages WHERE closed_at > 0 AND closed_at <= ? LIMIT ?)`)
	oldestClosed = store.Moment(`SELECT min(closed_at) FROM messages WHERE closed_at > 0`)
)

// purge removes what a Session got, what it sent, and the notices that quote it.
func purge(tx *store.Tx, head session.Head) {
	purgeInbox.Exec(tx, head.Seq)
	purgeAuthor.Exec(tx, head.ID)
}

// Expire removes one batch of the messages that closed long ago. It returns when there will be more, or the zero time.
func Expire(tx *store.Tx, keep time.Duration, batch int) time.Time {
	dropClosed.Exec(tx, tx.Now.Add(-keep).UnixMilli(), batch)
	if oldest := oldestClosed.One(tx); !oldest.IsZero() {
		return oldest.Add(keep)
	}
	return time.Time{}
}
