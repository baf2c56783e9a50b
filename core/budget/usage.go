package budget

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// usageRow is one day of one Project, Agent, Connection and model. Project and Connection hold IDs.
type usageRow struct {
	op.UsageRow
	millis, micros int64
}

var (
	addUsage = store.SQL(`
		INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14) ON CONFLICT DO UPDATE SET
			input_tokens = input_tokens + ?6, cached_tokens = cached_tokens + ?7, output_tokens = output_tokens + ?8,
			reasoning_tokens = reasoning_tokens + ?9, model_calls = model_calls + ?10, unpriced_tokens = unpriced_tokens + ?11,
			turns = turns + ?12, millis = millis + ?13, micros = micros + ?14`)
	usageSince = store.Select(`SELECT * FROM usage WHERE day >= ?`, func(r *usageRow) store.Columns {
		return store.Columns{
			&r.Day, &r.Connection, &r.Project, &r.Agent, &r.Model, &r.InputTokens, &r.CachedTokens, &r.OutputTokens,
			&r.ReasoningTokens, &r.ModelCalls, &r.Unpriced, &r.Turns, &r.millis, &r.micros,
		}
	})
	projectName = store.Scalar[string](`SELECT name FROM projects WHERE id = ?`)
)

func day(t time.Time) string { return t.Local().Format(time.DateOnly) }

func record(tx *store.Tx, b session.Billing, u op.Usage, cost amount) {
	addUsage.Exec(tx, day(tx.Now), b.Connection, b.Project, b.Agent, b.Model, u.InputTokens, u.CachedTokens, u.OutputTokens,
		u.ReasoningTokens, u.ModelCalls, u.Unpriced, cost[turns], cost[millis], cost[micros])
}

// spentBefore is what a scope has used in its current period, or in its life.
func spentBefore(tx *store.Tx, scope Scope) (spent amount) {
	if scope.Kind == SessionScope {
		return spentBelow(tx, scope.ID)
	}
	start, _ := period(scope.Per, tx.Now)
	for r := range usageSince.Each(tx, day(start)) {
		if r.isOf(scope) {
			spent = spent.plus(amount{r.Tokens(), r.Turns, r.millis, r.micros})
		}
	}
	return spent
}

func (r usageRow) isOf(scope Scope) bool {
	switch scope.Kind {
	case AgentScope:
		return r.Agent == scope.ID
	case ProjectScope:
		return r.Project == scope.ID
	case ConnectionScope:
		return r.Connection == scope.ID
	}
	return scope.Kind == NodeScope
}

func (r usageRow) plus(other usageRow) usageRow {
	r.Usage, r.Turns, r.millis, r.micros = r.Plus(other.Usage), r.Turns+other.Turns, r.millis+other.millis, r.micros+other.micros
	r.Seconds, r.Cost = float64(r.millis)/1e3, float64(r.micros)/1e6
	return r
}

func report(tx *store.Tx, _ admission.Principal, in op.UsageInput) (op.UsageReport, error) {
	out := op.UsageReport{Since: day(tx.Now.Local().AddDate(0, 0, 1-cmp.Or(in.Days, 30)))}
	for _, key := range op.UsageKeys() {
		if slices.ContainsFunc(in.By, func(by string) bool { return strings.EqualFold(by, key) }) || len(in.By) == 0 && key == "project" {
			out.By = append(out.By, key)
		}
	}
	keep := func(key, value string) string {
		if slices.Contains(out.By, key) {
			return value
		}
		return ""
	}
	groups, total := map[op.UsageRow]usageRow{}, usageRow{}
	for r := range usageSince.Each(tx, out.Since) {
		key := op.UsageRow{
			Project: keep("project", r.Project), Agent: keep("agent", r.Agent), Connection: keep("connection", r.Connection),
			Model: keep("model", r.Model), Day: keep("day", r.Day),
		}
		groups[key], total = cmp.Or(groups[key], usageRow{UsageRow: key}).plus(r), total.plus(r)
	}
	for _, group := range groups {
		group.Project, group.Connection = projectName.One(tx, group.Project), connection.StandingOf(tx, group.Connection).Name
		out.Items = append(out.Items, group.UsageRow)
	}
	slices.SortFunc(out.Items, func(a, b op.UsageRow) int {
		return cmp.Or(cmp.Compare(b.Day, a.Day), cmp.Compare(b.Tokens(), a.Tokens()),
			slices.Compare([]string{a.Project, a.Agent, a.Connection, a.Model}, []string{b.Project, b.Agent, b.Connection, b.Model}))
	})
	out.Total = total.UsageRow
	return out, nil
}
