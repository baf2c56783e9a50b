package main

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/internal/rig"
)

// agedHome returns a running Node with a history: this many Sessions, each with one finished turn, a receipt and ten events.
// Nine in ten are archived. The oldest, "Job", and the newest, "Latest", are real, and the others copies of the first.
func (b bench) agedHome(sessions int) *rig.World {
	w, _, _ := b.scriptedWorld(0)
	must(rig.Output(w.Maia("run", "--title", "Job", "Work ;; run echo changed > pkg0/file0.txt ;; say Done")))
	must(rig.Output(w.Maia("node", "stop")))
	path := layout.Home{Dir: w.Home}.Database()
	db := must(sql.Open("sqlite", path))
	for _, copied := range []struct {
		table   string
		changes map[string]string
	}{
		{"sessions", map[string]string{
			"seq": "n", "id": "'session_' || lower(hex(randomblob(10)))", "title": "'Task ' || n", "lower_title": "'task ' || n",
			"branch": "'maia/task-' || n", "last_turn": "n",
			"merged_turn": "n", "hold": "iif(n % 10, 'archived', '')", "attention": "iif(n % 10, 0, attention)", "shelved": "revision",
		}},
		{"turns", map[string]string{"seq": "n", "id": "'turn_' || lower(hex(randomblob(10)))", "session": "n", "chain": "n"}},
		{"prompts", map[string]string{"turn": "n"}},
		{"records", map[string]string{"seq": "NULL", "session": "n", "turn": "n"}},
	} {
		copyRows(db, copied.table, copied.changes, sessions-1)
	}
	ids := texts(db, "SELECT id FROM sessions WHERE seq > 1 ORDER BY seq")
	check(db.Close())
	s := must(store.Open(b.ctx, path))
	check(errors.Join(journal.Write(b.ctx, s, func(c *journal.Change) error {
		for _, id := range ids {
			c.About(id)
			c.Prove(journal.Command{Actor: "operator", ID: rand.Text(), Operation: "session.create", InputDigest: []byte(rand.Text())}, []byte("{}"))
			for range 10 {
				c.Emit("turn.completed", id, "")
			}
		}
		return nil
	}), s.Close()))
	must(rig.Output(w.Maia("run", "--title", "Latest", "Work ;; say Done")))
	must(rig.Output(w.Maia("routine", "create", "yearly", "--cron", "0 0 29 2 *", "--yes", "--", ";; say Fired")))
	must(rig.Output(w.Maia("routine", "run", "yearly")))
	must(rig.Output(w.Maia("node", "stop"))) // which seals the journal
	must(rig.Output(w.Maia("node", "start")))
	return w
}

// copyRows repeats a table's rows for each n from 2 to last, with some columns changed.
func copyRows(db *sql.DB, table string, changes map[string]string, last int) {
	columns := texts(db, "SELECT name FROM pragma_table_info('"+table+"')")
	values := make([]string, len(columns))
	for i, column := range columns {
		values[i] = cmp.Or(changes[column], column)
	}
	must(db.Exec(fmt.Sprintf(`WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < %d)
		INSERT INTO %s (%s) SELECT %s FROM copies CROSS JOIN %[2]s`, last, table, strings.Join(columns, ", "), strings.Join(values, ", "))))
}

func texts(db *sql.DB, query string) (all []string) {
	rows := must(db.Query(query))
	defer rows.Close()
	for rows.Next() {
		all = append(all, "")
		check(rows.Scan(&all[len(all)-1]))
	}
	check(rows.Err())
	return all
}
