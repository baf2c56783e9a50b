package view

import (
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/host/backup"
	"github.com/maiaos/maia/sdk/op"
)

// Verification is a table of what was found.
func Verification(s *screen.Screen, v op.Verification) {
	count := func(n int64) screen.Span { return plain.Of(number(n)) }
	bad := func(n int64) screen.Span {
		if n > 0 {
			return red.Of(number(n))
		}
		return count(n)
	}
	chain := func(name string, r op.ChainReport) row {
		return row{bold.Of(name), count(r.Verified), count(r.Unsealed), count(r.Purged), bad(r.Missing), bad(r.Altered)}
	}
	s.Table([]string{"RECORDS", "VERIFIED", "UNSEALED", "PURGED", "MISSING", "ALTERED"}, []row{
		chain("receipts", v.Receipts), chain("events", v.Events),
		{bold.Of("turns"), count(v.Content.Verified), {}, count(v.Content.Purged), {}, bad(v.Content.Altered)},
	})
	s.Line(dim.F("%s, signed by %s", Count(v.Checkpoints, "checkpoint"), v.PublicKey))
}

// Backup confirms a backup.
func Backup(s *screen.Screen, b op.Backup) {
	s.Line(plain.F("Backed up and verified %s, to receipt %d: ", size(b.Bytes), b.Receipt), bold.Of(b.Path))
}

// Restored confirms a restore.
func Restored(s *screen.Screen, r backup.Restored) {
	s.Line(plain.F("Restored, as receipt %d. What was replaced is in %s.", r.Receipt, r.Former))
	steps(s, fact("Start", "maia node start"))
}

// Purged confirms a purge.
func Purged(s *screen.Screen, p op.Purged) {
	s.Line(plain.F("Purged the content of %s in Session ", Count(p.Turns, "turn")), bold.Of(Short(p.ID)), plain.Of("."))
}
