package executor

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// The protocol is one gRPC stream that the Node opens, with JSON messages: commands one way, op.Report the other.
const (
	// Protocol is its version. A Node adopts a running executor only when they agree.
	Protocol = 1
	// ServeArg, followed by a name, makes the maia binary serve one of its built-in executors.
	ServeArg = "serve-executor"

	serviceName = "maia.Executor"
	// maxMessageBytes fits the largest prompt or item even when every byte needs a JSON escape.
	maxMessageBytes = 32 << 20
)

// Start is what a plugin reads from its standard input. The Node writes it only once it has recorded the process,
// so a plugin that no Node could find again reads nothing, and exits.
type Start struct {
	// Secret is what a Node proves itself with.
	Secret string `json:"secret"`
	Epoch  int64  `json:"epoch"`
	Launch Launch `json:"launch"`
}

// command is one message from the Node. Each can be sent again without harm.
type command struct {
	Hello     *hello     `json:"hello,omitzero"`
	Turn      *Turn      `json:"turn,omitzero"`
	Interrupt string     `json:"interrupt,omitzero"` // the ID of a turn
	Steer     *steering  `json:"steer,omitzero"`
	Answer    *answering `json:"answer,omitzero"`
	Ack       int64      `json:"ack,omitzero"`
	Stop      bool       `json:"stop,omitzero"`
}

type steering struct {
	Turn string `json:"turn"`
	Steer
}

type answering struct {
	Turn    string `json:"turn"`
	Request int64  `json:"request"` // the number of the report that asked
	op.Answer
}

type hello struct {
	Secret string `json:"secret"`
	After  int64  `json:"after"` // the last report that the Node has committed
}

func handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: Protocol, MagicCookieKey: "MAIA_PLUGIN", MagicCookieValue: "executor"}
}

// Env is what a plugin needs in its environment. It keeps its socket and spool in the folder that it starts in;
// naming that folder "." keeps the socket's address short.
func Env() []string {
	return []string{handshake().MagicCookieKey + "=" + handshake().MagicCookieValue, plugin.EnvUnixSocketDir + "=."}
}

func attachStream() *grpc.StreamDesc {
	return &grpc.StreamDesc{StreamName: "Attach", ServerStreams: true, ClientStreams: true}
}

// service is the executor as go-plugin knows it.
type service struct {
	plugin.NetRPCUnsupportedPlugin
	attach func(grpc.ServerStream) error
}

func (s service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	encoding.RegisterCodec(jsonCodec{})
	stream := attachStream()
	stream.Handler = func(_ any, stream grpc.ServerStream) error { return s.attach(stream) }
	server.RegisterService(&grpc.ServiceDesc{ServiceName: serviceName, Streams: []grpc.StreamDesc{*stream}}, nil)
	return nil
}

func (service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

type jsonCodec struct{}

func (jsonCodec) Name() string                             { return "json" }
func (jsonCodec) Marshal(message any) ([]byte, error)      { return wire.Marshal(message) }
func (jsonCodec) Unmarshal(data []byte, message any) error { return json.Unmarshal(data, message) }
