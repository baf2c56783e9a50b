package op

import (
	"strings"
	"unicode"
)

// The operations that move a Session's work to and from a git server, for an extension that sees no repository.
var (
	SessionPush = declare[SessionPushInput, Pushed](Spec{
		Name: "session.push", Summary: "Commit a Session's work, and push its branch to an admitted host",
		Kind: Effect, Risk: Reversible, Callers: extensions, OnlyCallers: true, Example: `{"session":"3fa8","url":"https://git.example.com/shop.git"}`,
	})
	SessionPull = declare[SessionPullInput, Updated](Spec{
		Name: "session.pull", Summary: "Merge a branch of an admitted host into a Session's worktree",
		Kind: Effect, Risk: Reversible, Callers: extensions, OnlyCallers: true,
		Example: `{"session":"3fa8","url":"https://git.example.com/shop.git","branch":"main"}`,
	})
)

// Remote is a repository on a git server.
type Remote struct {
	URL           string `json:"url" jsonschema:"on an admitted host"`
	Authorization string `json:"authorization,omitzero" jsonschema:"the value of that header"`
}

func (r Remote) validate() error {
	if _, err := GatewayURL(r.URL); err != nil || strings.ContainsFunc(r.URL+r.Authorization, unicode.IsControl) {
		return Errorf(Invalid, "a remote is an https URL, or an http one on loopback, with one line of authorization").Next("correct the value")
	}
	return nil
}

// SessionPushInput is the input of session.push. It never forces, and moves no branch but the Session's own.
type SessionPushInput struct {
	SessionRef
	Remote
	Message  string `json:"message,omitzero" jsonschema:"for the commit (default: the Session's title)"`
	Resource string `json:"resource,omitzero" jsonschema:"the repository's name, for policies"`
}

// PushedBranch is a Session's branch on a server, which may have its local name from another machine or from long ago.
func PushedBranch(session, branch string) string { return branch + "-" + ShortID(session) }

// Pushed is the result of session.push.
type Pushed struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// SessionPullInput is the input of session.pull.
type SessionPullInput struct {
	SessionRef
	Remote
	Branch string `json:"branch"`
}
