package pi

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/conformance"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestMain(m *testing.M) { conformance.Main(m, New()) }

func subject(t *testing.T) conformance.Subject {
	root, node := need.Tool(t, "pi"), need.Tool(t, "node")
	return conformance.Subject{
		AgentRoot: root, AgentProgram: filepath.Join(root, "node_modules/.bin/pi"),
		Interpreter: filepath.Join(node, "bin/node"), Readable: []string{node},
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, subject(t))
}

func TestModelAndEffortReachTheGateway(t *testing.T) {
	t.Parallel()
	s := conformance.NewSession(t, subject(t))
	s.Launch.Model, s.Launch.Effort = "vendor/unlisted-7", "low"
	turn := s.Complete("Hello")
	turn.Want(s.Heard(`"model":"vendor/unlisted-7"`) && s.Heard(`"effort":"low"`), "the model and the effort in "+s.Model.Requests()[0].Body)
}

func TestItsOwnLoginIsReadOnlyAndAloneInItsFolder(t *testing.T) {
	t.Parallel()
	s := conformance.NewSession(t, subject(t))
	s.Launch.Gateway = nil
	keys := fmt.Sprintf(`{"mine":{"type":"api_key","key":%q}}`, conformance.Key)
	path := s.Write("vendor/auth.json", keys)
	s.Write("vendor/models.json", fmt.Sprintf(`{"providers":{"mine":{"baseUrl":%q,"api":"anthropic-messages","models":[{"id":"m0"},{"id":"m1"}]}}}`, s.Model.URL))
	s.Write("vendor/settings.json", `{"defaultProvider":"mine","defaultModel":"m1"}`)
	turn := s.Complete(fmt.Sprintf(`;; run echo {} > %q; cat %q`, path, s.Write("vendor/sessions/old.jsonl", "canary-5d10")))
	turn.Want(s.Heard(`"model":"m1"`), "the user's default model")
	turn.Want(s.Read("vendor/auth.json") == keys && !s.Heard("canary-5d10"), "the login unchanged, and the user's history unseen")

	turn = s.Begin(";; fail limit")
	turn.Want(turn.Fails().Reason == op.UsageLimit, "a spent quota")

	s.Model.RequireKey("another")
	turn = s.Begin("Hello")
	failure := turn.Fails()
	turn.Want(failure.Reason == op.AuthRefused && strings.Contains(failure.Hint, "/login"), "a refused login")
}

func TestCost(t *testing.T) {
	t.Parallel()
	s := conformance.NewSession(t, subject(t))
	s.WantCostsAsIncrements()
	s.Stop()
	s.Launch.Model = "vendor/unlisted-7"
	turn := s.Complete("Hello")
	turn.Want(turn.Usage().Tokens() == 110 && turn.Usage().Cost == 0, "tokens, and no cost for a model with no price")
}

func TestFailures(t *testing.T) {
	t.Parallel()
	conformance.Failures(t, subject(t), map[string]op.Reason{"503": op.Overloaded, "529": op.Overloaded, "overloaded": op.Overloaded, "cut": op.Unreachable})
}

func TestALimitSaysWhenItResets(t *testing.T) {
	t.Parallel()
	conformance.NewSession(t, subject(t)).WantLimitThatResets()
}
