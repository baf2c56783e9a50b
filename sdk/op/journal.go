package op

import "time"

// The operations that read the journal.
var (
	ReceiptList = declare[JournalQuery, Page[Receipt]](Spec{
		Name: "receipt.list", Summary: "List receipts, newest first",
		Kind: Query, Risk: Read, Cockpit: true, Example: "maia receipt list --limit 10",
	})
	ReceiptShow = declare[ReceiptRef, Receipt](Spec{
		Name: "receipt.show", Summary: "Show one receipt",
		Kind: Query, Risk: Read, Example: "maia receipt show 42",
	})
	EventList = declare[JournalQuery, Page[Event]](Spec{
		Name: "event.list", Summary: "List events, newest first",
		Kind: Query, Risk: Read, Cockpit: true, Example: "maia event list --limit 10",
	})
	EventWatch = declare[EventWatchInput, Event](Spec{
		Name: "event.watch", Summary: "Follow events as they are committed",
		Kind: Stream, Risk: Read, Cockpit: true, Example: "maia event watch",
	})
)

// Outcome is what a receipt proves.
type Outcome string

const (
	// Applied means that the command's change is committed, or that an effect was carried out.
	Applied Outcome = "applied"
	// Intended means that an effect began. A later receipt settles it.
	Intended Outcome = "intended"
	// EffectFailed means that an effect was tried and failed.
	EffectFailed Outcome = "failed"
	// EffectUnknown means that the Node stopped during an effect. It is never tried again by itself.
	EffectUnknown Outcome = "outcome_unknown"
)

// Receipt is the durable proof of one command.
type Receipt struct {
	Seq         int64     `json:"seq" jsonschema:"its place in a gapless sequence"`
	At          time.Time `json:"at"`
	Actor       string    `json:"actor"`
	Operation   string    `json:"operation"`
	CommandID   string    `json:"command_id"`
	InputDigest string    `json:"input_digest" jsonschema:"a keyed digest of the input"`
	Subject     string    `json:"subject,omitzero" jsonschema:"the ID of what it changed"`
	Outcome     Outcome   `json:"outcome"`
	Grant       string    `json:"grant,omitzero" jsonschema:"the standing grant that stood in for a person"`
	Settles     int64     `json:"settles,omitzero" jsonschema:"the receipt of the intent that it settles"`
}

// Event is one entry in the journal. It holds IDs and states, never content.
type Event struct {
	Seq     int64     `json:"seq" jsonschema:"its place in a gapless sequence"`
	At      time.Time `json:"at"`
	Type    string    `json:"type"`
	Subject string    `json:"subject" jsonschema:"the ID of what it is about"`
	Detail  string    `json:"detail,omitzero" jsonschema:"a related ID, digest or state"`
	Receipt int64     `json:"receipt,omitzero" jsonschema:"the command that caused it; absent when the Node did"`
}

// JournalQuery selects receipts or events.
type JournalQuery struct {
	Subject string `json:"subject,omitzero" jsonschema:"only those about this ID"`
	Paging
}

// ReceiptRef names one receipt.
type ReceiptRef struct {
	Receipt string `json:"receipt" cli:"arg" jsonschema:"its sequence number, or the ID of one of your commands"`
}

// EventWatchInput is the input of event.watch.
type EventWatchInput struct {
	From int64 `json:"from,omitzero" jsonschema:"start at this sequence number (default: the next event)"`
}

// GapEvent is the type of an event that stands for those which retention has removed. It is never stored. Its Seq is
// that of the last one missed.
const GapEvent = "gap"

// ChainReport is the verdict on the receipts, or on the events.
type ChainReport struct {
	Verified int64  `json:"verified" jsonschema:"present, and proved by a signed checkpoint"`
	Unsealed int64  `json:"unsealed" jsonschema:"present and linked, but newer than the last checkpoint"`
	Purged   int64  `json:"purged" jsonschema:"removed with the authority of a signed checkpoint"`
	Missing  int64  `json:"missing" jsonschema:"gone with no authority"`
	Altered  int64  `json:"altered"`
	FirstBad int64  `json:"first_bad,omitzero" jsonschema:"the sequence number of the first record that is missing or altered"`
	Problem  string `json:"problem,omitzero"`
}

// ContentReport is the verdict on the stored conversations, counted in turns.
type ContentReport struct {
	Verified int64  `json:"verified" jsonschema:"the content has the digest that the journal holds"`
	Purged   int64  `json:"purged" jsonschema:"the content is gone, and the trace has that digest"`
	Altered  int64  `json:"altered"`
	FirstBad string `json:"first_bad,omitzero" jsonschema:"the ID of the first turn that is altered"`
}

// Verification is the verdict on a whole journal.
type Verification struct {
	Receipts    ChainReport   `json:"receipts"`
	Events      ChainReport   `json:"events"`
	Content     ContentReport `json:"content"`
	Checkpoints int           `json:"checkpoints"`
	PublicKey   string        `json:"public_key" jsonschema:"the Ed25519 key that signed them, in hex"`
}

// Fault returns the first thing that is wrong, or nil.
func (v Verification) Fault() *Error {
	switch {
	case v.Receipts.FirstBad != 0:
		return Errorf(Conflict, "the journal fails at receipt %d: %s", v.Receipts.FirstBad, v.Receipts.Problem)
	case v.Events.FirstBad != 0:
		return Errorf(Conflict, "the journal fails at event %d: %s", v.Events.FirstBad, v.Events.Problem)
	case v.Content.FirstBad != "":
		return Errorf(Conflict, "the content of %s is not what the journal recorded", v.Content.FirstBad)
	}
	return nil
}
