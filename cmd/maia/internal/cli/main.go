// Package cli is the maia command: it parses a command line, calls the Node, and hands the result to a view.
package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/term"

	_ "github.com/maiaos/maia/cmd/maia/internal/headstart" // for its init
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/wire"
)

// ExitInterrupted is the status after Ctrl-C, by the shells' convention.
const ExitInterrupted = 130

// errPreviewed ends a command that has shown its preview and was asked for no more.
var errPreviewed = errors.New("previewed")

// Main is the whole program, with these executors built in. It returns the exit status.
func Main(executors ...executor.Executor) int {
	sandbox.Enter()
	args := os.Args[1:]
	if servePlugin(executors, args) {
		return 0
	}
	inv := &invocation{
		executors: executors,
		stdin:     input{Reader: os.Stdin, terminal: term.IsTerminal(int(os.Stdin.Fd()))},
		out:       screen.Open(os.Stdout),
		err:       screen.Open(os.Stderr),
	}
	return inv.execute(context.Background(), args)
}

// invocation is one run of the program: its streams, its shared flags, and its way to the Node.
type invocation struct {
	executors []executor.Executor
	stdin     input
	out, err  *screen.Screen
	notes     sync.Mutex // goroutines that follow turns share err

	json, yes, dryRun, confirmStdin bool
	commandID                       string

	node link
	// chosen means that --node was given. bridges lead to the registered Nodes, once a command needs them all.
	chosen, allNodes bool
	bridges          map[string]*remote.Bridge
	// interrupted is closed at the first Ctrl-C. It is nil, and Ctrl-C ends the process, until trapInterrupts.
	interrupted chan struct{}
}

func (inv *invocation) execute(ctx context.Context, args []string) int {
	err := inv.dispatch(ctx, args)
	if inv.out.Terminal() {
		inv.out.EndLine()
	}
	switch unwritten := inv.out.Flush(); {
	case errors.Is(unwritten, syscall.EPIPE):
		return 0 // the reader has what it wanted
	case unwritten != nil:
		err = op.Errorf(op.Failed, "the output could not be written: %v", unwritten).Next("send it somewhere else")
	}
	status := 0
	if exit, ranThere := errors.AsType[remoteExit](err); ranThere {
		status = int(exit)
	} else if err != nil && !errors.Is(err, errPreviewed) {
		status = inv.report(err)
	}
	if inv.wasInterrupted() {
		return ExitInterrupted
	}
	return status
}

func (inv *invocation) report(err error) int {
	failure := inv.target().Place(err)
	inv.notes.Lock()
	defer inv.notes.Unlock()
	if inv.json {
		_ = writeJSON(inv.err, wire.Envelope[op.None]{Error: failure}) // an Error always encodes
	} else {
		view.Error(inv.err, failure)
	}
	_ = inv.err.Flush() // there is nowhere left to say that this failed
	return failure.Code.Exit()
}

// note tells a person about something on the way. A program that asked for JSON is told nothing.
func (inv *invocation) note(format string, args ...any) {
	if inv.json {
		return
	}
	inv.notes.Lock()
	defer inv.notes.Unlock()
	inv.err.Line(screen.Dim.F(format, args...))
	_ = inv.err.Flush() // a lost note is no reason to stop
}

// explainWait tells a person at a terminal what the next silence is for.
func (inv *invocation) explainWait(format string, args ...any) {
	if inv.err.Terminal() {
		inv.note(format, args...)
	}
}

// show prints a result: in its envelope for --json, and otherwise through its view.
func show[T any](inv *invocation, result T, render func(*screen.Screen, T)) error {
	if !inv.json {
		render(inv.out, result)
	} else if err := writeJSON(inv.out, wire.Envelope[T]{OK: true, Result: &result}); err != nil {
		return err
	}
	return inv.out.Flush()
}

func writeJSON[T any](s *screen.Screen, message T) error {
	document, err := wire.Marshal(message)
	if err == nil {
		s.JSON(document)
	}
	return err
}

// beforeDashes returns the arguments that can be flags or the names of commands.
func beforeDashes(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end]
	}
	return args
}

func (inv *invocation) manifests() []executor.Manifest {
	manifests := make([]executor.Manifest, len(inv.executors))
	for i, e := range inv.executors {
		manifests[i] = e.Manifest()
	}
	return manifests
}
