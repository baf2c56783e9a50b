package nomad

import (
	"cmp"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/maiaos/maia/sdk/op"
)

const (
	taskName = "worker"
	// handIn is how long a worker that is told to stop has to send back its work. It is the most that a client allows by default.
	handIn = 30 * time.Second
	// unheard is how long Nomad leaves the job of a silent client alone. The Node's lease decides when to give up.
	unheard = 24 * time.Hour
)

// newJob runs the worker once: Nomad neither restarts, moves nor replaces it. Its one secret is good for one use.
func newJob(c config, order op.PlacementOrder) (*api.Job, error) {
	// The programs that the Node sends are for its own platform.
	constraints := []*api.Constraint{
		api.NewConstraint("${attr.kernel.name}", "=", runtime.GOOS), api.NewConstraint("${attr.cpu.arch}", "=", runtime.GOARCH),
	}
	for _, text := range order.Needs.Constraint {
		constraint, err := parseConstraint(text)
		if err != nil {
			return nil, err
		}
		constraints = append(constraints, constraint)
	}
	task := api.NewTask(taskName, "raw_exec").SetConfig("command", c.Command[0]).SetConfig("args", c.Command[1:]).Require(&api.Resources{
		CPU: new(cmp.Or(order.Needs.Megahertz, c.Megahertz)), MemoryMB: new(cmp.Or(order.Needs.Mebibytes, c.Mebibytes)),
	})
	task.User, task.KillTimeout, task.Env = c.User, new(handIn), map[string]string{op.EnrolmentVariable: order.Enrolment}

	group := api.NewTaskGroup(taskName, 1).AddTask(task)
	group.RestartPolicy = &api.RestartPolicy{Attempts: new(0), Mode: new(api.RestartPolicyModeFail)}
	group.ReschedulePolicy = &api.ReschedulePolicy{Attempts: new(0), Unlimited: new(false)}
	group.Disconnect = &api.DisconnectStrategy{LostAfter: new(unheard), Replace: new(false), Reconcile: new(api.ReconcileOptionKeepOriginal)}
	return &api.Job{
		ID: &order.ID, Type: new(api.JobTypeBatch), NodePool: &c.NodePool, Datacenters: c.Datacenters, Constraints: constraints, TaskGroups: []*api.TaskGroup{group},
	}, nil
}

const constraintForm = `^(?:\$\{)?((?:attr|meta|node)\.[\w.-]+)\}?\s*([!<>=]=?|\s\w+)\s*(.*)$`

// Nomad takes an operator that it does not know, and then finds no machine.
var operators = strings.Fields("= != > >= < <= regexp version semver set_contains set_contains_any is_set is_not_set")

func parseConstraint(text string) (*api.Constraint, error) {
	parts := regexp.MustCompile(constraintForm).FindStringSubmatch(strings.TrimSpace(text))
	if parts != nil {
		operator := strings.Replace(strings.TrimSpace(parts[2]), "==", "=", 1)
		if slices.Contains(operators, operator) && strings.HasPrefix(operator, "is_") == (parts[3] == "") {
			return api.NewConstraint("${"+parts[1]+"}", operator, parts[3]), nil
		}
	}
	return nil, op.Errorf(op.Invalid, "the constraint %.80q is not an attribute, an operator and a value", text).
		Next("write it as in 'meta.gpu = yes' or 'node.class != spot', with one of: %s", strings.Join(operators, " "))
}
