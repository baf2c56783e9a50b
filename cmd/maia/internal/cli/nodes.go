package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

type hostInput struct {
	Name        string `json:"name" cli:"arg" jsonschema:"what to call it"`
	Destination string `json:"destination,omitzero" cli:"arg" jsonschema:"what ssh connects to, such as ada@build.example.com (default: the registered one, or the name)"`
	Home        string `json:"home,omitzero" jsonschema:"the Node's home on that machine (default: its MAIA_HOME, or ~/.maia)"`
}

type registerInput struct {
	hostInput
	Program string `json:"program,omitzero" jsonschema:"the path of maia on that machine (default: the one that its login shell finds)"`
}

type installInput struct {
	hostInput
	Binary string `json:"binary,omitzero" jsonschema:"the maia to copy (default: this one)"`
	Digest string `json:"digest,omitzero" jsonschema:"the sha256: digest that it must have"`
}

type forgetInput struct {
	Name string `json:"name" cli:"arg" jsonschema:"a registered Node"`
}

type bridgeInput struct {
	Role remote.Role `json:"role,omitzero" jsonschema:"whose credential it adds (default: operator)"`
}

type upgradeInput struct {
	Binary string `json:"binary" cli:"arg" jsonschema:"a maia for this machine"`
}

// remoteCommands keep the list of other machines' Nodes, and are what ssh runs on those.
func remoteCommands() []*Command {
	return []*Command{
		command[remote.Host](op.Spec{
			Name: "node.register", Summary: "Reach the Node of a machine that has maia, over SSH", Example: "maia node register box ada@build.example.com",
		}, registerNode),
		command[view.KnownNode](op.Spec{
			Name: "node.install", Summary: "Copy maia to a machine over SSH, and start or upgrade its Node. Running turns go on",
			Risk: op.Consequential, Example: "maia node install box ada@build.example.com",
		}, installNode),
		command[op.Page[view.KnownNode]](op.Spec{Name: "node.list", Summary: "List this machine's Node and the registered ones", Example: "maia node list"}, listNodes),
		command[remote.Host](op.Spec{Name: "node.remove", Summary: "Forget a registered Node, and leave it running", Example: "maia node remove box"}, forgetNode),
		command[op.None](op.Spec{Name: "node.bridge", Summary: "Carry the API over standard input and output. --node runs it through ssh", Example: "maia node bridge"}, serveBridge),
		command[op.Node](op.Spec{
			Name: "node.upgrade", Summary: "Run the Node from a copy of another binary, or roll back if that is not healthy. node install runs it through ssh",
			Example: "maia node upgrade ./maia",
		}, upgradeNode),
	}
}

func registry() (remote.Registry, error) {
	dir, err := home.Locate()
	return remote.Registry{Home: dir}, err
}

// survey completes a Host from the registry and from its machine, and checks that it can be registered.
func (in hostInput) survey(ctx context.Context, program string) (known remote.Registry, host remote.Host, platform string, err error) {
	if known, err = registry(); err != nil {
		return known, host, "", err
	}
	former, _ := known.Named(in.Name) // a new one has none, and Check reports a list that cannot be read
	host = remote.Host{
		Name: in.Name, Destination: cmp.Or(in.Destination, former.Destination, in.Name), Home: cmp.Or(in.Home, former.Home), Program: cmp.Or(program, former.Program),
	}
	if err = known.Check(host); err == nil {
		platform, err = host.Survey(ctx)
	}
	return known, host, platform, cmp.Or(err, known.Check(host))
}

func registerNode(ctx context.Context, inv *invocation, in registerInput) error {
	known, host, _, err := in.survey(ctx, in.Program)
	if err != nil {
		return err
	} else if host.Program == "" {
		return op.Errorf(op.NotInstalled, "%s has no %s", host.Destination, cmp.Or(in.Program, "maia on its PATH")).
			Next("run `maia node install %s %s`, or give its path with --program", host.Name, host.Destination)
	}
	if _, err := host.Bridge(remote.Operator).Client.Call(ctx, op.NodeStatus, op.None{}); err != nil && !op.Is(err, op.NoNode) {
		return err
	}
	if err := known.Put(host); err != nil {
		return err
	}
	return show(inv, host, view.Registered)
}

