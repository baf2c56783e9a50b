package secret

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

func TestAFingerprintMasksAsItsValueDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[ab]{6,12}`), 1, 3).Draw(t, "values")
		text := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(values), rapid.String())).Draw(t, "pieces"), "")
		var mask Mask
		for _, value := range values {
			f := fingerprintOf(value)
			if _, found := f.find(text); found != strings.Contains(text, value) {
				t.Fatalf("found %q: %t", value, found)
			}
			mask.watchFor(f)
		}
		masked := mask.Apply(text)
		for _, value := range values {
			if len(value) >= op.MinSecretBytes && strings.Contains(masked, value) {
				t.Fatalf("%q is left in %q", value, masked)
			}
		}
	})
}

func TestAMissingProgramIsNoReasonToUseFiles(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	s := Store{Chosen: SystemdCreds, folder: t.TempDir()}
	if _, err := s.Put(t.Context(), "a-gateway-key"); !op.Is(err, op.Unavailable) || len(s.names()) > 0 {
		t.Errorf("got %v, and the files %v", err, s.names())
	}
}

func TestReadingTheJournalsKeysMakesNone(t *testing.T) {
	dir := t.TempDir()
	_, err := JournalKeys(t.Context(), layout.Home{Dir: home.Dir(dir)})
	if made, _ := os.ReadDir(dir); !op.Is(err, op.NotFound) || len(made) > 0 {
		t.Errorf("got %v, and the files %v", err, made)
	}
}

func TestOnlyACopiedHomeLeavesAnEntryAlone(t *testing.T) {
	here := filepath.Join(t.TempDir(), "key")
	for origin, want := range map[string]bool{here: false, filepath.Join(t.TempDir(), "key"): true, filepath.Join(t.TempDir(), "moved", "key"): false} {
		if isCopy(here, origin) != want {
			t.Errorf("from %s: want %t", origin, want)
		}
	}
}
