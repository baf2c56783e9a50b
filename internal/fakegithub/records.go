package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Records is all that the server holds. Each list is oldest first.
type Records struct {
	Issues []*Item `json:"issues"`
	Pulls  []*Item `json:"pulls"`
	// Items holds comments, reviews, checks and the rest, by the last word of their list's path.
	Items       map[string][]*Item `json:"items"`
	Requests    map[string]int     `json:"requests"`
	NotModified int                `json:"not_modified"`
	// TooSoon counts the requests that came during a rate limit.
	TooSoon int `json:"too_soon"`

	limitedUntil time.Time
	lastID       int64
	outbox       []delivery
}

// Item has the fields of every kind of object, under GitHub's names.
type Item struct {
	ID            int64  `json:"id,omitzero"`
	RunID         int64  `json:"run_id,omitzero"`
	ReviewID      int64  `json:"pull_request_review_id,omitzero"`
	Number        int    `json:"number,omitzero"`
	Login         string `json:"login,omitzero"`
	Type          string `json:"type,omitzero"`
	Name          string `json:"name,omitzero"`
	FullName      string `json:"full_name,omitzero"`
	Slug          string `json:"slug,omitzero"`
	Title         string `json:"title,omitzero"`
	Body          string `json:"body,omitzero"`
	Summary       string `json:"summary,omitzero"`
	State         string `json:"state,omitzero"`
	Action        string `json:"action,omitzero"`
	Event         string `json:"event,omitzero"`
	Conclusion    string `json:"conclusion,omitzero"`
	Association   string `json:"author_association,omitzero"`
	Path          string `json:"path,omitzero"`
	Filename      string `json:"filename,omitzero"`
	Patch         string `json:"patch,omitzero"`
	Tag           string `json:"tag_name,omitzero"`
	Ref           string `json:"ref,omitzero"`
	SHA           string `json:"sha,omitzero"`
	After         string `json:"after,omitzero"`
	HeadSHA       string `json:"head_sha,omitzero"`
	HeadBranch    string `json:"head_branch,omitzero"`
	MergeCommit   string `json:"merge_commit_sha,omitzero"`
	DefaultBranch string `json:"default_branch,omitzero"`
	URL           string `json:"html_url,omitzero"`
	CloneURL      string `json:"clone_url,omitzero"`
	IssueURL      string `json:"issue_url,omitzero"`
	PullURL       string `json:"pull_request_url,omitzero"`
	Mergeable     *bool  `json:"mergeable,omitzero"`
	Draft         bool   `json:"draft,omitzero"`

	CreatedAt   time.Time `json:"created_at,omitzero"`
	UpdatedAt   time.Time `json:"updated_at,omitzero"`
	MergedAt    time.Time `json:"merged_at,omitzero"`
	SubmittedAt time.Time `json:"submitted_at,omitzero"`
	CompletedAt time.Time `json:"completed_at,omitzero"`
	PublishedAt time.Time `json:"published_at,omitzero"`
	Timestamp   time.Time `json:"timestamp,omitzero"`

	Labels         []*Item `json:"labels,omitzero"`
	User           *Item   `json:"user,omitzero"`
	Actor          *Item   `json:"actor,omitzero"`
	Author         *Item   `json:"author,omitzero"`
	Sender         *Item   `json:"sender,omitzero"`
	Label          *Item   `json:"label,omitzero"`
	Head           *Item   `json:"head,omitzero"`
	Base           *Item   `json:"base,omitzero"`
	Repo           *Item   `json:"repo,omitzero"`
	Repository     *Item   `json:"repository,omitzero"`
	HeadRepository *Item   `json:"head_repository,omitzero"`
	Issue          *Item   `json:"issue,omitzero"`
	Pull           *Item   `json:"pull_request,omitzero"`
	Comment        *Item   `json:"comment,omitzero"`
	Review         *Item   `json:"review,omitzero"`
	Check          *Item   `json:"check_run,omitzero"`
	Suite          *Item   `json:"check_suite,omitzero"`
	Run            *Item   `json:"workflow_run,omitzero"`
	Release        *Item   `json:"release,omitzero"`
	Output         *Item   `json:"output,omitzero"`
	App            *Item   `json:"app,omitzero"`
}

