package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/maiaos/maia/cmd/maia/internal/connectors"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/host/node"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

type startInput struct {
	Foreground    bool `json:"foreground,omitzero" jsonschema:"be the Node, until it is stopped"`
	Service       bool `json:"service,omitzero" jsonschema:"with --foreground: at a signal, leave running turns for the next Node"`
	HostAuthority bool `json:"host_authority,omitzero" jsonschema:"allow one Session at a time to run as you, with no containment"`
}

func nodeCommands() []*Command {
	return []*Command{
		command[op.Node](op.Spec{Name: "node.start", Summary: "Start the Node, unless one runs", Example: "maia node start"}, startNode),
		command[op.Node](*op.NodeRestart.Spec, restartNode),
		command[op.NodeStopping](*op.NodeStop.Spec, stopNode),
		serviceCommand(),
	}
}

func startNode(ctx context.Context, inv *invocation, in startInput) error {
	if in.Foreground {
		return inv.beNode(ctx, in)
	}
	flags := nodeFlags(in.HostAuthority)
	var started bool
	var running op.Node
	var err error
	for range 3 { // a Node that was just killed accepts connections for a moment longer
		if started, err = inv.node.ensure(ctx, flags...); err != nil {
			return err
		}
		if running, err = query(ctx, inv, op.NodeStatus, op.None{}); !op.Is(err, op.NoNode) {
			break
		}
	}
	if err != nil {
		return err
	}
	if in.HostAuthority && !running.HostAuthority {
		return op.Errorf(op.Conflict, "a Node is running, and it does not allow host authority").Next("run `maia node stop` first")
	}
	return show(inv, running, func(s *screen.Screen, running op.Node) {
		if started {
			s.Line(screen.Plain.F("Started the Node, pid %d.", running.PID))
		} else {
			s.Line(screen.Plain.F("The Node is already running, pid %d.", running.PID))
		}
	})
}

func nodeFlags(hostAuthority bool) []string {
	if hostAuthority {
		return []string{"--host-authority"}
	}
	return nil
}

// replaceNode starts a new Node under the running turns.
func (inv *invocation) replaceNode(ctx context.Context, dir home.Dir) error {
	_, err := daemon.Replace(ctx, dir, func() ([]string, error) { return inv.retireNode(ctx) })
	return err
}

// retireNode ends the Node, and not its turns, and returns the flags for the next.
func (inv *invocation) retireNode(ctx context.Context) ([]string, error) {
	inv.node.mayStart = false // the caller holds the lock that a start would wait for
	leaving, err := call(ctx, inv, op.NodeRestart, op.None{}, "")
	if op.Is(err, op.NoNode) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return nodeFlags(leaving.HostAuthority), daemon.AwaitExit(ctx, leaving.PID)
}

func restartNode(ctx context.Context, inv *invocation, _ op.None) error {
	dir, err := home.Locate()
	if err == nil {
		err = inv.replaceNode(ctx, dir)
	}
	if err != nil {
		return err
	}
	return relay(ctx, inv, op.NodeStatus, op.None{}, func(s *screen.Screen, running op.Node) {
		s.Line(screen.Plain.F("Restarted the Node, pid %d, with %s running.", running.PID, view.Count(running.Running, "turn")))
	})
}

func (inv *invocation) beNode(ctx context.Context, in startInput) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process
	config := node.Config{Home: dir, Executors: inv.manifests(), HostAuthority: in.HostAuthority, Managed: in.Service, Log: true}
	if inv.err.Terminal() {
		config.Echo = os.Stderr
	}
	config.Extensions.BuiltIn = map[string][]byte{}
	for _, connector := range connectors.All() {
		config.Extensions.BuiltIn[connector.Name] = connector.Manifest
	}
	return node.Run(ctx, config)
}

func stopNode(ctx context.Context, inv *invocation, in op.NodeStopInput) error {
	// The executors of a Node that was killed are still running, and it takes a Node to end them.
	dir, _ := home.Locate() // the call reports a home that cannot be found
	inv.node.mayStart = daemon.WasKilled(dir)
	stopping, err := perform(ctx, inv, op.NodeStop, in)
	if op.Is(err, op.NoNode) {
		if err := daemon.CutOff(ctx, dir); err != nil {
			return err
		}
		return show(inv, stopping, func(s *screen.Screen, _ op.NodeStopping) {
			if s.Terminal() {
				s.Line(screen.Plain.Of("No Node is running."))
			}
		})
	} else if err != nil {
		return err
	}
	if stopping.Running > 0 && in.Now {
		inv.note("Interrupting %s.", view.Count(stopping.Running, "turn"))
	} else if stopping.Running > 0 {
		inv.note("Waiting for %s to end; `maia node stop --now` does not wait.", view.Count(stopping.Running, "running turn"))
	}
	if err := daemon.AwaitExit(ctx, stopping.PID); err != nil {
		return err
	}
	return show(inv, stopping, func(s *screen.Screen, _ op.NodeStopping) { s.Line(screen.Plain.Of("Stopped the Node.")) })
}
