package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

// ownPrefix starts the name of every Session's branch.
const ownPrefix = "maia/"

// event is the data of every type. It is bounded, whatever GitHub sends.
type event struct {
	Repository  string `json:"repository"`
	Action      string `json:"action"`
	Actor       string `json:"actor"`
	Association string `json:"association"`
	URL         string `json:"url,omitzero"`

	Number            int      `json:"number,omitzero"`
	Title             string   `json:"title,omitzero"`
	Author            string   `json:"author,omitzero"`
	AuthorAssociation string   `json:"author_association,omitzero"`
	Labels            []string `json:"labels,omitzero"`
	Label             string   `json:"label,omitzero"`
	Assignee          string   `json:"assignee,omitzero"`
	PullRequest       *bool    `json:"pull_request,omitzero"`
	Draft             *bool    `json:"draft,omitzero"`
	Merged            *bool    `json:"merged,omitzero"`

	Branch     string `json:"branch,omitzero"`
	Base       string `json:"base,omitzero"`
	SHA        string `json:"sha,omitzero"`
	Tag        string `json:"tag,omitzero"`
	ID         int64  `json:"id,omitzero"`
	Name       string `json:"name,omitzero"`
	Conclusion string `json:"conclusion,omitzero"`
	Path       string `json:"path,omitzero"`
	Line       int    `json:"line,omitzero"`
	Body       string `json:"body,omitzero"`
}

// triage lists what someone can do to another's issue only with a role in the repository.
const triage = "labeled unlabeled assigned unassigned closed reopened"

// membersRuns lists what runs a workflow on the repository's own commits only for someone with a role. A comment runs one for anyone.
const membersRuns = "push pull_request workflow_dispatch repository_dispatch schedule merge_group release"

// taken returns the type that one of GitHub's events becomes, and its actions that do. Polling can see all of them.
func taken(name string) (eventType, actions string) {
	switch name {
	case "issues":
		return "issue", "opened " + triage
	case "pull_request":
		return name, "opened synchronize ready_for_review " + triage
	case "issue_comment", "pull_request_review_comment":
		return "comment", "created"
	case "pull_request_review":
		return "review", "submitted"
	case "check_run":
		return "check", "completed"
	case "workflow_run":
		return name, "completed"
	case "push":
		return name, "pushed"
	case "release":
		return name, "published"
	}
	return "", ""
}

func among(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// translate returns the event that a payload comes to, or why it comes to none.
func (r repository) translate(ctx context.Context, name, id string, p payload) (_ op.NewEvent, ignored string, _ error) {
	eventType, actions := taken(name)
	e := r.describe(name, p)
	if !among(actions, e.Action) {
		return op.NewEvent{}, "Maia has no event for this action", nil
	}
	own, err := r.isOwn(ctx, eventType, e, p)
	switch {
	case err != nil:
		return op.NewEvent{}, "", err
	case own:
		return op.NewEvent{}, "it is Maia's own doing", nil
	case !r.trusts(e.Actor, e.Association):
		return op.NewEvent{}, "its author is not trusted", nil
	}
	e.Title, e.Name, e.Path, e.Body = cut(e.Title, 512), cut(e.Name, 256), cut(e.Path, 512), cut(e.Body, 7<<10)
	translated, err := extension.NewEvent(eventType, id, e)
	return translated, "", err
}

func (c connector) trusts(login, association string) bool {
	has := func(list []string, word string) bool {
		return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(strings.TrimSpace(entry), word) })
	}
	return has(c.Config.Trusted, association) || has(c.Config.TrustedUsers, login)
}

