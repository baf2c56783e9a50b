package session

import (
	"cmp"
	"slices"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	peersOf = store.Select(headRow+`WHERE seq < ? AND state <> 'archived' AND project = ? AND containment = 'sandbox' ORDER BY seq DESC LIMIT ?`, headColumns)

	setProgress = store.SQL(`UPDATE prompts SET progress = ? WHERE turn = ?`)
)

// ResolvePeer finds a Session that the caller may message: for a Session, one of its Project's, or by its exact ID one
// of a neighbour's. One with host authority exists only for the operator.
func ResolvePeer(tx *store.Tx, caller admission.Principal, ref string) (Head, error) {
	head, err := resolveAmong(tx, caller.Project, "", ref)
	if far, found := headByID.Find(tx, ref); op.Is(err, op.NotFound) && found && caller.Session() != "" &&
		slices.ContainsFunc(project.Neighbours(tx, caller.Project), func(p op.Project) bool { return p.ID == far.Project }) {
		head, err = far, nil
	}
	if err == nil && head.Containment == op.Uncontained && !caller.MayGoUncontained() {
		return only(nil, ref)
	}
	return head, err
}

// Peers lists the Sessions of a Project and, for a Session, those of its neighbours.
func Peers(tx *store.Tx, caller admission.Principal, projectID, cursor string) (peers op.Peers, err error) {
	paging := op.Paging{Cursor: cursor}
	before, err := store.Position(paging, store.Newest)
	if err != nil {
		return peers, err
	}
	heads, names := peersOf.All(tx, before, projectID, store.Fetch(paging)), map[string]string{}
	if caller.Session() != "" {
		for _, p := range project.Neighbours(tx, projectID) {
			heads, names[p.ID] = append(heads, peersOf.All(tx, before, p.ID, store.Fetch(paging))...), p.Name
		}
	}
	slices.SortFunc(heads, func(a, b Head) int { return cmp.Compare(b.Seq, a.Seq) })
	page := store.PageOf(paging, heads, func(h Head) (op.Peer, int64) {
		return op.Peer{ID: h.ID, Title: h.Title, State: h.State, Parent: h.Parent, Project: names[h.Project]}, h.Seq
	})
	return op.Peers{You: caller.Session(), Items: page.Items, Next: *cmp.Or(page.Next, new(""))}, nil
}

func (s *Service) reportProgress(c *journal.Change, caller admission.Principal, in op.ProgressInput) (op.None, error) {
	head := Get(c.Tx, caller.Session())
	if head.running == 0 {
		return op.None{}, op.Errorf(op.Conflict, "the Session has no running turn to report on").Next("report during a turn")
	}
	setProgress.Exec(c.Tx, s.host.Mask(in.Text), head.running)
	c.Emit("turn.progressed", head.ID, "")
	c.Wake(Changed(head.ID))
	return op.None{}, SpendMessage(c.Tx, caller)
}
