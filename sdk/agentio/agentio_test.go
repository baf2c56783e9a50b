package agentio

import (
	"errors"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
)

func start(t *testing.T, script string) *Child {
	t.Helper()
	t.Parallel()
	child, err := Start("Agent", exec.Command("/bin/sh", "-c", script))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { child.Close() })
	return child
}

func wantEnd(t *testing.T, child *Child, frames int, reason op.Reason, text string) {
	t.Helper()
	for range child.Frames() {
		frames--
	}
	<-child.Done()
	if failure := child.Failure(); frames != 0 || failure.Reason != reason || !strings.Contains(failure.Message, text) {
		t.Errorf("%d frames are missing, and the failure is %+v; want %s with %q", frames, failure, reason, text)
	}
}

func TestFramesGoBothWays(t *testing.T) {
	child := start(t, "cat")
	text := strings.Repeat("é\n", 1<<20)
	child.Send(map[string]string{"text": text})
	if got := (<-child.Frames()).Get("text").Str; got != text {
		t.Errorf("got %d bytes back of %d", len(got), len(text))
	}
	child.Close()
	wantEnd(t, child, 0, op.ExecutorLost, "exit status 0")
}

func TestAnExitKeepsTheLastFramesAndTheEndOfStderr(t *testing.T) {
	child := start(t, `printf '{}\n\n{}\r\n{"cut'; yes noise | head -n 9000 | tr '\n' ' ' >&2; echo the cause >&2; exit 3`)
	<-child.Done()
	wantEnd(t, child, 2, op.ExecutorLost, "(exit status 3): … [cut] noise noise")
	if message := child.Failure().Message; !strings.HasSuffix(message, "the cause") || len(message) > tailBytes+100 {
		t.Errorf("the message has %d bytes: %s", len(message), message)
	}
}

func TestAnExitIsSeenWhileAGrandchildHoldsThePipes(t *testing.T) {
	// The grandchild writes blank lines rarely, and ends when nobody reads them.
	wantEnd(t, start(t, `(while sleep 1; do echo; done) & echo '{}'`), 1, op.ExecutorLost, "exit status 0")
}

func TestALingeringAgentIsKilled(t *testing.T) {
	child := start(t, `echo '{}'; exec sleep 600`)
	<-child.Frames()
	child.Close()
	wantEnd(t, child, 0, op.ExecutorLost, "killed")
}

func TestAMalformedFrameEndsTheAgent(t *testing.T) {
	for _, line := range []string{`{"a":`, `[]`, `{} {}`, `{"a":{"b":1,"\u0062":2}}`, `hello`} {
		t.Run(line, func(t *testing.T) {
			wantEnd(t, start(t, `printf '%s\n' '{}' '`+line+`' '{}'; cat`), 1, op.ProtocolError, "not one JSON object")
		})
	}
}

func TestAFrameOverTheLimit(t *testing.T) {
	wantEnd(t, start(t, "head -c "+strconv.Itoa(op.MaxVendorFrameBytes+1)+" /dev/zero; echo; cat"), 0, op.ProtocolError, "64 MiB")
}

func TestFramesSurviveAnySplitUpToTheLimit(t *testing.T) {
	const limit = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	frame := func(size int) string { return `{"a":"` + strings.Repeat("x", size-8) + `"}` }
	for range 20 {
		want := []string{frame(8 + random.IntN(limit-8)), frame(limit), frame(8 + random.IntN(99))}
		var got []string
		source := iotest.HalfReader(strings.NewReader(strings.Join(want, "\n") + "\n" + frame(limit+1) + "\n"))
		err := readFrames(source, limit, func(frame gjson.Result) { got = append(got, frame.Raw) })
		if !slices.Equal(got, want) || err == nil || errors.Is(err, io.EOF) {
			t.Fatalf("got %d frames, then %v", len(got), err)
		}
	}
}
