package extension

import (
	"context"
	"slices"
	"unsafe"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

type processParts struct{}

//go:wasmimport maia_v1 exchange
func hostExchange(message unsafe.Pointer, size uint32, into unsafe.Pointer, capacity uint32) uint32

// exchange sends a message, if there is one, and returns the answer that then waits.
func exchange(message []byte) []byte {
	answer := make([]byte, 4<<10)
	for {
		size := hostExchange(unsafe.Pointer(unsafe.SliceData(message)), uint32(len(message)), unsafe.Pointer(&answer[0]), uint32(len(answer)))
		if int(size) <= len(answer) {
			return answer[:size]
		}
		message, answer = nil, make([]byte, size)
	}
}

// Serve answers the one call that this instance is for.
func Serve(all ...Part) {
	p := assemble(all)
	rehearse()
	reply := p.answer(WithNode(context.Background(), callHost), exchange(nil))
	exchange(slices.Concat([]byte(`{"reply":`), reply, []byte("}")))
}

// rehearse builds the JSON codecs. The host starts an instance before its call comes, so this time is free.
func rehearse() {
	const request = `{"instance":{"name":"a","config":{}},"deadline":"2000-01-01T00:00:00Z","gate":{"trigger":{"kind":"a"},"event":{"data":{}}}}`
	assemble([]Part{Gate(func(context.Context, Self[op.None], op.GateInput) (op.Verdict, error) { return Fire("a"), nil })}).
		answer(context.Background(), []byte(request))
}

func callHost(_ context.Context, call abi.Call) (op.JSON, error) {
	message, err := wire.Marshal(abi.Message{Call: &call})
	if err != nil {
		return nil, err
	}
	answer, err := wire.Unmarshal[wire.Envelope[op.JSON]](exchange(message))
	if err != nil {
		return nil, err
	} else if answer.Error != nil {
		return nil, answer.Error
	}
	return *answer.Result, nil
}
