package agentio

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

const probeLimit = 8 * time.Second

// ProbeGateway tells a dead gateway from a slow model, which look the same through an agent: a live gateway answers
// another request at once, if only to refuse it. The verdict is nil unless it is dead.
//
// A refused connection counts only while the agent too is failing, since a draining server still finishes its answers.
func ProbeGateway(ctx context.Context, launch executor.Launch, failing bool) <-chan *op.Failure {
	found := make(chan *op.Failure, 1)
	go func() {
		defer close(found)
		err := get(ctx, launch.Gateway.URL+"/v1/models", launch.Env)
		broken, isNetwork := errors.AsType[*net.OpError](err)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			found <- EndpointFailure(launch, op.Unreachable, launch.Gateway.URL+" does not answer", "")
		case failing && isNetwork && broken.Op == "dial":
			found <- EndpointFailure(launch, op.Unreachable, launch.Gateway.URL+": "+broken.Err.Error(), "")
		}
	}()
	return found
}

// get sends no key, and takes the route that the agent does.
func get(ctx context.Context, address string, env []string) error {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	transport := sandbox.Transport(env)
	transport.DisableKeepAlives = true
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	answer.Body.Close()
	return nil
}
