package session

import (
	"maps"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// ownerKey is the label that makes an orchestrator with no parent its owner's one manager in the Project.
const ownerKey = "owner"

var (
	selectLabels = store.Select(`SELECT labels FROM sessions WHERE seq = ?`, func(l *[]string) store.Columns { return store.Columns{store.JSON(l)} })
	storeLabels  = store.SQL(`UPDATE sessions SET labels = ?, owner = iif(role = 'orchestrator' AND depth = 0, ?, '') WHERE seq = ?`)
	insertLabel  = store.SQL(`INSERT INTO labels (label, session) VALUES (?, ?)`)
	deleteLabel  = store.SQL(`DELETE FROM labels WHERE label = ? AND session = ?`)
	managerOf    = store.Select(headRow+`WHERE project = ? AND owner = ? AND owner <> '' AND hold <> 'archived' AND seq <> ?`, headColumns)
	uniqueAs     = store.Select(`SELECT owner, home FROM sessions WHERE seq = ?`, func(u *uniqueness) store.Columns { return store.Columns{&u.owner, &u.home} })
)

// uniqueness is whose manager a Session is, and which Agent's home. Either may be empty.
type uniqueness struct{ owner, home string }

func (s *Service) label(c *journal.Change, caller admission.Principal, in op.SessionLabelInput) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in.SessionTarget)
	if err == nil {
		err = applyLabels(c.Tx, head, in.Labels)
	}
	if err != nil {
		return op.Accepted{}, err
	}
	c.Emit("session.labelled", head.ID, "")
	return head.Accepted(), nil
}

// applyLabels sets each KEY=VALUE, and removes each KEY=.
func applyLabels(tx *store.Tx, head Head, changes []string) error {
	before, values := selectLabels.One(tx, head.Seq), map[string]string{}
	for _, label := range slices.Concat(before, changes) {
		key, value, _ := strings.Cut(label, "=")
		if value == "" {
			delete(values, strings.ToLower(key))
		} else {
			values[strings.ToLower(key)] = value
		}
	}
	if len(values) > op.MaxLabels {
		return op.Errorf(op.TooLarge, "a Session has at most %d labels", op.MaxLabels).Next("remove one, by giving it as KEY=")
	}
	if op.Role(head.Role) == op.Orchestrator && KinOf(tx, head.ID).Depth == 0 && head.State != op.Archived {
		if err := checkOnlyManager(tx, head, values[ownerKey]); err != nil {
			return err
		}
	}
	for _, label := range before {
		deleteLabel.Exec(tx, label, head.Seq)
	}
	var after []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		after = append(after, key+"="+values[key])
		insertLabel.Exec(tx, key+"="+values[key], head.Seq)
	}
	storeLabels.Exec(tx, store.Encode(after), values[ownerKey], head.Seq)
	return nil
}

func checkOnlyManager(tx *store.Tx, head Head, owner string) error {
	if other, found := managerOf.Find(tx, head.Project, owner, head.Seq); found {
		return op.Errorf(op.Conflict, "%s already has a manager in this Project: the Session %s", owner, other.Short()).About(other.ID).
			Next("go on with `maia session send %s`, or archive it first", other.Short())
	}
	return nil
}

// checkStillUnique refuses to bring back a manager or a home Session that has been replaced.
func checkStillUnique(tx *store.Tx, head Head) error {
	unique := uniqueAs.One(tx, head.Seq)
	if other, found := HomeOf(tx, head.Project, unique.home); found && other.ID != head.ID {
		return op.Errorf(op.Conflict, "its Agent has another home Session now: %s", other.Short()).About(other.ID).Next("use that one, or archive it first")
	}
	return checkOnlyManager(tx, head, unique.owner)
}
