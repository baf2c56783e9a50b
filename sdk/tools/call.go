package tools

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

const (
	// patience is how long a call waits for a Node that has gone away.
	patience = 2 * time.Minute
	// heartbeat keeps a client from giving up on a long wait.
	heartbeat = 15 * time.Second
)

type handler struct {
	Config
	spec *op.Spec
}

func (h handler) handle(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	input, err := h.complete(request.Params.Arguments)
	return h.answer(ctx, request, input, err), nil
}

// answer makes the call, unless its input came with an error.
func (h handler) answer(ctx context.Context, request *mcp.CallToolRequest, input op.JSON, err error) *mcp.CallToolResult {
	var result op.JSON
	if err == nil {
		progress := newProgress(ctx, request)
		defer progress.stop()
		result, err = h.outlast(ctx, input, progress)
	}
	if err != nil {
		failure := op.AsError(err)
		text := fmt.Sprintf("%s: %s\nhint: %s", failure.Code, failure.Message, h.inToolWords(failure.Hint))
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	return &mcp.CallToolResult{StructuredContent: result, Content: []mcp.Content{&mcp.TextContent{Text: string(result)}}}
}

// complete fills in the folder, as the command line would.
func (h handler) complete(arguments op.JSON) (op.JSON, error) {
	var members map[string]op.JSON
	if refusal := wire.UnmarshalInput(arguments, &members); refusal != nil {
		return nil, refusal.Next("follow the tool's schema")
	}
	for _, field := range h.spec.Fields() {
		if field.Source == op.FromFolder && members[field.Name] == nil && h.Folder != "" {
			if members == nil {
				members = map[string]op.JSON{}
			}
			members[field.Name], _ = wire.Marshal(h.Folder) // text always encodes
		}
	}
	return wire.Marshal(members)
}

// outlast calls again, under the same command ID, when the Node goes away. So a restart is nothing that a model sees.
func (h handler) outlast(ctx context.Context, input op.JSON, progress *progress) (op.JSON, error) {
	id, lostAt := client.NewCommandID(), time.Time{}
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if h.spec.Repeatable { // a replay would lack its content
			id = client.NewCommandID()
		}
		began := time.Now()
		result, err := h.attempt(ctx, input, id, !lostAt.IsZero(), progress)
		if !client.Unanswered(err) {
			return result, err
		}
		if lostAt.IsZero() || time.Since(began) > time.Second {
			lostAt = time.Now()
		} else if time.Since(lostAt) > patience {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// attempt returns the result of a call, or the last record of a stream.
func (h handler) attempt(ctx context.Context, input op.JSON, id string, lost bool, progress *progress) (last op.JSON, _ error) {
	node, err := h.Node(ctx, lost)
	if err != nil {
		return nil, err
	}
	if h.spec.Kind != op.Stream {
		return node.Call(ctx, client.Untyped(h.spec), input, client.WithCommandID(id))
	}
	for record, err := range node.Stream(ctx, client.Untyped(h.spec), input) {
		if err != nil {
			return nil, err
		}
		last = record
		progress.say(gjson.GetBytes(record, "summary").Str)
	}
	return last, nil
}

var commandLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`?maia (\\w+) (\\w+)[^`]*`?") })

// toolForms has the operation that a model calls in place of one that is made for people.
var toolForms = map[string]string{"session.list": "session.peers", "session.wait": "session.await", "session.diff": "session.changes"}

// inToolWords turns the commands in a hint into tools. A Session has no command line, so any other is a person's to run.
func (h handler) inToolWords(hint string) string {
	return commandLine().ReplaceAllStringFunc(hint, func(command string) string {
		words := commandLine().FindStringSubmatch(command)
		name := words[1] + "." + words[2]
		spec := op.Named(cmp.Or(toolForms[name], name))
		switch {
		case strings.Contains(command, "--schema"):
			return "the tool list"
		case spec != nil && spec.Tool != "" && spec.Admits(h.Role):
			return spec.Tool
		}
		return command + " (which is for a person to run)"
	})
}

// progress sends notifications to a client that asked for them.
type progress struct {
	send func(count float64, message string)

	mu      sync.Mutex
	count   float64
	message string
	timer   *time.Timer
}

func newProgress(ctx context.Context, request *mcp.CallToolRequest) *progress {
	p := &progress{}
	if token := request.Params.GetProgressToken(); token != nil {
		p.send = func(count float64, message string) {
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: message}) // the result matters, not these
		}
	}
	p.timer = time.AfterFunc(heartbeat, func() { p.say("") })
	return p
}

func (p *progress) say(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.send != nil {
		p.count, p.message = p.count+1, cmp.Or(message, p.message)
		p.send(p.count, p.message)
		p.timer.Reset(heartbeat)
	}
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.send = nil
	p.timer.Stop()
}
