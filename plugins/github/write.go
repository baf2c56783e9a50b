package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

// written is the answer of a tool that writes.
type written struct {
	Number int    `json:"number,omitzero"`
	URL    string `json:"url,omitzero"`
	SHA    string `json:"sha,omitzero"`
}

type newComment struct {
	numbered
	Body string `json:"body"`
}

// repeatWithin is how long the operator's same words count as a second try.
const repeatWithin = 15 * time.Minute

// comment posts the same words once in a turn, however often it is called.
func (r repository) comment(ctx context.Context, call op.ToolCall, in newComment) (written, error) {
	path := fmt.Sprintf("/issues/%d/comments", in.Number)
	marker := mark(call.Turn, in.Body)
	posted, err := once(ctx, func() (remark, bool, error) {
		comments, err := list[remark](ctx, r, path, "", nil)
		for _, c := range comments {
			if hasMark(c.Body, marker) && (call.Turn != "" || time.Since(c.CreatedAt) < repeatWithin) {
				return c, true, nil
			}
		}
		return remark{}, false, err
	}, func() (remark, error) {
		return write[remark](ctx, r, http.MethodPost, r.url("%s", path), map[string]string{"body": in.Body + marker})
	})
	return written{URL: posted.URL}, err
}

type pushOrder struct {
	where
	Message string `json:"message"`
}

func (r repository) pushTool(ctx context.Context, call op.ToolCall, in pushOrder) (written, error) {
	if call.Session == "" {
		return written{}, errNoSession()
	}
	pushed, err := r.push(ctx, call.Session, in.Message)
	return written{SHA: pushed.Commit}, err
}

func errNoSession() error {
	return op.Errorf(op.Invalid, "this tool acts for a Session").Next("name one with --session")
}

func (r repository) push(ctx context.Context, session, message string) (op.Pushed, error) {
	return transfer(ctx, r, func(remote op.Remote) (op.Pushed, error) {
		return extension.Call(ctx, op.SessionPush, op.SessionPushInput{Session: session, Remote: remote, Message: message, Resource: r.fullName})
	})
}

// pullFields are those that are set when a pull request is opened or updated.
type pullFields struct {
	Title string `json:"title,omitzero"`
	Body  string `json:"body,omitzero"`
	Base  string `json:"base,omitzero"`
	Head  string `json:"head,omitzero"`
	Draft bool   `json:"draft,omitzero"`
}

type pullOrder struct {
	where
	pullFields
}

// findPull returns a branch's open pull request, or the one that its Session opened. Another may have had the name before.
func (r repository) findPull(ctx context.Context, s op.Session) (pull, bool, error) {
	pulls, err := list[pull](ctx, r, "/pulls?state=all&head="+url.QueryEscape(path.Dir(r.fullName)+":"+op.PushedBranch(s.ID, s.Branch)), "", nil)
	for _, p := range pulls {
		if p.State == "open" || hasMark(p.Body, mark(s.ID)) {
			return p, true, nil
		}
	}
	return pull{}, false, err
}

func (r repository) openPull(ctx context.Context, call op.ToolCall, in pullOrder) (written, error) {
	if call.Session == "" {
		return written{}, errNoSession()
	}
	unlock, err := r.sessions.Lock(ctx, call.Session)
	if err != nil {
		return written{}, err
	}
	defer unlock()
	s, err := extension.Call(ctx, op.SessionShow, op.SessionRef{Session: call.Session})
	if err != nil {
		return written{}, err
	}
	p, exists, err := r.findPull(ctx, s)
	if err != nil {
		return written{}, err
	} else if exists && p.State != "open" {
		return written{}, op.Errorf(op.Conflict, "the Session's pull request is closed: %s", p.URL).Next("reopen it on GitHub, or start a new Session")
	}
	t, err := r.track(ctx, s, call.Turn == "", in.Title)
	if err != nil {
		return written{}, err
	}
	if exists && in.Body != "" {
		in.Body += mark(s.ID)
	}
	if changes := (pullFields{Title: in.Title, Body: in.Body, Base: in.Base}); !exists {
		p, err = r.createPull(ctx, s, in.pullFields, call.Turn == "")
	} else if changes != (pullFields{}) {
		p, err = untilAnswered(ctx, func() (pull, error) { // the same change twice is one
			return write[pull](ctx, r, http.MethodPatch, r.url("/pulls/%d", p.Number), changes)
		})
	}
	if err != nil {
		return written{}, err
	}
	t.Number = p.Number
	return written{p.Number, p.URL, t.Head}, t.save(ctx)
}

func (r repository) createPull(ctx context.Context, s op.Session, fields pullFields, byOperator bool) (pull, error) {
	info, err := get[repositoryInfo](ctx, r, "")
	if err != nil {
		return pull{}, err
	}
	if byOperator && s.Turn != nil {
		fields.Body = cmp.Or(fields.Body, cut(s.Turn.Reply, bodyBytes))
	}
	fields.Title, fields.Base, fields.Head = cmp.Or(fields.Title, s.Title, s.Branch), cmp.Or(fields.Base, s.Target, info.DefaultBranch), op.PushedBranch(s.ID, s.Branch)
	fields.Body += mark(s.ID)
	return once(ctx, func() (pull, bool, error) { return r.findPull(ctx, s) }, func() (pull, error) {
		return write[pull](ctx, r, http.MethodPost, r.url("/pulls"), fields)
	})
}
