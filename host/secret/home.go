package secret

import (
	"errors"

	"github.com/maiaos/maia/host/layout"
)

// Keys are the secrets that a home makes for itself.
type Keys struct {
	// Token is the operator's credential.
	Token string
	// Digest keys the journal's digests, and Signing its checkpoints.
	Digest, Signing string
}

// HomeKeys returns them, and makes them on the first call.
func HomeKeys(h layout.Home) (keys Keys, err error) {
	var problems [3]error
	keys.Token, problems[0] = Ensure(h.Token())
	keys.Digest, problems[1] = Ensure(h.DigestKey())
	keys.Signing, problems[2] = Ensure(h.SigningKey())
	return keys, errors.Join(problems[:]...)
}
