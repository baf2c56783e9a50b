package claude

import (
	"encoding/json/jsontext"
	"uuid"
)

type userFrame struct {
	Type string `json:"type"`
	UUID string `json:"uuid"`
	// ClientComposed keeps "@path" from attaching a file past the guard, and "/name" from running as a command.
	ClientComposed bool        `json:"client_composed"`
	Message        userMessage `json:"message"`
}

type userMessage struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type   string      `json:"type"`
	Text   string      `json:"text,omitzero"`
	Source imageSource `json:"source,omitzero"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

type controlRequest struct {
	Type    string      `json:"type"`
	ID      string      `json:"request_id"`
	Request controlBody `json:"request"`
}

type controlBody struct {
	Subtype string `json:"subtype"`
	Hooks   struct {
		PreToolUse []hook `json:"PreToolUse"`
	} `json:"hooks,omitzero"`
	MCPServers   []string `json:"sdkMcpServers,omitzero"`
	CancelQueued bool     `json:"cancel_queued,omitzero"`
}

type hook struct {
	CallbackIDs []string `json:"hookCallbackIds"`
	OnFailure   string   `json:"onFailure"`
}

type controlResponse struct {
	Type     string       `json:"type"`
	Response controlReply `json:"response"`
}

type controlReply struct {
	Subtype  string   `json:"subtype"`
	ID       string   `json:"request_id"`
	Response *verdict `json:"response,omitzero"`
	Error    string   `json:"error,omitzero"`
}

// verdict answers a hook, with Hook, a message for Maia's tools, with MCP, or a request for permission.
// The zero value leaves a hook's tool to Claude Code's rules.
type verdict struct {
	Hook hookVerdict    `json:"hookSpecificOutput,omitzero"`
	MCP  jsontext.Value `json:"mcp_response,omitzero"`

	Behavior string    `json:"behavior,omitzero"`
	Message  string    `json:"message,omitzero"`
	Answered *answered `json:"updatedInput,omitzero"`
}

type hookVerdict struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason,omitzero"`
}

type answered struct {
	// Questions go back as they came.
	Questions jsontext.Value    `json:"questions"`
	Answers   map[string]string `json:"answers"`
}

func allow() verdict          { return verdict{Behavior: "allow"} }
func deny(why string) verdict { return verdict{Behavior: "deny", Message: why} }

func decide(decision, why string) verdict {
	return verdict{Hook: hookVerdict{Event: "PreToolUse", Decision: decision, Reason: why}}
}

func newUUID() string { return uuid.NewV4().String() }
