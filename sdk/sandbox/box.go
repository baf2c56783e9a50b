package sandbox

import (
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// Exits are a sandbox's only ways out. The process that opens the Box serves them.
type Exits struct {
	// Hosts may be reached through HTTP_PROXY and HTTPS_PROXY. Each is a name or *.name, on ports 80 and 443 unless it
	// has a :port.
	Hosts []string
	// Services are host:port addresses that plain TCP to 127.0.0.1:port leads to.
	Services []string
	Gateway  *Gateway
	// Tools answers at ToolsURL. On macOS that port is open to the whole machine, so it must check its callers.
	Tools http.Handler
	// Upstream is an environment whose proxy variables say how the opener itself reaches a host.
	Upstream []string
}

// Gateway is a model endpoint that commands can use without seeing its key.
type Gateway struct{ URL, Key string }

// Box runs any number of commands, each in namespaces of its own, with the same view and exits.
type Box struct {
	prefix []string
	// open ends at Close, and every connection with it.
	open context.Context
	shut context.CancelFunc
	// folder is private, and holds the socket that listeners are passed over.
	folder string
	// helper is the opener's program, as a command sees it.
	helper string

	// The ports as a command sees them. Zero means that there is none.
	proxyPort, gatewayPort, toolsPort, ownPort int
	ownSecret                                  string
}

// Open prepares a sandbox. When it has exits, the program must call Enter first in main.
func Open(spec Spec, exits Exits) (*Box, error) {
	b := new(Box)
	return b.prepare(exits, func(doors []door) ([]string, error) { return b.confine(spec, doors) })
}

// OpenNetwork prepares a network namespace alone, for an agent that confines its commands' files itself.
// What runs there keeps the caller's files and environment. Give Variables to the commands, and OwnVariables to the
// agent. It needs CanIsolateNetwork.
func OpenNetwork(exits Exits) (*Box, error) {
	b := &Box{ownSecret: rand.Text()}
	return b.prepare(exits, b.isolate)
}

func (b *Box) prepare(exits Exits, wrap func([]door) ([]string, error)) (*Box, error) {
	b.open, b.shut = context.WithCancel(context.Background())
	doors, err := b.doors(exits)
	if err == nil {
		b.prefix, err = wrap(doors)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Argv returns a command line that any process may run, any number of times, until Close.
// It sets its own environment and folder, and needs no inherited descriptor.
func (b *Box) Argv(argv ...string) []string { return slices.Concat(b.prefix, argv) }

// Command prepares argv to run confined. It ends, with all its children, when the context or the caller does.
func (b *Box) Command(ctx context.Context, argv ...string) *exec.Cmd {
	// The new process session is made here, not inside. One signal to its group then ends a sandbox that is still being
	// built, which would not yet die with its parent.
	line := slices.Concat(slices.DeleteFunc(slices.Clone(b.prefix), func(word string) bool { return word == "--new-session" }), argv)
	return Group(ctx, line...)
}

// Group prepares argv to run as it is, unconfined, in a process group that ends with the context.
func Group(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Env = []string{} // nil would inherit the caller's
	return cmd
}

// GatewayURL is the gateway as a command sees it, to be used with PlaceholderKey. It is empty when there is none.
func (b *Box) GatewayURL() string {
	if b.gatewayPort == 0 {
		return ""
	}
	return "http://" + address(b.gatewayPort)
}

// Variables lead a command to the admitted hosts, and leave its loopback direct. Open sets them itself.
func (b *Box) Variables() []string {
	if b.proxyPort == 0 {
		return nil
	}
	return proxyVariables("http://"+address(b.proxyPort), "localhost,127.0.0.1,::1")
}

// OwnVariables lead from a Box of OpenNetwork to wherever the opener can go. They hold a secret: keep them from commands.
func (b *Box) OwnVariables() []string {
	return proxyVariables("http://"+ownUser+":"+b.ownSecret+"@"+address(b.ownPort), "")
}

// Close shuts the exits and cuts their connections. It ends no command.
func (b *Box) Close() error {
	b.shut()
	return os.RemoveAll(b.folder)
}
