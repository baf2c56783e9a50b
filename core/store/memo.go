package store

// Memo keeps a value for as long as one transaction's own writes are known to stand. It is for the writer only.
type Memo[T any] struct{ _ byte } // with no size, two could share an address

// Get returns the kept value, which the caller changes along with the database. An undone command forgets it.
func (m *Memo[T]) Get(tx *Tx, load func(*Tx) T) *T {
	kept, known := tx.memos[m].(*T)
	if !known {
		if tx.memos == nil {
			tx.memos = map[any]any{}
		}
		kept = new(load(tx))
		tx.memos[m] = kept
	}
	return kept
}
