package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// newsBytes bounds one message. What does not fit goes in the next.
	newsBytes, itemBytes = 12 << 10, 6 << 10
	keptTold             = 1500
)

// following is one look at a Session's pull request.
type following struct {
	repository
	tracked
	session op.Session
	pull    pull
	news    []string
}

// follow brings a Session in line with its pull request, if it has one.
func (c connector) follow(ctx context.Context, session string) error {
	unlock, err := c.sessions.Lock(ctx, session)
	if err != nil {
		return err
	}
	defer unlock()
	t, err := loadTracked(ctx, session)
	r, dropped := c.repository(t.Repository)
	if err != nil || t.Session == "" || dropped != nil {
		return err
	}
	f := following{repository: r, tracked: t}
	// A Session that is at work, stopped or held hears of it when that is over.
	if err := f.run(ctx); err != nil && !op.Is(err, op.Conflict) && !op.Is(err, op.Held) {
		return op.AsError(err).Within("the pull request of the Session %s", op.ShortID(session))
	}
	return nil
}

func (f *following) run(ctx context.Context) (err error) {
	if f.session, err = extension.Call(ctx, op.SessionShow, op.SessionRef{Session: f.Session}); op.Is(err, op.NotFound) || f.session.State == op.Archived {
		return f.forget(ctx)
	} else if err != nil {
		return err
	}
	stored := f.tracked
	if f.Number == 0 {
		found, exists, err := f.findPull(ctx, f.session)
		if f.Number = found.Number; err == nil && !exists && time.Since(f.Since) > time.Hour {
			return f.forget(ctx)
		} else if !exists {
			return err
		}
	}
	if f.pull, err = get[pull](ctx, f.repository, "/pulls/%d", f.Number); err != nil {
		return err
	} else if f.pull.State != "open" {
		_, err := extension.Call(ctx, op.SessionArchive, op.SessionArchiveInput{Session: f.Session})
		return err
	}
	if err := f.deliver(ctx); err != nil {
		return err
	}
	if f.session.State == op.Idle {
		err = f.exchange(ctx)
	}
	err = cmp.Or(err, f.hearRemarks(ctx), f.hearChecks(ctx))
	if f.compose(); !reflect.DeepEqual(stored, f.tracked) {
		if err := f.save(ctx); err != nil {
			return err
		}
	}
	return cmp.Or(f.deliver(ctx), err)
}

// exchange takes in what others have pushed, pushes what the operator is waiting for, and brings a conflict into the worktree.
func (f *following) exchange(ctx context.Context) error {
	if head := f.pull.Head.SHA; head != f.Head {
		updated, err := f.pullBranch(ctx, f.Branch)
		if err != nil {
			return err
		}
		if f.Head = head; len(updated.Conflicts) > 0 && !updated.UpToDate {
			f.tell("theirs "+head, "Someone else has pushed to it. Their commits are merged into your worktree, with conflict markers in: "+strings.Join(updated.Conflicts, ", "))
			return nil
		}
	}
	if turn := f.session.Turn; f.PushedTurn != "" && turn != nil && turn.ID != f.PushedTurn && turn.State == op.TurnCompleted && op.Shortfall("", f.session.Goal, nil) == nil {
		pushed, err := f.push(ctx, f.Session, "")
		if op.Is(err, op.Denied) || op.Is(err, op.Conflict) || op.Is(err, op.Invalid) {
			if f.PushedTurn = turn.ID; f.mayFix(ctx, turn.ID, turn.ID) {
				f.tell(turn.ID, "Your last changes were not pushed: "+err.Error())
			}
			return nil
		} else if err != nil {
			return err
		}
		if f.PushedTurn, f.Head = turn.ID, pushed.Commit; pushed.Commit != f.pull.Head.SHA {
			f.pull.Head.SHA, f.pull.Mergeable = pushed.Commit, nil
		}
	}
	key := "conflict " + f.pull.Head.SHA
	if f.pull.Mergeable == nil || *f.pull.Mergeable || !f.mayFix(ctx, f.pull.Head.SHA, key) {
		return nil
	}
	updated, err := f.pullBranch(ctx, f.pull.Base.Ref)
	if err == nil {
		f.tell(key, fmt.Sprintf("It conflicts with %s, which is now merged into your worktree. Conflict markers to resolve: %s",
			f.pull.Base.Ref, cmp.Or(strings.Join(updated.Conflicts, ", "), "none")))
	}
	return err
}

