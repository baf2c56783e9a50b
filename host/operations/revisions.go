package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/routine"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
)

// RoutineFile is the JSONC form of a Routine.
type RoutineFile struct {
	jsonc.Header
	Schema string `json:"schema,omitzero" jsonschema:"maia.routine.v1"`
	op.RoutineDefinition
}

// Definition refuses a file of another format.
func (f RoutineFile) Definition() (op.RoutineDefinition, error) {
	if f.Schema != "" && !strings.EqualFold(f.Schema, op.RoutineFormat) {
		return f.RoutineDefinition, op.Errorf(op.Invalid, "the schema %.40q is not one that this Maia reads", f.Schema).Next("write %s", op.RoutineFormat)
	}
	return f.RoutineDefinition, nil
}

// planRevision checks definitions as a firing would, so that nobody confirms one that cannot run.
func (h routineHandlers) planRevision(ctx context.Context, caller admission.Principal, ref string, shell op.Surroundings, wanted map[string]op.RoutineDefinition) (v revision, err error) {
	if v.project, err = h.identifyRef(ctx, caller, ref); err != nil {
		return v, err
	}
	v.terms = map[string]routine.Terms{}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		terms := routine.Terms{RoutineDefinition: wanted[name], Shell: slices.DeleteFunc(slices.Clone(shell.Shell), func(variable string) bool {
			key, _, _ := strings.Cut(variable, "=")
			return slices.Contains(op.UserVariables, key) || slices.Contains(op.SourceVariables, key) // a mirror's address may hold a password
		})}
		if err := h.checkTerms(ctx, caller, v.project, name, &terms); err != nil {
			return v, op.AsError(err).Within("the Routine %s", name)
		}
		v.terms[name] = terms
	}
	return v, nil
}

func (h routineHandlers) checkTerms(ctx context.Context, caller admission.Principal, within op.Project, name string, terms *routine.Terms) error {
	if text := string(store.Encode(terms.RoutineDefinition)); h.Mask.Apply(text) != text {
		return op.Errorf(op.Invalid, "it holds one of the Node's secrets").Next("leave that out")
	} else if err := cmp.Or(op.ValidateName(name), routine.Check(terms.RoutineDefinition)); err != nil {
		return err
	}
	_, err := h.Store.Read(ctx, func(tx *store.Tx) (_ op.None, err error) {
		known, _ := project.At(tx, within.Path, within.GitDir)
		h.unwatched = known.Path == within.Path // as in a firing, which spares a walk of the checkout
		if terms.Gate != "" {
			gate, unknown := h.gates.Service.Resolve(tx, op.ExtensionRef{Extension: terms.Gate})
			if terms.GateID, err = gate.ID, unknown; err == nil && !gate.Manifest.Is(op.GateKind) {
				err = op.Errorf(op.Invalid, "the extension %s is not a gate", gate.Name).Next("see `maia extension list`")
			} else if err == nil && gate.Project != "" && gate.Project != known.ID {
				err = op.Errorf(op.Invalid, "the gate %s was admitted for the Project %s", gate.Name, gate.ProjectName).Next("admit another instance of it for this one")
			}
		}
		return op.None{}, cmp.Or(err, terms.BindSource(tx, known.ID))
	})
	if err == nil {
		_, err = h.planSteps(ctx, caller, within.Path, name, *terms)
	}
	return err
}

func (h routineHandlers) planSteps(ctx context.Context, caller admission.Principal, projectRef, name string, terms routine.Terms) (delegation, error) {
	in := op.LedgerStartInput{Project: projectRef, Plan: terms.Plan(name), Shell: terms.Shell}
	return h.preparePlan(ctx, caller, in)
}

func (h routineHandlers) planRevise(ctx context.Context, caller admission.Principal, in op.RoutineReviseInput) (revision, error) {
	old, err := h.findRoutine(ctx, caller, op.RoutineRef{Routine: in.Name, InProject: in.InProject})
	if err != nil {
		return revision{}, err
	}
	kept := old.RoutineDefinition
	if in.Replace {
		kept, in.Unset = op.RoutineDefinition{}, nil
	}
	d, err := store.Revise(kept, in.RoutineDefinition, in.Unset)
	if err != nil {
		return revision{}, op.AsError(err).Within("the Routine %s", old.Name).Next("see `maia routine show %s`", old.Name)
	}
	v, unfit := h.planRevision(ctx, caller, old.ProjectID, in.Surroundings, map[string]op.RoutineDefinition{old.Name: d})
	if unfit == nil && old.State == op.RoutineActive && reflect.DeepEqual(v.terms[old.Name], old.Terms) {
		unfit = op.Errorf(op.Invalid, "that changes nothing in the Routine %s", old.Name).Next("see what it has with `maia routine show %s`", old.Name)
	}
	return v, unfit
}

