package session

import (
	"cmp"
	"context"
	"errors"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

type view struct {
	op.Session
	seq, turn int64
	current   op.Turn
	pursuit   Pursuit
	urgency   urgency
}

const viewRow = viewFields + `FROM sessions s` + viewJoins

const viewJoins = ` CROSS JOIN projects p ON p.id = project CROSS JOIN connections c ON c.id = connection
	LEFT JOIN turns t ON t.seq = iif(s.state = 'queued' OR NOT last_turn, next_turn, last_turn) LEFT JOIN prompts ON prompts.turn = t.seq `

const viewFields = `
	SELECT s.seq, s.id, title, s.state, pursuit, p.name, c.executor, c.name, s.model, effort, read_only, branch, base, target,
		merged, thread, containment, attention, s.usage, s.revision, s.created_at, updated_at, agent_name, role, parent, labels, ` + holdRule + `, placement, unplaced,
		EXISTS (SELECT 1 FROM activations WHERE session = s.seq),
		iif(next_turn, (SELECT count(*) FROM turns WHERE session = s.seq AND state = 'queued'), 0),
		coalesce(t.seq, 0),` + shownFields

func viewColumns(v *view) store.Columns {
	return append(store.Columns{
		&v.seq, &v.ID, &v.Title, &v.State, store.JSON(&v.pursuit), &v.Project, &v.Executor, &v.Connection, &v.Model, &v.Effort, &v.ReadOnly,
		&v.Branch, &v.Base, &v.Target, &v.Merged, &v.Thread, &v.Containment, &v.urgency, store.JSON(&v.Usage), &v.Revision,
		store.Time(&v.CreatedAt), store.Time(&v.UpdatedAt), &v.Agent, &v.Role, &v.Parent, store.JSON(&v.Labels), &v.OnHold, &v.Placement, &v.Waiting, &v.Live, &v.Queued, &v.turn,
	}, shownColumns(&v.current)...)
}

func listing(filter string) store.Query[view] {
	return store.Select(viewRow+`WHERE s.seq < ?1 AND `+filter+` ORDER BY s.seq DESC LIMIT ?2`, viewColumns)
}

// pressing lists by attention and then from the newest. Its cursor holds both.
func pressing(filter string) store.Query[view] {
	return store.Select(viewRow+`WHERE attention << 48 | s.seq < ?1 AND `+filter+` ORDER BY attention << 48 | s.seq DESC LIMIT ?2`, viewColumns)
}

var (
	viewBySeq             = store.Select(viewRow+`WHERE s.seq = ?`, viewColumns)
	listOpen              = listing(`s.state <> 'archived'`)
	listOpenInProject     = listing(`s.state <> 'archived' AND project = ?3`)
	listState             = listing(`s.state = ?3`)
	listStateInProject    = listing(`project = ?3 AND s.state = ?4`)
	listPressing          = pressing(`attention`)
	listPressingInProject = pressing(`attention AND project = ?3`)
	listTurns             = store.Select(turnRow+`WHERE session = ?1 AND number < ?2 AND ?3 IN ('', state) ORDER BY number DESC LIMIT ?4`, turnColumns)
)

func (s *Service) present(tx *store.Tx, v view) op.Session {
	if v.State == op.Queued || v.State == op.Checking || v.State == op.InMergeQueue {
		v.Waiting = s.waitsFor(tx, headBySeq.One(tx, v.seq))
	}
	v.Attention, v.Goal, v.Landing = v.urgency.attention(), v.pursuit.Goal, v.pursuit.Landing
	v.Pursued = v.turn != 0 && v.pursuit.Turn == v.turn
	s.host.Locate(&v.Session)
	return v.Session
}

// List returns a page of Sessions. project is an ID, or empty for all that the caller reaches.
func (s *Service) List(tx *store.Tx, caller admission.Principal, project string, in op.SessionListInput) (op.Page[op.Session], error) {
	before, err := store.Position(in.Paging, store.Newest)
	if err != nil {
		return op.Page[op.Session]{}, err
	}
	var rows []view
	switch project, fetch := cmp.Or(caller.Project, project), store.Fetch(in.Paging); {
	case in.Parent != "" || len(in.Label) > 0 || in.Search != "":
		if rows, err = sift(tx, caller, project, before, in); err != nil {
			return op.Page[op.Session]{}, err
		}
		in.Attention = false // such a list runs from the newest
	case in.Attention && project == "":
		rows = listPressing.All(tx, before, fetch)
	case in.Attention:
		rows = listPressingInProject.All(tx, before, fetch, project)
	case project == "" && in.State == "":
		rows = listOpen.All(tx, before, fetch)
	case project == "":
		rows = listState.All(tx, before, fetch, in.State)
	case in.State == "":
		rows = listOpenInProject.All(tx, before, fetch, project)
	default:
		rows = listStateInProject.All(tx, before, fetch, project, in.State)
	}
	return store.PageOf(in.Paging, rows, func(v view) (op.Session, int64) {
		if v.turn != 0 {
			v.Turn = &v.current
		}
		if in.Attention {
			v.seq |= int64(v.urgency) << 48
		}
		return s.present(tx, v), v.seq
	}), nil
}

// describe returns a Session with the scope's turn, or else with its current one.
func (s *Service) describe(tx *store.Tx, sc scope) op.Session {
	v := viewBySeq.One(tx, sc.head.Seq)
	if sc.turn != nil {
		v.turn = sc.turn.seq
	}
	if t, found := turnBySeq.Find(tx, v.turn); found {
		v.Turn = t.withReply(tx)
	}
	return s.present(tx, v)
}

func (s *Service) show(tx *store.Tx, caller admission.Principal, in op.SessionRef) (op.Session, error) {
	head, err := Resolve(tx, caller, in.Session)
	if err != nil {
		return op.Session{}, err
	}
	return s.describe(tx, scope{head: head}), nil
}

func (s *Service) wait(ctx context.Context, caller admission.Principal, in op.SessionWaitInput) (op.Session, error) {
	sc, err := s.store.Read(ctx, func(tx *store.Tx) (scope, error) { return resolveScope(tx, caller, in.Session, in.Turn) })
	if err != nil {
		return op.Session{}, err
	}
	if in.Limit() > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, in.Limit())
		defer cancel()
	}
	session, err := s.store.Await(ctx, Changed(sc.head.ID), func(tx *store.Tx) (op.Session, bool, error) {
		if sc = sc.reload(tx); !sc.settled(tx) && (!in.Attention || sc.head.attention == 0) {
			return op.Session{}, false, nil
		}
		return s.describe(tx, sc), true, nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return session, op.Errorf(op.Timeout, "the Session is still %s after %s", sc.head.State, in.Timeout).
			Next("wait again, or watch it with `maia session attach %s`", sc.head.Short())
	}
	return session, err
}

func turns(tx *store.Tx, caller admission.Principal, in op.SessionTurnsInput) (page op.Page[op.Turn], err error) {
	head, err := Resolve(tx, caller, in.Session)
	if err != nil {
		return page, err
	}
	before, err := store.Position(in.Paging, store.Newest)
	if err != nil {
		return page, err
	}
	rows := listTurns.All(tx, head.Seq, before, in.State, store.Fetch(in.Paging))
	return store.PageOf(in.Paging, rows, func(t turn) (op.Turn, int64) { return t.Turn, t.Number }), nil
}
