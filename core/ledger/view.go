package ledger

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// A page of a Run has this many Tasks, with their texts cut, so that a model can read it.
	pageTasks, briefBytes, fullBytes = 50, 200, 12 << 10
	// surveyShare is the most of its time that a wait spends on reading a Run.
	surveyShare = 20
)

var (
	runsBefore   = store.Select(runRow+`WHERE seq < ? ORDER BY seq DESC LIMIT ?`, runColumns)
	runsOfParent = store.Select(runRow+`WHERE parent = ?3 AND seq < ?1 ORDER BY seq DESC LIMIT ?2`, runColumns)
)

// surveyed is a Run with the state of each Task.
type surveyed struct {
	op.RunSummary
	tasks  []task
	states map[string]op.WorkState
}

func survey(tx *store.Tx, r run) surveyed {
	s := surveyed{Run: r.id, Title: r.title, tasks: tasksOf.All(tx, r.seq, 0, op.MaxTasks), states: map[string]op.WorkState{}}
	counts := map[op.WorkState]int{}
	for _, t := range s.tasks {
		state := t.state()
		if state == op.WorkWaiting && slices.ContainsFunc(t.after, func(name string) bool { return isDeadEnd(s.states[name]) }) {
			state = op.WorkBlocked
		}
		if state == op.WorkRunning && t.turnState != op.TurnQueued && len(s.Needs) < op.MaxAwaited && session.Get(tx, t.session).Asks() {
			s.Needs = append(s.Needs, t.session)
		}
		if state == op.WorkAsking {
			s.Needs = append(s.Needs, t.name)
		}
		s.states[t.name] = state
		counts[state]++
	}
	var parts []string
	for _, state := range []op.WorkState{op.WorkDone, op.WorkRunning, op.WorkAsking, op.WorkWaiting, op.WorkFailed, op.WorkBlocked, op.WorkCancelled} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	if hold := holdOn(tx, r); hold != nil {
		parts = append(parts, "and "+hold.Error())
	}
	s.Summary = strings.Join(parts, ", ")
	switch {
	case !r.ended:
		s.State = op.WorkRunning
	case counts[op.WorkDone] == len(s.tasks):
		s.State = op.WorkDone
	case counts[op.WorkFailed] > 0:
		s.State = op.WorkFailed
	default:
		s.State = op.WorkCancelled
	}
	return s
}

// holdOn returns the hold that keeps a Run's first ready or open Task from going on, if one does.
func holdOn(tx *store.Tx, r run) error {
	t, found := taskBySeq.Find(tx, cmp.Or(nextReady.One(tx, r.seq, 0), firstOpen.One(tx, r.seq)))
	if !found {
		return nil
	}
	origin := selectText.One(tx, t.seq).origin
	return session.CheckNoHold(tx, origin.Project, origin.Connection, t.session)
}

func isDeadEnd(state op.WorkState) bool {
	return state == op.WorkFailed || state == op.WorkCancelled || state == op.WorkBlocked
}

func list(tx *store.Tx, caller admission.Principal, in op.LedgerListInput) (op.Page[op.RunSummary], error) {
	before, err := store.Position(in.Paging, store.Newest)
	var runs []run
	if caller.Session() == "" {
		runs = runsBefore.All(tx, before, store.Fetch(in.Paging))
	} else {
		runs = runsOfParent.All(tx, before, store.Fetch(in.Paging), caller.Session())
	}
	return store.PageOf(in.Paging, runs, func(r run) (op.RunSummary, int64) { return survey(tx, r).RunSummary, r.seq }), err
}

func show(tx *store.Tx, caller admission.Principal, in op.LedgerShowInput) (shown op.Run, err error) {
	r, tasks, err := chosen(tx, caller, in.TaskRef)
	if err != nil {
		return shown, err
	}
	s := survey(tx, r)
	shown.RunSummary, tasks = s.RunSummary, tasks[min(in.Offset, len(tasks)):]
	if caller.Role != op.Operator && len(tasks) > pageTasks {
		tasks, shown.Next = tasks[:pageTasks], in.Offset+pageTasks
	}
	for _, t := range tasks {
		size := max(briefBytes, fullBytes/len(tasks))
		entry := op.Task{
			Name: t.name, State: s.states[t.name], After: t.after, Session: t.session, Attempts: t.attempts,
			Prompt: session.Cut(selectText.One(tx, t.seq).prompt, size), Result: t.problem,
		}
		switch {
		case t.patience > 0:
			entry.Result = session.Cut(strings.Trim(t.problem+": "+answerOf.One(tx, t.seq), ": "), size)
		case t.open:
			entry.Result = session.StandingOf(tx, session.Get(tx, t.session), size).Text
		case t.turn != 0 && t.problem == "":
			entry.Result = session.ResultSince(tx, t.turn, size)
		}
		shown.Tasks = append(shown.Tasks, entry)
	}
	return shown, nil
}

// wait sends a Run's summary whenever it changes. The last one is of its end, of a need for a person, or of the timeout.
func (l *Service) wait(ctx context.Context, caller admission.Principal, in op.LedgerWaitInput, send func(op.RunSummary) error) error {
	r, err := l.store.Read(ctx, func(tx *store.Tx) (run, error) { return resolve(tx, caller, in.Run) })
	if err != nil {
		return err
	}
	bounded, cancel := session.Within(ctx, caller, in.Patience)
	defer cancel()
	defer l.sessions.Lend(ctx, caller)()
	changed, unwatch := l.store.Watch(r.topic())
	defer unwatch()
	for said := (op.RunSummary{}); ; {
		began := time.Now()
		now, err := l.store.Read(ctx, func(tx *store.Tx) (op.RunSummary, error) { return survey(tx, runBySeq.One(tx, r.seq)).RunSummary, nil })
		if err == nil && !reflect.DeepEqual(now, said) {
			said, err = now, send(now)
		}
		if err != nil || now.Needs != nil && !in.Patient || bounded.Err() != nil {
			return err
		} else if now.State != op.WorkRunning {
			return l.noteHeard(ctx, caller, r)
		}
		time.Sleep(min(surveyShare*time.Since(began), time.Second))
		select {
		case <-changed:
		case <-bounded.Done():
		}
	}
}

func (l *Service) noteHeard(ctx context.Context, caller admission.Principal, r run) error {
	if caller.Session() == "" {
		return nil
	}
	return journal.Write(ctx, l.store, func(c *journal.Change) error {
		subjects := []string{r.id}
		for _, t := range tasksOf.All(c.Tx, r.seq, 0, op.MaxTasks) {
			if t.session != "" {
				subjects = append(subjects, t.session)
			}
		}
		l.sessions.Heard(c, caller.Session(), subjects)
		return nil
	})
}
