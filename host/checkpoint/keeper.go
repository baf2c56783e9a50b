package checkpoint

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/op"
)

// RestoreHint is the way on from a journal that does not verify.
const RestoreHint = "see `maia journal verify`; then `maia backup restore FILE`, or `maia backup restore` to accept the database as it is"

// Keeper signs the checkpoints of one database.
type Keeper struct {
	store *store.Store
	file  string
	key   ed25519.PrivateKey

	mu   sync.Mutex
	last Checkpoint
}

// Open checks the journal's tail: the last checkpoint, and the records since. It refuses a database that is behind it.
func Open(ctx context.Context, s *store.Store, file string, key ed25519.PrivateKey) (*Keeper, error) {
	k := &Keeper{store: s, file: file, key: key}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		heads, err := k.heads(ctx)
		if err != nil {
			return nil, err
		}
		if heads.Receipts.Seq+heads.Events.Seq == 0 {
			return k, k.write(nil, Checkpoint{Reason: "start"})
		}
	} else if err != nil {
		return nil, err
	}
	text = bytes.TrimSpace(text)
	tail, err := Parse(text[bytes.LastIndexByte(text, '\n')+1:], k.public())
	if err != nil {
		return nil, op.Errorf(op.Conflict, "the last checkpoint in %s is of no use: %v", file, err).Next(RestoreHint)
	}
	k.last = tail.Last()
	return s.Read(ctx, func(tx *store.Tx) (*Keeper, error) { return k, k.checkTail(tx) })
}

func (k *Keeper) checkTail(tx *store.Tx) error {
	if now := Current(tx); now.Receipts.Seq < k.last.Receipts.Seq || now.Events.Seq < k.last.Events.Seq {
		return op.Errorf(op.Conflict, "the database was rolled back: it ends at receipt %d and event %d, and its last checkpoint sealed %d and %d",
			now.Receipts.Seq, now.Events.Seq, k.last.Receipts.Seq, k.last.Events.Seq).Next(RestoreHint)
	}
	if fault := (Series{k.last}).Verify(tx, k.last.Heads).Fault(); fault != nil {
		return fault.Next(RestoreHint)
	}
	return nil
}

func (k *Keeper) public() ed25519.PublicKey { return k.key.Public().(ed25519.PublicKey) }

func (k *Keeper) heads(ctx context.Context) (Heads, error) {
	return k.store.Read(ctx, func(tx *store.Tx) (Heads, error) { return Current(tx), nil })
}

// Unsealed returns how many records are newer than the last checkpoint.
func (k *Keeper) Unsealed(ctx context.Context) (int64, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	heads, err := k.heads(ctx)
	return heads.Receipts.Seq - k.last.Receipts.Seq + heads.Events.Seq - k.last.Events.Seq, err
}

// Floors says which records should go, given the checkpoints there are. It may be nil.
type Floors func(Series) Heads

// Seal signs the present heads, with the floors that it is given, unless nothing has changed. It checks the tail first,
// so that it never signs what someone else has written. It returns every checkpoint.
func (k *Keeper) Seal(ctx context.Context, reason string, floors Floors) (Series, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	text, err := os.ReadFile(k.file)
	if err != nil {
		return nil, err
	}
	series, err := Parse(text, k.public())
	if err != nil {
		return nil, op.Errorf(op.Conflict, "%s: %v", k.file, err).Next(RestoreHint)
	}
	next := Checkpoint{Reason: reason, Floors: k.last.Floors}
	if next.Heads, err = k.store.Read(ctx, func(tx *store.Tx) (Heads, error) { return Current(tx), k.checkTail(tx) }); err != nil {
		return nil, err
	}
	if floors != nil {
		next.Floors = floors(series)
	}
	if bytes.Equal(store.Encode([]Heads{next.Heads, next.Floors}), store.Encode([]Heads{k.last.Heads, k.last.Floors})) {
		return series, nil
	}
	series = slices.DeleteFunc(series, func(c Checkpoint) bool { // these vouch for nothing that is kept
		return c.Receipts.Seq <= next.Floors.Receipts.Seq && c.Events.Seq <= next.Floors.Events.Seq
	})
	err = k.write(series, next)
	return append(series, k.last), err
}

func (k *Keeper) write(earlier Series, next Checkpoint) error {
	next.At = time.Now().UTC().Truncate(time.Millisecond)
	next = next.signed(k.key)
	err := durable.WriteFile(k.file, append(earlier, next).Encode())
	if err == nil {
		k.last = next
	}
	return err
}

// Reseal starts a new series for a database that the operator has accepted. Its floors give up whatever comes before
// the last break in each chain.
func Reseal(ctx context.Context, s *store.Store, file string, key ed25519.PrivateKey) error {
	k := &Keeper{store: s, file: file, key: key}
	next, err := s.Read(ctx, func(tx *store.Tx) (Checkpoint, error) {
		heads := Current(tx)
		return Checkpoint{Reason: "restore", Heads: heads, Floors: Heads{
			journal.ReceiptChain.SoundFrom(tx), journal.EventChain.SoundFrom(tx),
		}}, nil
	})
	if err != nil {
		return err
	}
	return k.write(nil, next)
}
