package journal

import (
	"bytes"
	"fmt"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Verify checks a chain after floor, which a checkpoint vouches for, against the positions that checkpoints have sealed.
// Those are in order. It goes on past a fault, so that its counts are whole.
func (c *Chain) Verify(tx *store.Tx, floor Position, sealed []Position) op.ChainReport {
	report := op.ChainReport{Purged: floor.Seq}
	fault := func(seq int64, format string, args ...any) {
		if report.FirstBad == 0 {
			report.FirstBad, report.Problem = seq, fmt.Sprintf(format, args...)
		}
	}
	var lastSealed int64
	if len(sealed) > 0 {
		lastSealed = sealed[len(sealed)-1].Seq
	}
	previous, proved, pending := floor, floor.Seq, int64(0)
	for record := range c.from(tx, floor.Seq+1) {
		switch gap := record.Seq - previous.Seq - 1; {
		case gap > 0:
			report.Missing += gap
			fault(previous.Seq+1, "it is missing")
			pending++
		case !bytes.Equal(record.link(previous.Link), record.Link):
			report.Altered++
			fault(record.Seq, "it was changed or moved")
		default:
			pending++
		}
		for ; len(sealed) > 0 && sealed[0].Seq <= record.Seq; sealed = sealed[1:] {
			if sealed[0].Seq != record.Seq {
				continue
			}
			if bytes.Equal(sealed[0].Link, record.Link) {
				report.Verified += pending
			} else { // someone has computed the links again, which hides just where
				report.Altered += pending
				fault(proved+1, "a record from there to %d was rewritten", record.Seq)
			}
			proved, pending = record.Seq, 0
		}
		previous = record.Position
	}
	report.Unsealed = pending
	if previous.Seq < lastSealed {
		report.Missing += lastSealed - previous.Seq
		fault(previous.Seq+1, "it is missing, with all after it: the database is older than its last checkpoint")
	}
	if !c.Holds(tx, floor) { // the next record would take a sequence number that was used
		report.FirstBad, report.Problem = floor.Seq, "it is missing or was changed: the database is not the one that was sealed"
	}
	return report
}

// SoundFrom returns the lowest floor after which every record follows from the one before.
func (c *Chain) SoundFrom(tx *store.Tx) (floor Position) {
	var previous Position
	for record := range c.from(tx, 0) {
		if record.Seq != previous.Seq+1 || !bytes.Equal(record.link(previous.Link), record.Link) {
			floor = record.Position
		}
		previous = record.Position
	}
	return floor
}
