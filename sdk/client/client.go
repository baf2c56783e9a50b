// Package client calls a Node's operations, with the types that package op declares.
package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/socket"
	"github.com/maiaos/maia/sdk/wire"
)

// Client talks to one Node with one credential. It is safe for concurrent use.
type Client struct {
	transport     *http.Transport
	authorization string
}

// Open returns the operator's client for a home.
func Open(dir home.Dir) (*Client, error) {
	return open(dir, func(token string) string { return token })
}

// OpenAsCoordinator returns the client of the operator's own agent.
func OpenAsCoordinator(dir home.Dir) (*Client, error) { return open(dir, op.CoordinatorToken) }

// OpenAsCockpit returns the client of the browser cockpit.
func OpenAsCockpit(dir home.Dir) (*Client, error) { return open(dir, op.CockpitToken) }

func open(dir home.Dir, derive func(operatorToken string) string) (*Client, error) {
	token, err := OperatorToken(dir)
	if err != nil {
		return nil, err
	}
	return New(dir.Socket(), derive(token)), nil
}

// OperatorToken reads the operator's credential.
func OperatorToken(dir home.Dir) (string, error) {
	token, err := os.ReadFile(dir.Token())
	if errors.Is(err, fs.ErrNotExist) {
		return "", noNode()
	} else if err != nil {
		return "", op.Errorf(op.Denied, "cannot read the operator's token: %v", err).Next("run maia as the user who owns %s", dir)
	}
	return strings.TrimSpace(string(token)), nil
}

// New returns a client for the Node at a socket. It connects at the first call.
func New(socketPath, token string) *Client {
	c := Over(func(ctx context.Context) (net.Conn, error) {
		conn, err := socket.Dial(ctx, socketPath)
		if err != nil {
			return nil, noNode()
		}
		return conn, nil
	})
	c.authorization = "Bearer " + token
	return c
}

// Over returns a client with no credential, for connections whose other end adds one.
func Over(dial func(context.Context) (net.Conn, error)) *Client {
	return &Client{transport: &http.Transport{
		DialContext:         func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		MaxIdleConnsPerHost: 64,
		DisableCompression:  true,
	}}
}

// Close releases idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Option adjusts one call.
type Option func(http.Header)

// WithCommandID sets the ID that makes a retry safe. Without one, each call is a new command.
func WithCommandID(id string) Option {
	return func(header http.Header) { header.Set(wire.CommandIDHeader, id) }
}

// WithConfirmation lets a consequential operation run.
func WithConfirmation(confirmation string) Option {
	return func(header http.Header) { header.Set(wire.ConfirmationHeader, confirmation) }
}

// NewCommandID mints an ID. IDs sort by time, which keeps the Node's index of them cheap to extend.
func NewCommandID() string {
	return strconv.FormatInt(time.Now().UnixMilli(), 36) + "-" + rand.Text()[:16]
}

// Call runs a query, a command or an effect.
func (c *Client) Call[In, Out any](ctx context.Context, o op.Op[In, Out], in In, options ...Option) (Out, error) {
	return exchange[Out](ctx, c, o.Spec, in, options)
}

// Preview asks what a consequential operation would do. It changes nothing.
func (c *Client) Preview[In, Out any](ctx context.Context, o op.Op[In, Out], in In) (op.Preview, error) {
	return exchange[op.Preview](ctx, c, o.Spec, in, []Option{func(header http.Header) { header.Set(wire.PreviewHeader, "true") }})
}

// Stream yields a stream's records until it ends, fails, or the loop is left.
func (c *Client) Stream[In, Out any](ctx context.Context, o op.Op[In, Out], in In) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		var none Out
		body, err := post(ctx, c, o.Spec, in, nil)
		if err != nil {
			yield(none, err)
			return
		}
		defer body.Close()
		for decoder := jsontext.NewDecoder(body); ; {
			var line wire.Envelope[Out]
			switch err := json.UnmarshalDecode(decoder, &line); {
			case err != nil:
				yield(none, cutOff(ctx, o.Spec, err))
			case line.Error != nil:
				yield(none, line.Error)
			case line.Result != nil && yield(*line.Result, nil):
				continue
			}
			return
		}
	}
}

// Untyped is an operation whose input and output stay JSON, for a caller that passes them through.
func Untyped(spec *op.Spec) op.Op[jsontext.Value, jsontext.Value] {
	return op.Op[jsontext.Value, jsontext.Value]{Spec: spec}
}

func exchange[Out, In any](ctx context.Context, c *Client, spec *op.Spec, in In, options []Option) (out Out, err error) {
	body, err := post(ctx, c, spec, in, options)
	if err != nil {
		return out, err
	}
	defer body.Close()
	answer := wire.Envelope[Out]{Result: &out}
	if err := json.UnmarshalRead(body, &answer); err != nil {
		return out, cutOff(ctx, spec, err)
	}
	if answer.Error != nil {
		return out, answer.Error
	}
	return out, nil
}

func post[In any](ctx context.Context, c *Client, spec *op.Spec, in In, options []Option) (io.ReadCloser, error) {
	input, err := json.Marshal(in)
	if err != nil {
		return nil, op.Errorf(op.Invalid, "the input cannot be sent: %v", err).Next("give valid JSON, with its text in UTF-8")
	}
	return c.send(ctx, spec, input, options)
}

func (c *Client) send(ctx context.Context, spec *op.Spec, input []byte, options []Option) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://maia"+wire.Route+spec.Name, bytes.NewReader(input))
	if err != nil {
		return nil, fmt.Errorf("build the request: %w", err)
	}
	request.Header.Set("Authorization", c.authorization)
	request.Header.Set(wire.ProtocolHeader, strconv.Itoa(op.Protocol))
	if spec.Writes() {
		request.Header.Set(wire.CommandIDHeader, NewCommandID())
	}
	// Every request can be sent twice, so net/http may retry one that met a connection to a former Node.
	request.Header["Idempotency-Key"] = nil
	for _, option := range options {
		option(request.Header)
	}
	response, err := c.transport.RoundTrip(request)
	if unreached, ok := errors.AsType[*op.Error](err); ok {
		return nil, unreached
	} else if err != nil {
		return nil, cutOff(ctx, spec, err)
	}
	return response.Body, nil
}

func noNode() *op.Error {
	return op.Errorf(op.NoNode, "no Node is running").Next("start one with `maia node start`")
}

const lostNode = "node"

// Unanswered reports whether a call failed for want of a Node, so that it can be sent again under its command ID.
func Unanswered(err error) bool {
	return op.Is(err, op.NoNode) || op.Is(err, op.OutcomeUnknown) && op.AsError(err).Subject == lostNode
}

// cutOff explains a call whose answer never arrived whole.
func cutOff(ctx context.Context, spec *op.Spec, cause error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case spec.Writes():
		return op.Errorf(op.OutcomeUnknown, "the Node went away before it answered %s: %v", spec.Name, cause).About(lostNode).
			Next("run `maia node start`, then `maia receipt list` to see whether it was applied")
	}
	return op.Errorf(op.NoNode, "the connection to the Node was lost: %v", cause).Next("run `maia node start`, and try again")
}