type delivery struct {
	name    string
	payload []byte
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// account returns the user whose login is an association in lower case, such as member or none, or a bot.
func account(login string) *Item {
	return &Item{Login: login, Type: map[bool]string{true: "Bot", false: "User"}[strings.HasSuffix(login, "[bot]")]}
}

func (s *Server) repository() *Item {
	return &Item{FullName: Repository, DefaultBranch: "main", CloneURL: s.URL + "/" + Repository + ".git"}
}

func (s *Server) keep(list string, item *Item) *Item {
	if s.lastID++; s.Items == nil {
		s.Items = map[string][]*Item{}
	}
	item.ID, item.CreatedAt, item.UpdatedAt = s.lastID, now(), now()
	s.Items[list] = append(s.Items[list], item)
	return item
}

func (s *Server) announce(name, by string, payload Item) {
	payload.Sender, payload.Repository = account(by), s.repository()
	s.outbox = append(s.outbox, delivery{name, encode(payload)})
}

func (s *Server) numbered(number string) *Item {
	for _, item := range slices.Concat(s.Issues, s.Pulls) {
		if strconv.Itoa(item.Number) == number {
			return item
		}
	}
	return nil
}

// asIssue is how the issues API shows an issue or a pull request.
func asIssue(item *Item) *Item {
	shown := *item
	if shown.Head, shown.Base = nil, nil; item.Head != nil {
		shown.Pull = &Item{URL: item.URL}
	}
	return &shown
}

func (s *Server) open(by string, item *Item) *Item {
	item.Number, item.State, item.User, item.Association = len(s.Issues)+len(s.Pulls)+1, "open", account(by), strings.ToUpper(by)
	item.URL, item.CreatedAt = fmt.Sprintf("%s/%s/issues/%d", s.URL, Repository, item.Number), now()
	if item.Head == nil {
		s.Issues = append(s.Issues, item)
	} else {
		s.Pulls = append(s.Pulls, item)
	}
	s.change(item, "opened", by, nil)
	return item
}

func (s *Server) change(item *Item, action, by string, label *Item) {
	if item.UpdatedAt = now(); action != "opened" && action != "synchronize" {
		s.keep("events", &Item{Event: action, Actor: account(by), Label: label, Issue: asIssue(item)})
	}
	if item.Head == nil {
		s.announce("issues", by, Item{Action: action, Issue: item, Label: label})
	} else {
		s.announce("pull_request", by, Item{Action: action, Pull: item, Label: label})
	}
}

func (s *Server) comment(on *Item, by, text string) *Item {
	said := s.keep("comments", &Item{User: account(by), Association: strings.ToUpper(by), Body: text, IssueURL: on.URL, URL: on.URL + "#comment"})
	s.announce("issue_comment", by, Item{Action: "created", Issue: asIssue(on), Comment: said})
	return said
}

func (s *Server) notePushes(before map[string]string) {
	for branch, commit := range s.branches() {
		if before[branch] == commit {
			continue
		}
		s.announce("push", "member", *s.keep("activity", &Item{Ref: "refs/heads/" + branch, After: commit, Actor: account("member"), Timestamp: now()}))
		for _, p := range s.Pulls {
			if p.State == "open" && p.Head.Ref == branch {
				p.Head.SHA = commit
				s.change(p, "synchronize", "member", nil)
			}
			_, conflict := s.git("merge-tree", "--write-tree", p.Base.Ref, p.Head.SHA)
			p.Mergeable = new(conflict == nil)
		}
	}
}

func (s *Server) merge(p *Item, by string) error {
	before := s.branches()
	tree, conflict := s.git("merge-tree", "--write-tree", p.Base.Ref, p.Head.SHA)
	commit, err := s.git("commit-tree", "-m", "Merge", "-p", p.Base.Ref, "-p", p.Head.SHA, tree)
	if err := cmp.Or(conflict, err); err != nil {
		return err
	}
	_, err = s.git("update-ref", "refs/heads/"+p.Base.Ref, commit)
	p.State, p.MergedAt, p.MergeCommit = "closed", now(), commit
	s.change(p, "closed", by, nil)
	s.notePushes(before)
	return err
}
