package session

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Open and archived Sessions each have an index of trigrams, so that a search of one kind never reads the other.
// A rename is too quick a command to rewrite it. It marks the Session instead, and a search also reads those marked.

const (
	idPrefix = "session_"
	// An index is asked for at most phraseLength letters of a text, and cannot be asked for fewer than trigram.
	trigram, phraseLength = 3, 32
)

type textIndex struct {
	remove, add, rebuild *store.Statement
	matching             store.Query[view]
}

func newTextIndex(table, holds string) textIndex {
	return textIndex{
		remove:  store.SQL(`DELETE FROM ` + table + ` WHERE rowid = ?`),
		add:     store.SQL(`INSERT INTO ` + table + ` (rowid, text) SELECT seq, CAST(searched AS TEXT) FROM sessions WHERE seq = ? AND ` + holds),
		rebuild: store.SQL(fmt.Sprintf(`INSERT INTO %s (%[1]s) VALUES ('rebuild')`, table)),
		matching: store.Select(viewFields+`FROM (
			SELECT rowid AS seq FROM `+table+` WHERE rowid < ?1 AND text MATCH ?3 UNION
			SELECT seq FROM sessions INDEXED BY sessions_renamed WHERE renamed AND seq < ?1 AND instr(searched, ?2) ORDER BY 1 DESC LIMIT -1
			) found CROSS JOIN sessions s ON s.seq = found.seq`+viewJoins+`ORDER BY found.seq DESC`, viewColumns),
	}
}

func scanning(filter string) store.Query[view] {
	return store.Select(viewRow+`WHERE s.seq < ?1 AND `+filter+` AND instr(searched, ?2) ORDER BY s.seq DESC`, viewColumns)
}

var (
	openTexts     = newTextIndex("open_texts", `state <> 'archived'`)
	archivedTexts = newTextIndex("archived_texts", `state = 'archived'`)
	textIndexes   = []textIndex{openTexts, archivedTexts}
	clearRenamed  = store.SQL(`UPDATE sessions SET renamed = 0 WHERE seq = ? AND renamed`)
	scanOpen      = scanning(`s.state <> 'archived'`)
	scanState     = scanning(`s.state = ?3`)
	listChildren  = store.Select(viewRow+`WHERE s.seq < ?1 AND parent = ?2 AND parent <> '' ORDER BY s.seq DESC`, viewColumns)
	listLabelled  = store.Select(viewFields+`FROM labels l CROSS JOIN sessions s ON s.seq = l.session`+viewJoins+`WHERE l.session < ?1 AND label = ?2 ORDER BY l.session DESC`, viewColumns)
)

// reindex files a Session's text as it now stands, in the index for its state.
func reindex(tx *store.Tx, session int64) {
	for _, index := range textIndexes {
		index.remove.Exec(tx, session)
		index.add.Exec(tx, session)
	}
	clearRenamed.Exec(tx, session)
}

// forgetText is reindex for a purge. An index keeps the trigrams of what was removed, even once optimized.
func forgetText(tx *store.Tx, session int64) {
	reindex(tx, session)
	for _, index := range textIndexes {
		index.rebuild.Exec(tx)
	}
}

// withText yields the Sessions of a state that have a text in lower case, from the newest, and may yield others too.
func withText(tx *store.Tx, before int64, text string, state op.SessionState) iter.Seq[view] {
	start, _, _ := strings.Cut(text, "\x00") // which would end the query
	letters := []rune(start)
	phrase := `"` + strings.ReplaceAll(string(letters[:min(len(letters), phraseLength)]), `"`, `""`) + `"`
	switch indexed := len(letters) >= trigram; {
	case indexed && state == op.Archived:
		return archivedTexts.matching.Each(tx, before, []byte(text), phrase)
	case indexed && (state == "" || state == op.Idle): // the other states have few
		return openTexts.matching.Each(tx, before, []byte(text), phrase)
	case state == "":
		return scanOpen.Each(tx, before, []byte(text))
	}
	return scanState.Each(tx, before, []byte(text), state)
}

// sift reads a parent's children, or the Sessions with a label or a text, and keeps those that fit the rest of the input.
func sift(tx *store.Tx, caller admission.Principal, projectID string, before int64, in op.SessionListInput) (rows []view, err error) {
	var candidates iter.Seq[view]
	text := strings.ToLower(in.Search)
	digits := strings.TrimPrefix(text, idPrefix) // every ID has the prefix, so only its digits are searched
	if in.Parent == "" && len(in.Label) == 0 {
		candidates = withText(tx, before, digits, in.State)
	} else if in.Parent == "" {
		candidates = listLabelled.Each(tx, before, in.Label[0])
	} else if parent, err := Resolve(tx, caller, in.Parent); err != nil {
		return nil, err
	} else {
		candidates = listChildren.Each(tx, before, parent.ID)
	}
	for v := range candidates {
		lacks := func(wanted string) bool {
			return !slices.ContainsFunc(v.Labels, func(label string) bool { return strings.EqualFold(label, wanted) })
		}
		inState := v.State == in.State || in.State == "" && v.State != op.Archived
		matches := strings.Contains(strings.ToLower(v.Title), text) || strings.Contains(strings.ToLower(v.Branch), text) ||
			strings.Contains(strings.TrimPrefix(v.ID, idPrefix), text) || digits != text && strings.HasPrefix(v.ID, text)
		if inState && matches && (!in.Attention || v.urgency > 0) && !slices.ContainsFunc(in.Label, lacks) && (projectID == "" || headBySeq.One(tx, v.seq).Project == projectID) {
			if rows = append(rows, v); len(rows) == store.Fetch(in.Paging) {
				break
			}
		}
	}
	return rows, nil
}
