package codex

import (
	"encoding/json/jsontext"

	"github.com/maiaos/maia/sdk/executor"
)

// What Maia sends. The protocol is JSON-RPC without the "jsonrpc" field.

type request[P any] struct {
	ID     int64  `json:"id"`
	Method string `json:"method"`
	Params P      `json:"params"`
}

type notification struct {
	Method string `json:"method"`
}

type response struct {
	ID     jsontext.Value `json:"id"`
	Result *verdict       `json:"result,omitzero"`
	Error  *rpcError      `json:"error,omitzero"`
}

// verdict answers one of Codex's requests. Each kind reads one field.
type verdict struct {
	Decision string             `json:"decision,omitzero"`
	Action   string             `json:"action,omitzero"`
	Answers  map[string]answers `json:"answers,omitzero"`
}

type answers struct {
	Answers []string `json:"answers"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

type initializeParams struct {
	ClientInfo struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"clientInfo"`
	Capabilities struct {
		Experimental bool     `json:"experimentalApi"`
		OptOut       []string `json:"optOutNotificationMethods"`
	} `json:"capabilities"`
}

func newInitializeParams() (params initializeParams) {
	params.ClientInfo.Name, params.ClientInfo.Version = "maia", "1"
	params.Capabilities.Experimental = true // for permission profiles
	// This one repeats the turn's whole diff after every step.
	params.Capabilities.OptOut = []string{"turn/diff/updated"}
	return params
}

type threadParams struct {
	ThreadID          string `json:"threadId,omitzero"`
	ExcludeTurns      bool   `json:"excludeTurns,omitzero"`
	Cwd               string `json:"cwd"`
	Model             string `json:"model,omitzero"`
	ModelProvider     string `json:"modelProvider,omitzero"`
	ApprovalPolicy    string `json:"approvalPolicy"`
	ApprovalsReviewer string `json:"approvalsReviewer"`
	Permissions       string `json:"permissions,omitzero"`
	// Sandbox would silently replace the permission profile, so it is for host authority alone.
	Sandbox               string       `json:"sandbox,omitzero"`
	DeveloperInstructions string       `json:"developerInstructions,omitzero"`
	Config                threadConfig `json:"config,omitzero"`
}

type threadConfig struct {
	MCPServers map[string]mcpServer `json:"mcp_servers,omitzero"`
}

type mcpServer struct {
	Enabled       bool              `json:"enabled"`
	Required      bool              `json:"required,omitzero"`
	Command       string            `json:"command,omitzero"`
	Args          []string          `json:"args,omitzero"`
	Env           map[string]string `json:"env,omitzero"`
	CallSeconds   float64           `json:"tool_timeout_sec,omitzero"`
	ToolsApproval string            `json:"default_tools_approval_mode,omitzero"`
	OmitToolsFrom []string          `json:"omit_tools_from,omitzero"`
}

type turnParams struct {
	ThreadID string  `json:"threadId"`
	TurnID   string  `json:"turnId,omitzero"`
	Input    []input `json:"input,omitzero"`
	Effort   string  `json:"effort,omitzero"`
	// These two make a steer.
	ExpectedTurnID string `json:"expectedTurnId,omitzero"`
	MessageID      string `json:"clientUserMessageId,omitzero"`
}

type input struct {
	Type string  `json:"type"`
	Text *string `json:"text,omitzero"`
	Path string  `json:"path,omitzero"`
}

func inputOf(text string, images ...executor.Image) []input {
	all := []input{{Type: "text", Text: &text}}
	for _, image := range images {
		all = append(all, input{Type: "localImage", Path: image.Path})
	}
	return all
}
