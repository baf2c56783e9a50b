// Package admission decides who may do what, and when: principals, confirmations, approved agent CLIs, rates and slots.
package admission

import (
	"context"
	"crypto/sha256"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Principal is an authenticated caller.
type Principal struct {
	Role op.Role
	// Actor is its name in receipts, and the scope of its command IDs.
	Actor string
	// Project is the only Project that it reaches. It is empty for a caller that reaches all.
	Project string
	// Operations are the only ones that an extension may call.
	Operations []string
}

// NoProject is the Project of a caller that reaches none.
const NoProject = "none"

// Node is the Node acting for itself.
var Node = Principal{Role: op.Operator, Actor: "node"}

// Session is the caller's own ID if it is a Session, and otherwise empty.
func (p Principal) Session() string {
	if p.Role == op.Worker || p.Role == op.Orchestrator {
		return p.Actor
	}
	return ""
}

// IsCockpit reports whether the caller is the operator in a browser, which gets only part of the operator's authority.
func (p Principal) IsCockpit() bool { return p.Actor == op.CockpitActor }

// MayGoUncontained reports whether the caller may create or drive a Session with host authority.
func (p Principal) MayGoUncontained() bool { return p.Role == op.Operator && !p.IsCockpit() }

// Reaches reports whether the caller may know of something in this Project.
func (p Principal) Reaches(project string) bool { return p.Project == "" || p.Project == project }

var (
	upsertCredential = store.SQL(`INSERT OR REPLACE INTO credentials (actor, digest, role, project, operations) VALUES (?, ?, ?, ?, ?)`)
	deleteCredential = store.SQL(`DELETE FROM credentials WHERE actor = ?`)
	selectPrincipal  = store.Select(`SELECT role, actor, project, operations FROM credentials WHERE digest = ?`,
		func(p *Principal) store.Columns {
			return store.Columns{&p.Role, &p.Actor, &p.Project, store.JSON(&p.Operations)}
		})
)

// Enroll makes a token stand for a principal, in place of any earlier one. Only its digest is stored.
func Enroll(tx *store.Tx, p Principal, token string) {
	digest := sha256.Sum256([]byte(token))
	upsertCredential.Exec(tx, p.Actor, digest[:], p.Role, p.Project, store.Encode(p.Operations))
	tx.Outdate()
}

// Revoke ends an actor's credential.
func Revoke(tx *store.Tx, actor string) {
	deleteCredential.Exec(tx, actor)
	tx.Outdate()
}

// Gate turns credentials into principals.
type Gate struct {
	store  *store.Store
	owner  map[[sha256.Size]byte]Principal // by digest, so that the time of a look-up tells nothing of the token
	others store.Cache[[sha256.Size]byte, Principal]
}

// NewGate returns the gate of a home with this operator's token.
func NewGate(s *store.Store, operatorToken string) *Gate {
	return &Gate{store: s, owner: map[[sha256.Size]byte]Principal{
		sha256.Sum256([]byte(operatorToken)):                      {Role: op.Operator, Actor: "operator"},
		sha256.Sum256([]byte(op.CoordinatorToken(operatorToken))): {Role: op.Coordinator, Actor: "coordinator"},
		sha256.Sum256([]byte(op.CockpitToken(operatorToken))):     {Role: op.Operator, Actor: op.CockpitActor},
	}}
}

// Authenticate returns the principal that a token stands for.
func (g *Gate) Authenticate(ctx context.Context, token string) (Principal, error) {
	const next = "send `Authorization: Bearer TOKEN`; the operator's token is in state/token in the Node's home"
	if token == "" {
		return Principal{}, op.Errorf(op.Unauthenticated, "the request has no credential").Next(next)
	}
	digest := sha256.Sum256([]byte(token))
	if p, ok := g.owner[digest]; ok {
		return p, nil
	}
	return g.others.Get(ctx, g.store, digest, func(tx *store.Tx) (Principal, error) {
		p, found := selectPrincipal.Find(tx, digest[:])
		if !found {
			return p, op.Errorf(op.Unauthenticated, "the credential is not one of this Node's, or it has ended").Next(next)
		}
		return p, nil
	})
}
