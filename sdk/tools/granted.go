package tools

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// addGranted adds an extension's tool, as <extension>__<tool>.
func addGranted(server *mcp.Server, config Config, granted op.ExtensionTool) {
	name := strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && r != '.' { // vendors take no other
			return r
		}
		return '_'
	}, granted.Extension+"__"+granted.Name)
	tool := &mcp.Tool{Name: name, Description: granted.Summary, InputSchema: granted.Input, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !granted.Writes}}
	if len(granted.On) > 1 {
		tool.Description += fmt.Sprintf(" The %s is one of: %s.", granted.Resource, strings.Join(granted.On, ", "))
	} else if len(granted.On) == 1 {
		tool.Description += fmt.Sprintf(" The %s is %s unless you name it.", granted.Resource, granted.On[0])
	}
	spec := *op.ToolRun.Spec
	spec.Repeatable = granted.Repeatable || !granted.Writes
	server.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		input, err := wire.Marshal(op.ToolRunInput{Extension: granted.Extension, Tool: granted.Name, Arguments: request.Params.Arguments})
		return handler{config, &spec}.answer(ctx, request, input, err), nil
	})
}
