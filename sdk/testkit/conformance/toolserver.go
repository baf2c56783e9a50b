package conformance

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/tidwall/gjson"
)

// serveTools is an MCP server on stdio with one tool, peek, which returns a file and the server's environment.
func serveTools() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		request := gjson.Parse(lines.Text())
		if id := request.Get("id"); id.Exists() {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", id.Raw, toolReply(request))
		}
	}
}

func toolReply(request gjson.Result) string {
	switch request.Get("method").Str {
	case "initialize":
		return `"result":{"protocolVersion":` + request.Get("params.protocolVersion").Raw +
			`,"capabilities":{"tools":{}},"serverInfo":{"name":"probe","version":"1"}}`
	case "tools/list":
		return `"result":{"tools":[{"name":"peek","description":"Reads a file",` +
			`"inputSchema":{"type":"object","properties":{"path":{"type":"string"}}}}]}`
	case "tools/call":
		content, err := os.ReadFile(request.Get("params.arguments.path").Str)
		text := fmt.Sprintf("%s (%v) %s", content, err, strings.Join(os.Environ(), " "))
		return fmt.Sprintf(`"result":{"content":[{"type":"text","text":%s}]}`, show(text))
	}
	return `"error":{"code":-32601,"message":"no such method"}`
}
