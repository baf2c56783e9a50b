package wire

import "github.com/maiaos/maia/sdk/op"

// Route is the start of every operation's path.
const Route = "/v1/"

// The headers of the API.
const (
	// ProtocolHeader is the version handshake. It rides on each request and answer, so it costs no round trip.
	ProtocolHeader = "Maia-Protocol"
	// CommandIDHeader makes a retry safe.
	CommandIDHeader = "Maia-Command-Id"
	// PreviewHeader, set to "true", asks what a consequential operation would do.
	PreviewHeader = "Maia-Preview"
	// ConfirmationHeader carries a preview's confirmation.
	ConfirmationHeader = "Maia-Confirmation"
)

// Envelope is the body of an answer, and each line of a stream.
// A stream's last line has End set, or an error, so that a cut connection cannot pass for the end.
type Envelope[T any] struct {
	OK     bool      `json:"ok"`
	Result *T        `json:"result,omitzero"`
	Error  *op.Error `json:"error,omitzero"`
	End    bool      `json:"end,omitzero"`
}

// Mismatch is the error for a client and a Node that speak different protocols.
func Mismatch(client, node int) *op.Error {
	mismatch := op.Errorf(op.VersionMismatch, "this client speaks protocol %d, and the Node speaks %d", client, node)
	if client > node {
		return mismatch.Next("upgrade the Node: stop it with the maia that started it, then run `maia node start`")
	}
	return mismatch.Next("upgrade this client")
}
