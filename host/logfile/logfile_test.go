package logfile

import (
	"bytes"
	"crypto/rand"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestItKeepsTheNewestWholeLinesWithinItsSize(t *testing.T) {
	const limit, longest = 100, 41
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		log, all := File{filepath.Join(dir, rand.Text(), "log"), limit}, []byte("\n")
		for _, size := range rapid.SliceOf(rapid.IntRange(0, longest-1)).Draw(t, "sizes") {
			line := []byte(strings.Repeat(string(rune('a'+size%26)), size) + "\n")
			if _, err := log.Write(line); err != nil {
				t.Fatal(err)
			}
			all = append(all, line...)
		}
		kept := log.Read()
		if !bytes.HasSuffix(all, append([]byte("\n"), kept...)) || len(kept) < min(limit, len(all)-1) || len(kept) > 2*(limit+longest) {
			t.Fatalf("it kept %q of %q", kept, all)
		}
	})
}
