// Package tunnel is the connection between a Node and a worker: mutual TLS on pinned keys, and calls in both directions.
package tunnel

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"math/big"
	"net"
	"path/filepath"
	"strings"

	"github.com/hashicorp/yamux"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Protocol is its version. A Node takes only a worker that has the same.
const Protocol = 1

// Enrolment is all that a worker starts with.
type Enrolment struct {
	Address string            `json:"address"`
	NodeKey ed25519.PublicKey `json:"node_key"`
	Session string            `json:"session"`
	Epoch   int64             `json:"epoch"`
	// Token binds the first key that presents it to the activation, and is worthless after that.
	Token []byte `json:"token"`
}

// Encode returns text that needs no quoting anywhere.
func (e Enrolment) Encode() string { return base64.RawURLEncoding.EncodeToString(store.Encode(e)) }

// DecodeEnrolment reads what Encode wrote.
func DecodeEnrolment(text string) (Enrolment, error) {
	encoded, _ := base64.RawURLEncoding.DecodeString(strings.TrimSpace(text)) // then it is no JSON either
	e, err := wire.Unmarshal[Enrolment](encoded)
	if err != nil || !filepath.IsLocal(e.Session) {
		return e, op.Errorf(op.BadUsage, "%s holds no enrolment", op.EnrolmentVariable).Next("let a placement start the worker: `maia run --placement NAME`")
	}
	return e, nil
}

// Identity returns the settings of one side. The other is known by its key alone, so no authority signs anything.
func Identity(key ed25519.PrivateKey) (*tls.Config, error) {
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		MinVersion:   tls.VersionTLS13, ClientAuth: tls.RequireAnyClientCert, SessionTicketsDisabled: true,
	}, err
}

// PeerKey is the key that the other side has proved to hold.
func PeerKey(state tls.ConnectionState) ed25519.PublicKey {
	key, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey) // any other kind matches nothing
	return key
}

// Dial connects a worker to its Node, and to no other.
func Dial(ctx context.Context, e Enrolment, own *tls.Config) (*Link, error) {
	config := own.Clone()
	config.InsecureSkipVerify = true // the check below takes the place of names and authorities
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if !e.NodeKey.Equal(PeerKey(state)) {
			return fmt.Errorf("%s is not the Node that enrolled this worker", e.Address)
		}
		return nil
	}
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", e.Address)
	if err != nil {
		return nil, err
	}
	return open(yamux.Client, conn), nil
}

// Accept takes over a worker's connection.
func Accept(conn net.Conn) *Link { return open(yamux.Server, conn) }
