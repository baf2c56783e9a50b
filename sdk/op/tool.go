package op

import "cmp"

// The operations on the tools that extensions declare.
var (
	ToolGrant = declare[ToolGrantInput, Page[GrantedTool]](Spec{
		Name: "tool.grant", Summary: "Give an Agent an extension's tools, for exactly the things that you name",
		Kind: Command, Risk: Consequential, Example: "maia tool grant github --agent fixer --on acme/shop",
	})
	ToolRevoke = declare[ToolGrantInput, Page[GrantedTool]](Spec{
		Name: "tool.revoke", Summary: "Take tools back from an Agent, and from its running Sessions",
		Kind: Command, Risk: Reversible, Example: "maia tool revoke github --agent fixer --tool merge",
	})
	ToolForbid = declare[ToolPolicyInput, ToolPolicy](Spec{
		Name: "tool.forbid", Summary: "Add or replace a policy, which refuses the writes that its expression is true of",
		Kind: Command, Risk: Reversible, Example: `maia tool forbid github workflows --when 'any(paths, # startsWith ".github/")'`,
	})
	ToolPermit = declare[ToolPolicyRef, ToolPolicy](Spec{
		Name: "tool.permit", Summary: "Remove a policy",
		Kind: Command, Risk: Reversible, Example: "maia tool permit github workflows",
	})
	ToolList = declare[ToolsRef, Tools](Spec{
		Name: "tool.list", Summary: "List an extension's tools, who has them, and its policies",
		Kind: Query, Risk: Read, Example: "maia tool list github",
	})
	ToolRun = declare[ToolRunInput, ToolResult](Spec{
		Name: "tool.run", Summary: "Call an extension's tool",
		Kind: Effect, Risk: Consequential, Callers: sessions, Example: `maia tool run github read_issue '{"repository":"acme/shop","number":7}'`,
	})
)

// ToolSpec declares one tool in a manifest.
type ToolSpec struct {
	Summary      string `json:"summary" jsonschema:"one line, which the model reads"`
	Input        JSON   `json:"input,omitzero" jsonschema:"the JSON Schema of its arguments, which are an object"`
	Resource     string `json:"resource,omitzero" jsonschema:"the argument that names what it acts on; a grant lists the values"`
	Writes       bool   `json:"writes,omitzero" jsonschema:"it changes something, so policies apply"`
	Repeatable   bool   `json:"repeatable,omitzero" jsonschema:"a second call does no more than the first, so one that was cut off is made again"`
	Explicit     bool   `json:"explicit,omitzero" jsonschema:"it is granted only by name"`
	OperatorOnly bool   `json:"operator_only,omitzero" jsonschema:"it is never granted"`
}

// ExtensionTool is a tool as one Agent has it.
type ExtensionTool struct {
	Extension string `json:"extension"`
	Name      string `json:"name"`
	ToolSpec
	// On are the values that its Resource may have.
	On []string `json:"on,omitzero"`
}

// ToolsRef names the extension whose tools are meant.
type ToolsRef struct {
	Extension string `json:"extension" cli:"arg" jsonschema:"the extension's name"`
}

// ToolGrantInput is the input of tool.grant and tool.revoke.
type ToolGrantInput struct {
	ToolsRef
	Agent string   `json:"agent" jsonschema:"the Agent's name"`
	On    []string `json:"on,omitzero" jsonschema:"what the tools may act on, such as a repository (to revoke: default all)"`
	Tool  []string `json:"tool,omitzero" jsonschema:"only this tool (default: all but those that are granted by name; to revoke, all)"`
}

func (in ToolGrantInput) validate() error {
	for _, resource := range in.On {
		if err := validateLine("value of on", cmp.Or(resource, " ")); err != nil {
			return err
		}
	}
	return nil
}

// GrantedTool lets one Agent use one tool on one thing.
type GrantedTool struct {
	Agent string `json:"agent"`
	Tool  string `json:"tool"`
	On    string `json:"on,omitzero"`
}

// ToolPolicyRef names one policy.
type ToolPolicyRef struct {
	ToolsRef
	Name string `json:"name" cli:"arg" jsonschema:"the policy's name"`
}

// ToolPolicyInput is the input of tool.forbid.
type ToolPolicyInput struct {
	ToolPolicyRef
	When string `json:"when" jsonschema:"an expression over tool, agent, resource, arguments and, for a push, paths"`
}

func (in ToolPolicyInput) validate() error { return ValidateName(in.Name) }

// ToolPolicy forbids some of an extension's writes.
type ToolPolicy struct {
	Name string `json:"name"`
	When string `json:"when"`
}

// Tools is the result of tool.list.
type Tools struct {
	Tools    map[string]ToolSpec `json:"tools"`
	Grants   []GrantedTool       `json:"grants"`
	Policies []ToolPolicy        `json:"policies"`
}

// ToolRunInput is the input of tool.run.
type ToolRunInput struct {
	ToolsRef
	Tool      string `json:"tool" cli:"arg" jsonschema:"the tool's name"`
	Arguments JSON   `json:"arguments,omitzero" cli:"text" jsonschema:"a JSON object that fits the tool's schema"`
	Session   string `json:"session,omitzero" jsonschema:"for the operator: the Session to act for"`
}

// ToolCall is a call as its extension gets it. The Node has checked the grant, the policies and the schema.
type ToolCall struct {
	Tool      string `json:"tool"`
	Arguments JSON   `json:"arguments"`
	// Session is the one that calls, or that the operator acts for. Turn is empty exactly when the operator calls.
	Session string `json:"session,omitzero"`
	Turn    string `json:"turn,omitzero"`
}

// ToolResult is what a tool answers. It is outside text, and no receipt keeps it.
type ToolResult struct {
	Result JSON `json:"result,omitzero" jsonschema:"absent from a replay"`
}
