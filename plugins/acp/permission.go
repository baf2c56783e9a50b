package acp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/tools"
)

// permit answers a permission request. No answer widens the sandbox, so none of this is a guard: it lets an unattended
// turn go on, and leaves to a person what the agent itself thinks doubtful and Maia cannot place.
func (t *turn) permit(id, request gjson.Result) {
	call := &toolCall{fields: map[string]gjson.Result{}}
	if known := t.calls[request.Get("toolCall.toolCallId").Str]; known != nil {
		call.name, call.fields = known.name, maps.Clone(known.fields)
	}
	call.merge(request.Get("toolCall"))
	go func() {
		kind := protocol.PermissionOptionKindRejectOnce
		if t.inBounds(call) || t.report.Ask(t.ctx, op.Request{Text: call.describe()}).Given {
			kind = protocol.PermissionOptionKindAllowOnce
		}
		outcome := protocol.RequestPermissionOutcome{Cancelled: &protocol.RequestPermissionOutcomeCancelled{}}
		if option := request.Get(fmt.Sprintf("options.#(kind==%q).optionId", kind)); option.Exists() && t.ctx.Err() == nil {
			outcome = protocol.RequestPermissionOutcome{Selected: &protocol.RequestPermissionOutcomeSelected{OptionId: protocol.PermissionOptionId(option.Str)}}
		}
		t.send(envelope[protocol.RequestPermissionResponse]{ID: json.RawMessage(id.Raw), Result: &protocol.RequestPermissionResponse{Outcome: outcome}})
	}()
}

func (t *turn) inBounds(call *toolCall) bool {
	// In a read-only Session the sandbox refuses an edit, and the turn goes on. At a rejection some agents end it.
	paths, writes := call.paths(), call.changesFiles() && !t.Launch.ReadOnly
	if slices.ContainsFunc(paths, func(path string) bool { return !t.Allows(path, writes) }) {
		return false
	}
	switch call.kind() {
	case protocol.ToolKindExecute, protocol.ToolKindThink, protocol.ToolKindRead, protocol.ToolKindSearch:
		return true
	case protocol.ToolKindFetch, protocol.ToolKindSwitchMode:
		return false
	}
	return len(paths) > 0 || call.belongsTo(tools.ServerName) ||
		slices.ContainsFunc(t.Launch.ToolServers, func(server executor.ToolServer) bool { return call.belongsTo(server.Name) })
}

func (c *toolCall) belongsTo(server string) bool {
	return strings.HasPrefix(strings.TrimPrefix(c.name, "mcp__"), server+"_")
}

func (c *toolCall) describe() string {
	lines := slices.Concat([]string{c.fields["title"].Str}, c.paths(), []string{c.fields["rawInput"].Raw})
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
