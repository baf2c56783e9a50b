package nomad

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/maiaos/maia/sdk/op"
)

func observe(jobs *api.Jobs, id string) (op.Placed, error) {
	allocations, _, err := jobs.Allocations(id, false, nil)
	if err != nil {
		return op.Placed{}, err
	} else if len(allocations) == 0 {
		return observeUnplaced(jobs, id)
	}
	// An operator can have Nomad run a job again. It has ended only when every run has.
	var placed op.Placed
	for _, allocation := range allocations {
		if placed = stateOf(allocation); placed.State != op.WorkerEnded {
			break
		}
	}
	return placed, nil
}

// stateOf says ended only on the word of the client, since the Node then lets another agent have the Session.
func stateOf(a *api.AllocationListStub) op.Placed {
	switch a.ClientStatus {
	case api.AllocClientStatusPending, api.AllocClientStatusRunning:
		return op.Placed{State: op.WorkerStarted}
	case api.AllocClientStatusComplete, api.AllocClientStatusFailed:
		placed := op.Placed{State: op.WorkerEnded, Reason: "it was stopped before it began on " + a.NodeName}
		for _, event := range cmp.Or(a.TaskStates[taskName], new(api.TaskState)).Events {
			if event.Type == api.TaskTerminated || event.DriverError != "" || event.SetupError != "" || event.ValidationError != "" {
				placed.Reason = fmt.Sprintf("on %s, %s", a.NodeName, oneLine(event.DisplayMessage))
			}
			if event.Type == api.TaskTerminated && strings.HasPrefix(event.Message, "executor:") { // what watched it has died
				placed.State = op.WorkerLost
			}
		}
		return placed
	}
	return op.Placed{State: op.WorkerLost, Reason: a.NodeName + " does not answer Nomad"}
}

func observeUnplaced(jobs *api.Jobs, id string) (op.Placed, error) {
	job, _, err := jobs.Info(id, nil)
	if answer, answered := errors.AsType[api.UnexpectedResponseError](err); answered && answer.StatusCode() == http.StatusNotFound {
		return op.Placed{State: op.WorkerAbsent}, nil
	} else if err != nil {
		return op.Placed{}, err
	} else if job.Stop != nil && *job.Stop {
		return op.Placed{State: op.WorkerLost, Reason: "its job was stopped"}, nil
	}
	evaluations, _, err := jobs.Evaluations(id, nil) // the newest is first
	for _, evaluation := range evaluations {
		if failure := evaluation.FailedTGAllocs[taskName]; failure != nil {
			return op.Placed{State: op.WorkerUnplaced, Reason: whyUnplaced(failure)}, nil
		}
	}
	return op.Placed{State: op.WorkerStarted}, err
}

func whyUnplaced(m *api.AllocationMetric) string {
	var reasons []string
	for dimension, count := range m.DimensionExhausted {
		reasons = append(reasons, fmt.Sprintf("%s is exhausted on %d of %d clients", dimension, count, m.NodesEvaluated))
	}
	for constraint, count := range m.ConstraintFiltered {
		reasons = append(reasons, fmt.Sprintf("%q rules out %d of %d clients", constraint, count, m.NodesEvaluated))
	}
	for _, quota := range m.QuotaExhausted {
		reasons = append(reasons, "the quota is reached: "+quota)
	}
	slices.Sort(reasons)
	return cmp.Or(strings.Join(reasons, "; "), "no client is ready in its datacenters and node pool")
}
