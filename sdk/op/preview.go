package op

import "time"

// Preview says what a consequential operation would do, and carries the confirmation that lets it run.
type Preview struct {
	Operation    string    `json:"operation"`
	Summary      string    `json:"summary"`
	Details      []Detail  `json:"details"`
	Body         string    `json:"body,omitzero" jsonschema:"lines to read in full: a diff, or a command"`
	Confirmation string    `json:"confirmation" jsonschema:"valid for this caller, this input and the state that was shown"`
	ExpiresAt    time.Time `json:"expires_at"`
}

// Detail is one labelled fact of a preview.
type Detail struct {
	Label string `json:"label"`
	Value string `json:"value"`
}
