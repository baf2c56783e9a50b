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
	mostSlots       = 10_000
	mostIdleSeconds = 365 * 24 * 3600
)

// Settings is the home's config.jsonc. The Node reads it when it starts.
type Settings struct {
	Slots       int `json:"slots"`
	IdleSeconds int `json:"idle_seconds"`
}

// ReadSettings returns the defaults when there is no file.
func ReadSettings(path string) (Settings, error) {
	settings := Settings{Slots: 16, IdleSeconds: 600}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	} else if err != nil {
		return settings, op.Errorf(op.Invalid, "cannot read the settings: %v", err).Next("make the file readable, or remove it")
	}
	if err := jsonc.Decode(path, text, &settings); err != nil {
		return settings, err
	}
	switch {
	case settings.Slots < 1 || settings.Slots > mostSlots:
		return settings, op.Errorf(op.Invalid, "%s: slots must be from 1 to %d", path, mostSlots).Next("correct the value")
	case settings.IdleSeconds < 0 || settings.IdleSeconds > mostIdleSeconds:
		return settings, op.Errorf(op.Invalid, "%s: idle_seconds must be from 0 to %d", path, mostIdleSeconds).Next("correct the value")
	}
	return settings, nil
}

func (s Settings) capacity() admission.Capacity {
	return admission.Capacity{Slots: s.Slots, IdleLimit: time.Duration(s.IdleSeconds) * time.Second}
}
