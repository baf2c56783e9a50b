package op

import (
	"cmp"
	"strings"
	"time"
)

// The operations on a Session's life.
var (
	SessionCreate = declare[SessionCreateInput, Created](Spec{
		Name: "session.create", Summary: "Create a Session on a branch of its own, and queue its first prompt if there is one",
		Kind: Command, Risk: Reversible, Cockpit: true, Callers: drivers,
		Example: `maia session create --base main "fix the failing test"`,
	})
	SessionList = declare[SessionListInput, Page[Session]](Spec{
		Name: "session.list", Summary: "List Sessions, newest first",
		Kind: Query, Risk: Read, Cockpit: true, Callers: drivers, Example: "maia session list --state running",
	})
	SessionShow = declare[SessionRef, Session](Spec{
		Name: "session.show", Summary: "Show one Session and its last turn",
		Kind: Query, Risk: Read, Cockpit: true, Callers: drivers, Example: "maia session show 3fa8",
	})
	SessionRename = declare[SessionRenameInput, Accepted](Spec{
		Name: "session.rename", Summary: "Change a Session's title",
		Kind: Command, Risk: Reversible, Callers: coordinator, Example: `maia session rename 3fa8 "Login retries"`,
	})
	SessionReview = declare[SessionTarget, Accepted](Spec{
		Name: "session.review", Summary: "Mark a Session's last turn as seen, so that it asks for no more attention. Mail that a loop held is delivered",
		Kind: Command, Risk: Reversible, Cockpit: true, Example: "maia session review 3fa8",
	})
	SessionWritable = declare[SessionTarget, Accepted](Spec{
		Name: "session.writable", Summary: "Let a read-only Session change its worktree from its next turn on, with its history",
		Kind: Command, Risk: Reversible, Example: "maia session writable 3fa8",
	})
	SessionPurge = declare[SessionTarget, Purged](Spec{
		Name: "session.purge", Summary: "Remove a Session's conversation from the database, leaving its trace and digests",
		Kind: Effect, Risk: Consequential, Example: "maia session purge 3fa8",
	})
	SessionStop = declare[SessionTarget, Accepted](Spec{
		Name: "session.stop", Summary: "Interrupt a Session and end its processes. Queued turns wait for a resume",
		Kind: Effect, Risk: Reversible, Cockpit: true, Callers: supervisors, Tool: "stop_session", Interrupts: true, Example: "maia session stop 3fa8",
	})
	SessionResume = declare[SessionResumeInput, Accepted](Spec{
		Name: "session.resume", Summary: "Let a stopped or archived Session work again, with its history",
		Kind: Command, Risk: Reversible, Cockpit: true, Callers: coordinator, Example: `maia session resume 3fa8 "carry on"`,
	})
)

// SessionState is where a Session stands.
type SessionState string

// The states of a Session.
const (
	Idle         SessionState = "idle"     // no work
	Queued       SessionState = "queued"   // its next turn waits for the dispatcher
	Running      SessionState = "running"  // a turn is under way
	Parked       SessionState = "parked"   // its turn waits for an answer, and its slot is free
	Checking     SessionState = "checking" // the Node runs its goal's check
	InMergeQueue SessionState = "merging"  // it is in the merge queue
	Stopped      SessionState = "stopped"  // held until it is resumed
	Archived     SessionState = "archived" // its work is on its branch, and its worktree is gone
)

// Values implements Enum.
func (SessionState) Values() []string {
	return []string{"idle", "queued", "running", "parked", "checking", "merging", "stopped", "archived"}
}

// Attention is the one reason that a Session needs a person.
type Attention string

// The reasons, from the most pressing.
const (
	NeedsApproval Attention = "approval"
	NeedsAnswer   Attention = "question"
	HasLooped     Attention = "loop" // its mail is held
	CannotLand    Attention = "merge"
	MissedGoal    Attention = "goal"
	HasFailed     Attention = "turn_failed"
	HasStalled    Attention = "stalled"
	HasFinished   Attention = "finished" // and nobody has reviewed it
)

// Values implements Enum.
func (Attention) Values() []string {
	return []string{"approval", "question", "loop", "merge", "goal", "turn_failed", "stalled", "finished"}
}

// Containment says what bounds the model's commands.
type Containment string

// A Session has one of these for life.
const (
	Sandboxed   Containment = "sandbox"
	Uncontained Containment = "none" // host authority
)

