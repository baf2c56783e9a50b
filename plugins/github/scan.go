package github

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
)

const (
	// Checks are read for the default branch, and for this many of the open pull requests that changed within the last day.
	watchedPulls = 20
	keptHeads    = 100
)

// scan reads one repository's lists, and makes of each new entry the payload that a webhook would have had.
type scan struct {
	repository
	position
	found []found
	// readied holds the pull requests that were drafts until this scan.
	readied []int
	err     error
}

type found struct {
	op.NewEvent
	at time.Time
}

// run leaves what it found in the order that it happened. A repository's first scan starts from now.
func (s *scan) run(ctx context.Context) (next position, _ error) {
	response, err := s.fetch(ctx, s.url(""))
	if err != nil {
		return next, err
	}
	now := serverTime(response, time.Now())
	s.From = cmp.Or(s.From, now)
	next.From = slices.MaxFunc([]time.Time{s.From, now.Add(-overlap)}, time.Time.Compare)

	s.issues(ctx)
	s.comments(ctx)
	next.Heads = s.pulls(ctx, now)
	s.checks(ctx, gjson.GetBytes(response.Body, "default_branch").Str, "")
	s.pushes(ctx)
	// These two are listed by when they began, so the first pages are read whatever their age.
	for _, run := range recent(ctx, s, "/actions/runs?status=completed", "workflow_runs", func(w workflowRun) time.Time { return w.UpdatedAt.Add(6 * time.Hour) }) {
		s.add(ctx, run.UpdatedAt, "workflow_run", fmt.Sprint(run.ID, ".", run.Attempt), payload{Action: "completed", Run: run})
	}
	for _, r := range recent(ctx, s, "/releases", "", func(r release) time.Time { return r.PublishedAt }) {
		s.add(ctx, r.PublishedAt, "release", fmt.Sprint(r.ID), payload{Action: "published", Sender: r.Author, Release: r})
	}
	slices.SortStableFunc(s.found, func(a, b found) int { return a.at.Compare(b.at) })
	return next, s.err
}

// recent reads a list, newest first, up to the page that reaches back past the position. A repository that has turned a
// feature off has no such list.
func recent[T any](ctx context.Context, s *scan, path, key string, at func(T) time.Time) []T {
	if s.err != nil {
		return nil
	}
	items, err := list(ctx, s.repository, path, key, func(item T) bool { return at(item).Before(s.From) })
	if key != "" {
		err = s.optional(ctx, map[string]string{"check_runs": "checks", "workflow_runs": "workflow runs"}[key], err)
	}
	if err != nil && !op.Is(err, op.NotFound) {
		s.err = op.AsError(err).Within("%s", path)
	}
	return items
}

func (s *scan) add(ctx context.Context, at time.Time, name, id string, p payload) {
	if at.Before(s.From) || s.err != nil {
		return
	}
	translated, ignored, err := s.translate(ctx, name, fmt.Sprintf("%s %s %s", strings.ToLower(s.fullName), name, id), p)
	if s.err = err; ignored == "" {
		s.found = append(s.found, found{translated, at})
	}
}

// addOn is add for an entry that only names its issue or pull request.
func (s *scan) addOn(ctx context.Context, at time.Time, name, id, number string, p payload) {
	if at.Before(s.From) || s.err != nil {
		return
	}
	var err error
	if strings.HasPrefix(name, "pull_request") {
		p.Pull, err = get[pull](ctx, s.repository, "/pulls/%s", number)
	} else {
		p.Issue, err = get[issue](ctx, s.repository, "/issues/%s", number)
	}
	if err == nil {
		s.add(ctx, at, name, id, p)
	} else if !op.Is(err, op.NotFound) { // it was deleted since
		s.err = err
	}
}

type issueEvent struct {
	ID        int64     `json:"id"`
	Event     string    `json:"event"`
	Actor     user      `json:"actor"`
	Issue     issue     `json:"issue"`
	Label     label     `json:"label"`
	Assignee  user      `json:"assignee"`
	Assigner  user      `json:"assigner"`
	CreatedAt time.Time `json:"created_at"`
}

func (s *scan) issues(ctx context.Context) {
	for _, i := range recent(ctx, s, "/issues?state=all&sort=created&direction=desc", "", func(i issue) time.Time { return i.CreatedAt }) {
		if i.Pull == nil {
			s.add(ctx, i.CreatedAt, "issues", fmt.Sprint(i.Number, " opened"), payload{Action: "opened", Sender: i.User, Issue: i})
		}
	}
	for _, e := range slices.Backward(recent(ctx, s, "/issues/events", "", func(e issueEvent) time.Time { return e.CreatedAt })) {
		p := payload{Action: e.Event, Sender: cmp.Or(e.Assigner, e.Actor), Label: e.Label, Assignee: e.Assignee}
		if p.Issue = e.Issue; e.Issue.Pull == nil {
			s.add(ctx, e.CreatedAt, "issues", fmt.Sprint(e.ID), p)
		} else if among(triage+" ready_for_review", e.Event) {
			if e.Event == "ready_for_review" {
				s.readied = append(s.readied, e.Issue.Number)
			}
			s.addOn(ctx, e.CreatedAt, "pull_request", fmt.Sprint(e.ID), strconv.Itoa(e.Issue.Number), p)
		}
	}
}

