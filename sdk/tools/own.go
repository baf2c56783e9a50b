package tools

import (
	"context"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// CallLimit is how long an agent must bear with one call. It outlasts the longest wait that a tool allows.
const CallLimit = time.Hour

// Own are a Session's own tools. Its plugin serves them, so they outlive the Node and no other process has the token.
type Own struct {
	server *mcp.Server

	mu sync.Mutex
	// Cancelling calls ends those that are under way. EndCalls then makes a new one.
	calls    context.Context
	endCalls context.CancelFunc
}

// Open returns nil for a Session with no credential. Otherwise it adds the Guide to the launch's instructions.
func Open(launch *executor.Launch) *Own {
	if launch.Token == "" {
		return nil
	}
	node := client.New(launch.Socket, launch.Token)
	config := Config{
		Role: launch.Role, Version: strconv.Itoa(op.Protocol),
		Node: func(context.Context, bool) (*client.Client, error) { return node, nil },
	}
	o := &Own{server: emptyServer(config)}
	for _, granted := range launch.Granted {
		addGranted(o.server, config, granted)
	}
	o.calls, o.endCalls = context.WithCancel(context.Background())
	o.server.AddReceivingMiddleware(after(func() error { return addOffered(o.server, config) }), withoutInstructions, o.endable)
	launch.Instructions += "\n\n" + Guide(launch.Role)
	return o
}

// after prepares while the agent starts, and holds its requests until that is done.
func after(prepare func() error) mcp.Middleware {
	prepared := sync.OnceValue(prepare)
	go func() { _ = prepared() }() // each request gets the error
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if err := prepared(); err != nil {
				return nil, err
			}
			return next(ctx, method, request)
		}
	}
}

// withoutInstructions keeps the Guide from coming twice. Some agents show a server's instructions, and none says if it does.
func withoutInstructions(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if greeting, ok := result.(*mcp.InitializeResult); ok && err == nil {
			greeting.Instructions = ""
		} else if greeting, ok := result.(*mcp.DiscoverResult); ok && err == nil {
			greeting.Instructions = ""
		}
		return result, err
	}
}

func (o *Own) endable(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if _, isCall := request.(*mcp.CallToolRequest); !isCall {
			return next(ctx, method, request)
		}
		ctx, end := context.WithCancel(ctx)
		defer end()
		o.mu.Lock()
		release := context.AfterFunc(o.calls, end)
		o.mu.Unlock()
		defer release()
		return next(ctx, method, request)
	}
}

// EndCalls is for the end of a turn, since an agent may drop a call and not cancel it. It does nothing on nil.
func (o *Own) EndCalls() {
	if o == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.endCalls()
	o.calls, o.endCalls = context.WithCancel(context.Background())
}

// Serve speaks MCP's stdio transport, a message to a line, until the other end closes.
func (o *Own) Serve(from io.ReadCloser, to io.WriteCloser) {
	_ = o.server.Run(context.Background(), &mcp.IOTransport{Reader: from, Writer: to}) // the client sees it end
}
