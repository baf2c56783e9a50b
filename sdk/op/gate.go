package op

import "time"

// GateInput is what a gate decides on, besides its configuration.
type GateInput struct {
	Trigger Trigger      `json:"trigger,omitzero" jsonschema:"why the gate is asked (default: by hand, now)"`
	Event   *SourceEvent `json:"event,omitzero" jsonschema:"the event that triggered it, with its type and data"`
}

// TriggerKind is what can start automatic work.
type TriggerKind string

// The kinds of trigger.
const (
	ManualTrigger TriggerKind = "manual"
	CronTrigger   TriggerKind = "cron"
	EventTrigger  TriggerKind = "event"
)

// Trigger says why a gate is asked.
type Trigger struct {
	Kind TriggerKind `json:"kind,omitzero" jsonschema:"manual, cron or event"`
	At   time.Time   `json:"at,omitzero"`
}

// Verdict is a gate's answer. A gate that fails gives none, so nothing fires.
type Verdict struct {
	Fire   bool   `json:"fire"`
	Output string `json:"output,omitzero" jsonschema:"for the work that fires, or the reason for a skip; at most 64 KiB"`
}
