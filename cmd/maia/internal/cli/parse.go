package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v3"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// dispatch parses the command line and runs the command that it names.
func (inv *invocation) dispatch(ctx context.Context, args []string) error {
	commands := commandsUntil(strings.Join(args[:min(len(args), 2)], "."))
	if len(args) > 0 && args[0] == completeArg {
		inv.complete(ctx, commands, args[1:])
		return nil
	}
	if len(args) > 0 && args[0] == "help" {
		args = append([]string{"--help"}, args[1:]...)
	}
	words := beforeDashes(args)
	inv.json = slices.Contains(words, "--json") // a usage error may stop the parser before it gets that far

	urfave.HelpFlag = nil // help is an ordinary flag here, so that it comes from the same declarations
	root := inv.group("maia", "", commands)
	root.HideHelp, root.HideVersion = true, true
	root.ExitErrHandler = func(context.Context, *urfave.Command, error) {} // the default one exits the process
	root.Flags = append(parserFlags(GlobalFlags()), &urfave.BoolFlag{Name: "version", Local: true})
	// Only what the command line mentions is built.
	for _, c := range commands {
		noun, verb, nested := strings.Cut(c.Name, ".")
		if !slices.Contains(words, noun) {
			continue
		}
		if !nested {
			root.Commands = append(root.Commands, inv.leaf(noun, c))
			continue
		}
		if root.Command(noun) == nil {
			root.Commands = append(root.Commands, inv.group(noun, noun, commands))
		}
		if parent := root.Command(noun); slices.Contains(words, verb) {
			parent.Commands = append(parent.Commands, inv.leaf(verb, c))
		}
	}
	return root.Run(ctx, append([]string{"maia"}, args...))
}

// group is the program itself, when noun is empty, or one noun. It runs when no command under it matched.
func (inv *invocation) group(name, noun string, commands []*Command) *urfave.Command {
	return &urfave.Command{
		Name: name,
		OnUsageError: func(_ context.Context, parsed *urfave.Command, err error, _ bool) error {
			if parsed.Args().Present() { // the flag may be right for the command that was meant
				return unknownCommand(commands, noun, parsed.Args().First())
			}
			return flagError(err, noun, GlobalFlags())
		},
		Action: func(ctx context.Context, parsed *urfave.Command) error {
			switch {
			case parsed.Args().Present():
				return unknownCommand(commands, noun, parsed.Args().First())
			case parsed.Root().Bool("version"):
				return printVersion(ctx, inv, op.None{})
			case (inv.json || parsed.Bool("schema")) && !parsed.Bool("help"):
				return usageError(noun, "name a command: %s", strings.Join(namesUnder(commands, noun), ", "))
			}
			groupHelp(inv.out, commands, noun)
			return nil
		},
	}
}

func (inv *invocation) leaf(name string, c *Command) *urfave.Command {
	go wire.Prepare(c.Out)
	flags := c.Flags()
	return &urfave.Command{
		Name: name, Flags: parserFlags(flags), DisableSliceFlagSeparator: true,
		OnUsageError: func(_ context.Context, _ *urfave.Command, err error, _ bool) error {
			return flagError(err, c.Words(), append(flags, GlobalFlags()...))
		},
		Action: func(ctx context.Context, parsed *urfave.Command) error {
			inv.json, inv.yes = parsed.Bool("json") || c.Name == callName, parsed.Bool("yes")
			inv.dryRun, inv.confirmStdin = parsed.Bool("dry-run"), parsed.Bool("confirm-stdin")
			inv.commandID, inv.node.mayStart = parsed.String("command-id"), startsNode(&c.Spec)
			switch {
			case parsed.Bool("help"):
				commandHelp(inv.out, c)
				return nil
			case parsed.Bool("schema"):
				return inv.printSchemas(c, parsed.Args().First(), parsed.Bool("json"))
			}
			if err := inv.route(ctx, c, parsed); err != nil {
				return err
			} else if inv.node.remote != nil && slices.Contains(machineCommands, c.Name) {
				return inv.runOnHost(ctx, c, parsed)
			}
			input, err := inv.bind(ctx, c, parsed)
			if err = cmp.Or(err, checkCommandID(inv.commandID)); err != nil {
				return err
			}
			return c.run(ctx, inv, input)
		},
	}
}

func parserFlags(flags []Flag) []urfave.Flag {
	parsers := make([]urfave.Flag, len(flags))
	for i, flag := range flags {
		switch {
		case flag.Value == "":
			parsers[i] = &urfave.BoolFlag{Name: flag.Name, Aliases: strings.Fields(flag.Short)}
		case flag.Repeats:
			parsers[i] = &urfave.StringSliceFlag{Name: flag.Name}
		default:
			parsers[i] = &urfave.StringFlag{Name: flag.Name}
		}
	}
	return parsers
}

// checkCommandID refuses an ID that could not travel in a header.
func checkCommandID(id string) error {
	if len(id) > op.MaxCommandIDBytes || strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return op.Errorf(op.Invalid, "a command ID is one line of at most %d bytes", op.MaxCommandIDBytes).Next("give another --command-id")
	}
	return nil
}

// namesUnder lists the words that can follow a noun, or the program's name when noun is empty.
func namesUnder(commands []*Command, noun string) []string {
	var names []string
	for _, c := range commands {
		first, verb, _ := strings.Cut(c.Name, ".")
		if noun == "" {
			names = append(names, first)
		} else if first == noun && verb != "" {
			names = append(names, verb)
		}
	}
	return slices.Compact(names)
}
