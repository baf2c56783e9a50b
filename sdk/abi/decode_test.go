package abi

import (
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

var requests = []Request{{Gate: new(op.GateInput)}, {Poll: new(Poll)}, {Receive: new(op.HTTPRequest)}, {Consume: make([]op.Event, 1)}}

var gateReplies = map[string]op.Code{
	`{"gate":{"fire":true,"output":"a"}}`: "",
	`{"gate":{}}`:                         "",
	``:                                    op.Malformed,
	`null`:                                op.Malformed,
	`{}`:                                  op.Malformed,
	`{"gate":{"fire":true}}{}`:            op.Malformed,
	`{"gate":{"fire":false,"fire":true}}`: op.Malformed,
	`{"gate":{"Fire":true}}`:              op.Malformed,
	`{"gate":{"fire":true},"poll":{}}`:    op.Malformed,
	"{\"gate\":{\"output\":\"\xff\"}}":    op.Malformed,
	`{"gate":{"fire":true},"error":{"message":"a"}}`:                             op.Failed,
	`{"error":{"code":"store_failed","message":"a"}}`:                            op.Failed,
	`{"gate":` + strings.Repeat("[", 100):                                        op.Malformed,
	`{"gate":{"output":"` + strings.Repeat("x", op.MaxGateOutputBytes+1) + `"}}`: op.TooLarge,
}

func TestOnlyAWholeVerdictFires(t *testing.T) {
	for text, code := range gateReplies {
		reply, err := DecodeReply(requests[0], []byte(text))
		if code == "" && err != nil || code != "" && (!op.Is(err, code) || reply.Gate != nil) {
			t.Errorf("%.60s: got %+v, %v; want %q", text, reply, err, code)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for text := range gateReplies {
		f.Add([]byte(text[:min(len(text), 200)]))
	}
	f.Add([]byte(`{"poll":{"events":[{"type":"a","id":"1","data":{"b":[1]}}],"cursor":"c","wait_seconds":5}}`))
	f.Add([]byte(`{"receive":{"response":{"status":204,"headers":{"a":"b"},"body":"YQ=="}}}`))
	f.Add([]byte(`{"call":{"operation":"state.get","input":{"key":"a"}}}`))
	f.Add([]byte(`{"reply":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if message, err := DecodeMessage(data); err == nil && (!op.JSON(data).IsValid() || message.Call == nil && !message.Reply.IsValid()) {
			t.Errorf("it took %+v", message)
		}
		answered := 0
		for _, request := range requests {
			reply, err := DecodeReply(request, data)
			if op.Is(err, op.Internal) || err != nil && reply != (Reply{}) {
				t.Errorf("got %+v with %v", reply, err)
			} else if err == nil {
				answered++
			}
		}
		if answered > 1 || answered == 1 && !op.JSON(data).IsValid() {
			t.Errorf("it answers %d kinds of request", answered)
		}
	})
}
