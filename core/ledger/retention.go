package ledger

import (
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
)

var (
	purgeText = store.SQL(`
		UPDATE task_texts SET prompt = 'content_unavailable', briefing = '', origin = CAST(json_set(CAST(origin AS TEXT), '$.Title', '') AS BLOB)
		WHERE task IN (SELECT seq FROM tasks WHERE session = ? AND session <> '')`)
	purgeTitle  = store.SQL(`UPDATE runs SET title = '' WHERE seq IN (SELECT run FROM tasks WHERE session = ? AND session <> '')`)
	dropRun     = store.SQL(`DELETE FROM runs WHERE seq = (SELECT seq FROM runs WHERE ended_at > 0 AND ended_at <= ? LIMIT 1)`)
	oldestEnded = store.Moment(`SELECT min(ended_at) FROM runs WHERE ended_at > 0`)
)

func purge(tx *store.Tx, head session.Head) {
	purgeText.Exec(tx, head.ID)
	purgeTitle.Exec(tx, head.ID)
}

// Expire removes one Run that ended long ago, with its Tasks. It returns when there will be more, or the zero time.
func Expire(tx *store.Tx, keep time.Duration) time.Time {
	dropRun.Exec(tx, tx.Now.Add(-keep).UnixMilli())
	if oldest := oldestEnded.One(tx); !oldest.IsZero() {
		return oldest.Add(keep)
	}
	return time.Time{}
}
