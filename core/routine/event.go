package routine

import (
	"cmp"
	"crypto/rand"
	"strconv"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/rule"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// echoWindow is how long after a Run's end an event may still be its doing.
const echoWindow = 10 * time.Minute

var (
	selectStamp = store.Scalar[string](`SELECT stamp FROM routine_stamp WHERE id = 1`)
	setStamp    = store.SQL(`UPDATE routine_stamp SET stamp = ? WHERE id = 1`)
	listening   = store.Select(row+`WHERE source = ? AND event = ? AND source <> '' AND state <> 'disabled'`, columns)
	// The longest chain that ends in a Run which has just ended, or in the oldest that still runs. So a burst is no chain.
	longestChain = store.Scalar[int](`
		SELECT max(coalesce((SELECT max(chain) FROM ticks WHERE routine = ?1 AND ended_at >= ?2 AND run <> ''), 0),
			coalesce((SELECT min(chain) FROM ticks WHERE routine = ?1 AND ended_at = 0 AND state = 'running'), 0))`)
	forgetChain = store.SQL(`UPDATE ticks SET chain = 0 WHERE routine = ? AND chain`)
)

// matchers keeps the Routines of each event type with their compiled expressions. Only the writer uses it.
type matchers struct {
	// stamp is random, so that a change which was rolled back cannot pass for a later one.
	stamp  string
	byType map[[2]string][]matcher
}

type matcher struct {
	routine int64
	when    rule.Rule[scope]
}

func outdateMatchers(tx *store.Tx) { setStamp.Exec(tx, rand.Text()) }

func (m *matchers) of(tx *store.Tx, sourceID, eventType string) []matcher {
	if stamp := selectStamp.One(tx); m.stamp != stamp || m.byType == nil {
		m.stamp, m.byType = stamp, map[[2]string][]matcher{}
	}
	key := [2]string{sourceID, eventType}
	found, known := m.byType[key]
	if !known {
		for r := range listening.Each(tx, sourceID, eventType) {
			program, _ := rule.Compile[scope](cmp.Or(r.When, "true")) // it compiled when it was saved, and one that does not fails its test
			found = append(found, matcher{r.seq, program})
		}
		if selectStamp.One(tx) == m.stamp { // which it is not after a failed read
			m.byType[key] = found
		}
	}
	return found
}

// Match records a tick for each Routine that an event starts, in the transaction that stores the event.
func (s *Service) Match(c *journal.Change, sourceID string, event op.SourceEvent) {
	candidates := s.matchers.of(c.Tx, sourceID, event.Type)
	if len(candidates) == 0 {
		return
	}
	defer c.About(c.Subject())
	test := newTest(event)
	for _, m := range candidates {
		matches, err := test(m.when)
		if !matches && err == nil {
			continue
		}
		r, fire := bySeq.One(c.Tx, m.routine), op.Fire{Trigger: op.EventTrigger, At: event.At, Event: event.Seq}
		if err != nil {
			fire.State, fire.Reason = op.FireSkipped, session.Cut("its when expression failed: "+err.Error(), 200)
		} else {
			fire = r.admit(c.Tx, fire, r.overlap() == op.OverlapSkip && countOpen.One(c.Tx, r.seq) > 0)
		}
		r.recordEcho(c, fire, "event "+strconv.FormatInt(event.Seq, 10))
	}
}

// recordEcho records a tick that the Routine's own work may have caused. Too many in a row make it wait for a person.
func (r Routine) recordEcho(c *journal.Change, fire op.Fire, key string) op.Fire {
	chain := longestChain.One(c.Tx, r.seq, c.Now.Add(-echoWindow).UnixMilli()) + 1
	if fire = r.record(c, fire, key, chain); fire.State == op.FirePending && r.State != op.RoutineLooping && chain > cmp.Or(r.MaxChain, defaultChain) {
		become(c, r, op.RoutineLooping)
		c.Emit("routine.looping", r.ID, "")
	}
	return fire
}
