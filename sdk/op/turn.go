package op

import (
	"cmp"
	"time"
)

// The operations on a Session's turns.
var (
	SessionSend = declare[SessionSendInput, Accepted](Spec{
		Name: "session.send", Summary: "Queue a prompt as the Session's next turn",
		Kind: Command, Risk: Reversible, Cockpit: true, Callers: supervisors, Tool: "send_prompt",
		Example: `maia session send 3fa8 "now add a test"`,
	})
	SessionTurns = declare[SessionTurnsInput, Page[Turn]](Spec{
		Name: "session.turns", Summary: "List a Session's turns, queued ones included, newest first",
		Kind: Query, Risk: Read, Callers: drivers, Example: "maia session turns 3fa8 --state queued",
	})
	SessionCancel = declare[TurnRef, Accepted](Spec{
		Name: "session.cancel", Summary: "Cancel a queued turn, or all of them",
		Kind: Command, Risk: Reversible, Callers: drivers, Example: "maia session cancel 3fa8 --turn 3",
	})
	SessionInterrupt = declare[TurnRef, Accepted](Spec{
		Name: "session.interrupt", Summary: "Interrupt the running turn. A named turn is interrupted or cancelled, and no other",
		Kind: Command, Risk: Reversible, Cockpit: true, Callers: drivers, Example: "maia session interrupt 3fa8",
	})
	SessionWait = declare[SessionWaitInput, Session](Spec{
		Name: "session.wait", Summary: "Wait until a Session and its children have no work left, or until one turn ends",
		Kind: Query, Risk: Read, Callers: drivers, Example: "maia session wait 3fa8 --timeout 10m",
	})
	SessionLog = declare[SessionLogInput, Page[Record]](Spec{
		Name: "session.log", Summary: "Read a Session's timeline, oldest first",
		Kind: Query, Risk: Read, Callers: drivers, Example: "maia session log 3fa8",
	})
	SessionAttach = declare[SessionAttachInput, Record](Spec{
		Name: "session.attach", Summary: "Follow a Session live",
		Kind: Stream, Risk: Read, Cockpit: true, Callers: coordinator, Example: "maia session attach 3fa8",
	})
)

// TurnState is where a turn stands.
type TurnState string

// The states of a turn. All but the first three are final.
const (
	TurnQueued      TurnState = "queued"
	TurnRunning     TurnState = "running"
	TurnParked      TurnState = "parked" // it waits for an answer, and holds no slot
	TurnCompleted   TurnState = "completed"
	TurnFailed      TurnState = "failed"
	TurnInterrupted TurnState = "interrupted"
	TurnCancelled   TurnState = "cancelled"
	TurnUnknown     TurnState = "outcome_unknown"
)

// Values implements Enum.
func (TurnState) Values() []string {
	return []string{"queued", "running", "parked", "completed", "failed", "interrupted", "cancelled", "outcome_unknown"}
}

// Ended reports whether the state is final.
func (s TurnState) Ended() bool { return s != TurnQueued && s != TurnRunning && s != TurnParked }