// Session is a durable conversation with one agent.
type Session struct {
	ID          string       `json:"id"`
	Title       string       `json:"title"`
	Attention   Attention    `json:"attention,omitzero" jsonschema:"why it needs a person"`
	State       SessionState `json:"state"`
	Waiting     string       `json:"waiting,omitzero" jsonschema:"what its queued turn, check or merge waits for"`
	Project     string       `json:"project" jsonschema:"the Project's name"`
	Agent       string       `json:"agent,omitzero" jsonschema:"its Agent's name and version, as in reviewer@2"`
	Role        SessionRole  `json:"role"`
	Parent      string       `json:"parent,omitzero" jsonschema:"the Session that started it"`
	Labels      []string     `json:"labels,omitzero"`
	OnHold      bool         `json:"on_hold,omitzero"`
	Executor    string       `json:"executor"`
	Connection  string       `json:"connection" jsonschema:"the Connection's name"`
	Model       string       `json:"model,omitzero"`
	Effort      Effort       `json:"effort,omitzero"`
	ReadOnly    bool         `json:"read_only"`
	Placement   string       `json:"placement,omitzero" jsonschema:"the extension that finds its machines; absent for the Node's own"`
	Branch      string       `json:"branch"`
	Base        string       `json:"base" jsonschema:"the commit that it started from"`
	Target      string       `json:"target,omitzero" jsonschema:"the branch that a merge goes into by default"`
	Merged      string       `json:"merged,omitzero" jsonschema:"the commit of its last merge"`
	Worktree    string       `json:"worktree,omitzero" jsonschema:"the path of its worktree; absent once archived"`
	Thread      string       `json:"thread,omitzero" jsonschema:"the vendor's ID for the conversation"`
	Tier        Tier         `json:"tier" jsonschema:"how its executor is contained"`
	Containment Containment  `json:"containment" jsonschema:"sandbox, or none under host authority"`
	Live        bool         `json:"live" jsonschema:"whether its executor is loaded"`
	Queued      int          `json:"queued" jsonschema:"how many of its turns wait"`
	Usage       Usage        `json:"usage" jsonschema:"over all its turns"`
	Turn        *Turn        `json:"turn,omitzero" jsonschema:"the turn that started last, or the first in the queue when that one is waiting to start"`
	Goal        *Goal        `json:"goal,omitzero"`
	Landing     *Landing     `json:"landing,omitzero" jsonschema:"its entry in the merge queue"`
	Pursued     bool         `json:"pursued,omitzero" tool:"-" jsonschema:"the goal and the landing are those of this turn, and not of an earlier one"`
	Revision    int64        `json:"revision"`
	CreatedAt   time.Time    `json:"created_at"`
	UpdatedAt   time.Time    `json:"updated_at"`
}

// Effort is how hard the model should reason.
type Effort string

// Values implements Enum.
func (Effort) Values() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
}

// SessionRef names one Session.
type SessionRef struct {
	Session string `json:"session" cli:"arg" jsonschema:"an ID, its start, a title or a branch"`
}

// SessionTarget names one Session that is to change.
type SessionTarget struct {
	SessionRef
	Revision int64 `json:"revision,omitzero" tool:"-" jsonschema:"refuse unless the Session is at this revision"`
}

// SessionCreateInput is the input of session.create.
type SessionCreateInput struct {
	Project      string      `json:"project" cli:"folder" jsonschema:"an ID, a name, or the absolute path of a folder in the repository"`
	Prompt       string      `json:"prompt,omitzero" cli:"text" jsonschema:"what the agent should do first"`
	Title        string      `json:"title,omitzero" jsonschema:"its title (default: from the first prompt)"`
	Agent        string      `json:"agent,omitzero" jsonschema:"the Agent to be; one with a home Session gets the prompt there"`
	Role         SessionRole `json:"role,omitzero" jsonschema:"what it may do with other Sessions (default worker)"`
	Label        []string    `json:"label,omitzero" jsonschema:"a label, as KEY=VALUE"`
	Executor     string      `json:"executor,omitzero" jsonschema:"the kind of agent, or a Connection that names one (default: the Project's, or that of the Connection)"`
	Connection   string      `json:"connection,omitzero" jsonschema:"the account to use (default: the least used)"`
	Model        string      `json:"model,omitzero" jsonschema:"the model (default: the Connection's, or the agent's own)"`
	Effort       Effort      `json:"effort,omitzero" jsonschema:"how hard the model should reason"`
	ReadOnly     bool        `json:"read_only,omitzero" jsonschema:"let the agent read the worktree but not change it"`
	Placement    string      `json:"placement,omitzero" jsonschema:"where it runs: local, or a placement extension (default: the Project's)"`
	Base         string      `json:"base,omitzero" jsonschema:"the commit, branch or tag to start from (default: HEAD)"`
	IncludeDirty bool        `json:"include_dirty,omitzero" jsonschema:"carry the checkout's uncommitted changes into the worktree"`
	Aim
	Merging
	Attachments
	HostAuthority bool `json:"host_authority,omitzero" jsonschema:"run the agent as you, with no containment; the Node must allow it"`
	Surroundings
}

