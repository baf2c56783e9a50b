package cli

import (
	"cmp"
	"context"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/service"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

type serviceAction string

// Values implements op.Enum.
func (serviceAction) Values() []string { return []string{"install", "uninstall"} }

type serviceInput struct {
	Action serviceAction `json:"action" cli:"arg" jsonschema:"what to do"`
}

func serviceCommand() *Command {
	return command[service.Service](op.Spec{
		Name: "node.service", Summary: "Have systemd or launchd start the Node after a reboot, or no longer", Example: "maia node service install",
	}, manageService)
}

// manageService hands running turns from the old Node to the new.
func manageService(ctx context.Context, inv *invocation, in serviceInput) error {
	dir, unlocated := home.Locate()
	self, unfound := daemon.Program(dir)
	if err := cmp.Or(unlocated, unfound); err != nil {
		return err
	}
	s, said := service.Of(dir), "Installed %s. The Node now starts at boot, with this shell's PATH."
	var err error
	if in.Action == "install" {
		err = s.Install(ctx, self, layout.Home{Dir: dir}.Stderr())
	} else {
		err, said = s.Uninstall(ctx), "Removed %s. The Node runs until it is stopped."
	}
	if err == nil {
		err = inv.replaceNode(ctx, dir)
	}
	if err != nil {
		return err
	}
	return show(inv, s, func(out *screen.Screen, _ service.Service) { out.Line(screen.Plain.F(said, s.File)) })
}
