package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/service"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// checkState asks a running Node for what keeps work from starting. It returns only what is wrong.
func checkState(ctx context.Context, c *client.Client, h layout.Home, executors []executor.Manifest) []Check {
	all := op.Paging{Limit: op.MaxPageSize}
	scheduled := false
	return slices.Concat(
		each(ctx, c, op.ProjectList, op.ProjectListInput{Paging: all}, checkProject),
		each(ctx, c, op.ConnectionList, all, func(account op.Connection) Check { return checkAccount(account, executors) }),
		each(ctx, c, op.BudgetList, all, checkBudget),
		each(ctx, c, op.ExecutorList, op.Surroundings{Shell: []string{"PATH=" + os.Getenv("PATH")}}, func(e op.Executor) Check { return checkPin(pin.NewStore(h), e) }),
		each(ctx, c, op.HoldList, all, func(held op.Hold) Check {
			return Check{"hold", Warn, fmt.Sprintf("the %s %s is held, so it starts no turn", held.Kind, held.Name), "see `maia hold list` and `maia hold release`"}
		}),
		each(ctx, c, op.ExtensionList, op.None{}, func(e op.Extension) Check {
			if !e.Health.NeedsAttention() || e.Problem == nil {
				return Check{}
			}
			return verdict("extension", "", Warn, e.Problem)
		}),
		each(ctx, c, op.RoutineList, op.RoutineListInput{Attention: true, Paging: all}, checkRoutine),
		each(ctx, c, op.RoutineList, op.RoutineListInput{Paging: all}, func(r op.RoutineSummary) Check {
			if scheduled || r.Next.IsZero() || service.Of(h.Dir).Installed() {
				return Check{}
			}
			scheduled = true
			return Check{"service", Warn, "a Routine has a schedule, and nothing starts the Node after a reboot", "run `maia node service install`"}
		}),
	)
}

// each checks the items of a list. An empty Check is no finding.
func each[In, Item any](ctx context.Context, c *client.Client, list op.Op[In, op.Page[Item]], in In, check func(Item) Check) (found []Check) {
	ctx, cancel := context.WithTimeout(ctx, 4*answerLimit) // a list of executors may have to hash one
	defer cancel()
	page, err := c.Call(ctx, list, in)
	if err != nil {
		return []Check{verdict("node", "", Fail, op.AsError(err).Within("%s", list.Name))}
	}
	for _, item := range page.Items {
		if finding := check(item); finding != (Check{}) {
			found = append(found, finding)
		}
	}
	return found
}

func checkProject(p op.Project) Check {
	if _, err := os.Stat(p.GitDir); err != nil {
		return Check{"project", Warn, fmt.Sprintf("%s is no longer at %s", p.Name, p.Path), "see `maia project relocate`, or `maia project archive " + op.Quote(p.Name) + "`"}
	} else if p.State != op.ProjectActive {
		return Check{"project", Warn, fmt.Sprintf("%s is %s, so it takes no new work", p.Name, p.State), "run `maia project restore " + op.Quote(p.Name) + "`"}
	}
	return Check{}
}

func checkAccount(account op.Connection, executors []executor.Manifest) Check {
	if i := slices.IndexFunc(executors, func(m executor.Manifest) bool { return m.Name == account.Executor }); i >= 0 && account.Login != "" {
		if machine.CheckLogin(executors[i], account.Login) != nil {
			return Check{"account", Warn, account.Name + " has no login in " + account.Login, "run `maia connection login " + op.Quote(account.Name) + "`"}
		}
	}
	switch account.State {
	case op.AccountSignedOut:
		return Check{"account", Warn, account.Name + " is signed out, or its key was refused", "run `" + account.Fix + "`"}
	case op.AccountLimited:
		return Check{"account", Warn, account.Name + " has reached its limit until " + account.Until.Local().Format(time.DateTime), "wait, or add another with `maia connection add`"}
	}
	return Check{}
}

// checkBudget leaves out a Session's, which stops only that Session, and says so there.
func checkBudget(b op.Budget) Check {
	spent := reached(b.Spent.Tokens, b.Limit.Tokens) || reached(b.Spent.Turns, b.Limit.Turns) || reached(b.Spent.Seconds, b.Limit.Seconds) || reached(b.Spent.Cost, b.Limit.Cost)
	if !spent || b.ResetsAt.IsZero() {
		return Check{}
	}
	detail := fmt.Sprintf("that of the %s is spent until %s", strings.TrimSpace(b.Scope+" "+b.Name), b.ResetsAt.Local().Format(time.DateTime))
	return Check{"budget", Warn, detail, "wait, or raise it with `maia budget set`"}
}

func reached[N int64 | float64](spent, limit N) bool { return limit > 0 && spent >= limit }

func checkPin(pins *pin.Store, e op.Executor) Check {
	if e.Approved == nil {
		return Check{}
	}
	approve := "run `maia executor approve " + op.Quote(e.Name) + "`"
	if _, err := pins.Verify(e.Approved.Digest); err != nil {
		return Check{e.Name, Fail, "its approved snapshot is missing or has changed", approve}
	} else if e.Update {
		return Check{e.Name, Warn, "the installed one differs from the approved " + e.Approved.Version + ", which goes on running", approve}
	}
	return Check{}
}

func checkRoutine(r op.RoutineSummary) Check {
	if r.State != op.RoutineLooping {
		return Check{}
	}
	return Check{"routine", Warn, r.Name + " may be triggering itself, so its ticks wait", fmt.Sprintf("run `maia routine resume %s --project %s`", op.Quote(r.Name), op.Quote(r.Project))}
}