func (s *scan) comments(ctx context.Context) {
	for _, kind := range [][2]string{{"/issues", "issue_comment"}, {"/pulls", "pull_request_review_comment"}} {
		for _, c := range slices.Backward(recent(ctx, s, kind[0]+"/comments?sort=created&direction=desc", "", func(c remark) time.Time { return c.CreatedAt })) {
			if s.trusts(c.User.Login, c.Association) { // a stranger spends none of the rate limit
				s.addOn(ctx, c.CreatedAt, kind[1], fmt.Sprint(c.ID), path.Base(c.IssueURL+c.PullURL), payload{Action: "created", Comment: c})
			}
		}
	}
}

// pulls returns the heads to compare with next time.
func (s *scan) pulls(ctx context.Context, now time.Time) map[int]string {
	heads, watched := map[int]string{}, 0
	for _, p := range recent(ctx, s, "/pulls?state=all&sort=updated&direction=desc", "", func(p pull) time.Time { return p.UpdatedAt }) {
		opened := p
		opened.Draft = p.Draft || slices.Contains(s.readied, p.Number)
		s.add(ctx, p.CreatedAt, "pull_request", fmt.Sprint(p.Number, " opened"), payload{Action: "opened", Sender: p.User, Pull: opened})
		head := fmt.Sprintf("%.10s", p.Head.SHA)
		if was, known := s.Heads[p.Number]; known && was != head {
			s.add(ctx, p.UpdatedAt, "pull_request", fmt.Sprint(p.Number, " ", was, " ", head), payload{Action: "synchronize", Sender: p.User, Pull: p})
		}
		if !p.UpdatedAt.Before(s.From) {
			s.reviews(ctx, p)
		}
		if p.State != "open" {
			continue
		} else if len(heads) < keptHeads {
			heads[p.Number] = head
		}
		if watched < watchedPulls && now.Sub(p.UpdatedAt) < 24*time.Hour && !p.Head.isFork(s.fullName) && !strings.HasPrefix(p.Head.Ref, ownPrefix) {
			watched++
			s.checks(ctx, p.Head.Ref, p.Head.SHA)
		}
	}
	return heads
}

// reviews also finds each one's comments that are dated before the position, from when they were drafted.
func (s *scan) reviews(ctx context.Context, p pull) {
	all := func(format string, args ...any) []remark {
		return recent(ctx, s, fmt.Sprintf(format, args...), "", func(remark) time.Time { return s.From })
	}
	for _, review := range all("/pulls/%d/reviews", p.Number) {
		if review.SubmittedAt.Before(s.From) || !s.trusts(review.User.Login, review.Association) {
			continue
		}
		s.add(ctx, review.SubmittedAt, "pull_request_review", fmt.Sprint(review.ID), payload{Action: "submitted", Review: review, Pull: p})
		for _, c := range all("/pulls/%d/reviews/%d/comments", p.Number, review.ID) {
			if c.CreatedAt.Before(s.From) {
				s.add(ctx, review.SubmittedAt, "pull_request_review_comment", fmt.Sprint(c.ID), payload{Action: "created", Comment: c, Pull: p})
			}
		}
	}
}

func (s *scan) checks(ctx context.Context, branch, commit string) {
	path := "/commits/" + cmp.Or(commit, url.PathEscape(branch)) + "/check-runs?status=completed"
	for _, check := range recent(ctx, s, path, "check_runs", func(checkRun) time.Time { return s.From }) {
		check.Suite.Branch = branch
		s.add(ctx, check.CompletedAt, "check_run", fmt.Sprint(check.ID), payload{Action: "completed", Check: check})
	}
}

type activity struct {
	ID    int64     `json:"id"`
	Ref   string    `json:"ref"`
	After string    `json:"after"`
	Actor user      `json:"actor"`
	At    time.Time `json:"timestamp"`
}

func (s *scan) pushes(ctx context.Context) {
	for _, a := range slices.Backward(recent(ctx, s, "/activity", "", func(a activity) time.Time { return a.At })) {
		s.add(ctx, a.At, "push", fmt.Sprint(a.ID), payload{Sender: a.Actor, Ref: a.Ref, After: a.After})
	}
}
