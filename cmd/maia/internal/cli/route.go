package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v3"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

// machineCommands work on a Node's machine rather than through its API, so ssh runs them there.
var machineCommands = []string{
	"setup", "doctor", "version", "worker", "node.start", "node.stop", "node.restart", "node.service", "node.upgrade", "node.bridge",
	"journal.verify", "backup.create", "backup.restore", "connection.login", "session.shell",
}

// registryCommands are about this machine's list of Nodes.
var registryCommands = []string{"node.register", "node.install", "node.list", "node.remove"}

// remoteExit ends a command that has run on another machine, and has said there all that it had to.
type remoteExit int

func (e remoteExit) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// mergesNodes reports whether the command takes --all-nodes.
func (c *Command) mergesNodes() bool {
	return fleet.Lists(&c.Spec) && op.Named(c.Name) != nil || slices.Contains([]string{"queue", "event.watch", "dashboard", "monitor"}, c.Name)
}

// route chooses the command's Node: the one that --node names, or else the one that an argument leads to.
func (inv *invocation) route(ctx context.Context, c *Command, parsed *urfave.Command) error {
	name, refs := parsed.String("node"), c.refs(parsed)
	inv.allNodes = c.mergesNodes() && parsed.Bool("all-nodes")
	switch {
	case parsed.IsSet("node") && name == "": // an empty variable must not send a command to the wrong Node
		return c.misused("--node needs a name")
	case name != "" && inv.allNodes:
		return c.misused("give --node or --all-nodes, not both")
	case name != "" && slices.Contains(registryCommands, c.Name):
		return c.misused("it works on this machine's list of Nodes, so it takes no --node")
	case ownToken() != "" && (inv.allNodes || name != "" && name != remote.Local):
		return op.Errorf(op.Denied, "MAIA_TOKEN is a credential for this machine's Node alone").Next("unset it to reach the others")
	case name == "" && !inv.allNodes && ownToken() == "" && slices.ContainsFunc(refs, fleet.Ref.Travels):
		all, err := inv.everyNode(remote.Operator)
		if err == nil {
			all, err = all.Holder(ctx, refs...)
		}
		inv.node.remote = inv.bridges[all.Name]
		return err
	}
	if inv.chosen = name != ""; name == "" || name == remote.Local {
		return nil
	}
	known, err := registry()
	if err != nil {
		return err
	}
	host, err := known.Named(name)
	if err == nil {
		inv.node.remote = host.Bridge(remote.Operator)
	}
	return err
}

// refs returns the text that the command line gives for each field.
func (c *Command) refs(parsed *urfave.Command) (refs []fleet.Ref) {
	arguments, rest, _ := c.assign(parsed.Args().Slice()) // binding reports a mistake
	for _, field := range c.Fields() {
		if field.Source == op.FromArgs {
			refs = append(refs, itemRefs(field, rest)...)
		}
		if field.Type.Kind() != reflect.String || field.Source == op.FromText {
			continue
		}
		if text := cmp.Or(arguments[field.Name], parsed.String(flagName(field))); text != "" {
			refs = append(refs, fleet.Ref{Field: field.Name, Value: text})
		}
	}
	return refs
}

// itemRefs makes each item of a list, such as sessions, a field of its own.
func itemRefs(list op.Field, items []string) []fleet.Ref {
	return mapped(items, func(item string) fleet.Ref { return fleet.Ref{Field: strings.TrimSuffix(list.Name, "s"), Value: item} })
}

// runOnHost has the other machine's maia run the command, with this terminal.
func (inv *invocation) runOnHost(ctx context.Context, c *Command, parsed *urfave.Command) error {
	args := append(strings.Fields(c.Words()), "--node="+remote.Local)
	for _, flag := range append(c.Flags(), GlobalFlags()...) {
		if flag.Name == "node" || !parsed.IsSet(flag.Name) {
			continue
		}
		values := []string{fmt.Sprint(parsed.Value(flag.Name))}
		if flag.Repeats {
			values = parsed.StringSlice(flag.Name)
		}
		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	}
	rest := parsed.Args().Slice()
	if fields := c.positionals(); len(rest) > 0 && len(fields) > 0 {
		var err error
		if rest[0], err = inv.target().Own(fleet.Ref{Field: fields[0].Name, Value: rest[0]}); err != nil {
			return err
		}
	}
	status, err := inv.node.remote.Run(ctx, inv.stdin.terminal && inv.out.Terminal(), slices.Concat(args, []string{"--"}, rest)...)
	return cmp.Or(err, error(remoteExit(status)))
}

// target is the command's Node, for its names.
func (inv *invocation) target() fleet.Fleet {
	if inv.node.remote == nil {
		return fleet.Fleet{}
	}
	return fleet.Fleet{Name: inv.node.remote.Name}
}

// here is the current folder, or nothing when the Node is on another machine.
func (inv *invocation) here() string {
	if inv.node.remote != nil {
		return ""
	}
	here, _ := os.Getwd() // without one, a Project has to be named
	return here
}

// everyNode merges this machine's Node with the registered ones. It connects to none yet.
func (inv *invocation) everyNode(role remote.Role) (fleet.Fleet, error) {
	known, err := registry()
	if err != nil {
		return fleet.Fleet{}, err
	}
	hosts, err := known.Hosts()
	members := []fleet.Fleet{inv.localFleet(known.Home, role)}
	members[0].Name, inv.bridges = remote.Local, map[string]*remote.Bridge{}
	for _, host := range hosts {
		if ownToken() == "" {
			inv.bridges[host.Name] = host.Bridge(role)
			member := remoteFleet(inv.bridges[host.Name])
			member.Silence = known.Silence(host.Name)
			members = append(members, member)
		}
	}
	return fleet.Merged(members...), err
}

func (inv *invocation) localFleet(dir home.Dir, role remote.Role) fleet.Fleet {
	if role == remote.Cockpit {
		return fleet.Fleet{Client: cockpitClient(dir), Shell: inv.surroundings()}
	}
	return fleet.Fleet{Client: inv.node.open, Shell: inv.surroundings()}
}

func remoteFleet(bridge *remote.Bridge) fleet.Fleet {
	return fleet.Fleet{Name: bridge.Name, Client: func() (*client.Client, error) { return bridge.Client, nil }}
}

// shownFleet is what a live view shows: the Node that was chosen, or else every one.
func (inv *invocation) shownFleet(role remote.Role) (fleet.Fleet, error) {
	if inv.node.remote != nil {
		return fleet.Merged(remoteFleet(inv.node.remote.Bridge(role))), nil
	}
	all, err := inv.everyNode(role)
	if err != nil || len(inv.bridges) > 0 && !inv.chosen {
		return all, err
	}
	inv.bridges = nil
	dir, err := home.Locate()
	return inv.localFleet(dir, role), err
}
