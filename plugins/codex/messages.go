package codex

import "github.com/go-json-experiment/json/jsontext"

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
	Result jsontext.Value `json:"result,omitzero"`
	Error  jsontext.Value `json:"error,omitzero"`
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

// threadParams has no "sandbox" field, which would silently replace the permission profile.
type threadParams struct {
	ThreadID              string       `json:"threadId,omitzero"`
	ExcludeTurns          bool         `json:"excludeTurns,omitzero"`
	Cwd                   string       `json:"cwd"`
	Model                 string       `json:"model,omitzero"`
	ModelProvider         string       `json:"modelProvider,omitzero"`
	ApprovalPolicy        string       `json:"approvalPolicy"`
	Permissions           string       `json:"permissions"`
	DeveloperInstructions string       `json:"developerInstructions,omitzero"`
	Config                threadConfig `json:"config,omitzero"`
}

type threadConfig struct {
	MCPServers map[string]mcpServer `json:"mcp_servers,omitzero"`
}

type mcpServer struct {
	Enabled bool `json:"enabled"`
}

type turnParams struct {
	ThreadID string      `json:"threadId"`
	TurnID   string      `json:"turnId,omitzero"`
	Input    []textInput `json:"input,omitzero"`
	Effort   string      `json:"effort,omitzero"`
}

type textInput struct {
	Type string `json:"type"`
	Text string `json:"text"`
}
