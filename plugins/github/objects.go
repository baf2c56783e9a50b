package github

import (
	"strings"
	"time"
)

// These are the parts of GitHub's objects that Maia reads. Webhooks and the REST API give the same.

type user struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

type label struct {
	Name string `json:"name"`
}

// post is what issues, pull requests, comments and reviews have in common.
type post struct {
	ID          int64     `json:"id"`
	User        user      `json:"user"`
	Association string    `json:"author_association"`
	Body        string    `json:"body"`
	URL         string    `json:"html_url"`
	State       string    `json:"state"`
	CreatedAt   time.Time `json:"created_at"`
}

type issue struct {
	post
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Labels    []label   `json:"labels"`
	UpdatedAt time.Time `json:"updated_at"`
	// Pull is set when it is a pull request.
	Pull *struct{} `json:"pull_request"`
}

type repositoryInfo struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
	CloneURL      string `json:"clone_url"`
}

type branchTip struct {
	Ref        string         `json:"ref"`
	SHA        string         `json:"sha"`
	Repository repositoryInfo `json:"repo"`
}

func (b branchTip) isFork(of string) bool { return !strings.EqualFold(b.Repository.FullName, of) }

type pull struct {
	issue
	Head        branchTip `json:"head"`
	Base        branchTip `json:"base"`
	Draft       bool      `json:"draft"`
	MergedAt    time.Time `json:"merged_at"`
	MergeCommit string    `json:"merge_commit_sha"`
	// Mergeable is nil until GitHub has worked it out.
	Mergeable *bool `json:"mergeable"`
}

// remark is a comment, a comment on a line, or a review.
type remark struct {
	post
	Path        string    `json:"path"`
	Line        int       `json:"line"`
	IssueURL    string    `json:"issue_url"`
	PullURL     string    `json:"pull_request_url"`
	SubmittedAt time.Time `json:"submitted_at"`
}

type checkRun struct {
	ID          int64     `json:"id"`
	Name        string    `json:"name"`
	SHA         string    `json:"head_sha"`
	Conclusion  string    `json:"conclusion"`
	URL         string    `json:"html_url"`
	CompletedAt time.Time `json:"completed_at"`
	Output      struct {
		Title   string `json:"title"`
		Summary string `json:"summary"`
	} `json:"output"`
	App struct {
		Slug string `json:"slug"`
	} `json:"app"`
	Suite struct {
		// Branch is empty for a fork's commit.
		Branch string `json:"head_branch"`
	} `json:"check_suite"`
}

type workflowRun struct {
	ID int64 `json:"id"`
	// Event is what ran it.
	Event      string         `json:"event"`
	Attempt    int            `json:"run_attempt"`
	Name       string         `json:"name"`
	Branch     string         `json:"head_branch"`
	SHA        string         `json:"head_sha"`
	Conclusion string         `json:"conclusion"`
	URL        string         `json:"html_url"`
	UpdatedAt  time.Time      `json:"updated_at"`
	Actor      user           `json:"actor"`
	From       repositoryInfo `json:"head_repository"`
}

type release struct {
	ID          int64     `json:"id"`
	Tag         string    `json:"tag_name"`
	Name        string    `json:"name"`
	Body        string    `json:"body"`
	URL         string    `json:"html_url"`
	Author      user      `json:"author"`
	PublishedAt time.Time `json:"published_at"`
}

// payload is a webhook's. A poll makes the same of what it finds.
type payload struct {
	Action     string         `json:"action"`
	Sender     user           `json:"sender"`
	Repository repositoryInfo `json:"repository"`
	Issue      issue          `json:"issue"`
	Pull       pull           `json:"pull_request"`
	Comment    remark         `json:"comment"`
	Review     remark         `json:"review"`
	Label      label          `json:"label"`
	Assignee   user           `json:"assignee"`
	Check      checkRun       `json:"check_run"`
	Run        workflowRun    `json:"workflow_run"`
	Release    release        `json:"release"`
	Ref        string         `json:"ref"`
	After      string         `json:"after"`
	// State is a commit status's.
	State string `json:"state"`
}
