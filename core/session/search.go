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

// Open and archived Sessions each have an index of terms, so that a search of one kind never reads the other.
// Writing one takes longer than a whole command. So a change only marks its Session, a search also reads those that
// are marked, and they are indexed in batches.

const (
	idPrefix      = "session_"
	indexBatch    = 64
	fromUnindexed = `FROM sessions INDEXED BY sessions_unindexed WHERE unindexed `
)

type textIndex struct {
	remove, add, rebuild *store.Statement
	matching             store.Query[view]
}

func newTextIndex(table string) textIndex {
	return textIndex{
		remove:  store.SQL(`DELETE FROM ` + table + ` WHERE rowid IN (SELECT seq ` + fromUnindexed + `)`),
		add:     store.SQL(`INSERT INTO ` + table + ` (rowid, text) VALUES (?, ?)`),
		rebuild: store.SQL(fmt.Sprintf(`INSERT INTO %s (%[1]s) VALUES ('rebuild')`, table)),
		matching: store.Select(viewFields+`FROM (
			SELECT rowid AS seq FROM `+table+` WHERE rowid < ?1 AND `+table+` MATCH ?3 UNION
			SELECT seq `+fromUnindexed+`AND seq < ?1 AND instr(searched, ?2) ORDER BY 1 DESC LIMIT -1
			) found CROSS JOIN sessions s ON s.seq = found.seq`+viewJoins+`WHERE instr(s.searched, ?2) ORDER BY found.seq DESC`, viewColumns),
	}
}

// unindexedText is a Session that waits to be indexed.
type unindexedText struct {
	seq               int64
	searched, project string
	archived          bool
}

var (
	openTexts     = newTextIndex("open_texts")
	archivedTexts = newTextIndex("archived_texts")
	textIndexes   = []textIndex{openTexts, archivedTexts}
	markIndexed   = store.SQL(`UPDATE sessions INDEXED BY sessions_unindexed SET unindexed = 0 WHERE unindexed`)
	unindexedPast = store.Scalar[bool](`SELECT 1 ` + fromUnindexed + `LIMIT 1 OFFSET ?`)
	listUnindexed = store.Select(`SELECT seq, searched, project, state = 'archived' `+fromUnindexed+`ORDER BY seq`, func(u *unindexedText) store.Columns {
		return store.Columns{&u.seq, &u.searched, &u.project, &u.archived}
	})
	scanState    = store.Select(viewRow+`WHERE s.seq < ?1 AND s.state = ?3 AND instr(searched, ?2) ORDER BY s.seq DESC`, viewColumns)
	listChildren = store.Select(viewRow+`WHERE s.seq < ?1 AND parent = ?2 AND parent <> '' ORDER BY s.seq DESC`, viewColumns)
	listLabelled = store.Select(viewFields+`FROM labels l CROSS JOIN sessions s ON s.seq = l.session`+viewJoins+`WHERE l.session < ?1 AND label = ?2 ORDER BY l.session DESC`, viewColumns)
)

// indexTexts brings the indexes up to date, if more than backlog Sessions wait for that.
func indexTexts(tx *store.Tx, backlog int) {
	if !unindexedPast.One(tx, backlog) {
		return
	}
	for _, index := range textIndexes {
		index.remove.Exec(tx)
	}
	for u := range listUnindexed.Each(tx) {
		index := openTexts
		if u.archived {
			index = archivedTexts
		}
		index.add.Exec(tx, u.seq, termsOf(u.searched, u.project))
	}
	markIndexed.Exec(tx)
}

// forgetTexts follows a purge. An index keeps the terms of what was removed, even once optimized.
func forgetTexts(tx *store.Tx) {
	indexTexts(tx, 0)
	for _, index := range textIndexes {
		index.rebuild.Exec(tx)
	}
}

// withText yields the Sessions of a state and a Project that have a text in lower case, from the newest, and may yield others too.
func withText(tx *store.Tx, before int64, text, project string, state op.SessionState) iter.Seq[view] {
	switch state {
	case op.Archived:
		return archivedTexts.matching.Each(tx, before, []byte(text), termQuery(text, project))
	case "", op.Idle:
		return openTexts.matching.Each(tx, before, []byte(text), termQuery(text, project))
	}
	return scanState.Each(tx, before, []byte(text), state) // the other states have few
}

// sift reads a parent's children, or the Sessions with a label or a text, and keeps those that fit the rest of the input.
func sift(tx *store.Tx, caller admission.Principal, projectID string, before int64, in op.SessionListInput) (rows []view, err error) {
	var candidates iter.Seq[view]
	text := strings.ToLower(in.Search)
	digits := strings.TrimPrefix(text, idPrefix) // every ID has the prefix, so only its digits are searched
	if in.Parent == "" && len(in.Label) == 0 {
		candidates = withText(tx, before, digits, projectID, in.State)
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
