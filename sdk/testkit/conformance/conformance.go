// Package conformance tests an executor as a Node would use it: as a plugin process, across gRPC, with its real agent
// and a scripted model.
//
//	func TestMain(m *testing.M) { conformance.Main(m, mine.New()) }
//
//	func TestConformance(t *testing.T) { conformance.Run(t, conformance.Subject{AgentRoot: root, AgentProgram: program}) }
//
// A check is skipped only when it needs a capability that the Manifest does not declare, or the Subject rules it out.
// For further tests of your
// own, use NewSession.
package conformance

import (
	"os"
	"slices"
	"testing"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// The arguments that make the test binary something else.
const (
	pluginArg     = "conformance-plugin"
	toolServerArg = "conformance-tool-server"
)

// manifest describes the executor that Main was given.
var manifest executor.Manifest

// Subject fills the parts of executor.Launch that name the agent.
type Subject struct {
	AgentRoot, AgentProgram, Interpreter string
	Arguments, AgentVariables            []string
	Model                                string
	// Readable is whatever else the agent needs to run.
	Readable []string
	// Opaque is for an agent that only prints text. Its commands and edits are then checked by their effects alone,
	// and its failures may have any reason.
	Opaque bool
	// UsageAtEnd is for an agent that tells its usage only when a turn ends.
	UsageAtEnd bool
}

// Main runs the tests, or the executor when the suite has started the test binary as its plugin. It does not return.
func Main(m *testing.M, e executor.Executor) {
	sandbox.Enter()
	switch {
	case slices.Equal(os.Args[1:], []string{pluginArg}):
		executor.Serve(e)
	case slices.Equal(os.Args[1:], []string{toolServerArg}):
		serveTools()
		os.Exit(0)
	}
	manifest = e.Manifest()
	os.Exit(m.Run())
}

// Run runs every check, each as a parallel subtest with a Session of its own.
func Run(t *testing.T, subject Subject) {
	for _, c := range []struct {
		name  string
		needs op.Capability
		check func(*Session)
	}{
		{"dead endpoint", "", checkDeadEndpoint}, // the slowest goes first
		{"refused key", "", checkRefusedKey},
		{"limit", "", checkLimit},
		{"turns", "", checkTurns},
		{"interrupt and reattach", "", checkInterruptAndReattach},
		{"read-only", "", checkReadOnly},
		{"resume", op.CanResume, checkResume},
		{"usage", op.CanReportUsage, checkUsageAfterEachCall},
		{"cost", op.CanPrice, (*Session).WantCostsAsIncrements},
		{"steer", op.CanSteer, checkSteer},
		{"questions", op.CanAsk, checkQuestions},
		{"approvals", op.CanEscalate, checkApprovals},
		{"images", op.CanSeeImages, checkImages},
		{"mcp", op.CanUseMCP, checkToolServers},
		{"own tools", op.CanUseMCP, checkOwnTools},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := NewSession(t, subject)
			if c.needs != "" && !declares(c.needs) {
				t.Skipf("%s does not declare %q", manifest.Name, c.needs)
			}
			c.check(s)
		})
	}
}

func declares(capability op.Capability) bool {
	return slices.Contains(manifest.Capabilities, capability)
}