func (in SessionCreateInput) validate() error {
	switch {
	case in.HostAuthority && in.ReadOnly:
		return Errorf(Invalid, "a Session with host authority cannot be read-only").Next("leave out one of the two")
	case in.HostAuthority && cmp.Or(in.Placement, LocalPlacement) != LocalPlacement:
		return Errorf(Invalid, "host authority is for the Node's own machine").Next("leave out one of the two")
	case in.HostAuthority && in.Role != "":
		return Errorf(Invalid, "a Session with host authority has no credential, and so no role").Next("leave out one of the two")
	case in.Prompt == "" && len(in.Attach) > 0:
		return Errorf(Invalid, "an image needs a prompt to go with").Next("say what to do with it")
	}
	return cmp.Or(in.Aim.validate(), in.Attachments.validate(), validateLabels(in.Label), validateOptionalPrompt(in.Prompt), validateLine("title", in.Title), validateLine("model", in.Model))
}

// Created is the result of session.create.
type Created struct {
	Accepted
	Existing      bool         `json:"existing,omitzero" jsonschema:"it is an Agent's home Session, which was there already"`
	Branch        string       `json:"branch"`
	Base          string       `json:"base" jsonschema:"the commit that it starts from"`
	BaseName      string       `json:"base_name" jsonschema:"the branch or ref that named that commit"`
	Worktree      string       `json:"worktree"`
	LeftOff       []string     `json:"left_off,omitzero" jsonschema:"on a Project's first run: what the agent would have by itself, and does not get"`
	Config        ConfigNotice `json:"config,omitzero" jsonschema:"unadmitted when the Project's file is not the admitted one; suggested when project.init has a proposal"`
	DirtyLeftOut  bool         `json:"dirty_left_out,omitzero" jsonschema:"the checkout has uncommitted changes that the worktree lacks"`
	DirtyIncluded bool         `json:"dirty_included,omitzero" jsonschema:"the worktree starts with the checkout's uncommitted changes"`
}

// SessionListInput is the input of session.list.
type SessionListInput struct {
	Project   string       `json:"project,omitzero" jsonschema:"only this Project: an ID, a name, or an absolute path"`
	State     SessionState `json:"state,omitzero" jsonschema:"only Sessions in this state (default: all but archived)"`
	Attention bool         `json:"attention,omitzero" jsonschema:"only Sessions that need a person, the most pressing first"`
	Label     []string     `json:"label,omitzero" jsonschema:"only Sessions with this label, as KEY=VALUE"`
	Parent    string       `json:"parent,omitzero" jsonschema:"only this Session's children"`
	Search    string       `json:"search,omitzero" jsonschema:"only Sessions with this text in their title, branch or ID, in any case"`
	Paging
}

func (in SessionListInput) validate() error {
	if in.Attention && in.State != "" {
		return Errorf(Invalid, "a list is by state or by attention").Next("leave out one of the two")
	}
	return cmp.Or(validateLabels(in.Label), in.Paging.validate())
}

// Purged is the result of session.purge.
type Purged struct {
	ID    string `json:"id" jsonschema:"the Session"`
	Turns int    `json:"turns"`
}

// SessionRenameInput is the input of session.rename.
type SessionRenameInput struct {
	SessionTarget
	Title string `json:"title" cli:"text" jsonschema:"the new title"`
}

func (in SessionRenameInput) validate() error { return validateLine("title", in.Title) }

// SessionResumeInput is the input of session.resume.
type SessionResumeInput struct {
	SessionTarget
	Prompt string `json:"prompt,omitzero" cli:"text" jsonschema:"a prompt to queue as well"`
}

func (in SessionResumeInput) validate() error { return validateOptionalPrompt(in.Prompt) }

// ShortID is the start of an ID's digits, which is what people read and type.
func ShortID(id string) string {
	_, digits, _ := strings.Cut(id, "_")
	return digits[:min(len(digits), 8)]
}
