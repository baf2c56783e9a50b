package scenario

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestAStalledViewerAndAFloodHoldNobodyUp(t *testing.T) {
	need.Time(t)
	t.Parallel()
	need.Sandbox(t)
	w, err := rig.NewWorld(map[string]string{"a.txt": "a\n"}, binaries.Scripted)
	s := &site{World: w}
	s.check(t, err)
	defer w.Close()
	s.maia(t, "connection", "add", "scripted", "--executor", "scripted")
	flooding, _ := s.create(t)
	node, err := w.Client()
	s.check(t, err)

	// One command prints 50 MB, and 200 more print a megabyte each. The viewer reads nothing until all have ended.
	script := ";; run yes | head -c 50000000" + strings.Repeat(" ;; run yes | head -c 1000000", 200)
	commands := 0
	for record, err := range node.Stream(t.Context(), op.SessionAttach, op.SessionAttachInput{Session: flooding, Stay: true}) {
		s.check(t, err)
		if record.Ended != nil {
			break
		}
		if record.CaughtUp {
			s.maia(t, "session", "send", flooding, "--detach", script)
			s.maia(t, "run", "Meanwhile ;; say done")
			s.maia(t, "session", "wait", flooding, "--timeout", patience.String())
		} else if record.Item != nil && record.Item.Kind == op.CommandItem {
			commands++
		}
	}
	if commands != 201 {
		t.Errorf("the viewer got %d of 201 commands", commands)
	}

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", gjson.Get(s.maia(t, "node", "status", "--json"), "result.pid").Int()))
	if err != nil || rig.Racing() {
		t.Skip("this system does not tell a process's peak memory, or the race detector adds to it")
	}
	var peak int
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(rest, &peak); err != nil || peak > 200<<10 {
		t.Errorf("the Node's memory peaked at %d MiB, for 300 MB of stored output: %v", peak>>10, err)
	}
}
