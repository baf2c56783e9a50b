package machine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maiaos/maia/host/logfile"
	"github.com/maiaos/maia/host/secret"
)

func TestAFloodOfOutputIsLoggedWithinASizeAndWithNoPartOfASecret(t *testing.T) {
	const key = "zq-secret\nof two lines"
	dir := t.TempDir()
	o := output{path: filepath.Join(dir, "stderr"), mask: new(secret.Mask), log: logfile.File{Path: filepath.Join(dir, "log"), MaxBytes: maxLogBytes}}
	o.mask.Add(key)
	plugin, err := o.create()
	if err != nil {
		t.Fatal(err)
	}
	defer plugin.Close()
	for turn := range 100 { // each cuts the key at another place
		fmt.Fprintf(plugin, "turn %d%s\n\n%s", turn, strings.Repeat(".", turn), strings.Repeat(key+"\n", 10_000))
		o.moveToLog(true)
		if words := o.lastWords(); words != fmt.Sprintf("turn %d%s", turn, strings.Repeat(".", turn)) {
			t.Fatalf("the last words of turn %d are %.200q", turn, words)
		}
	}
	kept := string(o.log.Read())
	if left, _ := os.ReadFile(o.path); len(left) > 0 || len(kept) > 2*(maxLogBytes+outputBytes) {
		t.Errorf("%d bytes were left, and %d kept", len(left), len(kept))
	}
	if strings.Contains(kept, "z") || !strings.Contains(kept, "turn 99") || !strings.HasSuffix(kept, "[the rest was left out]\n") {
		t.Errorf("the log ends with %q", kept[max(0, len(kept)-200):])
	}
}
