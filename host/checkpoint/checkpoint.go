// Package checkpoint seals the journal. A checkpoint is the head of both chains, signed with Ed25519 and kept outside
// the database, so whoever can write the database but has no key cannot change, drop or roll back a sealed record unseen.
package checkpoint

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Heads is a position in each chain.
type Heads struct {
	Receipts journal.Position `json:"receipts"`
	Events   journal.Position `json:"events"`
}

// Checkpoint is one signed statement.
type Checkpoint struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
	Heads
	// Floors is the authority to have removed every record up to them.
	Floors    Heads             `json:"floors"`
	Key       ed25519.PublicKey `json:"key"`
	Signature []byte            `json:"signature,omitzero"` // of this object's JSON without it
}

// SigningKey derives the key from a secret.
func SigningKey(secret string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(secret))
	return ed25519.NewKeyFromSeed(seed[:])
}

// Current returns where both chains end.
func Current(tx *store.Tx) Heads {
	return Heads{journal.ReceiptChain.Last(tx), journal.EventChain.Last(tx)}
}

func (c Checkpoint) signed(key ed25519.PrivateKey) Checkpoint {
	c.Key, c.Signature = key.Public().(ed25519.PublicKey), nil
	c.Signature = ed25519.Sign(key, store.Encode(c))
	return c
}

func (c Checkpoint) isSignedBy(key ed25519.PublicKey) bool {
	signature := c.Signature
	c.Signature = nil
	return len(key) == ed25519.PublicKeySize && key.Equal(c.Key) && ed25519.Verify(key, store.Encode(c), signature)
}

// Series is a journal's checkpoints, oldest first. It is never empty.
type Series []Checkpoint

// Parse reads one checkpoint from each line, and wants all signed by the key. With no key, it takes the last one's.
func Parse(text []byte, key ed25519.PublicKey) (series Series, err error) {
	for line := range bytes.Lines(bytes.TrimSpace(text)) {
		c, err := wire.Unmarshal[Checkpoint](line)
		if err != nil {
			return nil, fmt.Errorf("checkpoint %d cannot be read", len(series)+1)
		}
		series = append(series, c)
	}
	if len(series) == 0 {
		return nil, errors.New("there is no checkpoint")
	}
	if key == nil {
		key = series.Last().Key
	}
	for i, c := range series {
		if !c.isSignedBy(key) {
			return nil, fmt.Errorf("checkpoint %d was changed, or was signed with another key", i+1)
		}
	}
	return series, nil
}

// Encode is the text that Parse reads.
func (s Series) Encode() (text []byte) {
	for _, c := range s {
		text = append(append(text, store.Encode(c)...), '\n')
	}
	return text
}

// Last is the newest checkpoint.
func (s Series) Last() Checkpoint { return s[len(s)-1] }

// Verify checks both chains after the given floors.
func (s Series) Verify(tx *store.Tx, floors Heads) op.Verification {
	var receipts, events []journal.Position
	for _, c := range s {
		receipts, events = append(receipts, c.Receipts), append(events, c.Events)
	}
	return op.Verification{
		Receipts: journal.ReceiptChain.Verify(tx, floors.Receipts, receipts), Events: journal.EventChain.Verify(tx, floors.Events, events),
		Checkpoints: len(s), PublicKey: fmt.Sprintf("%x", []byte(s.Last().Key)),
	}
}
