package op

import "time"

// The operations on event sources.
var (
	SourceAdd = declare[SourceAddInput, SourceChanged](Spec{
		Name: "source.add", Summary: "Add an event source, and show its credential once",
		Kind: Command, Risk: Reversible, Example: "maia source add ci --type build.failed",
	})
	SourceUpdate = declare[SourceUpdateInput, SourceChanged](Spec{
		Name: "source.update", Summary: "Replace a source's event types, or change its caps",
		Kind: Command, Risk: Reversible, Example: "maia source update ci --per-minute 60",
	})
	SourceRotate = declare[SourceRef, SourceChanged](Spec{
		Name: "source.rotate", Summary: "Give a source a new credential, which ends the old one",
		Kind: Command, Risk: Reversible, Example: "maia source rotate ci",
	})
	SourceRemove = declare[SourceRef, SourceChanged](Spec{
		Name: "source.remove", Summary: "Remove a source, and end its credential",
		Kind: Command, Risk: Consequential, Example: "maia source remove ci",
	})
	SourceList = declare[Paging, Page[EventSource]](Spec{
		Name: "source.list", Summary: "List event sources",
		Kind: Query, Risk: Read, Example: "maia source list",
	})
	SourceShow = declare[SourceRef, EventSource](Spec{
		Name: "source.show", Summary: "Show one event source",
		Kind: Query, Risk: Read, Example: "maia source show ci",
	})
	SourceEvents = declare[SourceEventsInput, Page[SourceEvent]](Spec{
		Name: "source.events", Summary: "List the events that a source has stored, newest first",
		Kind: Query, Risk: Read, Callers: extensions, Example: "maia source events ci",
	})
	EventIngest = declare[EventIngestInput, Ingested](Spec{
		Name: "event.ingest", Summary: "Store an event from a source, unless it has been stored before",
		Kind: Command, Risk: Reversible, Callers: []Role{ExtensionRole, SourceRole},
		Example: `maia event ingest --source ci --type build.failed --id 1207 '{"branch":"main"}'`,
	})
)

// SourceSpec is what a source takes.
type SourceSpec struct {
	Events    map[string]JSON `json:"events,omitzero" jsonschema:"its event types, each with the JSON Schema of its data"`
	MaxBytes  int             `json:"max_bytes,omitzero" jsonschema:"the largest data of one event (default 65536, at most 1048576)"`
	PerMinute int             `json:"per_minute,omitzero" jsonschema:"the most new events in a minute (default 600)"`
}

// EventSource is where outside events come from.
type EventSource struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Project   string `json:"project" jsonschema:"the name of the Project that owns it"`
	Extension string `json:"extension,omitzero" jsonschema:"the ID of the connector that feeds it"`
	SourceSpec
	Revision  int64     `json:"revision"`
	CreatedAt time.Time `json:"created_at"`
}

// SourceRef names one source.
type SourceRef struct {
	Source string `json:"source" cli:"arg" jsonschema:"its name, or the start of its ID"`
}

// SourceAddInput is the input of source.add.
type SourceAddInput struct {
	Name    string `json:"name" cli:"arg" jsonschema:"what to call it"`
	Project string `json:"project" cli:"folder" jsonschema:"the Project that owns it"`
	SourceSpec
}

func (in SourceAddInput) validate() error { return ValidateName(in.Name) }

// SourceUpdateInput is the input of source.update. What it leaves out stays as it is.
type SourceUpdateInput struct {
	SourceRef
	SourceSpec
}

// SourceChanged is the result of a command on a source.
type SourceChanged struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Token string `json:"token,omitzero" jsonschema:"the credential, which can only ingest; a replay does not have it"`
}

// SourceEventsInput is the input of source.events.
type SourceEventsInput struct {
	SourceRef
	Paging
}

// NewEvent is an event as its source gives it.
type NewEvent struct {
	Type string `json:"type" jsonschema:"one that the source declares"`
	ID   string `json:"id" jsonschema:"the source's own ID for it; a repeat is dropped"`
	Data JSON   `json:"data,omitzero" cli:"text" jsonschema:"JSON that fits the type's schema (default: {})"`
}

// EventIngestInput is the input of event.ingest.
type EventIngestInput struct {
	Source string `json:"source,omitzero" jsonschema:"its name (default: the one that the credential is for)"`
	NewEvent
}

func (in EventIngestInput) validate() error { return validateLine("id", in.ID) }

// Ingested is the result of event.ingest.
type Ingested struct {
	Seq      int64 `json:"seq" jsonschema:"the stored event's number"`
	Repeated bool  `json:"repeated" jsonschema:"whether the source had this ID already, so that nothing was stored"`
}

// SourceEvent is a stored event. Its data is outside text, and grants nothing.
type SourceEvent struct {
	Seq    int64     `json:"seq,omitzero"`
	At     time.Time `json:"at,omitzero"`
	Source string    `json:"source,omitzero" jsonschema:"the source's name"`
	Type   string    `json:"type,omitzero"`
	ID     string    `json:"id,omitzero"`
	Data   JSON      `json:"data,omitzero" jsonschema:"absent once it has expired"`
}