func (f *following) pullBranch(ctx context.Context, branch string) (op.Updated, error) {
	return transfer(ctx, f.repository, func(remote op.Remote) (op.Updated, error) {
		return extension.Call(ctx, op.SessionPull, op.SessionPullInput{Session: f.Session, Remote: remote, Branch: branch})
	})
}

func (f *following) hearRemarks(ctx context.Context) error {
	remarks, err := f.remarks(ctx, f.Number)
	for _, c := range remarks[max(0, len(remarks)-keptTold/2):] {
		if !f.trusts(c.User.Login, c.Association) || isMarked(c.Body) || among("APPROVED DISMISSED", c.State) {
			continue
		}
		heading := c.User.Login + " commented"
		if c.State == "CHANGES_REQUESTED" {
			heading = c.User.Login + " requested changes"
		}
		if c.Path != "" {
			heading += fmt.Sprintf(" on %s, line %d", c.Path, c.Line)
		}
		// A bot may answer every push, so its words count as a failure does.
		if key := fmt.Sprintf("%.1s%d", c.State, c.ID); c.User.Type != "Bot" || f.mayFix(ctx, f.pull.Head.SHA, key) {
			f.tell(key, heading+":\n"+c.Body)
		}
	}
	return err
}

func failed(conclusion string) bool {
	return among("failure timed_out startup_failure error", conclusion)
}

func (f *following) hearChecks(ctx context.Context) error {
	checks, err := f.checksOf(ctx, f.pull.Head.SHA)
	for _, check := range checks {
		key := fmt.Sprint("check ", check.ID)
		if !failed(check.Conclusion) || f.isFull() || !f.mayFix(ctx, f.pull.Head.SHA, key) {
			continue
		}
		text := cut(strings.TrimSpace(fmt.Sprintf("The check %s (ID %d) failed on %.8s. %s\n%s", check.Name, check.ID, f.pull.Head.SHA, check.Output.Title, check.Output.Summary)), itemBytes/3)
		if check.App.Slug == actionsApp {
			if log, unread := f.jobLog(ctx, check.ID, itemBytes/2); unread == nil { // the agent can ask for it later
				text += "\nIts log ends:\n" + log
			}
		}
		f.tell(key, text)
	}
	return err
}

// mayFix reports whether a failure is news, and is to go back to the agent. All that have one cause count as one fix.
func (f *following) mayFix(ctx context.Context, cause, key string) bool {
	switch {
	case slices.Contains(f.Told, key):
		return false
	case slices.Contains(f.Fixes, cause):
		return true
	case len(f.Fixes) >= f.Config.MaxFixes:
		f.Told = append(f.Told, key)
		f.warn(ctx, "%s has failed again after %d fixes, so it is left to a person", f.pull.URL, len(f.Fixes))
		return false
	}
	f.Fixes = append(f.Fixes, cause)
	return true
}

func (f *following) isFull() bool { return len(strings.Join(f.news, "")) > newsBytes }

func (f *following) tell(key, text string) {
	if !slices.Contains(f.Told, key) && !f.isFull() {
		f.Told, f.news = append(f.Told[max(0, len(f.Told)-keptTold):], key), append(f.news, cut(text, itemBytes))
	}
}

func (f *following) compose() {
	if f.news == nil {
		return
	}
	next := "Maia pushes your changes when your turn ends."
	if f.PushedTurn == "" {
		next = "When you have made a change, push it with " + f.Name + "__push."
	}
	printable := func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}
	f.Unsent = strings.Map(printable, fmt.Sprintf("There is news of your pull request %s#%d. %s\n\n%s", f.fullName, f.Number, next, strings.Join(f.news, "\n\n")))
}

// deliver sends the message once: after a crash the same one has the same command ID.
func (f *following) deliver(ctx context.Context) error {
	if f.Unsent == "" {
		return nil
	}
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(f.Session+f.Unsent+strings.Join(f.Told, " "))))
	if _, err := extension.Call(extension.WithCommandID(ctx, id), op.MessageSend, op.MessageSendInput{Session: f.Session, Text: f.Unsent}); err != nil {
		return err
	}
	f.Unsent = ""
	return f.save(ctx)
}