func (r repository) describe(name string, p payload) event {
	e := event{Repository: r.fullName, Action: p.Action, Actor: p.Sender.Login}
	// GitHub tells no association for what takes a role to do.
	member := "COLLABORATOR"
	if strings.EqualFold(e.Actor, path.Dir(r.fullName)) {
		member = "OWNER"
	}
	switch name {
	case "issues", "pull_request":
		e.about(p)
		e.Label, e.Assignee, e.Association = p.Label.Name, p.Assignee.Login, e.AuthorAssociation
		if e.Actor != e.Author && p.Sender.Type == "Bot" { // it may have acted on a stranger's words
			e.Association = "NONE"
		} else if e.Actor != e.Author && among(triage, e.Action) {
			e.Association = member
		}
	case "issue_comment", "pull_request_review_comment", "pull_request_review":
		said := cmp.Or(p.Comment, p.Review)
		e.about(p)
		e.Actor, e.Association, e.Body, e.URL, e.Path, e.Line = said.User.Login, said.Association, said.Body, said.URL, said.Path, said.Line
		e.Conclusion = strings.ToLower(said.State)
	case "check_run":
		c := p.Check
		e.Actor, e.ID, e.Name, e.Branch, e.SHA, e.Conclusion, e.URL, e.Title = c.App.Slug, c.ID, c.Name, c.Suite.Branch, c.SHA, c.Conclusion, c.URL, c.Output.Title
		e.Association = collaboratorIf(e.Branch != "")
	case "workflow_run":
		w := p.Run
		e.Actor, e.ID, e.Name, e.Branch, e.SHA, e.Conclusion, e.URL = w.Actor.Login, w.ID, w.Name, w.Branch, w.SHA, w.Conclusion, w.URL
		e.Association = collaboratorIf(strings.EqualFold(w.From.FullName, r.fullName) && among(membersRuns, w.Event))
	case "push":
		if branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/"); isBranch && strings.Trim(p.After, "0") != "" {
			e.Action, e.Branch, e.SHA, e.Association = "pushed", branch, p.After, member
		}
	case "release":
		e.Tag, e.Title, e.Body, e.URL, e.Association = p.Release.Tag, p.Release.Name, p.Release.Body, p.Release.URL, member
	}
	return e
}

// collaboratorIf is the association of a check or a run, which goes by whether it took a role to start it.
func collaboratorIf(tookRole bool) string {
	if tookRole {
		return "COLLABORATOR"
	}
	return "NONE"
}

// about fills in the issue or the pull request that an event is on.
func (e *event) about(p payload) {
	on := p.Issue
	if p.Pull.Number != 0 {
		on = p.Pull.issue
		e.Branch, e.Base, e.SHA, e.Draft, e.Merged = p.Pull.Head.Ref, p.Pull.Base.Ref, p.Pull.Head.SHA, new(p.Pull.Draft), new(!p.Pull.MergedAt.IsZero())
	}
	e.Number, e.Title, e.Body, e.URL, e.PullRequest = on.Number, on.Title, on.Body, on.URL, new(p.Pull.Number != 0 || on.Pull != nil)
	e.Author, e.AuthorAssociation, e.Labels = on.User.Login, cmp.Or(on.Association, "NONE"), []string{}
	for _, l := range on.Labels[:min(len(on.Labels), 20)] {
		e.Labels = append(e.Labels, cut(l.Name, 100))
	}
}

// isOwn goes by what was done, and not by who did it: with a token, Maia and its user have one login.
func (r repository) isOwn(ctx context.Context, eventType string, e event, p payload) (bool, error) {
	switch onOwnBranch := strings.HasPrefix(e.Branch, ownPrefix); {
	case eventType == "comment":
		return isMarked(p.Comment.Body), nil
	case among("issue pull_request", eventType) && e.Action == "closed":
		return r.merges.has(ctx, r.pullKey(e.Number))
	case among("push check workflow_run", eventType) && !onOwnBranch:
		return r.merges.has(ctx, e.SHA)
	default:
		return onOwnBranch && eventType != "review" && !among(triage+" ready_for_review", e.Action), nil
	}
}

const markStart = "<!-- maia:"

// mark ends what Maia writes. It is unseen on the page, and finds a write again whose answer was lost.
func mark(parts ...string) string {
	return fmt.Sprintf("\n\n%s%.12x -->", markStart, sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func isMarked(body string) bool {
	at := strings.LastIndex(body, markStart)
	return at >= 0 && len(strings.TrimSpace(body[at:])) <= len(mark())
}

func hasMark(body, marker string) bool { return strings.Contains(body, strings.TrimSpace(marker)) }
