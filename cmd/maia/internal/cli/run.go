package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

type runInput struct {
	op.SessionCreateInput
	FromFile string `json:"from_file,omitzero" jsonschema:"run each line of this file as a task of its own, in parallel; - is standard input"`
	Plan     string `json:"plan,omitzero" jsonschema:"run the Tasks of this JSONC file, each after those that it needs"`
	detachable
}

type runResult struct {
	Sessions   []op.Session    `json:"sessions,omitzero"`
	Run        *op.Run         `json:"run,omitzero" jsonschema:"with --plan"`
	Comparison []attemptResult `json:"comparison,omitzero" jsonschema:"with several executors"`
}

func runCommand() *Command {
	return command[runResult](op.Spec{
		Name: "run", Summary: "Put an agent to work in a worktree of its own, and follow it", Kind: op.Command,
		Example: `maia run "fix the failing test"`,
	}, run)
}

func run(ctx context.Context, inv *invocation, in runInput) error {
	if in.Plan != "" {
		return runPlan(ctx, inv, in)
	}
	lines, err := inv.taskLines(in)
	if err == nil {
		lines, err = contenders(in, lines)
	}
	if err != nil {
		return err
	}
	if err := inv.offerInit(ctx, in.Project); err != nil {
		return err
	}
	inv.trapInterrupts()
	tasks, unstarted := inv.createSessions(ctx, in.SessionCreateInput, lines)
	if len(tasks) == 0 {
		return unstarted
	}
	switch {
	case in.Detach && !inv.wasInterrupted():
		err = inv.leaveRunning(ctx, tasks)
	case inv.json:
		err = inv.reportAll(ctx, tasks)
	case lines[0].number > 0:
		err = inv.watchAll(ctx, tasks)
	default:
		view.Started(inv.out, tasks[0].Created)
		err = inv.own(tasks[0].Created.Accepted).narrate(ctx)
	}
	return cmp.Or(unstarted, err)
}

// offerInit proposes a configuration to a person who runs in a repository for the first time. --yes does not accept
// it: nothing is written to a checkout unseen.
func (inv *invocation) offerInit(ctx context.Context, project string) error {
	if inv.json || inv.yes || !inv.canAsk() || inv.node.remote != nil {
		return nil
	}
	ref := op.ProjectRef{Project: project}
	if _, err := query(ctx, inv, op.ProjectShow, ref); !op.Is(err, op.NotFound) || projectconfig.Recognize(project) == nil {
		return nil // any real fault shows in the next call
	}
	in := op.ProjectInitInput{ProjectRef: ref, Surroundings: inv.surroundings()}
	confirmation, err := inv.askAbout(previewer(ctx, inv, op.ProjectInit, in))
	if err != nil {
		return nil // a no, or a file that is there already: the run goes on, and says what it lacks
	}
	_, err = call(ctx, inv, op.ProjectInit, in, "", client.WithConfirmation(confirmation))
	return err
}

// createSessions queues the tasks in their order. It stops at a refusal, and returns it with those that were queued.
func (inv *invocation) createSessions(ctx context.Context, in op.SessionCreateInput, lines []taskLine) ([]*view.Task, error) {
	var tasks []*view.Task
	for _, line := range lines {
		commandID := inv.commandID
		if commandID != "" && line.number > 0 {
			commandID = fmt.Sprintf("%s:%d", commandID, line.number)
		}
		in.Prompt, in.Executor = line.prompt, cmp.Or(line.executor, in.Executor)
		created, err := callApproving(ctx, inv, op.SessionCreate, in, commandID)
		if err != nil && len(tasks) > 0 {
			return tasks, op.AsError(err).Within("%s and the tasks after it were not started", cmp.Or(line.executor, "line "+strconv.Itoa(line.number)))
		} else if err != nil {
			return nil, err
		}
		tasks = append(tasks, &view.Task{Created: created, Prompt: line.prompt, Executor: line.executor, Turn: op.Turn{State: op.TurnQueued}})
		if inv.wasInterrupted() {
			break
		}
	}
	return tasks, nil
}

// leaveRunning returns once every worktree exists, so that the paths it reports can be used.
func (inv *invocation) leaveRunning(ctx context.Context, tasks []*view.Task) error {
	var result runResult
	for _, task := range tasks {
		ref := op.SessionRef{Session: task.Created.ID}
		if _, err := query(ctx, inv, op.SessionPath, ref); err != nil {
			return op.AsError(err).Within("Session %s was created, and has no worktree", view.Short(ref.Session))
		}
		if inv.json {
			session, err := query(ctx, inv, op.SessionShow, ref)
			if err != nil {
				return err
			}
			result.Sessions = append(result.Sessions, session)
		}
	}
	switch {
	case inv.json:
		return show(inv, result, nil)
	case len(tasks) == 1:
		view.Created(inv.out, tasks[0].Created)
	default:
		view.TasksStarted(inv.out, tasks)
		view.TasksDetached(inv.out, tasks)
	}
	return nil
}

// reportAll waits for every task, and prints the Sessions as JSON however their turns ended.
func (inv *invocation) reportAll(ctx context.Context, tasks []*view.Task) error {
	result := runResult{Sessions: make([]op.Session, len(tasks))}
	err := inParallel(tasks, func(i int, task *view.Task) (err error) {
		turn := inv.own(task.Created.Accepted)
		if result.Sessions[i], err = turn.wait(ctx); err != nil {
			return err
		}
		if task.End(result.Sessions[i]); task.Executor != "" {
			task.Diff = turn.diff(ctx, task.Turn)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if tasks[0].Executor != "" {
		result.Comparison = comparison(tasks)
	}
	return cmp.Or(show(inv, result, nil), tasksError(tasks))
}

func inParallel(tasks []*view.Task, do func(int, *view.Task) error) error {
	errs := make([]error, len(tasks))
	var group sync.WaitGroup
	for i, task := range tasks {
		group.Go(func() { errs[i] = do(i, task) })
	}
	group.Wait()
	return cmp.Or(errs...)
}

func taskError(task *view.Task) error {
	return workError(op.Session{ID: task.Created.ID, Turn: &task.Turn, Goal: task.Goal, Landing: task.Landing}, task.Created.Pursues)
}

// tasksError reports the first task that did not succeed. An unknown outcome comes before any other. Of several agents
// that try one task, one is enough.
func tasksError(tasks []*view.Task) error {
	var worst error
	incomplete := 0
	for _, task := range tasks {
		if err := taskError(task); err != nil {
			if incomplete++; worst == nil || op.Is(err, op.OutcomeUnknown) && !op.Is(worst, op.OutcomeUnknown) {
				worst = err
			}
		}
	}
	if tasks[0].Executor != "" && incomplete < len(tasks) {
		return nil
	} else if worst == nil || len(tasks) == 1 {
		return worst
	}
	return op.AsError(worst).Within("%d of %d tasks did not complete", incomplete, len(tasks))
}
