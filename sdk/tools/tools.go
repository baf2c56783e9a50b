// Package tools serves a Node's operations to a model over MCP. The tools are those operations that have a tool name
// and admit the caller's role; the Node checks each call again.
package tools

import (
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/schema"
)

// ServerName is what an agent knows the server by.
const ServerName = "maia"

// Config says whose tools they are.
type Config struct {
	Role    op.Role
	Version string
	// Node returns the client to call with. It is asked again after a Node has gone away, and may start one.
	Node func(ctx context.Context, lost bool) (*client.Client, error)
	// Folder is the Project of a call that names none. A Session needs none.
	Folder string
}

// Offered lists the operations that a role gets as tools.
func Offered(role op.Role) []*op.Spec {
	return slices.DeleteFunc(op.All(), func(spec *op.Spec) bool { return spec.Tool == "" || !spec.Admits(role) })
}

// NewServer returns the server. It holds the credential, so a model that reaches it can use that and not read it.
func NewServer(config Config) (*mcp.Server, error) {
	server := emptyServer(config)
	return server, addOffered(server, config)
}

func emptyServer(config Config) *mcp.Server {
	return mcp.NewServer(&mcp.Implementation{Name: ServerName, Version: config.Version},
		&mcp.ServerOptions{Instructions: Guide(config.Role), Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
}

func addOffered(server *mcp.Server, config Config) error {
	for _, spec := range Offered(config.Role) {
		tool, err := describe(spec, config.Role)
		if err != nil {
			return err
		}
		server.AddTool(tool, handler{config, spec}.handle)
	}
	return nil
}

func describe(spec *op.Spec, role op.Role) (*mcp.Tool, error) {
	input, err := schema.ForModel(spec.In, role, true)
	if err != nil {
		return nil, err
	}
	output, err := schema.ForModel(spec.Out, role, false)
	hints := &mcp.ToolAnnotations{ReadOnlyHint: spec.Risk == op.Read}
	if spec.Risk != op.Read {
		hints.DestructiveHint = new(spec.Risk == op.Consequential || spec.Interrupts)
	}
	return &mcp.Tool{Name: spec.Tool, Description: spec.Summary, InputSchema: input, OutputSchema: output, Annotations: hints}, err
}
