package budget

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// amount has one number for each dimension, in whole units.
type amount [4]int64

// The dimensions.
const (
	tokens = iota
	turns
	millis
	micros // of a dollar
)

func amountOf(caps op.Caps) amount {
	return amount{caps.MaxTokens, caps.MaxTurns, int64(math.Ceil(caps.Time().Seconds() * 1e3)), microsOf(caps.MaxCost)}
}

func microsOf(dollars float64) int64 { return int64(math.Ceil(min(dollars, 1e9)*1e6 - 1e-6)) }

func (a amount) with(b amount, combine func(x, y int64) int64) amount {
	for d := range a {
		a[d] = combine(a[d], b[d])
	}
	return a
}

func (a amount) plus(b amount) amount { return a.with(b, func(x, y int64) int64 { return x + y }) }

// less never goes below zero.
func (a amount) less(b amount) amount {
	return a.with(b, func(x, y int64) int64 { return max(0, x-y) })
}

// or takes from b the dimensions that a lacks.
func (a amount) or(b amount) amount {
	return a.with(b, func(x, y int64) int64 { return cmp.Or(x, y) })
}

// within keeps only the dimensions that a limit bounds.
func (a amount) within(limit amount) amount {
	return a.with(limit, func(x, bound int64) int64 { return x * min(bound, 1) })
}

// exceeds returns a dimension in which a is more than b.
func (a amount) exceeds(b amount) (dimension int, found bool) {
	dimension = slices.IndexFunc([]int{tokens, turns, millis, micros}, func(d int) bool { return a[d] > b[d] })
	return dimension, dimension >= 0
}

func (a amount) shown() op.Amount {
	return op.Amount{Tokens: a[tokens], Turns: a[turns], Seconds: float64(a[millis]) / 1e3, Cost: float64(a[micros]) / 1e6}
}

func (a amount) words(dimension int) string {
	switch n := a[dimension]; dimension {
	case millis:
		return (time.Duration(n) * time.Millisecond).Round(100 * time.Millisecond).String()
	case micros:
		return "$" + strconv.FormatFloat(float64(n)/1e6, 'f', -1, 64)
	default:
		return strconv.FormatInt(n, 10) + [...]string{" tokens", " turns"}[dimension]
	}
}