// Turn is one prompt and its work.
type Turn struct {
	ID        string    `json:"id"`
	Number    int64     `json:"number" jsonschema:"counted from 1 within the Session"`
	State     TurnState `json:"state"`
	Summary   string    `json:"summary,omitzero" jsonschema:"the start of the prompt"`
	Reply     string    `json:"reply,omitzero" jsonschema:"the agent's last message; left out of lists"`
	Progress  string    `json:"progress,omitzero" jsonschema:"the agent's last report on it"`
	Content   string    `json:"content,omitzero" jsonschema:"content_unavailable when its prompt and items are gone"`
	Snapshot  string    `json:"snapshot,omitzero" jsonschema:"the git commit of the worktree as it left it"`
	Check     *CheckRun `json:"check,omitzero" jsonschema:"the last check that the Node ran after it; left out of lists"`
	Failure   *Failure  `json:"failure,omitzero"`
	Usage     Usage     `json:"usage"`
	QueuedAt  time.Time `json:"queued_at"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// Reason says why a turn failed, in the same words for every executor.
type Reason string

// The reasons for a failure.
const (
	AuthRefused   Reason = "auth_refused"   // the key or the login was refused
	UsageLimit    Reason = "usage_limit"    // the account's quota is spent
	RateLimited   Reason = "rate_limited"   // too many requests, for now
	Overloaded    Reason = "overloaded"     // the endpoint has no capacity, for now
	Unreachable   Reason = "unreachable"    // the endpoint refused the connection or never answered
	ModelError    Reason = "model_error"    // the endpoint answered with another error
	ProtocolError Reason = "protocol_error" // the agent sent what its protocol does not allow
	SandboxFailed Reason = "sandbox_failed" // confinement could not be set up or confirmed
	LaunchFailed  Reason = "launch_failed"  // the worktree, the cell or the agent could not be started
	SetupFailed   Reason = "setup_failed"   // the Project's setup command failed
	WorkConflicts Reason = "work_conflicts" // the work that it was to start from cannot be combined
	BudgetSpent   Reason = "budget_spent"   // a budget had no room for it
	ExecutorLost  Reason = "executor_lost"  // the agent or its plugin ended mid-turn, so the outcome is unknown
)

// Failure is the typed reason that a turn did not complete.
type Failure struct {
	Reason   Reason    `json:"reason"`
	Message  string    `json:"message"`
	Hint     string    `json:"hint,omitzero" jsonschema:"the next step"`
	ResetsAt time.Time `json:"resets_at,omitzero" jsonschema:"when a limit ends, if the vendor said"`
}

func (f *Failure) Error() string { return f.Message }

// Accepted is the result of a command on a Session. It holds no content, since a receipt keeps it for replay.
type Accepted struct {
	ID          string       `json:"id" jsonschema:"the Session"`
	State       SessionState `json:"state"`
	Revision    int64        `json:"revision"`
	Containment Containment  `json:"containment" tool:"-"`
	Role        SessionRole  `json:"role" tool:"-"`
	Pursues     bool         `json:"pursues,omitzero" tool:"-" jsonschema:"it has a goal or a merge under way, so one turn may not be all"`
	Turn        string       `json:"turn,omitzero" jsonschema:"the ID of the turn that was queued, interrupted or cancelled"`
}

// SessionSendInput is the input of session.send.
type SessionSendInput struct {
	SessionTarget
	Prompt string `json:"prompt" cli:"text" jsonschema:"what the agent should do"`
	Attachments
	Steer bool `json:"steer,omitzero" jsonschema:"add it to the running turn, if there is one"`
}

func (in SessionSendInput) validate() error {
	if in.Steer && len(in.Attach) > 0 {
		return Errorf(Invalid, "a steer is text only").Next("send the image as a turn of its own")
	}
	return cmp.Or(ValidatePrompt(in.Prompt), in.Attachments.validate())
}

// TurnRef names a Session, and perhaps one of its turns.
type TurnRef struct {
	SessionTarget
	Turn string `json:"turn,omitzero" jsonschema:"the turn's number or ID"`
}

// SessionTurnsInput is the input of session.turns.
type SessionTurnsInput struct {
	SessionRef
	State TurnState `json:"state,omitzero" jsonschema:"only turns in this state"`
	Paging
}

// SessionWaitInput is the input of session.wait.
type SessionWaitInput struct {
	SessionRef
	Turn      string `json:"turn,omitzero" jsonschema:"wait for this turn, by number or ID, and return it as the Session's turn"`
	Attention bool   `json:"attention,omitzero" jsonschema:"also return as soon as it needs a person"`
	Patience
}

// SessionLogInput is the input of session.log.
type SessionLogInput struct {
	SessionRef
	Turn string `json:"turn,omitzero" jsonschema:"only this turn, by number or ID"`
	Paging
}

// SessionAttachInput is the input of session.attach.
type SessionAttachInput struct {
	SessionRef
	After int64  `json:"after,omitzero" jsonschema:"start after this cursor"`
	Turn  string `json:"turn,omitzero" jsonschema:"only this turn, by number or ID; the stream ends with it"`
	Stay  bool   `json:"stay,omitzero" jsonschema:"stay attached when the Session has no work left"`
}
