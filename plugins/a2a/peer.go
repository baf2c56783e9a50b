package a2a

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Caps bound one peer.
type Caps struct {
	TaskTokens  int64 `json:"task_tokens,omitzero" jsonschema:"the most tokens for one task (default 1000000)"`
	DailyTokens int64 `json:"daily_tokens,omitzero" jsonschema:"the most tokens for the tasks of any 24 hours (default: those of 5 tasks)"`
	PerMinute   int   `json:"per_minute,omitzero" jsonschema:"the most requests in a minute (default 120)"`
	OpenTasks   int   `json:"open_tasks,omitzero" jsonschema:"the most tasks that have not ended (default 4)"`
}

// Peer is an outside agent that the operator has enrolled.
type Peer struct {
	ID      string   `json:"id" jsonschema:"the value of its Sessions' label a2a-peer; a name that is enrolled again gets another"`
	Name    string   `json:"name"`
	Project string   `json:"project"`
	Agents  []string `json:"agents" jsonschema:"the first is its default"`
	Caps
}

// record is a Peer as the extension's state keeps it.
type record struct {
	Peer
	CredentialDigest string `json:"credential_digest"`
}

const peerPrefix = "peer/"

func keyOf(name string) op.StateKey { return op.StateKey{Key: peerPrefix + strings.ToLower(name)} }

// loadPeer returns nil when no peer has the name.
func loadPeer(ctx context.Context, name string) (*record, error) {
	if op.ValidateName(name) != nil {
		return nil, nil
	}
	entry, err := extension.Call(ctx, op.StateGet, keyOf(name))
	if err != nil || entry.Value == "" {
		return nil, err
	}
	return wire.Unmarshal[*record]([]byte(entry.Value))
}

// mintCredential starts with the name, so that one read finds the digest to compare.
func mintCredential(name string) string { return name + "." + rand.Text() + rand.Text() }

// authenticate returns nil when the credential is no peer's.
func authenticate(ctx context.Context, credential string) (*Peer, error) {
	known, err := loadPeer(ctx, credential[:max(0, strings.LastIndexByte(credential, '.'))])
	if known == nil || subtle.ConstantTimeCompare([]byte(known.CredentialDigest), []byte(digest(credential))) != 1 {
		return nil, err
	}
	return &known.Peer, err
}

// digest has 64 digits, which is as many as a label holds.
func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:])
}
