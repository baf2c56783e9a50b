package op

import (
	"strings"
	"time"
)

// The operations on mailboxes.
var (
	MessageSend = declare[MessageSendInput, Sent](Spec{
		Name: "message.send", Summary: "Message a Session, which wakes it if it is idle",
		Kind: Command, Risk: Reversible, Callers: everyone, Tool: "send_message", Example: `maia message send 3fa8 "the API has changed"`,
	})
	MessageClaim = declare[MessageClaimInput, Claimed](Spec{
		Name: "message.claim", Summary: "Read the messages that came during this turn",
		Kind: Command, Risk: Reversible, Callers: sessions, OnlyCallers: true, Repeatable: true, Tool: "read_inbox", Example: "{}",
	})
	MessageInbox = declare[MessageInboxInput, Page[Message]](Spec{
		Name: "message.inbox", Summary: "List a Session's messages, newest first, and claim none",
		Kind: Query, Risk: Read, Callers: coordinator, Example: "maia message inbox 3fa8",
	})
	MessageAck = declare[MessageRef, Sent](Spec{
		Name: "message.ack", Summary: "Close a message, so that it is not delivered",
		Kind: Command, Risk: Reversible, Example: "maia message ack 5d02",
	})
	MessageRetry = declare[MessageRef, Sent](Spec{
		Name: "message.retry", Summary: "Deliver a dead letter again",
		Kind: Command, Risk: Reversible, Example: "maia message retry 5d02",
	})
)

// MessageState is where a delivery stands.
type MessageState string

// The states of a message. The last two are closed.
const (
	MessageWaiting MessageState = "waiting"
	MessageCarried MessageState = "carried" // a turn was given it
	MessageClaimed MessageState = "claimed" // its recipient has read it
	MessageDone    MessageState = "done"
	MessageDead    MessageState = "dead" // it is not tried again by itself
)

// Values implements Enum.
func (MessageState) Values() []string {
	return []string{"waiting", "carried", "claimed", "done", "dead"}
}

// Letter is a message as its recipient gets it.
type Letter struct {
	ID      string `json:"id"`
	From    string `json:"from" jsonschema:"stamped by the Node: a Session's ID, operator, coordinator, an extension's ID, or maia"`
	ReplyTo string `json:"reply_to,omitzero"`
	Text    string `json:"untrusted_text"`
}

// Message is a Letter with the state of its delivery.
type Message struct {
	Letter
	To       string       `json:"to"`
	Thread   string       `json:"thread" jsonschema:"the ID of the first message of its thread"`
	State    MessageState `json:"state"`
	Attempts int          `json:"attempts"`
	Hops     int          `json:"hops" jsonschema:"the messages and prompts that led to it, since the last from outside"`
	At       time.Time    `json:"at"`
}

// MessageSendInput is the input of message.send.
type MessageSendInput struct {
	Session string `json:"session" cli:"arg" jsonschema:"an ID or a title"`
	Text    string `json:"text" cli:"text" jsonschema:"at most 32 KiB"`
	ReplyTo string `json:"reply_to,omitzero" jsonschema:"a message's ID"`
}

func (in MessageSendInput) validate() error {
	if strings.TrimSpace(in.Text) == "" || len(in.Text) > MaxMessageBytes {
		return Errorf(Invalid, "a message has from 1 byte to 32 KiB of text").Next("say less, or send several")
	}
	return nil
}

// Sent is the result of a command on a message.
type Sent struct {
	ID   string `json:"id"`
	Held bool   `json:"held,omitzero" jsonschema:"it is not delivered until a person has looked at the recipient, which is in a loop"`
}

// MessageClaimInput is the input of message.claim.
type MessageClaimInput struct {
	Ack string `json:"ack,omitzero" jsonschema:"the last ID that you have handled"`
}

// Claimed is the start of an inbox. It is the same again until it is acknowledged, or the turn completes.
type Claimed struct {
	Messages []Letter `json:"messages"`
	More     bool     `json:"more,omitzero"`
}

// MessageInboxInput is the input of message.inbox.
type MessageInboxInput struct {
	SessionRef
	State MessageState `json:"state,omitzero" jsonschema:"only messages in this state"`
	Paging
}

// MessageRef names one message.
type MessageRef struct {
	Message string `json:"message" cli:"arg" jsonschema:"an ID, or the start of one"`
}
