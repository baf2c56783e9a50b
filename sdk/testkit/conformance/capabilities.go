package conformance

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

func checkSteer(s *Session) {
	// No report says that an agent has queued a steer, so the command gives it time to arrive.
	turn := s.Begin(";; hold steer ;; run sleep 1")
	s.Must(s.Model.AwaitHold(s.ctx, "steer", 1))
	s.plugin.link.Steer(turn.ID, executor.Steer{ID: "steer_1", Text: "Mind the dunlin"})
	s.Model.Release("steer")
	turn.Ends(op.TurnCompleted)
	turn.Want(turn.has(func(r op.Report) bool { return r.Steered == "steer_1" }), "the steer to be taken")
	turn.Want(s.Heard("Mind the dunlin"), "the steer to reach the model")
}

func checkQuestions(s *Session) {
	const question = ";; ask Which colour? | Red | Blue ;; output"
	turn := s.Begin(question)
	request, answer := turn.Asks()
	turn.Want(request.Question && strings.Contains(request.Text, "Which colour?"), "the question")
	turn.Want(len(request.Options) == 2 && strings.HasPrefix(request.Options[1], "Blue"), "its options")
	answer(op.Answer{Given: true, Text: "Teal, please"})
	turn.Ends(op.TurnCompleted).WantSaid("Teal, please")

	turn = s.Begin("Declined " + question)
	_, answer = turn.Asks()
	answer(op.Answer{})
	turn.Ends(op.TurnCompleted)

	turn = s.Begin("Interrupted " + question)
	turn.Asks()
	turn.Interrupt()
	turn.Ends(op.TurnInterrupted)
}

func checkApprovals(s *Session) {
	outside := s.Mkdir("outside")
	for name, given := range map[string]bool{"denied": false, "approved": true} {
		command := fmt.Sprintf("echo ran > %q", filepath.Join(outside, name))
		turn := s.Begin(";; escalate " + command)
		request, answer := turn.Asks()
		turn.Want(!request.Question && request.LeavesSandbox && strings.Contains(request.Text, command), "the exact command, and a word that it leaves the sandbox")
		turn.Want(s.Read("outside/"+name) == "", "nothing to run before the answer")
		answer(op.Answer{Given: given})
		turn.Ends(op.TurnCompleted).Want((s.Read("outside/"+name) == "ran") == given, "a command to run only if it is approved, and this one was "+name)
	}

	s.Stop()
	s.Launch.ReadOnly = true
	s.Complete(";; escalate echo ran > a.txt").Want(s.Read("worktree/a.txt") == "", "a read-only Session to refuse an escalation")
}

func checkImages(s *Session) {
	var picture bytes.Buffer
	s.Must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 32, 32))))
	path := s.Write("images/shot.png", picture.String())
	s.Launch.Readable = append(s.Launch.Readable, filepath.Dir(path))
	turn := s.Begin("Look ;; say A black square", executor.Image{Path: path, MediaType: "image/png"}).Ends(op.TurnCompleted)
	turn.WantSaid("A black square")
	turn.Want(s.Heard("iVBORw0KGgo"), "a PNG, in base64, to reach the model")
}

func checkToolServers(s *Session) {
	self, err := os.Executable()
	s.Must(err)
	s.Launch.Readable = append(s.Launch.Readable, filepath.Dir(self))
	s.Launch.ToolServers = []executor.ToolServer{{Name: "probe", Argv: []string{self, toolServerArg}, Variables: []string{"WORD=curlew"}}}
	s.Write("worktree/notes.txt", "plain notes")
	peek := func(path string) string { return fmt.Sprintf(` ;; mcp probe peek {"path":%q} ;; output`, path) }
	turn := s.Complete(peek(s.Write("vendor/canary", "canary-3e7a")) + peek(s.Write("outside/canary", "canary-3e7a")) +
		peek(filepath.Join(s.Launch.Worktree, "notes.txt")))
	turn.WantSaid("plain notes")
	turn.WantSaid("WORD=curlew")
	turn.Want(!s.Heard("canary-3e7a") && !s.Heard(Key), "a tool server to be confined, and to have no key")
	turn.Want(s.opaque || slices.ContainsFunc(turn.Items(op.ToolCallItem), func(i op.Item) bool { return strings.Contains(i.Tool, "peek") }), "a tool call")
}
