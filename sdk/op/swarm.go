package op

import (
	"cmp"
	"strings"
	"time"
)

// The operations that agents work with each other through. Their messages are small, since models read them.
var (
	SessionPeers = declare[SessionPeersInput, Peers](Spec{
		Name: "session.peers", Summary: "List the Sessions in reach",
		Kind: Query, Risk: Read, Callers: agents, Tool: "list_sessions", Example: "maia session peers",
	})
	SessionStart = declare[SessionStartInput, Started](Spec{
		Name: "session.start", Summary: "Start Sessions, each with its prompt and worktree. All start, or none",
		Kind: Command, Risk: Reversible, Callers: delegators, Tool: "start_sessions",
		Example: `maia session start --sessions '[{"prompt":"fix the API"},{"prompt":"fix the docs"}]'`,
	})
	SessionAwait = declare[SessionAwaitInput, Awaited](Spec{
		Name: "session.await", Summary: "Wait until Sessions finish or need a person, and get their replies",
		Kind: Stream, Risk: Read, Callers: delegators, Tool: "await_sessions", Example: "maia session await 3fa8 77c1 --any",
	})
	SessionChanges = declare[SessionChangesInput, Changes](Spec{
		Name: "session.changes", Summary: "Read what a Session has changed, as a page of its patch",
		Kind: Query, Risk: Read, Callers: supervisors, Tool: "read_diff", Example: "maia session changes 3fa8",
	})
	SessionProgress = declare[ProgressInput, None](Spec{
		Name: "session.progress", Summary: "Tell your supervisor how your work stands",
		Kind: Command, Risk: Reversible, Callers: sessions, OnlyCallers: true, Tool: "report_progress", Example: `{"text":"the tests pass"}`,
	})
	SessionLabel = declare[SessionLabelInput, Accepted](Spec{
		Name: "session.label", Summary: "Set or remove a Session's labels",
		Kind: Command, Risk: Reversible, Callers: drivers, Example: "maia session label 3fa8 team=web",
	})
)

// Peer is what one Session may know of another.
type Peer struct {
	ID      string       `json:"id"`
	Title   string       `json:"title"`
	State   SessionState `json:"state"`
	Parent  string       `json:"parent,omitzero"`
	Project string       `json:"project,omitzero" jsonschema:"its name, when it is another"`
}

// Peers is a page of them, newest first.
type Peers struct {
	You   string `json:"you,omitzero" jsonschema:"the caller's own ID"`
	Items []Peer `json:"items"`
	Next  string `json:"next,omitzero"`
}

// InProject names the Project of a call that a Session makes in its own.
type InProject struct {
	Project string `json:"project,omitzero" cli:"folder" tool:"coordinator" jsonschema:"a Project's name, or an absolute path"`
}

// SessionPeersInput is the input of session.peers.
type SessionPeersInput struct {
	InProject
	Cursor string `json:"cursor,omitzero" jsonschema:"the next of the page before"`
}

// Assignment is a prompt, and who is to do it.
type Assignment struct {
	Prompt     string `json:"prompt"`
	Agent      string `json:"agent,omitzero" jsonschema:"a defined Agent's name"`
	Executor   string `json:"executor,omitzero" jsonschema:"the kind of agent, or a Connection's name"`
	Connection string `json:"connection,omitzero" tool:"-"`
	Model      string `json:"model,omitzero"`
	Effort     Effort `json:"effort,omitzero" tool:"-"`
	ReadOnly   bool   `json:"read_only,omitzero"`
	Placement  string `json:"placement,omitzero" tool:"-"`
	Aim
}

func (a Assignment) validate() error {
	return cmp.Or(ValidatePrompt(a.Prompt), a.Aim.validate(), validateLine("model", a.Model), ValidateFields(a))
}

// NewSession is one of the Sessions of session.start.
type NewSession struct {
	Assignment
	Title string `json:"title,omitzero"`
	From  string `json:"from,omitzero" jsonschema:"a Session whose files it starts from, such as one to review"`
}

// SessionStartInput is the input of session.start.
type SessionStartInput struct {
	InProject
	Sessions []NewSession `json:"sessions" jsonschema:"at most 32"`
	Base     string       `json:"base,omitzero" jsonschema:"the branch or commit to start from"`
	Surroundings
}

