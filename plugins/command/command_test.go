package command

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/maiaos/maia/sdk/boxed"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/conformance"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestMain(m *testing.M) { conformance.Main(m, New()) }

func shell(script string, arguments ...string) conformance.Subject {
	return conformance.Subject{AgentRoot: "/usr", AgentProgram: "/bin/sh", Arguments: append([]string{"-c", script, "sh"}, arguments...), Opaque: true}
}

// The command is Pi's print mode, since the suite needs a program that talks to a model.
func TestConformance(t *testing.T) {
	t.Parallel()
	node, pi := need.Tool(t, "node"), need.Tool(t, "pi")
	subject := shell(`mkdir -p ~/.pi/agent && echo "$MODELS" > ~/.pi/agent/models.json &&
		exec "$@" --print --offline --no-session --no-context-files --append-system-prompt "$MAIA_INSTRUCTIONS"`,
		filepath.Join(node, "bin/node"), filepath.Join(pi, "node_modules/.bin/pi"))
	subject.AgentVariables = []string{`MODELS={"providers":{"anthropic":{"baseUrl":"{gateway}","apiKey":"{key}"}}}`}
	subject.Readable = []string{node, pi}
	conformance.Run(t, subject)
}

func TestInputIsThePromptAndAnExitFailsTheTurn(t *testing.T) {
	t.Parallel()
	s := conformance.NewSession(t, shell(`printf '['; cat; printf ']'; [ ! -e ~/ran ] || { echo second time >&2; exit 7; }; : > ~/ran`))
	first := s.Complete(" {key}\né ")
	first.Want(first.Said() == "[ {key}\né ]", "exactly the prompt")
	s.Stop()
	second := s.Begin("Again")
	second.Want(strings.HasSuffix(second.Fails().Message, "(exit status 7): second time"), "the status, and the end of standard error")
	second.WantSaid("[Again]")
}

func TestItSeesNoKeyAndNoOtherSession(t *testing.T) {
	t.Parallel()
	s := conformance.NewSession(t, shell(`sh 2>&1; env; cat /proc/*/environ /proc/*/cmdline 2>&1; echo "$1"`, "{key}"))
	other := filepath.Join(boxed.StateFolder("vendor", "session_other"), "history")
	path := s.Write(other, "canary-91c2")
	turn := s.Complete("cat '" + path + "'; echo planted > '" + path + "'")
	turn.WantSaid("maia-placeholder-key")
	for _, secret := range []string{"canary-91c2", "[secret]"} { // the second is a key or a token, masked
		turn.Want(!strings.Contains(turn.Said(), secret), "no "+secret)
	}
	turn.Want(s.Read(other) == "canary-91c2", "the other Session's history to stay as it was")
}

func TestAPlaceholderWithNoValueIsRefused(t *testing.T) {
	t.Parallel()
	turn := conformance.NewSession(t, shell("true", "{model}")).Begin("Hello")
	turn.Want(strings.Contains(turn.Fails().Message, "{model}"), "the placeholder by name")
}

type deltas struct {
	executor.Reporter
	texts []string
}

func (d *deltas) Began(op.Item)        {}
func (d *deltas) Delta(delta op.Delta) { d.texts = append(d.texts, delta.Text) }

func TestNoSplitOfTheOutputBreaksACharacter(t *testing.T) {
	const text = "aé€😀😀€éa"
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var shown deltas
		output := message{prose: boxed.Prose{Report: &shown}}
		for rest := []byte(text); len(rest) > 0; {
			size, _ := output.Write(rest[:1+random.IntN(min(5, len(rest)))])
			rest = rest[size:]
		}
		if strings.Join(shown.texts, "") != text || !utf8.ValidString(strings.Join(shown.texts, " ")) {
			t.Fatalf("got %q", shown.texts)
		}
	}
}
