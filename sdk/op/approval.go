package op

import (
	"strings"
	"time"
)

// The operations on approvals and questions.
var (
	ApprovalList = declare[ApprovalListInput, Page[Approval]](Spec{
		Name: "approval.list", Summary: "List the approvals and questions that wait for a person",
		Kind: Query, Risk: Read, Cockpit: true, Callers: drivers, Example: "maia approval list",
	})
	ApprovalShow = declare[ApprovalRef, Approval](Spec{
		Name: "approval.show", Summary: "Show one approval or question in full",
		Kind: Query, Risk: Read, Cockpit: true, Callers: coordinator, Example: "maia approval show 7c1e",
	})
	ApprovalApprove = declare[ApprovalRef, Decided](Spec{
		Name: "approval.approve", Summary: "Let an agent do the one thing that it asked to",
		Kind: Command, Risk: Consequential, Cockpit: true, Example: "maia approval approve 7c1e",
	})
	ApprovalDeny = declare[ApprovalRef, Decided](Spec{
		Name: "approval.deny", Summary: "Refuse a request, or decline a question. The turn goes on",
		Kind: Command, Risk: Reversible, Cockpit: true, Example: "maia approval deny 7c1e",
	})
	ApprovalAnswer = declare[ApprovalAnswerInput, Decided](Spec{
		Name: "approval.answer", Summary: "Answer an agent's question",
		Kind: Command, Risk: Reversible, Cockpit: true, Callers: supervisors, Tool: "answer_question", Example: `maia approval answer 7c1e "the blue one"`,
	})
)

// Request is what an agent asks of a person: leave to do something, or, when Question is set, an answer.
type Request struct {
	// Text is the question, or everything that a person must read to decide: the exact command, or the files.
	Text          string   `json:"text"`
	Question      bool     `json:"question,omitzero"`
	Options       []string `json:"options,omitzero" jsonschema:"suggested answers; any text is accepted"`
	Reason        string   `json:"reason,omitzero" jsonschema:"the model's own words on why"`
	LeavesSandbox bool     `json:"leaves_sandbox,omitzero" jsonschema:"whether it would run outside the sandbox"`
}

// Reach says in a sentence how far an approval would go.
func (a Approval) Reach() string {
	if a.Containment == Uncontained {
		return "The Session has containment: none, so it runs as you."
	}
	if a.LeavesSandbox {
		return "It leaves the sandbox, so it may reach the network and the agent's own files."
	}
	return "It has the same reach as the rest of the Session."
}

// Answer is a person's reply. The zero value is a refusal.
type Answer struct {
	// Given means approved, or answered.
	Given bool   `json:"given"`
	Text  string `json:"text,omitzero"`
}

// ApprovalState is where a request stands. Only a person moves it to approved or answered.
type ApprovalState string

// The states of a request. All but the first are final.
const (
	Waiting  ApprovalState = "waiting"
	Approved ApprovalState = "approved"
	Answered ApprovalState = "answered"
	Refused  ApprovalState = "denied"
)

// Values implements Enum.
func (ApprovalState) Values() []string {
	return []string{"waiting", "approved", "answered", "denied"}
}

// Approval is a Request as the Node keeps it. Its text never changes.
type Approval struct {
	ID          string        `json:"id"`
	Session     string        `json:"session"`
	Title       string        `json:"title" jsonschema:"the Session's"`
	State       ApprovalState `json:"state"`
	Containment Containment   `json:"containment" jsonschema:"the Session's"`
	Request
	Cause     string    `json:"cause,omitzero" jsonschema:"why it was denied, when no person did so: expired, interrupted, turn_ended, withdrawn or too_many"`
	Digest    string    `json:"digest" jsonschema:"of the request as it is shown"`
	Answer    string    `json:"answer,omitzero"`
	AskedAt   time.Time `json:"asked_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero" jsonschema:"absent for a question"`
}

// Decided is the result of a reply.
type Decided struct {
	ID      string        `json:"id"`
	Session string        `json:"session"`
	State   ApprovalState `json:"state"`
	Digest  string        `json:"digest"`
}

// ApprovalRef names one request.
type ApprovalRef struct {
	Approval string `json:"approval" cli:"arg" jsonschema:"an ID, its start, or a Session that has one request"`
	Digest   string `json:"digest,omitzero" tool:"-" jsonschema:"refuse unless the request has this digest"`
}

// ApprovalListInput is the input of approval.list.
type ApprovalListInput struct {
	Session string `json:"session,omitzero" jsonschema:"this Session's requests, settled ones too"`
	Paging
}

// ApprovalAnswerInput is the input of approval.answer.
type ApprovalAnswerInput struct {
	ApprovalRef
	Answer string `json:"answer" cli:"text" jsonschema:"any text, or the number of an option"`
}

func (in ApprovalAnswerInput) validate() error {
	if strings.TrimSpace(in.Answer) == "" || len(in.Answer) > MaxAskBytes {
		return Errorf(Invalid, "an answer has from 1 byte to 64 KiB of text").Next("to give none, use `maia approval deny`")
	}
	return nil
}
