package node

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
)

const (
	mostSlots   = 10_000
	mostSeconds = 365 * 24 * 3600
)

// Settings is the home's config.jsonc. The Node reads it when it starts.
type Settings struct {
	jsonc.Header
	Slots           int `json:"slots,omitzero" jsonschema:"live agents at once (default 16)"`
	IdleSeconds     int `json:"idle_seconds,omitzero" jsonschema:"before an idle agent is unloaded, or a question parked (default 600)"`
	ApprovalSeconds int `json:"approval_seconds,omitzero" jsonschema:"before an approval is denied (default 600)"`
	StallSeconds    int `json:"stall_seconds,omitzero" jsonschema:"before a silent turn asks for attention (default 600)"`
}

// ReadSettings returns the defaults when there is no file.
func ReadSettings(path string) (Settings, error) {
	settings := Settings{Slots: 16, IdleSeconds: 600, ApprovalSeconds: 600, StallSeconds: 600}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	} else if err != nil {
		return settings, op.Errorf(op.Invalid, "cannot read the settings: %v", err).Next("make the file readable, or remove it")
	}
	if err := jsonc.Decode(path, text, &settings); err != nil {
		return settings, err
	}
	for _, bound := range []struct {
		key                string
		value, least, most int
	}{
		{"slots", settings.Slots, 1, mostSlots}, {"idle_seconds", settings.IdleSeconds, 0, mostSeconds},
		{"approval_seconds", settings.ApprovalSeconds, 1, mostSeconds}, {"stall_seconds", settings.StallSeconds, 1, mostSeconds},
	} {
		if bound.value < bound.least || bound.value > bound.most {
			return settings, op.Errorf(op.Invalid, "%s: %s must be from %d to %d", path, bound.key, bound.least, bound.most).Next("correct the value")
		}
	}
	return settings, nil
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func (s Settings) capacity() admission.Capacity {
	return admission.Capacity{Slots: s.Slots, IdleLimit: seconds(s.IdleSeconds)}
}
