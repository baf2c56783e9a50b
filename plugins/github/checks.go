package github

import (
	"cmp"
	"context"
	"fmt"

	"github.com/maiaos/maia/sdk/op"
)

type commitStatus struct {
	ID          int64  `json:"id"`
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
	URL         string `json:"target_url"`
}

// checksOf returns a commit's checks, and the statuses that other kinds of CI set, as if they were checks.
func (r repository) checksOf(ctx context.Context, commit string) ([]checkRun, error) {
	checks, err := list[checkRun](ctx, r, "/commits/"+commit+"/check-runs", "check_runs", nil)
	if op.Is(err, op.Denied) { // a fine-grained token cannot be given checks
		checks, err = r.jobsOf(ctx, commit)
	}
	statuses, unread := list[commitStatus](ctx, r, "/commits/"+commit+"/status", "statuses", nil)
	for _, status := range statuses {
		check := checkRun{ID: status.ID, Name: status.Context, Conclusion: status.State, URL: status.URL}
		check.Output.Title = status.Description
		checks = append(checks, check)
	}
	return checks, cmp.Or(r.optional(ctx, "workflow runs", err), r.optional(ctx, "commit statuses", unread))
}

// jobsOf returns the jobs of GitHub Actions, each of which has its check's ID.
func (r repository) jobsOf(ctx context.Context, commit string) (checks []checkRun, _ error) {
	runs, err := list[workflowRun](ctx, r, "/actions/runs?head_sha="+commit, "workflow_runs", nil)
	for _, run := range runs {
		jobs, unread := list[checkRun](ctx, r, fmt.Sprintf("/actions/runs/%d/jobs", run.ID), "jobs", nil)
		for _, job := range jobs {
			job.App.Slug = actionsApp
			checks = append(checks, job)
		}
		err = cmp.Or(err, unread)
	}
	return checks, err
}

const actionsApp = "github-actions"

// optional drops the refusal of something that the rest of the work can do without, and logs it once.
func (r repository) optional(ctx context.Context, what string, err error) error {
	if !op.Is(err, op.Denied) {
		return err
	}
	if _, said := r.warned.LoadOrStore(r.fullName+what, true); !said {
		r.warn(ctx, "the credential cannot read the %s of %s, so they are left out: %v", what, r.fullName, err)
	}
	return nil
}
