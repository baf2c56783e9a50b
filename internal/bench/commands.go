package main

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

const (
	clients = 32
	burst   = 2 * time.Second
)

func (b bench) commands() {
	w, c, ids := b.scriptedWorld(clients)
	defer w.Close()
	bare := newBareLoop(filepath.Join(w.Dir, "bare.sqlite"))
	defer bare.db.Close()
	var serial atomic.Int64
	rates := medians(5, b.renames(c, ids), func() float64 { return clients * rate(1, func(int) error { return bare.batch() }) })
	report("Durable commands, 32 API clients", "/s", rates[0], "bare SQLite", rates[1], atLeast(0.4))
	report("The hash chains, per command", "µs", chainCost(w.Dir), "a whole command", 1e6/rates[0], atMost(0.1))

	// The peer runs last and alone, since it goes on working after it has answered.
	p := b.newPeer(w)
	p.start()
	defer p.stop()
	theirs := medians(3, func() float64 {
		return rate(clients, func(int) error { return p.startWorkflow("task-" + strconv.FormatInt(serial.Add(1), 10)) })
	})
	report("Durable commands, 32 API clients", "/s", rates[0], peerName, theirs[0], atLeast(50))
}

// renames measures the durable command rate.
func (b bench) renames(c *client.Client, ids []string) func() float64 {
	var serial atomic.Int64
	return func() float64 {
		return rate(clients, func(worker int) error {
			in := op.SessionRenameInput{Title: "Title " + strconv.FormatInt(serial.Add(1), 10),
				Session: ids[worker]}
			_, err := c.Call(b.ctx, op.SessionRename, in)
			return err
		})
	}
}

// chainCost is in microseconds. Maia has no switch for its chains, so it is taken where they can be left out. Single
// commits take turns, since the disk's drift over a burst is larger than the cost.
func chainCost(dir string) float64 {
	without, with := newBareLoop(filepath.Join(dir, "unchained.sqlite")), newBareLoop(filepath.Join(dir, "chained.sqlite"))
	defer without.db.Close()
	defer with.db.Close()
	with.link = make([]byte, sha256.Size)
	commit := func(l *bareLoop) func() float64 {
		return func() float64 { return timed(func() { check(l.batch()) }) }
	}
	took := medians(2000, commit(without), commit(with))
	return (took[1] - took[0]) * 1000 / clients
}

// rate returns how many calls a second the workers complete together.
func rate(workers int, call func(worker int) error) float64 {
	var calls atomic.Int64
	var group errgroup.Group
	began := time.Now()
	for worker := range workers {
		group.Go(func() error {
			for ; time.Since(began) < burst; calls.Add(1) {
				if err := call(worker); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(group.Wait())
	return float64(calls.Load()) / time.Since(began).Seconds()
}

// bareLoop is the floor: a row, a receipt and an event for each command, in batches of 32, fully synced.
type bareLoop struct {
	db                  *sql.DB
	row, receipt, event *sql.Stmt
	link                []byte // nil for a loop with no chain
}

func newBareLoop(path string) *bareLoop {
	db := must(sql.Open("sqlite", "file:"+path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"))
	db.SetMaxOpenConns(1)
	must(db.Exec(`
		CREATE TABLE sessions (id TEXT PRIMARY KEY, title TEXT, revision INTEGER);
		CREATE TABLE receipts (seq INTEGER PRIMARY KEY, command_id TEXT UNIQUE, at INTEGER, operation TEXT, digest BLOB, result TEXT, link BLOB);
		CREATE TABLE events (seq INTEGER PRIMARY KEY, at INTEGER, type TEXT, subject TEXT, link BLOB)`))
	return &bareLoop{
		db:      db,
		row:     must(db.Prepare(`INSERT INTO sessions VALUES (?1, ?2, 1) ON CONFLICT DO UPDATE SET title = ?2, revision = revision + 1`)),
		receipt: must(db.Prepare(`INSERT INTO receipts VALUES (NULL, ?, ?, 'session.rename', zeroblob(32), ?, ?)`)),
		event:   must(db.Prepare(`INSERT INTO events VALUES (NULL, ?, 'session.renamed', ?, ?)`)),
	}
}

func (l *bareLoop) batch() error {
	must(l.db.Exec(`BEGIN IMMEDIATE`))
	for i := range clients {
		id, command, now := fmt.Sprintf("session_%020d", i), client.NewCommandID(), time.Now().UnixMilli()
		must(l.row.Exec(id, command))
		must(l.receipt.Exec(command, now, `{"id":"`+id+`","state":"idle","revision":1}`, l.next()))
		must(l.event.Exec(now, id, l.next()))
	}
	_, err := l.db.Exec(`COMMIT`)
	return err
}

// next hashes as many bytes as a receipt of a rename has.
func (l *bareLoop) next() []byte {
	if l.link != nil {
		sum := sha256.Sum256(append(l.link, make([]byte, 256)...))
		l.link = sum[:]
	}
	return l.link
}
