package executor

import (
	"google.golang.org/grpc"

	"github.com/maiaos/maia/sdk/op"
)

// The protocol is one gRPC stream that the Node opens, with JSON messages: commands one way, op.Report the other.
const (
	// Protocol is its version. A Node adopts a running executor only when they agree.
	Protocol = op.ABI
	// ServeArg, followed by a name, makes the maia binary serve one of its built-in executors.
	ServeArg = "serve-executor"

	serviceName = "maia.Executor"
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

func attachStream() *grpc.StreamDesc {
	return &grpc.StreamDesc{StreamName: "Attach", ServerStreams: true, ClientStreams: true}
}

func service(attach func(grpc.ServerStream) error) *grpc.ServiceDesc {
	stream := attachStream()
	stream.Handler = func(_ any, stream grpc.ServerStream) error { return attach(stream) }
	return &grpc.ServiceDesc{ServiceName: serviceName, Streams: []grpc.StreamDesc{*stream}}
}
