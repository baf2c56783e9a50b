package cli

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/connectors"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/operations"
	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

type routineCreateInput struct {
	op.RoutineInput
	routineSource
}

type routineReviseInput struct {
	op.RoutineReviseInput
	routineSource
}

type routineSource struct {
	definitionFile
	Template string `json:"template,omitzero" jsonschema:"start from one that Maia ships, such as issue-to-pull-request"`
}

type routineRunInput struct {
	op.RoutineRef
	detachable
}

type nextInput struct {
	Cron     string `json:"cron" jsonschema:"five fields, or @daily and its kin"`
	Timezone string `json:"timezone,omitzero" jsonschema:"an IANA zone (default: this machine's)"`
	From     string `json:"from,omitzero" jsonschema:"list those after this time, in RFC 3339 (default: now)"`
	Count    int    `json:"count,omitzero" jsonschema:"how many (default 5)"`
}

func routineCommands() []*Command {
	return []*Command{
		command[op.RoutineSummary](*op.RoutineCreate.Spec, func(ctx context.Context, inv *invocation, in routineCreateInput) error {
			if err := in.readRoutine(&in.RoutineDefinition); err != nil {
				return err
			}
			return relayApproving(ctx, inv, op.RoutineCreate, in.RoutineInput, view.RoutineChanged("Created"))
		}),
		command[op.RoutineSummary](*op.RoutineRevise.Spec, func(ctx context.Context, inv *invocation, in routineReviseInput) error {
			if err := in.readRoutine(&in.RoutineDefinition); err != nil {
				return err
			}
			in.Replace = in.Replace || in.File+in.Template != ""
			return relayApproving(ctx, inv, op.RoutineRevise, in.RoutineReviseInput, view.RoutineChanged("Revised"))
		}),
		command[op.Page[op.RoutineSummary]](*op.RoutineAdmit.Spec, func(ctx context.Context, inv *invocation, in op.RoutineAdmitInput) error {
			return relayApproving(ctx, inv, op.RoutineAdmit, in, view.Routines)
		}),
		command[op.Fire](*op.RoutineRun.Spec, runRoutine),
		command[op.Page[time.Time]](op.Spec{
			Name: "routine.next", Summary: "Print when a cron line fires, with no Node", Example: "maia routine next --cron '0 8 * * 1-5' --timezone Europe/Paris",
		}, printFirings),
		viewed(op.RoutineList, view.Routines),
		viewed(op.RoutineShow, view.Routine),
		viewed(op.RoutineFires, view.Fires),
		viewed(op.RoutineAwait, view.Fire),
		viewed(op.RoutinePause, view.RoutineChanged("Paused")),
		viewed(op.RoutineResume, view.RoutineChanged("Resumed")),
		viewed(op.RoutineReject, view.RoutineChanged("Rejected the proposal for")),
		viewed(op.RoutineDisable, view.RoutineChanged("Disabled")),
	}
}

// readRoutine fills in from the file or the template what the flags have not set.
func (f routineSource) readRoutine(flags *op.RoutineDefinition) (err error) {
	var file operations.RoutineFile
	switch templates := connectors.Templates(); {
	case f.File+f.Template == "":
		return nil
	case f.Template == "":
		err = readJSONC(f.File, &file)
	case f.File != "":
		err = usageError("routine create", "give --file or --template, not both")
	case templates[f.Template] == nil:
		err = op.Errorf(op.NotFound, "there is no template %.80q", f.Template).Next("choose from: %s", strings.Join(slices.Sorted(maps.Keys(templates)), ", "))
	default:
		err = jsonc.Decode(f.Template, templates[f.Template], &file)
	}
	if err != nil {
		return err
	}
	set, err := wire.Marshal(*flags)
	whole, misnamed := file.Definition()
	*flags = whole
	return cmp.Or(err, misnamed, json.Unmarshal(set, flags))
}

func runRoutine(ctx context.Context, inv *invocation, in routineRunInput) error {
	fire, err := call(ctx, inv, op.RoutineRun, in.RoutineRef, inv.commandID)
	if err == nil && !in.Detach {
		err = inv.reconnecting(ctx, func() (err error) {
			tick := fire.Tick
			fire, err = query(ctx, inv, op.RoutineAwait, op.FireRef{Tick: tick})
			fire.Tick = tick
			return err
		})
	}
	switch {
	case err != nil:
		return err
	case fire.Run == "" && fire.State != op.FirePending && fire.State != op.FireEmpty:
		return op.Errorf(op.Failed, "tick %d is %s: %s", fire.Tick, fire.State, fire.Reason).Next("see `maia routine fires %s`", op.Quote(in.Routine))
	case fire.Run == "":
		return show(inv, fire, view.Fire)
	}
	run, err := inv.awaitRun(ctx, op.LedgerWaitInput{Run: fire.Run})
	if err != nil {
		return err
	}
	fire.State, fire.Reason = op.FireState(run.State), run.Summary
	return cmp.Or(show(inv, fire, func(s *screen.Screen, _ op.Fire) { view.Run(s, run) }), runError(run))
}

func printFirings(_ context.Context, inv *invocation, in nextInput) error {
	from, err := time.Parse(time.RFC3339, strings.ToUpper(cmp.Or(in.From, time.Now().Format(time.RFC3339))))
	if err != nil {
		return op.Errorf(op.Invalid, "%.40q is not a time in RFC 3339", in.From).Next("write it as in 2027-03-28T08:00:00+02:00")
	} else if in.Count > 100_000 {
		return op.Errorf(op.TooLarge, "the count is at most 100000").Next("ask for fewer")
	}
	times, err := operations.Firings(in.Cron, in.Timezone, from, cmp.Or(in.Count, 5))
	if err != nil {
		return err
	}
	return show(inv, op.Page[time.Time]{Items: times}, func(s *screen.Screen, _ op.Page[time.Time]) {
		for _, at := range times {
			s.Line(screen.Plain.Of(at.Format(time.RFC3339)))
		}
	})
}
