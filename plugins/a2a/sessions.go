package a2a

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

// The labels that make a Session a task.
const (
	peerLabel    = "a2a-peer"    // the peer's ID
	openLabel    = "a2a-open"    // the same, until the task has ended and is stopped
	contextLabel = "a2a-context" // its contextId
	messageLabel = "a2a-message" // a digest of the peer and the messageId
	endLabel     = "a2a-end"     // an ending
)

func label(key, value string) string { return key + "=" + value }

func labelOf(session op.Session, key string) string {
	for _, pair := range session.Labels {
		if value, found := strings.CutPrefix(pair, label(key, "")); found {
			return value
		}
	}
	return ""
}

func ref(session string) op.SessionRef { return op.SessionRef{Session: session} }

func target(session string) op.SessionTarget { return op.SessionTarget{SessionRef: ref(session)} }

// listSessions returns archived ones too.
func listSessions(ctx context.Context, in op.SessionListInput) (sessions []op.Session, _ error) {
	for _, state := range []op.SessionState{"", op.Archived} {
		for in.State, in.Paging = state, (op.Paging{Limit: 200}); ; {
			page, err := extension.Call(ctx, op.SessionList, in)
			if err != nil {
				return nil, err
			}
			if sessions = append(sessions, page.Items...); page.Next == nil {
				break
			}
			in.Cursor = *page.Next
		}
	}
	return sessions, nil
}

// family is a Session and its descendants.
func family(ctx context.Context, root op.Session) ([]op.Session, error) {
	members := []op.Session{root}
	for i := 0; i < len(members); i++ {
		if op.Role(members[i].Role) == op.Orchestrator {
			children, err := listSessions(ctx, op.SessionListInput{Parent: members[i].ID})
			if err != nil {
				return nil, err
			}
			members = append(members, children...)
		}
	}
	return members, nil
}

func (p Peer) owns(session op.Session) bool {
	return labelOf(session, peerLabel) == p.ID && session.Project == p.Project
}

// task finds one of the peer's by its whole ID. Another's looks like none.
func (p Peer) task(ctx context.Context, id string) (task, error) {
	if !strings.HasPrefix(id, "session_") || op.ValidateName(id) != nil {
		return task{}, errNoTask()
	}
	session, err := extension.Call(ctx, op.SessionShow, ref(id))
	switch {
	case op.Is(err, op.NotFound) || op.Is(err, op.Invalid) || err == nil && (session.ID != id || !p.owns(session)):
		return task{}, errNoTask()
	case err != nil:
		return task{}, err
	}
	return taskOf(ctx, session)
}

// tasks lists those of the peer that have a label.
func (p Peer) tasks(ctx context.Context, labelled string) (tasks []task, _ error) {
	sessions, err := listSessions(ctx, op.SessionListInput{Label: []string{labelled}})
	if err != nil {
		return nil, err
	}
	for _, session := range slices.DeleteFunc(sessions, func(s op.Session) bool { return !p.owns(s) }) {
		t, err := taskOf(ctx, session)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return distinct(tasks), nil // one may have been archived between two pages
}

func (p Peer) openTasks(ctx context.Context) ([]task, error) {
	tasks, err := p.tasks(ctx, label(openLabel, p.ID))
	return slices.DeleteFunc(tasks, func(t task) bool { return t.end != nil }), err
}

func distinct(tasks []task) []task {
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(tasks, func(a, b task) bool { return a.ID == b.ID })
}
