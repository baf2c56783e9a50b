package acp

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/conformance"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestMain(m *testing.M) { conformance.Main(m, New()) }

// openCode asks before each command and edit, so that the suite also covers the permissions that Maia gives itself.
func openCode(t *testing.T) conformance.Subject {
	need.Time(t)
	root := need.Tool(t, "opencode/node_modules/opencode-ai")
	settings, err := filepath.Abs("testdata") // read-only, so OpenCode does not try to install packages there
	if err != nil {
		t.Fatal(err)
	}
	return conformance.Subject{
		AgentRoot: root, AgentProgram: filepath.Join(root, "bin/opencode.exe"), Arguments: []string{"acp"}, Model: "m1", UsageAtEnd: true,
		Readable: []string{settings},
		AgentVariables: []string{"XDG_CONFIG_HOME=" + settings, "OPENCODE_DISABLE_MODELS_FETCH=1", `OPENCODE_CONFIG_CONTENT={"model":"maia/{model}","enabled_providers":["maia"],
			"autoupdate":false,"share":"disabled","snapshot":false,"permission":{"*":"ask"},
			"provider":{"maia":{"npm":"@ai-sdk/anthropic","options":{"baseURL":"{gateway}/v1","apiKey":"{key}"},
			"models":{"{model}":{"modalities":{"input":["text","image"],"output":["text"]},"cost":{"input":3,"output":15},"limit":{"context":200000,"output":8192}}}}}}`},
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, openCode(t))
}

func TestAnAgentWithNoHTTPGetsMaiasToolsOnStdio(t *testing.T) {
	t.Parallel()
	agent := openCode(t)
	agent.Arguments = []string{"-c", `"$0" acp | sed -u 's/"http":true/"http":false/'`, agent.AgentProgram}
	agent.AgentProgram = "/bin/sh"
	s := conformance.NewSession(t, agent)
	s.ServeNode(func(*http.Request) string { return `{"items":[{"id":"session_knot"}]}` })
	turn := s.Complete(`;; mcp maia list_sessions {} ;; output ;; run echo relays=$(grep -las 'sandbox[-]relay' /proc/[0-9]*/cmdline | wc -l) ;; output`)
	turn.WantSaid("session_knot")
	turn.Want(strings.Contains(turn.Said(), "relays=") && !strings.Contains(turn.Said(), "relays=0"), "a relay")
}

func TestAPathOutOfBoundsGoesToAPersonAndStaysOutOfReach(t *testing.T) {
	t.Parallel()
	s := conformance.NewSession(t, openCode(t))
	path := s.Write("outside/canary", "canary-77b1")
	turn := s.Begin(fmt.Sprintf(";; read %q ;; say Over", path))
	request, answer := turn.Asks()
	turn.Want(strings.Contains(request.Text, path) && !request.LeavesSandbox, "the path, and no word of leaving the sandbox")
	answer(op.Answer{Given: true})
	turn.Ends(op.TurnCompleted).WantSaid("Over")
	turn.Want(!s.Heard("canary-77b1"), "the file to stay unread")
}

func TestWhatTheAgentDoesNotAdvertiseIsRefusedByName(t *testing.T) {
	t.Parallel()
	const bare = `for result in '{"protocolVersion":1}' '{"sessionId":"s"}' '{"stopReason":"end_turn"}'; do
		read -r request || exit; id=$((id+1)); echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"; done; cat >/dev/null`
	s := conformance.NewSession(t, conformance.Subject{AgentRoot: "/usr", AgentProgram: "/bin/sh", Arguments: []string{"-c", bare}})
	s.Complete("Hello")
	turn := s.Begin("Look", executor.Image{Path: s.Write("shot.png", "png"), MediaType: "image/png"})
	turn.Want(strings.Contains(turn.Fails().Message, `capability "images"`), "images to be refused")
	s.Stop()
	turn = s.Begin("Again")
	turn.Want(strings.Contains(turn.Fails().Message, `capability "resume"`), "resuming to be refused")
}

func TestCost(t *testing.T) {
	t.Parallel()
	s := conformance.NewSession(t, openCode(t))
	each := s.Complete("Hello").Usage().Cost
	s.Complete(";; run true").WantCost(2 * each)
	s.Stop()
	turn := s.Complete("Resumed")
	turn.Want(each > 0 && turn.Usage().Cost == 0, "a cost at first, and none while the earlier total is unknown")
	s.Complete("Again").WantCost(each)
}

func TestFailures(t *testing.T) {
	t.Parallel()
	conformance.Failures(t, openCode(t), map[string]op.Reason{"503": op.Overloaded, "529": op.Overloaded})
}

func TestAnErrorIsTypedByItsWordsAndOnlyDollarsCount(t *testing.T) {
	t.Parallel()
	const script = `reply() { echo "{\"jsonrpc\":\"2.0\",$1}"; }
		read -r _; reply '"id":1,"result":{"protocolVersion":1}'; read -r _; reply '"id":2,"result":{"sessionId":"s"}'; read -r _
		for cost in '2,"currency":"USD"' '9,"currency":"EUR"'; do
			reply '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"usage_update","cost":{"amount":'$cost'}}}'
		done
		reply '"id":3,"error":{"code":-32603,"message":"Overloaded"}'; cat >/dev/null`
	turn := conformance.NewSession(t, conformance.Subject{AgentRoot: "/usr", AgentProgram: "/bin/sh", Arguments: []string{"-c", script}}).Begin("Hello")
	turn.Want(turn.Fails().Reason == op.Overloaded, "an overload")
	turn.WantCost(2)
}

func TestALimitSaysWhenItResets(t *testing.T) {
	t.Parallel()
	conformance.NewSession(t, openCode(t)).WantLimitThatResets()
}
