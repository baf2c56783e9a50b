// Package nomad is the placement that runs each worker as a batch job. Nomad chooses the machine, and keeps all the state.
package nomad

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

//go:embed extension.jsonc
var manifest []byte

// New returns the built-in extension.
func New() extension.BuiltIn {
	return extension.BuiltIn{Name: "nomad", Manifest: manifest, Parts: func() []extension.Part { return []extension.Part{extension.Placement(place)} }}
}

type config struct {
	Address     string   `json:"address"`
	Region      string   `json:"region"`
	Namespace   string   `json:"namespace"`
	NodePool    string   `json:"node_pool"`
	Datacenters []string `json:"datacenters"`
	Command     []string `json:"command"`
	User        string   `json:"user"`
	Megahertz   int      `json:"megahertz"`
	Mebibytes   int      `json:"mebibytes"`
}

func place(ctx context.Context, self extension.Self[config], order op.PlacementOrder) (placed op.Placed, _ error) {
	c := self.Config
	client, err := api.NewClient(&api.Config{Address: c.Address, Region: c.Region, Namespace: c.Namespace, HttpClient: extension.HTTPClient(ctx)})
	if err != nil {
		return placed, err
	}
	switch order.Action {
	case op.StartWorker:
		placed, err = start(client.Jobs(), c, order)
	case op.ObserveWorker:
		placed, err = observe(client.Jobs(), order.ID)
	case op.StopWorker: // the job is not purged, so its logs stay until Nomad collects it
		placed.State = op.WorkerAbsent
		_, _, err = client.Jobs().Deregister(order.ID, false, nil)
	}
	return placed, explain(err, self.Name)
}

// start registers a job only if there has been none of that ID, so that an order which comes again starts nothing.
func start(jobs *api.Jobs, c config, order op.PlacementOrder) (op.Placed, error) {
	job, err := newJob(c, order)
	if err != nil {
		return op.Placed{}, err
	}
	_, _, err = jobs.EnforceRegister(job, 0, nil)
	if err == nil || strings.Contains(err.Error(), api.RegisterEnforceIndexErrPrefix) {
		return op.Placed{State: op.WorkerStarted}, nil
	}
	// Nomad answers a bad job as it does a fault of its own.
	if verdict, _, unasked := jobs.Validate(job, nil); unasked == nil && len(verdict.ValidationErrors) > 0 {
		causes := strings.Split(verdict.ValidationErrors[0], "* ") // it nests lists, and the last item has the cause
		err = op.Errorf(op.Invalid, "Nomad refuses the job: %s", oneLine(causes[len(causes)-1])).Next("correct the Agent's needs, or the placement's settings")
	}
	return op.Placed{}, err
}

// explain tells what may pass by itself from what a person must put right.
func explain(err error, instance string) error {
	answer, answered := errors.AsType[api.UnexpectedResponseError](err)
	if own, typed := errors.AsType[*op.Error](err); typed {
		return own
	} else if !answered {
		return err
	}
	status, words := answer.StatusCode(), oneLine(answer.Body())
	switch {
	case status == http.StatusForbidden:
		return op.Errorf(op.Denied, "Nomad refuses the request: %s", words).
			Next("give it a token that can submit and read jobs: `maia extension configure %s --secret token`", instance)
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return op.Errorf(op.Unavailable, "Nomad answered %d: %s", status, words)
	}
	return op.Errorf(op.Invalid, "Nomad answered %d: %s", status, words).Next("see the settings in `maia extension show %s`", instance)
}

func oneLine(text string) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(text), " "))
}
