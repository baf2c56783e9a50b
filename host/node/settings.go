package node

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/host/placement"
	"github.com/maiaos/maia/host/retention"
	"github.com/maiaos/maia/host/secret"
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
	Slots           int  `json:"slots,omitzero" jsonschema:"live agents at once (default 16)"`
	IdleSeconds     int  `json:"idle_seconds,omitzero" jsonschema:"before an idle agent is unloaded, or a question parked (default 600)"`
	ApprovalSeconds int  `json:"approval_seconds,omitzero" jsonschema:"before an approval is denied (default 600)"`
	StallSeconds    int  `json:"stall_seconds,omitzero" jsonschema:"before a silent turn asks for attention (default 600)"`
	CheckSlots      int  `json:"check_slots,omitzero" jsonschema:"checks at once, and as many setups (default: the cores, and at least 2)"`
	CheckSeconds    int  `json:"check_seconds,omitzero" jsonschema:"before a check is ended, and counts as failed (default 1800)"`
	SetupSeconds    int  `json:"setup_seconds,omitzero" jsonschema:"before an attempt at a setup is ended (default 900)"`
	FreeMebibytes   int  `json:"free_mebibytes,omitzero" jsonschema:"the free space below which no turn starts (default 512)"`
	Keep            Keep `json:"keep,omitzero"`

	Workers placement.Settings `json:"workers,omitzero"`
	Secrets secret.Kind        `json:"secrets,omitzero" jsonschema:"the store that takes new keys (default files)"`
}

// Keep says how long things are kept. Each is in days, and may have a fraction.
type Keep struct {
	Receipts       float64 `json:"receipts_days,omitzero" jsonschema:"default 90"`
	Events         float64 `json:"events_days,omitzero" jsonschema:"default 14"`
	EventMebibytes int     `json:"events_mebibytes,omitzero" jsonschema:"default 1024"`
	Content        float64 `json:"content_days,omitzero" jsonschema:"a turn's prompt and items (default 30)"`
	Trace          float64 `json:"trace_days,omitzero" jsonschema:"their kinds, sizes and digests, and the turn's snapshot (default 90)"`
	Merged         float64 `json:"merged_worktree_days,omitzero" jsonschema:"the worktree of a Session whose work is merged (default 1)"`
	Idle           float64 `json:"idle_worktree_days,omitzero" jsonschema:"the worktree of any other Session that is not used (default 14)"`
}

// ReadSettings returns the defaults when there is no file.
func ReadSettings(path string) (Settings, error) {
	settings := Settings{
		Slots: 16, IdleSeconds: 600, ApprovalSeconds: 600, StallSeconds: 600, FreeMebibytes: 512,
		CheckSlots: max(2, runtime.NumCPU()), CheckSeconds: 1800, SetupSeconds: 900,
		Workers: placement.Settings{LeaseSeconds: 300},
		Keep:    Keep{Receipts: 90, Events: 14, EventMebibytes: 1024, Content: 30, Trace: 90, Merged: 1, Idle: 14},
	}
	text, err := jsonc.ReadFile(path)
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
		{"check_slots", settings.CheckSlots, 1, mostSlots}, {"check_seconds", settings.CheckSeconds, 1, mostSeconds},
		{"setup_seconds", settings.SetupSeconds, 1, mostSeconds}, {"lease_seconds", settings.Workers.LeaseSeconds, 2, 1800},
		{"free_mebibytes", settings.FreeMebibytes, 0, 1 << 30}, {"events_mebibytes", settings.Keep.EventMebibytes, 1, 1 << 30},
	} {
		if bound.value < bound.least || bound.value > bound.most {
			return settings, op.Errorf(op.Invalid, "%s: %s must be from %d to %d", path, bound.key, bound.least, bound.most).Next("correct the value")
		}
	}
	if err := settings.Workers.Check(); err != nil {
		return settings, op.AsError(err).Within("%s", path)
	}
	keep := settings.Keep
	if periods := []float64{keep.Receipts, keep.Events, keep.Content, keep.Trace, keep.Merged, keep.Idle}; slices.Min(periods) <= 0 || slices.Max(periods) > 36500 {
		return settings, op.Errorf(op.Invalid, "%s: each period in keep must be more than 0 and at most 36500 days", path).Next("correct the value")
	}
	return settings, nil
}

func days(n float64) time.Duration { return time.Duration(n * float64(24*time.Hour)) }

// policy seals every hour, or more often when something is kept for less.
func (k Keep) policy() retention.Policy {
	return retention.Policy{
		Receipts: days(k.Receipts), Events: days(k.Events), EventBytes: int64(k.EventMebibytes) << 20,
		Turns:     session.Retention{Content: days(k.Content), Trace: days(max(k.Trace, k.Content))},
		Sources:   source.Retention{Data: days(k.Content), IDs: days(k.Trace)},
		SealEvery: max(100*time.Millisecond, min(time.Hour, days(min(k.Receipts, k.Events, k.Content, k.Merged, k.Idle)))),
	}
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func (s Settings) capacity() admission.Capacity {
	return admission.Capacity{Slots: s.Slots, IdleLimit: seconds(s.IdleSeconds)}
}
