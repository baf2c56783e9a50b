package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// Spent is usage in few columns, and empty when there is none. A plus says that some of it has no price.
func Spent(u op.Usage) string {
	tokens := when(u.Tokens() > 0, Count(u.Tokens(), "token"))
	if n := float64(u.Tokens()); n >= 1e6 {
		tokens = fmt.Sprintf("%.1fM tokens", n/1e6)
	} else if n >= 1e4 {
		tokens = fmt.Sprintf("%.0fk tokens", n/1e3)
	}
	return Dotted(tokens, when(u.Cost > 0, dollars(u.Cost)+when(u.Unpriced > 0, "+")))
}

// Clock is a time in few columns. Unlike "5m ago", it stays true on a screen that is not drawn again.
func Clock(t time.Time) string {
	if time.Since(t).Abs() < 12*time.Hour {
		return t.Local().Format("15:04")
	}
	return when(!t.IsZero(), t.Local().Format("Jan 2"))
}

// Dotted joins the parts that are not empty.
func Dotted(parts ...string) string { return joined(" · ", parts...) }

// Title names a Session, with its warning if it has host authority.
func Title(s op.Session) string {
	return uncontained(s.Containment) + s.Title + when(s.Title == "", Short(s.ID))
}

// Standing is what a Session waits for, and how its goal and its merge stand.
func Standing(s op.Session) string {
	goal, _, _ := strings.Cut(goalFact(s.Goal).Value, "\n")
	return Dotted(when(s.OnHold, "on hold"), s.Waiting, when(s.Queued > 0, Count(s.Queued, "turn")+" in the queue"),
		when(goal != "", "goal "+goal), when(s.Landing != nil, "merge: "+landing(s.Landing)))
}
