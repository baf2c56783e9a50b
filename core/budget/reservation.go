package budget

import (
	"fmt"
	"time"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// A reservation is pledged while its turn is queued, held from its grant of a slot, and kept if what it cost is unknown.
type reservationState string

const (
	pledged reservationState = "pledged"
	held    reservationState = "held"
	kept    reservationState = "kept"
)

type reservation struct {
	turn  int64
	state reservationState
	left  amount
}

const (
	// A first model call is taken to cost this much, until one has been seen.
	guessedTokens, guessedMicros = 20_000, 100_000
	// parts is how many turns a small budget makes room for at once, where a guess would give it all to one.
	parts = 16
)

func reservationColumns(r *reservation) store.Columns {
	return store.Columns{&r.turn, &r.state, store.JSON(&r.left)}
}

var (
	upsertReservation = store.SQL(`INSERT OR REPLACE INTO reservations (turn, budget, state, amount) VALUES (?, ?, ?, ?)`)
	deleteReservation = store.SQL(`DELETE FROM reservations WHERE turn = ? AND budget = ?`)
	reservationOf     = store.Select(`SELECT turn, state, amount FROM reservations WHERE turn = ? AND budget = ?`, reservationColumns)
	newestInState     = store.Select(`SELECT turn, state, amount FROM reservations WHERE budget = ? AND state = ? ORDER BY turn DESC LIMIT 1`, reservationColumns)
)

// reserve puts a turn's reservation in place of the one that it had. With no state it only releases that.
func (b *budget) reserve(tx *store.Tx, turn int64, state reservationState, left amount) {
	total := func(state reservationState) *amount {
		if state == pledged {
			return &b.Pledged
		}
		return &b.Held
	}
	old := reservationOf.One(tx, turn, b.seq)
	*total(old.state) = total(old.state).less(old.left)
	if state == "" {
		deleteReservation.Exec(tx, turn, b.seq)
		return
	}
	*total(state) = total(state).plus(left)
	upsertReservation.Exec(tx, turn, b.seq, state, store.Encode(left))
}

// room is what is neither spent nor held for another turn.
func (b budget) room(tx *store.Tx, turn int64) amount {
	others := b.Held
	if own := reservationOf.One(tx, turn, b.seq); own.state == held {
		others = others.less(own.left)
	}
	return b.Limit.less(b.Spent).less(others)
}

// makeWay takes pledges back, from the newest, until the rest fit. Those turns reserve again when they start.
func (b *budget) makeWay(tx *store.Tx) {
	for {
		if _, over := b.Pledged.exceeds(b.Limit.less(b.Spent).less(b.Held)); !over {
			return
		}
		newest, found := newestInState.Find(tx, b.seq, pledged)
		if !found {
			return
		}
		b.reserve(tx, newest.turn, "", amount{})
	}
}

func (b *budget) releaseKept(tx *store.Tx) {
	for r, found := newestInState.Find(tx, b.seq, kept); found; r, found = newestInState.Find(tx, b.seq, kept) {
		b.reserve(tx, r.turn, "", amount{})
	}
}

// stake is what a Session's next step should cost: a model call like its last, and a slice of time.
func (b budget) stake(m meter, newTurn bool, room amount) amount {
	left := b.Limit.less(b.Spent)
	if b.Per == "" { // it refuses where the others wait
		left = left.with(left, func(x, _ int64) int64 { return x / parts })
	}
	guess := amount{tokens: max(1, min(guessedTokens, left[tokens])), micros: max(1, min(guessedMicros, left[micros]))}
	stake := m.Call.or(b.FirstCall).or(guess)
	stake[millis] = max(1, min(time.Minute.Milliseconds(), max(time.Second.Milliseconds(), b.Limit[millis]/parts), room[millis]))
	if newTurn {
		stake[turns] = 1
	}
	return stake.within(b.Limit)
}

// shortage is a budget with no room for a turn's next step.
type shortage struct {
	budget
	dimension int
}

// firstShortage looks through budgets, each with the stake that a turn needs in it. A Session's own come first.
func firstShortage(tx *store.Tx, budgets []budget, m meter, turn int64, newTurn bool) (stakes []amount, short *shortage) {
	for _, b := range budgets {
		room := b.room(tx, turn)
		stake := b.stake(m, newTurn, room)
		if dimension, found := stake.exceeds(room); found {
			return nil, &shortage{b, dimension}
		}
		stakes = append(stakes, stake)
	}
	return stakes, nil
}

func (s shortage) failure() *op.Failure {
	message := fmt.Sprintf("%s has too little left: %s of %s spent", s.title(), s.Spent.words(s.dimension), s.Limit.words(s.dimension))
	var target string
	if s.Kind != NodeScope {
		target = "--" + s.Kind + " " + s.Name + " "
	}
	if s.Per != "" {
		target += "--per " + string(s.Per) + " "
	}
	hint := fmt.Sprintf("raise it with `maia budget set %s--max-%s N`", target, [...]string{"tokens", "turns", "time", "cost"}[s.dimension])
	return &op.Failure{Reason: op.BudgetSpent, Message: message, Hint: hint, ResetsAt: s.resetsAt}
}

// hold reserves a turn's next step in every budget, or in none.
func hold(tx *store.Tx, budgets []budget, m meter, turn int64, newTurn bool) (stakes []amount, short *shortage) {
	if stakes, short = firstShortage(tx, budgets, m, turn, newTurn); short == nil {
		for i, b := range budgets {
			b.reserve(tx, turn, held, stakes[i])
			b.makeWay(tx)
			b.save(tx)
		}
	}
	return stakes, short
}
