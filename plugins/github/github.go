// Package github is the connector for GitHub: its events, its tools, and the way back from a pull request to its Session.
package github

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/keyed"
	"github.com/maiaos/maia/sdk/op"
)

//go:embed extension.jsonc
var manifest []byte

//go:embed routines
var routines embed.FS

// New returns the connector.
func New() extension.BuiltIn {
	return extension.BuiltIn{Name: "github", Manifest: manifest, Files: routines, Parts: func() []extension.Part {
		h := &hub{answers: map[string]answer{}, tokens: map[string]installationToken{}, stirred: map[string]bool{}, scans: map[string]*runningScan{}}
		return []extension.Part{
			extension.Receive(func(ctx context.Context, self instance, in op.HTTPRequest) (extension.Received, error) {
				return connector{h, self}.receive(ctx, in)
			}),
			extension.Poll(func(ctx context.Context, self instance, cursor string) (extension.Polled, error) {
				return connector{h, self}.poll(ctx, cursor)
			}),
			extension.Consume(func(ctx context.Context, self instance, events []op.Event) error {
				return connector{h, self}.consume(ctx, events)
			}),
			tool(h, "read_issue", repository.readIssue), tool(h, "read_pull_request", repository.readPull), tool(h, "read_job_log", repository.readLog),
			tool(h, "comment", repository.comment), tool(h, "push", repository.pushTool), tool(h, "open_pull_request", repository.openPull),
			tool(h, "merge", repository.merge),
		}
	}}
}

type config struct {
	Repositories []string `json:"repositories"`
	URL          string   `json:"url"`
	AppID        string   `json:"app_id"`
	Trusted      []string `json:"trusted"`
	TrustedUsers []string `json:"trusted_users"`
	MaxFixes     int      `json:"max_fixes"`
}

type instance = extension.Self[config]

// hub is what the process knows between calls. A new process does without it.
type hub struct {
	mu          sync.Mutex
	answers     map[string]answer
	answerBytes int
	tokens      map[string]installationToken
	limits      limits
	scans       map[string]*runningScan
	// warned holds what the log has said that the credential cannot read.
	warned sync.Map
	// stirred holds the repositories and branches that a webhook has told of since the last poll, and swept is when all were looked at.
	stirred map[string]bool
	swept   time.Time

	// writing makes writes go one at a time, as GitHub asks.
	writing   sync.Mutex
	lastWrite time.Time
	merges    merges
	// sessions lets one call at a time change what is kept of a Session's pull request.
	sessions keyed.Mutex
}

type connector struct {
	*hub
	instance
}

// repository is one of those that the operator named.
type repository struct {
	connector
	fullName string
}

func (c connector) repository(name string) (repository, error) {
	named := c.Config.Repositories
	if name == "" && len(named) == 1 {
		name = named[0]
	}
	if i := slices.IndexFunc(named, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
		return repository{c, named[i]}, nil
	}
	return repository{}, op.Errorf(op.Invalid, "the repository must be one of those that %s is configured for: %s", c.Name, strings.Join(named, ", ")).Next("name one of them")
}

// where is the argument that every tool has.
type where struct {
	Repository string `json:"repository"`
}

func (w where) named() string { return w.Repository }

func tool[In interface{ named() string }, Out any](h *hub, name string, run func(repository, context.Context, op.ToolCall, In) (Out, error)) extension.Part {
	return extension.Tool(name, func(ctx context.Context, self instance, call op.ToolCall, in In) (out Out, _ error) {
		r, err := connector{h, self}.repository(in.named())
		if err != nil {
			return out, err
		}
		return run(r, ctx, call, in)
	})
}

func (c connector) warn(ctx context.Context, format string, args ...any) {
	_, _ = extension.Call(ctx, op.LogWrite, op.LogWriteInput{Level: op.WarnLevel, Text: fmt.Sprintf(format, args...)}) // a log stops no work
}

// cut bounds a text, and says so where it does.
func cut(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "… [cut]"
}
