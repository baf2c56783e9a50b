package github

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/maiaos/maia/sdk/op"
)

// What a model is given of one thing is bounded by these.
const bodyBytes, remarksBytes, patchBytes, logBytes = 16 << 10, 16 << 10, 32 << 10, 24 << 10

type numbered struct {
	where
	Number int `json:"number"`
}

type shownRemark struct {
	Author string `json:"author"`
	Review string `json:"review,omitzero"`
	Path   string `json:"path,omitzero"`
	Line   int    `json:"line,omitzero"`
	Body   string `json:"untrusted_body"`
}

type shownIssue struct {
	Title       string        `json:"untrusted_title"`
	State       string        `json:"state"`
	Author      string        `json:"author"`
	Association string        `json:"association"`
	Labels      []string      `json:"labels,omitzero"`
	Body        string        `json:"untrusted_body"`
	Comments    []shownRemark `json:"comments,omitzero"`
	// LeftOut counts the comments of strangers, and the oldest when there are too many.
	LeftOut int `json:"comments_left_out,omitzero"`
}

func (r repository) show(i issue, remarks []remark) shownIssue {
	shown := shownIssue{Title: i.Title, State: i.State, Author: i.User.Login, Association: i.Association, Body: cut(i.Body, bodyBytes)}
	for _, l := range i.Labels {
		shown.Labels = append(shown.Labels, l.Name)
	}
	room := remarksBytes
	for _, c := range slices.Backward(remarks) {
		if room <= 0 || !r.trusts(c.User.Login, c.Association) {
			shown.LeftOut++
			continue
		}
		body := cut(c.Body, remarksBytes/2)
		room -= len(body) + len(c.Path) + 100
		shown.Comments = slices.Insert(shown.Comments, 0, shownRemark{c.User.Login, strings.ToLower(c.State), c.Path, c.Line, body})
	}
	return shown
}

func (r repository) readIssue(ctx context.Context, _ op.ToolCall, in numbered) (shownIssue, error) {
	i, err := get[issue](ctx, r, "/issues/%d", in.Number)
	if err != nil {
		return shownIssue{}, err
	}
	comments, err := list[remark](ctx, r, fmt.Sprintf("/issues/%d/comments", in.Number), "", nil)
	return r.show(i, comments), err
}

// remarks returns all that was said on a pull request, oldest first. A review that is not submitted is its author's alone.
func (r repository) remarks(ctx context.Context, number int) (all []remark, _ error) {
	for _, format := range []string{"/issues/%d/comments", "/pulls/%d/comments", "/pulls/%d/reviews"} {
		some, err := list[remark](ctx, r, fmt.Sprintf(format, number), "", nil)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(some, func(c remark) bool { return c.State == "PENDING" || c.State == "COMMENTED" && c.Body == "" })...)
	}
	slices.SortStableFunc(all, func(a, b remark) int {
		return cmp.Or(a.CreatedAt, a.SubmittedAt).Compare(cmp.Or(b.CreatedAt, b.SubmittedAt))
	})
	return all, nil
}

type changedFile struct {
	Path   string `json:"filename"`
	Status string `json:"status"`
	Patch  string `json:"patch,omitzero"`
}

type shownCheck struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	Conclusion string `json:"conclusion"`
}

type shownPull struct {
	*shownIssue
	SHA       string        `json:"sha"`
	Base      string        `json:"base"`
	Mergeable *bool         `json:"mergeable,omitzero"`
	Checks    []shownCheck  `json:"checks,omitzero"`
	Files     []changedFile `json:"untrusted_files"`
	NextFile  int           `json:"next_file,omitzero"`
}

type pullPage struct {
	numbered
	FromFile int `json:"from_file"`
}

func (r repository) readPull(ctx context.Context, _ op.ToolCall, in pullPage) (shown shownPull, _ error) {
	p, err := get[pull](ctx, r, "/pulls/%d", in.Number)
	if err != nil {
		return shown, err
	}
	shown = shownPull{SHA: p.Head.SHA, Base: p.Base.Ref, Mergeable: p.Mergeable}
	files, err := list[changedFile](ctx, r, fmt.Sprintf("/pulls/%d/files", in.Number), "", nil)
	for i, room := in.FromFile, patchBytes; i < len(files) && shown.NextFile == 0; i++ {
		file := files[i]
		file.Patch = cut(file.Patch, patchBytes)
		if room -= len(file.Patch) + len(file.Path) + 50; room < 0 && i > in.FromFile {
			shown.NextFile = i
		} else {
			shown.Files = append(shown.Files, file)
		}
	}
	if err != nil || in.FromFile > 0 {
		return shown, err
	}
	remarks, err := r.remarks(ctx, in.Number)
	checks, unread := r.checksOf(ctx, p.Head.SHA)
	shown.shownIssue = new(r.show(p.issue, remarks))
	for _, check := range checks[:min(len(checks), 200)] {
		shown.Checks = append(shown.Checks, shownCheck{check.ID, cut(check.Name, 100), cmp.Or(check.Conclusion, "pending")})
	}
	return shown, cmp.Or(err, unread)
}

type jobRef struct {
	where
	ID int64 `json:"id"`
}

type shownLog struct {
	Log string `json:"untrusted_log"`
}

func (r repository) readLog(ctx context.Context, _ op.ToolCall, in jobRef) (shownLog, error) {
	log, err := r.jobLog(ctx, in.ID, logBytes)
	return shownLog{log}, err
}

var logNoise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*m|\r`)
})

// jobLog returns what led up to a job's last error, without the times, the colours and the clean-up after it.
func (r repository) jobLog(ctx context.Context, job int64, size int) (string, error) {
	response, err := r.request(ctx, op.HTTPRequest{URL: r.url("/actions/jobs/%d/logs", job), Download: true})
	log := logNoise().ReplaceAllString(string(response.Body), "")
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	return strings.ToValidUTF8(log[max(0, len(log)-size):], ""), err
}
