package node

import (
	"database/sql"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/maiaos/maia/core/store"
)

// bounded are the scans that stay small however old a home is: of tables bounded by slots or by what a person sets
// up, and of partial indexes over what is under way. The plan names a table by its alias, and calls a lookup in a text index a scan.
var bounded = regexp.MustCompile(`^SCAN (CONSTANT ROW|found$|\w+_texts VIRTUAL TABLE INDEX \d+:[=M]|(activations|a|intents|backup|pins|extensions|connections|c)\b|.* INDEX (sessions_granted|sessions_owed|sessions_waiting|sessions_unindexed|sessions_busy|turns_running|turns_parked|turns_queued|approvals_open|approvals_waiting)$)`)

// onlyInRestore may scan, since a restore has read the whole database already.
const onlyInRestore = "UPDATE sessions SET epoch = max(epoch, +?)"

// This package links every statement that a Node can run.
func TestEveryStatementCompilesAndScansNothingLarge(t *testing.T) {
	path := filepath.Join(t.TempDir(), "maia.sqlite")
	s, err := store.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	steps := 0
	for _, statement := range store.Declared() {
		rows, err := db.Query("EXPLAIN QUERY PLAN "+statement, make([]any, strings.Count(statement, "?"))...)
		if err != nil {
			t.Errorf("%v in %s", err, statement)
			continue
		}
		for ; rows.Next(); steps++ {
			var id, parent, cost int
			var step string
			if err := rows.Scan(&id, &parent, &cost, &step); err != nil {
				t.Fatal(err)
			}
			scans := strings.HasPrefix(step, "SCAN") && !bounded.MatchString(step) && !strings.HasPrefix(statement, onlyInRestore)
			sorts := strings.Contains(step, "TEMP B-TREE") && !regexp.MustCompile(`FROM (activations|connections) `).MatchString(statement)
			if scans || sorts {
				t.Errorf("%s in %s", step, statement)
			}
		}
	}
	if steps < 50 {
		t.Errorf("only %d steps were checked", steps)
	}
}
