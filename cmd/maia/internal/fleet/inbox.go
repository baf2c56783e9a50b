package fleet

import (
	"cmp"
	"fmt"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// NeedKind is a Session's op.Attention, or one of the kinds below.
type NeedKind string

// The kinds that are not a Session's.
const (
	StepNeed      NeedKind = "step"
	AccountNeed   NeedKind = "account"
	RoutineNeed   NeedKind = "routine"
	ExtensionNeed NeedKind = "extension"
	NodeNeed      NeedKind = "node"
)

var attentionWords = map[op.Attention]string{
	op.NeedsApproval: "approve", op.NeedsAnswer: "answer", op.HasLooped: "looping", op.CannotLand: "unmerged",
	op.MissedGoal: "unmet", op.HasFailed: "failed", op.HasFinished: "review",
}

// Word says to a person why a Session needs them.
func Word(a op.Attention) string { return cmp.Or(attentionWords[a], string(a)) }

// Need is one thing that waits for a person.
type Need struct {
	// Key is the same for as long as the need lasts, and another for the next.
	Key  string   `json:"key"`
	Kind NeedKind `json:"kind"`
	// Word says the kind to a person. Blocks means that work waits for it.
	Word    string    `json:"word"`
	Blocks  bool      `json:"blocks"`
	Title   string    `json:"title"`
	Text    string    `json:"text,omitzero"`
	Project string    `json:"project,omitzero"`
	Since   time.Time `json:"since,omitzero"`
	// Command deals with it from a shell.
	Command string `json:"command"`

	Session string       `json:"session,omitzero"`
	Request *op.Approval `json:"request,omitzero"`
	// Uncontained marks a Session with host authority.
	Uncontained bool `json:"uncontained,omitzero"`
	// Reach is Request.Reach, for an approval.
	Reach string          `json:"reach,omitzero"`
	Step  *op.RunQuestion `json:"step,omitzero"`
}

// pending is what an inbox is made from.
type pending struct {
	requests   []op.Approval
	steps      []op.RunQuestion
	sessions   []op.Session
	accounts   []op.Connection
	routines   []op.RoutineSummary
	extensions []op.Extension
}

func (p pending) inbox() (needs []Need) {
	projects := map[string]string{}
	for _, s := range p.sessions {
		projects[s.ID] = s.Project
	}
	for _, r := range p.requests {
		need := Need{
			Key: r.ID, Kind: NeedKind(op.NeedsApproval), Word: Word(op.NeedsApproval), Blocks: true, Title: r.Title, Text: r.Text, Project: projects[r.Session], Since: r.AskedAt,
			Session: r.Session, Request: &r, Reach: r.Reach(), Command: Action{Kind: Approve, Target: r.ID}.Command(),
		}
		if r.Question {
			need.Kind, need.Word, need.Reach, need.Command = NeedKind(op.NeedsAnswer), Word(op.NeedsAnswer), "", Action{Kind: Answer, Target: r.ID}.Command()
		}
		needs = append(needs, need)
	}
	for _, q := range p.steps {
		needs = append(needs, Need{
			Key: q.Run + q.Task, Kind: StepNeed, Word: "answer", Blocks: true, Title: q.Title + ": " + q.Task, Text: q.Question, Step: &q,
			Command: Action{Kind: AnswerStep, Target: q.Run, Task: q.Task}.Command(),
		})
	}
	needs = append(needs, p.faults()...)
	for _, s := range p.sessions {
		if s.Attention != op.NeedsApproval && s.Attention != op.NeedsAnswer {
			needs = append(needs, needOf(s))
		}
	}
	return needs
}

// faults are those that only a command mends.
func (p pending) faults() (needs []Need) {
	for _, c := range p.accounts {
		if c.State == op.AccountSignedOut {
			needs = append(needs, Need{Key: c.ID, Kind: AccountNeed, Word: "sign in", Blocks: true, Title: c.Name, Text: "Its turns wait until it is signed in again.", Command: c.Fix})
		}
	}
	for _, r := range p.routines {
		need := Need{Key: r.ID, Kind: RoutineNeed, Word: "proposed", Title: r.Name, Text: "An agent proposes this Routine: " + r.Trigger, Project: r.Project}
		verb := "admit"
		if r.State == op.RoutineLooping {
			need.Word, need.Blocks, need.Text, verb = "looping", true, "It may be triggering itself, so its ticks wait.", "resume"
		}
		need.Command = fmt.Sprintf("maia routine %s %s --project %s", verb, op.Quote(r.Name), op.Quote(r.Project))
		needs = append(needs, need)
	}
	for _, e := range p.extensions {
		if e.Problem != nil && e.Health.NeedsAttention() {
			needs = append(needs, Need{Key: e.ID, Kind: ExtensionNeed, Word: string(e.Health), Title: e.Name, Text: e.Problem.Message, Command: "maia extension show " + e.Name})
		}
	}
	return needs
}

func needOf(s op.Session) Need {
	turn := cmp.Or(s.Turn, &op.Turn{})
	need := Need{
		Key: s.ID + turn.ID + string(s.Attention), Kind: NeedKind(s.Attention), Word: Word(s.Attention), Title: s.Title, Project: s.Project, Since: s.UpdatedAt,
		Session: s.ID, Uncontained: s.Containment == op.Uncontained, Command: "maia session show " + op.ShortID(s.ID),
	}
	switch s.Attention {
	case op.HasLooped:
		need.Blocks, need.Text = true, "Its messages are held until you have looked."
	case op.CannotLand:
		need.Text = cmp.Or(s.Landing, &op.Landing{}).Reason
	case op.MissedGoal:
		need.Text = cmp.Or(s.Goal, &op.Goal{}).Reason
	case op.HasFailed:
		need.Text = cmp.Or(turn.Failure, &op.Failure{}).Message
	case op.HasStalled:
		need.Text = "It has been quiet for a long time."
	case op.HasFinished:
		need.Text, need.Command = turn.Progress, "maia session diff "+op.ShortID(s.ID)
	}
	return need
}
