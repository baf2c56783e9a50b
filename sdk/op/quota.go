package op

import "time"

// Quota is the fullest of an account's usage windows, as its vendor last told it.
type Quota struct {
	UsedPercent float64   `json:"used_percent"`
	ResetsAt    time.Time `json:"resets_at,omitzero"`
}
