package session

import (
	"cmp"
	"encoding/hex"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// A turn's content is its prompt, items, requests and failure text. Its trace is everything else: IDs, kinds, states,
// times, usage, sizes, and a keyed digest of each record. One event commits to those digests, so the chain covers them.

const contentEvent = "turn.recorded"

var (
	recordDigests = store.Scalar[string](`SELECT digest FROM records WHERE turn = ? AND kind <> 'ended' ORDER BY seq`)
	purgeTurn     = []*store.Statement{
		store.SQL(`UPDATE records SET body = NULL WHERE turn = ?`),
		store.SQL(`DELETE FROM prompts WHERE turn = ?`),
		store.SQL(`UPDATE approvals SET answer = '', request = CAST(iif(question, '{"question":true}', '{}') AS BLOB) WHERE turn = ?`),
		store.SQL(`UPDATE turns SET kept = 'trace',
			failure = CAST(json_replace(CAST(failure AS TEXT), '$.message', 'content_unavailable', '$.hint', '') AS BLOB) WHERE seq = ?`),
	}
	dropTrace = []*store.Statement{
		store.SQL(`UPDATE sessions SET pruned_to = max(pruned_to, (SELECT coalesce(max(seq), 0) FROM records WHERE turn = ?1))
			WHERE seq = (SELECT session FROM turns WHERE seq = ?1)`),
		store.SQL(`DELETE FROM records WHERE turn = ?`),
		store.SQL(`DELETE FROM approvals WHERE turn = ?`),
		store.SQL(`UPDATE turns SET kept = 'summary' WHERE seq = ?`),
	}
	withContent  = store.Scalar[int64](`SELECT seq FROM turns WHERE session = ? AND +kept = 'content' AND ended_at > 0`)
	endedBefore  = store.Scalar[int64](`SELECT seq FROM turns WHERE kept = ? AND ended_at > 0 AND ended_at < ? LIMIT ?`)
	oldestEnded  = store.Moment(`SELECT min(ended_at) FROM turns WHERE kept = ? AND ended_at > 0`)
	clearTitle   = store.SQL(`UPDATE sessions SET title = '', lower_title = '', unindexed = 1 WHERE seq = ?`)
	releaseBlobs = store.SQL(`DELETE FROM blob_uses WHERE turn = ?`)
	unusedBlobs  = store.Select(`
		DELETE FROM blobs WHERE stored_at < ? AND NOT EXISTS (SELECT 1 FROM blob_uses WHERE blob = digest) RETURNING digest, media_type`,
		func(b *op.Blob) store.Columns { return store.Columns{&b.Digest, &b.MediaType} })
	blobsOfSession = store.SQL(`
		UPDATE blobs SET stored_at = 0 WHERE digest IN (SELECT blob FROM turns CROSS JOIN blob_uses ON turn = seq WHERE session = ?)`)
	turnByID = store.Select(turnRow+`WHERE id = ?`, turnColumns)
)

func recordDigest(key admission.Key, content []byte) []byte {
	return key.Digest("record", string(content))
}

func turnDigest(tx *store.Tx, key admission.Key, t turn) string {
	return t.ID + " " + hex.EncodeToString(key.Digest(append([]string{"turn"}, recordDigests.All(tx, t.seq)...)...))
}

func purge(tx *store.Tx, turn int64) {
	for _, statement := range append(purgeTurn, releaseBlobs) {
		statement.Exec(tx, turn)
	}
}

// Purge removes the content of a Session's ended turns, and its title. The file holds their bytes until it is scrubbed.
func (s *Service) Purge(c *journal.Change, head Head) (turns int) {
	blobsOfSession.Exec(c.Tx, head.Seq)
	ended := withContent.All(c.Tx, head.Seq)
	for _, turn := range ended {
		purge(c.Tx, turn)
	}
	for _, f := range s.followers {
		if f.Purged != nil {
			f.Purged(c.Tx, head)
		}
	}
	clearTitle.Exec(c.Tx, head.Seq)
	forgetTexts(c.Tx)
	c.Emit("session.purged", head.ID, "")
	changed(c.Tx, head.Seq)
	return len(ended)
}

// Retention is how long the parts of an ended turn are kept. Its state, times and usage stay for good.
type Retention struct{ Content, Trace time.Duration }

// Expire removes one small batch of what is past its time. It returns when there will be more, or the zero time.
func Expire(c *journal.Change, keep Retention, batch int) (next time.Time) {
	tx := c.Tx
	announce := func(eventType string, seq int64) {
		t := turnBySeq.One(tx, seq)
		c.Emit(eventType, headBySeq.One(tx, t.session).ID, t.ID)
	}
	for _, turn := range endedBefore.All(tx, "content", tx.Now.Add(-keep.Content).UnixMilli(), batch) {
		purge(tx, turn)
		announce("content.expired", turn)
	}
	for _, turn := range endedBefore.All(tx, "trace", tx.Now.Add(-keep.Trace).UnixMilli(), batch) {
		for _, statement := range dropTrace {
			statement.Exec(tx, turn)
		}
		announce("trace.expired", turn)
	}
	for kept, period := range map[string]time.Duration{"content": keep.Content, "trace": keep.Trace} {
		if oldest := oldestEnded.One(tx, kept); !oldest.IsZero() {
			next = admission.Earlier(next, oldest.Add(period+time.Millisecond))
		}
	}
	return next
}

// ForgetBlobs removes the blobs that no kept prompt attaches, and returns them so that the host deletes their bytes.
// One that was stored within the hour may be about to be attached.
func ForgetBlobs(tx *store.Tx) []op.Blob {
	return unusedBlobs.All(tx, tx.Now.Add(-time.Hour).UnixMilli())
}

// VerifyContent checks each turn that the kept events commit to. Content that is gone needs an event that says so,
// and any such event is later than the turn's own, so it is kept too.
func VerifyContent(tx *store.Tx, key admission.Key) (report op.ContentReport) {
	removed := map[string]int64{} // by what was removed, of which turn or Session
	for _, eventType := range []string{"content.expired", "trace.expired", "session.purged"} {
		for event := range journal.OfType(tx, eventType) {
			removed[eventType+cmp.Or(event.Detail, event.Subject)] = event.Seq
		}
	}
	for event := range journal.OfType(tx, contentEvent) {
		id, _, _ := strings.Cut(event.Detail, " ")
		t := turnByID.One(tx, id)
		intact := turnDigest(tx, key, t) == event.Detail
		switch t.kept {
		case "trace":
			intact = intact && max(removed["content.expired"+id], removed["session.purged"+event.Subject]) > event.Seq
		case "summary":
			intact = removed["trace.expired"+id] > event.Seq
		}
		for r := range recordsOfTurn.Each(tx, t.seq, 0) {
			if t.kept == "content" && r.kind != endedRecord {
				intact = intact && string(recordDigest(key, r.content(tx))) == string(r.digest)
			}
		}
		switch {
		case !intact:
			report.Altered++
			report.FirstBad = cmp.Or(report.FirstBad, id)
		case t.kept == "content":
			report.Verified++
		default:
			report.Purged++
		}
	}
	return report
}
