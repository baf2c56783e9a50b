package github

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

const (
	trackedPrefix = "pull "
	// sweepEvery is the longest that webhooks keep a poll from looking at every pull request.
	sweepEvery = 5 * time.Minute
)

// tracked is what is kept of one Session's pull request. What its Session hears comes from GitHub's present state and
// this, so a webhook only says when to look, and one that is lost loses nothing.
type tracked struct {
	Session    string `json:"session"`
	Repository string `json:"repository"`
	Branch     string `json:"branch"`
	// Number is zero while it is being opened.
	Number int       `json:"number,omitzero"`
	Since  time.Time `json:"since"`
	// Head is the last of its commits that the Session is known to have.
	Head string `json:"head"`
	// PushedTurn is set when the operator opened it. Each turn after that one is pushed when it is done.
	PushedTurn string `json:"pushed_turn,omitzero"`
	// Fixes has the cause of each time that a failure went back to the agent, and Told each thing that it was told of.
	Fixes []string `json:"fixes,omitzero"`
	Told  []string `json:"told,omitzero"`
	// Unsent is a message that may not have reached the Node.
	Unsent string `json:"unsent,omitzero"`
}

func loadTracked(ctx context.Context, session string) (t tracked, err error) {
	stored, err := extension.Call(ctx, op.StateGet, op.StateKey{Key: trackedPrefix + session})
	if err != nil || stored.Value == "" {
		return t, err
	}
	return wire.Unmarshal[tracked]([]byte(stored.Value))
}

func (t tracked) save(ctx context.Context) error {
	encoded, err := wire.Marshal(t)
	return cmp.Or(err, t.put(ctx, string(encoded)))
}

func (t tracked) forget(ctx context.Context) error { return t.put(ctx, "") }

func (t tracked) put(ctx context.Context, value string) error {
	_, err := extension.Call(ctx, op.StatePut, op.StatePutInput{Key: trackedPrefix + t.Session, Value: value})
	return err
}

// track pushes a Session's work, and keeps its record before a pull request exists, so that a crash leaves none unfollowed.
func (r repository) track(ctx context.Context, s op.Session, byOperator bool, message string) (tracked, error) {
	t, err := loadTracked(ctx, s.ID)
	if err != nil {
		return t, err
	} else if t.Number != 0 && !strings.EqualFold(t.Repository, r.fullName) {
		return t, op.Errorf(op.Conflict, "the Session has a pull request in %s", t.Repository).Next("use another Session for this repository")
	}
	pushed, err := r.push(ctx, s.ID, message)
	if err != nil {
		return t, err
	}
	if t.Session, t.Repository, t.Branch, t.Head, t.Since = s.ID, r.fullName, pushed.Branch, pushed.Commit, time.Now(); byOperator {
		t.PushedTurn, t.Fixes = "none", nil // a person has looked
		if s.Turn != nil && s.Turn.State.Ended() {
			t.PushedTurn = s.Turn.ID
		}
	}
	return t, t.save(ctx)
}

// stir notes which pull requests a webhook may concern, and reports whether it may concern any.
func (r repository) stir(name string, p payload) bool {
	branch := cmp.Or(p.Pull.Head.Ref, p.Check.Suite.Branch)
	switch {
	case strings.HasPrefix(branch, ownPrefix) && (name != "check_run" || p.Action == "completed"):
	case name == "issue_comment" && isMarked(p.Issue.Body):
		branch = strconv.Itoa(p.Issue.Number)
	case name == "push" && p.Ref == "refs/heads/"+p.Repository.DefaultBranch, name == "status" && failed(p.State):
		branch = ""
	default:
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stirred[r.fullName+" "+branch] = true
	return true
}

// followAll looks at the pull requests that webhooks have told of or, when there are none, at all.
func (c connector) followAll(ctx context.Context) (problem error) {
	c.mu.Lock()
	stirred := c.stirred
	sweep := len(stirred) == 0 || time.Since(c.swept) > sweepEvery
	if c.stirred = map[string]bool{}; sweep {
		c.swept = time.Now()
	}
	c.mu.Unlock()
	// Half of the call is left for events. The order is random, so that each gets its turn when the time runs out.
	deadline, _ := ctx.Deadline()
	halfway := time.Now().Add(time.Until(deadline) / 2)
	all, err := extension.Call(ctx, op.StateList, op.StatePrefix{Prefix: trackedPrefix})
	for _, value := range all.Values {
		t, _ := wire.Unmarshal[tracked]([]byte(value)) // follow reads it again
		where := t.Repository + " "
		if (sweep || stirred[where] || stirred[where+t.Branch] || stirred[where+strconv.Itoa(t.Number)]) && time.Now().Before(halfway) && c.restFor() == 0 {
			problem = cmp.Or(problem, c.follow(ctx, t.Session))
		}
	}
	return cmp.Or(err, problem)
}

// consume acts when a Session comes to rest. What fails here is left to the next poll.
func (c connector) consume(ctx context.Context, events []op.Event) error {
	for _, e := range slices.CompactFunc(events, func(a, b op.Event) bool { return a.Subject == b.Subject }) {
		if err := c.follow(ctx, e.Subject); err != nil {
			c.warn(ctx, "%v", err)
		}
	}
	return nil
}
