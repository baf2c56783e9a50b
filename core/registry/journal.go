package registry

import (
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// RegisterJournal serves the receipts and events that the registry itself writes.
func RegisterJournal(r *Registry) {
	r.Query(op.ReceiptList, func(tx *store.Tx, _ admission.Principal, in op.JournalQuery) (op.Page[op.Receipt], error) {
		return journal.Receipts(tx, in)
	})
	r.Query(op.ReceiptShow, func(tx *store.Tx, caller admission.Principal, in op.ReceiptRef) (op.Receipt, error) {
		return journal.Receipt(tx, caller.Actor, in.Receipt)
	})
	r.Query(op.EventList, func(tx *store.Tx, _ admission.Principal, in op.JournalQuery) (op.Page[op.Event], error) {
		return journal.Events(tx, in)
	})
	r.Stream(op.EventWatch, func(ctx context.Context, _ admission.Principal, in op.EventWatchInput, send func(op.Event) error) error {
		return journal.Follow(ctx, r.Store, in.From, send)
	})
}