func (in SessionStartInput) validate() error {
	if len(in.Sessions) == 0 || len(in.Sessions) > MaxSessionsPerCall {
		return Errorf(Invalid, "one call starts from 1 to %d Sessions", MaxSessionsPerCall).Next("for more, write a plan")
	}
	for i, s := range in.Sessions {
		if err := cmp.Or(s.validate(), validateLine("title", s.Title)); err != nil {
			return AsError(err).Within("Session %d", i+1)
		}
	}
	return nil
}

// Started is the result of session.start.
type Started struct {
	Sessions []string `json:"sessions" jsonschema:"their IDs, in order"`
	Run      string   `json:"run" jsonschema:"the ledger's record of them"`
}

// Patience bounds a wait.
type Patience struct {
	Timeout string `json:"timeout,omitzero" jsonschema:"as in 90s or 10m"`
}

// Limit is the parsed timeout, or zero for none.
func (p Patience) Limit() time.Duration {
	limit, _ := time.ParseDuration(p.Timeout) // validate has refused what does not parse
	return limit
}

func (p Patience) validate() error {
	if p.Timeout != "" && p.Limit() <= 0 {
		return Errorf(Invalid, "%.40q is not a length of time", p.Timeout).Next("give a number and a unit, as in 90s or 10m")
	}
	return nil
}

// SessionAwaitInput is the input of session.await.
type SessionAwaitInput struct {
	Sessions []string `json:"sessions,omitzero" cli:"args" jsonschema:"IDs or titles; a parent may leave them out, for its children"`
	Any      bool     `json:"any,omitzero" jsonschema:"return at the first"`
	Patient  bool     `json:"patient,omitzero" jsonschema:"go on waiting while a person is needed"`
	Patience
}

func (in SessionAwaitInput) validate() error {
	if len(in.Sessions) > MaxAwaited {
		return Errorf(TooLarge, "one call waits for at most %d Sessions", MaxAwaited).Next("name fewer")
	}
	return in.Patience.validate()
}

// Awaited is how the Sessions stand. Only the last record of the stream has them.
type Awaited struct {
	Summary  string   `json:"summary"`
	TimedOut bool     `json:"timed_out,omitzero"`
	Sessions []Status `json:"sessions,omitzero"`
}

// Status is how one Session stands. Its texts are a model's.
type Status struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	State    string   `json:"state" jsonschema:"its last turn's; or needs_answer, needs_person, goal_missed, stopped or archived"`
	Text     string   `json:"text,omitzero" jsonschema:"the reply, failure, question or last report"`
	Question string   `json:"question,omitzero" jsonschema:"the ID to answer"`
	Options  []string `json:"options,omitzero"`
}

// The states of a Status that waits for someone.
const (
	StatusNeedsAnswer = "needs_answer"
	StatusNeedsPerson = "needs_person"
	StatusGoalMissed  = "goal_missed"
)

// SessionChangesInput is the input of session.changes.
type SessionChangesInput struct {
	SessionRef
	AsOf   string `json:"as_of,omitzero" tool:"-" jsonschema:"the work as this turn left it: its number or ID"`
	Offset int    `json:"offset,omitzero" jsonschema:"the next of the page before"`
}

// Changes is a page of a patch.
type Changes struct {
	Summary string `json:"summary"`
	Patch   string `json:"patch"`
	Next    int    `json:"next,omitzero" jsonschema:"the offset of the rest"`
}

// ProgressInput is the input of session.progress.
type ProgressInput struct {
	Text string `json:"text" jsonschema:"one line"`
}

func (in ProgressInput) validate() error { return validateLine("text", in.Text) }

// SessionLabelInput is the input of session.label.
type SessionLabelInput struct {
	SessionTarget
	Labels []string `json:"labels" cli:"args" jsonschema:"each as KEY=VALUE, or as KEY= to remove it"`
}

func (in SessionLabelInput) validate() error { return validateLabels(in.Labels) }

func validateLabels(labels []string) error {
	if len(labels) > MaxLabels {
		return Errorf(TooLarge, "a Session has at most %d labels", MaxLabels).Next("give fewer")
	}
	for _, label := range labels {
		key, value, paired := strings.Cut(label, "=")
		if !paired || key == "" || cmp.Or(ValidateName(key), ValidateName(value)) != nil {
			return Errorf(Invalid, "%.140q is not a label", label).Next("write KEY=VALUE, each of up to 64 letters, digits, dots, dashes and underscores")
		}
	}
	return nil
}
