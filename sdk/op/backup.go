package op

import "time"

// BackupCreate runs while the Node works. Restoring needs the Node stopped, so it is a command and no operation.
var BackupCreate = declare[None, Backup](Spec{
	Name: "backup.create", Summary: "Copy the database while the Node runs, and verify the copy",
	Kind: Effect, Risk: Reversible, Example: "maia backup create --output maia.backup",
})

// Backup is a verified copy of the database, with its checkpoints. It holds conversations, and no key.
type Backup struct {
	Path    string    `json:"path"`
	Bytes   int64     `json:"bytes"`
	At      time.Time `json:"at"`
	Receipt int64     `json:"receipt" jsonschema:"the last one that it holds"`
}
