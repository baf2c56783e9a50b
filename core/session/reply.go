package session

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	approvalByIDRange  = store.Select(approvalRow+`WHERE a.id >= ?2 AND a.id < ?3 AND ?1 IN ('', project) AND (?4 = '' OR parent = ?4) LIMIT 2`, approvalColumns)
	listWaiting        = store.Select(approvalRow+`WHERE a.state = 'waiting' AND a.seq > ?2 AND ?1 IN ('', project) ORDER BY a.seq LIMIT ?3`, approvalColumns)
	approvalsOfSession = store.Select(approvalRow+`WHERE session = ? AND a.seq > ? ORDER BY a.seq LIMIT ?`, approvalColumns)
)

// registerReplies serves what a person does with a request.
func (s *Service) registerReplies(r *registry.Registry) {
	r.Query(op.ApprovalList, listApprovals)
	r.Query(op.ApprovalShow, func(tx *store.Tx, caller admission.Principal, in op.ApprovalRef) (op.Approval, error) {
		a, err := resolveApproval(tx, caller, in)
		return a.Approval, err
	})
	r.Command(op.ApprovalDeny, func(c *journal.Change, caller admission.Principal, in op.ApprovalRef) (op.Decided, error) {
		return s.reply(c, caller, in, op.Refused, "")
	})
	r.Command(op.ApprovalAnswer, func(c *journal.Change, caller admission.Principal, in op.ApprovalAnswerInput) (op.Decided, error) {
		return s.reply(c, caller, in.ApprovalRef, op.Answered, strings.TrimSpace(in.Answer))
	})
	r.Staged(op.ApprovalApprove, registry.Stages[op.ApprovalRef, op.ApprovalRef, op.Decided]{
		Prepare: registry.AsGiven[op.ApprovalRef],
		Propose: proposeApproval,
		Apply: func(c *journal.Change, caller admission.Principal, in op.ApprovalRef) (op.Decided, error) {
			return s.reply(c, caller, in, op.Approved, "")
		},
	})
}

func listApprovals(tx *store.Tx, caller admission.Principal, in op.ApprovalListInput) (page op.Page[op.Approval], err error) {
	after, err := store.Position(in.Paging, 0)
	if err != nil {
		return page, err
	}
	var rows []approval
	if in.Session == "" {
		rows = listWaiting.All(tx, caller.Project, after, store.Fetch(in.Paging))
	} else if head, err := Resolve(tx, caller, in.Session); err != nil {
		return page, err
	} else {
		rows = approvalsOfSession.All(tx, head.Seq, after, store.Fetch(in.Paging))
	}
	return store.PageOf(in.Paging, rows, func(a approval) (op.Approval, int64) { return a.Approval, a.seq }), nil
}

func resolveApproval(tx *store.Tx, caller admission.Principal, ref op.ApprovalRef) (approval, error) {
	from, below := store.IDRange("approval", ref.Approval)
	matches := approvalByIDRange.All(tx, caller.Project, from, below, caller.Session())
	if head, err := Resolve(tx, caller, ref.Approval); matches == nil && err == nil {
		matches = slices.DeleteFunc(waitingApprovals.All(tx, head.Active()), func(a approval) bool { return !a.Question })
	}
	a, err := store.Only(matches, "request", ref.Approval, "maia approval list")
	if err == nil && ref.Digest != "" && ref.Digest != a.Digest {
		return a, op.Errorf(op.Conflict, "the request is not the one that has that digest").Next("read it with `maia approval show %s`", op.ShortID(a.ID))
	}
	return a, err
}

// decidable finds a request that a person can still move to this state.
func decidable(tx *store.Tx, caller admission.Principal, ref op.ApprovalRef, to op.ApprovalState) (approval, error) {
	a, err := resolveApproval(tx, caller, ref)
	switch short := op.ShortID(a.ID); {
	case err != nil:
		return a, err
	case a.State != op.Waiting:
		return a, op.Errorf(op.Conflict, "the request is %s already", strings.TrimSuffix(string(a.State)+" ("+a.Cause+")", " ()")).
			Next("see those that wait with `maia approval list`")
	case !a.ExpiresAt.IsZero() && !tx.Now.Before(a.ExpiresAt):
		return a, op.Errorf(op.Conflict, "the request has expired").Next("tell the agent to try again with `maia session send %s`", op.ShortID(a.Session))
	case a.Question && to == op.Approved:
		return a, op.Errorf(op.Invalid, "this is a question, not an approval").Next("run `maia approval answer %s TEXT`", short)
	case !a.Question && caller.Role != op.Operator:
		return a, op.Errorf(op.Denied, "this is an approval, which only a person settles").Next("wait, or tell your user")
	case !a.Question && to == op.Answered:
		return a, op.Errorf(op.Invalid, "this is an approval, not a question").Next("run `maia approval approve %s`, or deny it", short)
	}
	return a, nil
}

func proposeApproval(tx *store.Tx, caller admission.Principal, ref op.ApprovalRef) (admission.Proposal, error) {
	a, err := decidable(tx, caller, ref, op.Approved)
	return admission.Proposal{
		Summary: "Let the agent do this once. " + a.Reach(),
		Details: []op.Detail{{Label: "session", Value: a.Title}, {Label: "its reason", Value: a.Reason}},
		Body:    a.Text, Binds: []string{a.Digest},
	}, err
}

func (s *Service) reply(c *journal.Change, caller admission.Principal, ref op.ApprovalRef, to op.ApprovalState, answer string) (op.Decided, error) {
	a, err := decidable(c.Tx, caller, ref, to)
	if err != nil {
		return op.Decided{}, err
	}
	if caller.Role == op.Coordinator {
		head, err := Target(c.Tx, caller, op.SessionTarget{Session: a.Session})
		grant, refused := project.Granted(c.Tx, head.Project, op.AnswerGrant)
		if err := cmp.Or(err, refused); err != nil {
			return op.Decided{}, err
		}
		c.Under(grant)
	}
	if !caller.MayGoUncontained() && to != op.Refused && Get(c.Tx, a.Session).Containment == op.Uncontained {
		return op.Decided{}, ErrOperatorOnly()
	}
	if n, _ := strconv.Atoi(answer); n >= 1 && n <= len(a.Options) && !slices.Contains(a.Options, answer) {
		answer = a.Options[n-1]
	}
	a.State, a.Answer = to, s.host.Mask(answer)
	s.settle(c, a)
	if t := turnBySeq.One(c.Tx, a.turn); t.parking {
		keepAnswer(c.Tx, t, a)
	}
	s.changed(c, a.session)
	return op.Decided{ID: a.ID, Session: a.Session, State: a.State, Digest: a.Digest}, nil
}