func installNode(ctx context.Context, inv *invocation, in installInput) error {
	self, _ := os.Executable() // without it, the read says so
	binary, err := os.ReadFile(cmp.Or(in.Binary, self))
	if err != nil {
		return op.Errorf(op.NotFound, "the binary cannot be read: %v", err).Next("name one with --binary")
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(binary))
	if in.Digest != "" && !strings.EqualFold(strings.TrimPrefix(in.Digest, "sha256:"), digest) {
		return op.Errorf(op.Invalid, "the binary has the digest sha256:%s, and not the one that was given", digest).Next("get the file again")
	}
	known, host, platform, err := in.survey(ctx, "")
	if err != nil {
		return err
	} else if own := runtime.GOOS + "/" + runtime.GOARCH; in.Binary == "" && platform != own {
		return op.Errorf(op.Invalid, "this maia is for %s, and %s is %.40s", own, host.Destination, platform).Next("build one for it with GOOS and GOARCH, and give that with --binary")
	}
	preview := op.Preview{
		Operation: "node.install", Summary: "Install maia on " + host.Destination + ", and start or replace its Node",
		Details:      []op.Detail{{Label: "Name", Value: host.Name}, {Label: "Home", Value: host.Home}, {Label: "Platform", Value: platform}, {Label: "Digest", Value: "sha256:" + digest}},
		Confirmation: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, host, digest))), ExpiresAt: time.Now().Add(2 * time.Minute),
	}
	confirmation, err := inv.confirmation(func() (op.Preview, error) { return preview, nil })
	if err != nil {
		return err
	} else if confirmation != preview.Confirmation {
		return op.Errorf(op.Conflict, "the preview was of another binary or Node").Next("run it with --dry-run again")
	}
	running, err := host.Install(ctx, bytes.NewReader(binary), digest)
	if err == nil {
		err = known.Put(host)
	}
	if err != nil {
		return op.AsError(err).Within("%s", host.Name)
	}
	return show(inv, view.KnownNode{Host: host, Status: &running}, view.Installed)
}

func listNodes(ctx context.Context, inv *invocation, _ op.None) error {
	all, err := inv.everyNode(remote.Operator)
	if err != nil {
		return err
	}
	var page op.Page[view.KnownNode]
	for _, answer := range all.Each(ctx, func(ctx context.Context, member fleet.Fleet) (*op.Node, error) {
		status, err := member.Ask(ctx, op.NodeStatus, op.None{})
		return &status, err
	}) {
		host := remote.Host{Name: answer.Node}
		if bridge := inv.bridges[answer.Node]; bridge != nil {
			host = bridge.Host
		}
		page.Items = append(page.Items, view.KnownNode{Host: host, Status: answer.Result, Down: answer.Error})
	}
	return show(inv, page, view.Nodes)
}

func forgetNode(_ context.Context, inv *invocation, in forgetInput) error {
	known, err := registry()
	if err != nil {
		return err
	}
	host, err := known.Remove(in.Name)
	if err != nil {
		return err
	}
	return show(inv, host, func(s *screen.Screen, host remote.Host) {
		s.Line(screen.Plain.F("Forgot %s. Nothing on %s was changed.", host.Name, host.Destination))
	})
}

func serveBridge(ctx context.Context, inv *invocation, in bridgeInput) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	} else if inv.stdin.terminal || ownToken() != "" {
		return op.Errorf(op.BadUsage, "a bridge is for ssh to run, with no terminal and no MAIA_TOKEN").Next("on the other machine, run `maia node register`")
	}
	return remote.Serve(ctx, dir, in.Role, inv.stdin, os.Stdout)
}

func upgradeNode(ctx context.Context, inv *invocation, in upgradeInput) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, os.Interrupt) // it must not end between two Nodes
	running, err := daemon.Upgrade(ctx, dir, in.Binary, func() (op.Node, []string, error) {
		former, _ := query(ctx, inv, op.NodeStatus, op.None{}) // retiring it meets the same error
		flags, err := inv.retireNode(ctx)
		return former, flags, err
	})
	if err != nil {
		return err
	}
	return show(inv, running, view.Node)
}
