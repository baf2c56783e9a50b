package session

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const idPrefix = "session_"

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

// matching lists the Sessions that have a text in lower case.
func matching(filter string) store.Query[view] {
	return store.Select(viewRow+`WHERE s.seq < ?1 AND `+filter+` AND instr(searched, ?2) ORDER BY s.seq DESC`, viewColumns)
}

var (
	viewBySeq             = store.Select(viewRow+`WHERE s.seq = ?`, viewColumns)
	listOpen              = listing(`s.state <> 'archived'`)
	listOpenInProject     = listing(`s.state <> 'archived' AND project = ?3`)
	listState             = listing(`s.state = ?3`)
	listStateInProject    = listing(`project = ?3 AND s.state = ?4`)
	listPressing          = pressing(`attention`)
	listPressingInProject = pressing(`attention AND project = ?3`)
	listChildren          = store.Select(viewRow+`WHERE s.seq < ?1 AND parent = ?2 AND parent <> '' ORDER BY s.seq DESC`, viewColumns)
	listLabelled          = store.Select(viewFields+`FROM labels l CROSS JOIN sessions s ON s.seq = l.session`+viewJoins+`WHERE l.session < ?1 AND label = ?2 ORDER BY l.session DESC`, viewColumns)
	listMatchingOpen      = matching(`s.state <> 'archived'`)
	listMatchingState     = matching(`s.state = ?3`)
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

// sift reads a parent's children, or the Sessions with a label or a text, and keeps those that fit the rest of the input.
func sift(tx *store.Tx, caller admission.Principal, projectID string, before int64, in op.SessionListInput) (rows []view, err error) {
	var candidates iter.Seq[view]
	text := strings.ToLower(in.Search)
	digits := strings.TrimPrefix(text, idPrefix) // every ID has the prefix, so only its digits are searched
	if onlyText := in.Parent == "" && len(in.Label) == 0; onlyText && in.State == "" {
		candidates = listMatchingOpen.Each(tx, before, []byte(digits))
	} else if onlyText {
		candidates = listMatchingState.Each(tx, before, []byte(digits), in.State)
	} else if in.Parent == "" {
		candidates = listLabelled.Each(tx, before, in.Label[0])
	} else if parent, err := Resolve(tx, caller, in.Parent); err != nil {
		return nil, err
	} else {
		candidates = listChildren.Each(tx, before, parent.ID)
	}
	for v := range candidates {
		lacks := func(wanted string) bool {
			return !slices.ContainsFunc(v.Labels, func(label string) bool { return strings.EqualFold(label, wanted) })
		}
		inState := v.State == in.State || in.State == "" && v.State != op.Archived
		matches := strings.Contains(strings.ToLower(v.Title), text) || strings.Contains(strings.ToLower(v.Branch), text) ||
			strings.Contains(strings.TrimPrefix(v.ID, idPrefix), text) || digits != text && strings.HasPrefix(v.ID, text)
		if inState && matches && (!in.Attention || v.urgency > 0) && !slices.ContainsFunc(in.Label, lacks) && (projectID == "" || headBySeq.One(tx, v.seq).Project == projectID) {
			if rows = append(rows, v); len(rows) == store.Fetch(in.Paging) {
				break
			}
		}
	}
	return rows, nil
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