// planAdmission gathers the agents' proposals, and the checkout's files that differ from what was admitted.
func (h routineHandlers) planAdmission(ctx context.Context, caller admission.Principal, in op.RoutineAdmitInput) (revision, error) {
	within, err := h.identifyRef(ctx, caller, in.Project)
	if err != nil {
		return revision{}, err
	}
	files, err := readRoutines(within.Path, in.Name)
	if err != nil {
		return revision{}, err
	}
	wanted, err := h.Store.Read(ctx, func(tx *store.Tx) (map[string]op.RoutineDefinition, error) {
		known, _ := project.At(tx, within.Path, within.GitDir)
		wanted := routine.Proposals(tx, known.ID)
		for name, d := range files {
			if old, found := routine.Find(tx, known.ID, name); !found || old.Revision == 0 || !reflect.DeepEqual(old.RoutineDefinition, d) {
				wanted[cmp.Or(old.Name, name)] = d
			}
		}
		return wanted, nil
	})
	maps.DeleteFunc(wanted, func(name string, _ op.RoutineDefinition) bool { return !strings.EqualFold(cmp.Or(in.Name, name), name) })
	if err != nil || len(wanted) == 0 {
		return revision{}, cmp.Or[error](err, op.Errorf(op.NotFound, "no new or changed Routine waits to be admitted").Next("write one as %s/NAME.jsonc", routineFolder))
	}
	return h.planRevision(ctx, caller, in.Project, in.Surroundings, wanted)
}

func readRoutines(checkout, only string) (map[string]op.RoutineDefinition, error) {
	const most = 2 << 20
	entries, err := os.ReadDir(filepath.Join(checkout, routineFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, op.Errorf(op.Invalid, "cannot read %s: %v", routineFolder, err).Next("make it a folder of .jsonc files")
	}
	definitions := map[string]op.RoutineDefinition{}
	for _, entry := range entries {
		suffix, path := filepath.Ext(entry.Name()), filepath.Join(routineFolder, entry.Name())
		name := strings.TrimSuffix(entry.Name(), suffix)
		if !slices.Contains([]string{".jsonc", ".json"}, strings.ToLower(suffix)) || strings.HasPrefix(name, ".") || !strings.EqualFold(cmp.Or(only, name), name) {
			continue
		}
		text, err := projectconfig.ReadWithin(checkout, path, most+1)
		if err != nil || len(text) > most {
			return nil, op.Errorf(op.Invalid, "cannot read %s: %v", path, cmp.Or(err, errors.New("it is over 2 MiB"))).Next("make it an ordinary file in the repository")
		}
		var file RoutineFile
		if err := jsonc.Decode(path, text, &file); err != nil {
			return nil, err
		}
		if definitions[name], err = file.Definition(); err != nil {
			return nil, op.AsError(err).Within("%s", path)
		}
	}
	return definitions, nil
}

func proposeRevision(tx *store.Tx, _ admission.Principal, v revision) (admission.Proposal, error) {
	known, _ := project.At(tx, v.project.Path, v.project.GitDir)
	p := admission.Proposal{Summary: "Let this start agents in " + v.project.Path + " with nobody asked.", Binds: []string{v.project.Path}}
	for _, name := range slices.Sorted(maps.Keys(v.terms)) {
		old, found := routine.Find(tx, known.ID, name)
		if found && v.fresh {
			return p, op.Errorf(op.Conflict, "the Project already has a Routine called %q", old.Name).Next("change it with `maia routine revise %s`", old.Name)
		}
		v.terms[name].Describe(&p, name, tx.Now)
		if old.Revision > 0 {
			p.Details = append(p.Details, op.Detail{Label: "REPLACES", Value: fmt.Sprintf("revision %d, which runs on: %s", old.Revision, old.Summary().Trigger)})
		}
		p.Binds = append(p.Binds, strconv.FormatInt(old.Revision, 10))
	}
	return p, nil
}

func (v revision) save(c *journal.Change) (page op.Page[op.RoutineSummary], err error) {
	registered, err := addProject(c, v.project)
	if err != nil {
		return page, err
	}
	for _, name := range slices.Sorted(maps.Keys(v.terms)) {
		page.Items = append(page.Items, routine.Save(c, registered.ID, name, v.terms[name]).Summary())
	}
	return page, nil
}
