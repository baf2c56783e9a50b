// Package pluginrpc is how Maia uses go-plugin, for every kind of plugin: JSON messages over gRPC on a Unix socket,
// opened by the Node, with the process left to whoever started it.
package pluginrpc

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/socket"
	"github.com/maiaos/maia/sdk/wire"
)

const (
	// MaxMessageBytes fits the largest prompt, item or webhook, even when every byte of text needs a JSON escape.
	MaxMessageBytes = 40 << 20

	pluginName = "maia"
)

func handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: op.ABI, MagicCookieKey: "MAIA_PLUGIN", MagicCookieValue: "maia"}
}

// Env is what a plugin needs in its environment. It keeps its socket in the folder that it starts in; naming that
// folder "." keeps the socket's address short.
func Env() []string {
	return []string{handshake().MagicCookieKey + "=" + handshake().MagicCookieValue, plugin.EnvUnixSocketDir + "=."}
}

// Serve prints the handshake, and serves one service.
func Serve(description *grpc.ServiceDesc) {
	AcceptJSON()
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshake(),
		Plugins:         plugin.PluginSet{pluginName: service{description: description}},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(MaxMessageBytes), grpc.MaxSendMsgSize(MaxMessageBytes))...)
		},
		Logger: hclog.NewNullLogger(),
	})
}

// AcceptJSON lets this process's gRPC servers read what JSON sends.
func AcceptJSON() { encoding.RegisterCodec(jsonCodec{}) }

// CheckHandshake reads the line that a plugin prints when it is ready.
func CheckHandshake(line string) error {
	parts := strings.Split(strings.TrimSpace(line), "|")
	if len(parts) < 5 || parts[1] != strconv.Itoa(op.ABI) || parts[4] != string(plugin.ProtocolGRPC) {
		return op.Errorf(op.VersionMismatch, "the plugin does not speak ABI %d: it said %.100q", op.ABI, line).
			Next("build it with this version's sdk, and print nothing before it serves")
	}
	return nil
}

// DialFolder connects to the plugin that was started in a folder.
func DialFolder(ctx context.Context, folder string) (net.Conn, error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSocket && strings.HasPrefix(entry.Name(), "plugin") { // go-plugin picks the rest of the name
			return socket.Dial(ctx, filepath.Join(folder, entry.Name()))
		}
	}
	return nil, errors.Join(errors.New("the plugin has no socket"), err)
}

// Connect attaches to a running plugin until the context ends. output takes what it prints, and may be nil.
func Connect(ctx context.Context, dial func(context.Context) (net.Conn, error), output io.Writer) (*plugin.GRPCClient, error) {
	client, err := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  handshake(),
		Plugins:          plugin.PluginSet{pluginName: service{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       output, SyncStderr: output,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) }),
			grpc.WithIdleTimeout(0), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessageBytes)),
		},
		Reattach: &plugin.ReattachConfig{
			Protocol: plugin.ProtocolGRPC, Addr: &net.UnixAddr{},
			ReattachFunc: func() (runner.AttachedRunner, error) { return unowned{done: ctx.Done()}, nil },
		},
	}).Client()
	if err != nil {
		return nil, err
	}
	return client.(*plugin.GRPCClient), nil
}

// JSON is the option that every call to a plugin's service takes.
func JSON() grpc.CallOption { return grpc.ForceCodec(jsonCodec{}) }

// Raw is a message that is passed on undecoded, even if it is not JSON.
type Raw []byte

type jsonCodec struct{}

func (jsonCodec) Name() string { return "json" }

func (jsonCodec) Marshal(message any) ([]byte, error) {
	if raw, ok := message.(*Raw); ok {
		return *raw, nil
	}
	return wire.Marshal(message)
}

func (jsonCodec) Unmarshal(data []byte, message any) error {
	if raw, ok := message.(*Raw); ok {
		*raw = bytes.Clone(data)
		return nil
	}
	return json.Unmarshal(data, message)
}

type service struct {
	plugin.NetRPCUnsupportedPlugin
	description *grpc.ServiceDesc
}

func (s service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(s.description, nil)
	return nil
}

func (service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// unowned keeps go-plugin away from the process: killing what it would kill leaves a cell running.
type unowned struct {
	runner.AddrTranslator
	done <-chan struct{}
}

func (u unowned) Wait(context.Context) error { <-u.done; return nil }
func (unowned) Kill(context.Context) error   { return nil }
func (unowned) ID() string                   { return "" }
