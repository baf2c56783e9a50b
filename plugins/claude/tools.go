package claude

import (
	"encoding/json/jsontext"
	"fmt"
	"net"
	"sync"

	"github.com/tidwall/gjson"
)

// acknowledged answers a notification, since Claude Code waits for a reply to each message.
const acknowledged = `{"jsonrpc":"2.0","id":0,"result":{}}`

// toolBridge carries MCP over the control protocol, so Maia's tools take no process, port or secret.
type toolBridge struct {
	server net.Conn
	// waiting has the ID of a control request, by the ID of the MCP request in it.
	waiting sync.Map
}

// bridgeTools serves until Close.
func (c *conversation) bridgeTools() {
	near, far := net.Pipe()
	c.bridge = &toolBridge{server: near}
	c.process.closers = append(c.process.closers, near)
	go c.tools.Serve(far, far)
	go func() {
		for messages := jsontext.NewDecoder(near); ; {
			message, err := messages.ReadValue()
			if err != nil {
				return
			}
			// Progress is dropped: it has no ID, and no request to go back in.
			if id, asked := c.bridge.waiting.LoadAndDelete(gjson.GetBytes(message, "id").Raw); asked {
				c.reply(id.(string), verdict{MCP: message})
			}
		}
	}()
}

// relayed passes a frame on if it is for Maia's tools. Those come in a turn, between turns and before the first.
func (c *conversation) relayed(frame gjson.Result) bool {
	if c.bridge == nil || frame.Get("type").Str != "control_request" || frame.Get("request.subtype").Str != "mcp_message" {
		return false
	}
	control, message := frame.Get("request_id").Str, frame.Get("request.message")
	if id := message.Get("id"); id.Exists() {
		c.bridge.waiting.Store(id.Raw, control)
	} else {
		c.reply(control, verdict{MCP: jsontext.Value(acknowledged)})
	}
	fmt.Fprintln(c.bridge.server, message.Raw)
	return true
}
