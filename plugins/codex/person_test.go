package codex

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

func (s *session) answering(answer op.Answer, prompt string) *recorder {
	s.Helper()
	r := &recorder{answer: answer}
	check(s.T, s.try(s.ctx, prompt, r))
	return r
}

func (s *session) lastRequest() string {
	requests := s.model.Requests()
	return requests[len(requests)-1].Body
}

func TestQuestions(t *testing.T) {
	t.Parallel()
	together(t, map[string][2]string{
		"waiting": {plainModel, ";; ask Which? | a | b"},
		"async":   {codeModeModel, `;; call request_user_input_async {"questions":[{"title":"Which?","options":["a","b"]}]}`},
	}, func(s *session, c [2]string) {
		s.Model = c[0]
		asked := s.answering(op.Answer{Given: true, Text: "the heron"}, c[1]).asked
		if len(asked) != 1 || !asked[0].Question || asked[0].Text != "Which?" || !slices.Equal(asked[0].Options, []string{"a", "b"}) {
			s.Errorf("asked %+v", asked)
		}
		if !strings.Contains(s.lastRequest(), "the heron") {
			s.Error("the model did not get the answer")
		}
	})
}

func TestOnlyAPersonApproves(t *testing.T) {
	t.Parallel()
	withBothToolSets(t, func(s *session) {
		outside := s.mkdir("outside")
		s.write(outside, "secret", "canary")
		s.write(s.VendorHome, "rules/default.rules", `prefix_rule(pattern=["mkdir"], decision="allow")`)
		const touch, patch = "touch ../../outside/touched", " ;; write ../../outside/patched x"
		written := func() bool {
			return !absent(filepath.Join(outside, "touched")) || !absent(filepath.Join(outside, "patched"))
		}

		// The user's rule spares the question, so that command must stay inside.
		refused := s.answering(op.Answer{}, ";; escalate mkdir ../../outside/touched ;; escalate "+touch+" ;; escalate cat ../../outside/secret"+patch).asked
		if len(refused) != 3 || refused[0].Text != touch || !refused[0].LeavesSandbox || !strings.Contains(refused[2].Text, "outside/patched") {
			s.Errorf("asked %+v", refused)
		}
		if written() || strings.Contains(s.lastRequest(), "canary") {
			s.Fatal("it left the sandbox unapproved")
		}

		s.ReadOnly = true
		s.open()
		if asked := s.answering(op.Answer{Given: true}, ";; escalate "+touch+patch).asked; len(asked) > 0 || written() {
			s.Fatalf("a read-only Session asked %+v, or wrote", asked)
		}

		s.ReadOnly = false
		s.open()
		s.answering(op.Answer{Given: true}, ";; write inside x ;; escalate "+touch+patch)
		if read(s.Worktree, "inside") != "x\n" || absent(filepath.Join(outside, "touched")) || read(outside, "patched") != "x\n" {
			s.Error("once writable and approved, it did not write all three")
		}
	})
}

func TestSteeringAndImages(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.WebSearch, s.Model = true, plainModel
	s.open()
	steering := make(chan executor.Steer, 1)
	r := &recorder{onDelta: func(delta op.Delta) {
		if strings.Contains(delta.Text, "Holding") {
			steering <- executor.Steer{ID: "steer_1", Text: ";; say Turned"}
		}
	}}
	image := executor.Image{Path: s.write(s.Temp, "dot.gif", gif), MediaType: "image/gif"}
	check(t, s.agent.Run(s.ctx, executor.Turn{Prompt: ";; hold on", Images: []executor.Image{image}, Steering: steering}, r))
	if !slices.Equal(r.steered, []string{"steer_1"}) || !slices.Equal(r.texts(op.MessageItem), []string{"Turned"}) {
		t.Errorf("steered %q, and said %q", r.steered, r.texts(op.MessageItem))
	}
	for _, want := range []string{"data:image/", `"type":"web_search"`} {
		if !strings.Contains(s.lastRequest(), want) {
			t.Errorf("the model got no %s", want)
		}
	}
}

func TestHostAuthority(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.HostAuthority = true
	config := s.ownLogin("features.plugins = false\nfeatures.apps = false\nanalytics.enabled = false\n"+
		`shell_environment_policy.set.MINE = "own"`, "")
	s.run(";; run echo $MINE > ../outside")
	if read(s.Worktree, "../outside") != "own\n" || read(s.VendorHome, "config.toml") != config {
		t.Errorf("it wrote %q, and config.toml is:\n%s", read(s.Worktree, "../outside"), read(s.VendorHome, "config.toml"))
	}
}
