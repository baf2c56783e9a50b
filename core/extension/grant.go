package extension

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	insertGrant = store.SQL(`INSERT OR IGNORE INTO tool_grants (extension, agent, tool, resource) VALUES (?, ?, ?, ?)`)
	deleteGrant = store.SQL(`DELETE FROM tool_grants WHERE extension = ? AND agent = ? AND tool = ? AND resource = ?`)
	grantsOf    = store.Select(`SELECT agent, tool, resource FROM tool_grants WHERE extension = ?1 AND (?2 = '' OR agent = ?2)`,
		func(g *op.GrantedTool) store.Columns { return store.Columns{&g.Agent, &g.Tool, &g.On} })
)

func (s *Service) registerGrants(r *registry.Registry) {
	r.Staged(op.ToolGrant, registry.Stages[op.ToolGrantInput, op.ToolGrantInput, op.Page[op.GrantedTool]]{
		Prepare: registry.AsGiven[op.ToolGrantInput], Propose: s.proposeGrants,
		Apply: func(c *journal.Change, _ admission.Principal, in op.ToolGrantInput) (op.Page[op.GrantedTool], error) {
			i, grants, err := s.planGrants(c.Tx, in)
			if err != nil {
				return op.Page[op.GrantedTool]{}, err
			}
			return i.changeGrants(c, insertGrant, "tool.granted", grants), nil
		},
	})
	r.Command(op.ToolRevoke, s.revokeGrants)
	r.Query(op.ToolList, func(tx *store.Tx, _ admission.Principal, in op.ToolsRef) (op.Tools, error) {
		i, err := s.withTools(tx, in)
		return op.Tools{Tools: i.Manifest.Tools, Grants: grantsOf.All(tx, i.ID, ""), Policies: policiesOf.All(tx, i.ID)}, err
	})
}

func (s *Service) withTools(tx *store.Tx, ref op.ToolsRef) (Instance, error) {
	i, err := s.Resolve(tx, op.ExtensionRef{Extension: ref.Extension})
	if err == nil && len(i.Manifest.Tools) == 0 {
		err = op.Errorf(op.Invalid, "%s declares no tools", i.Name).Next("see `maia extension list`")
	}
	return i, err
}

func (i Instance) tool(name string) (op.ToolSpec, error) {
	spec, declared := i.Manifest.Tools[name]
	if !declared {
		return spec, op.Errorf(op.NotFound, "%s has no tool %.80q", i.Name, name).Next("its tools: %s", listed(i.Manifest.Tools))
	}
	return spec, nil
}

func (s *Service) planGrants(tx *store.Tx, in op.ToolGrantInput) (i Instance, grants []op.GrantedTool, err error) {
	i, err = s.withTools(tx, in.ToolsRef)
	holder, unknown := agent.Name(tx, in.Agent)
	if err := cmp.Or(err, unknown); err != nil {
		return i, nil, err
	}
	names := in.Tool
	if len(names) == 0 {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(i.Manifest.Tools)), func(name string) bool {
			return i.Manifest.Tools[name].Explicit || i.Manifest.Tools[name].OperatorOnly
		})
	}
	for _, name := range names {
		switch spec, err := i.tool(name); {
		case err != nil:
			return i, nil, err
		case spec.OperatorOnly:
			return i, nil, op.Errorf(op.Invalid, "only the operator calls %s", name).Next("see `maia tool list %s`", i.Name)
		case spec.Resource == "":
			grants = append(grants, op.GrantedTool{Agent: holder, Tool: name})
		case len(in.On) == 0:
			return i, nil, op.Errorf(op.Invalid, "%s is granted for an exact %s", name, spec.Resource).Next("name each with --on")
		default:
			for _, resource := range in.On {
				if !isResource(spec, resource) {
					return i, nil, op.Errorf(op.Invalid, "%.80q cannot be a %s", resource, spec.Resource).Next("see its form with `maia tool list %s --json`", i.Name)
				}
				grants = append(grants, op.GrantedTool{Agent: holder, Tool: name, On: resource})
			}
		}
	}
	if grants == nil {
		err = op.Errorf(op.Invalid, "%s grants no tool unless it is named", i.Name).Next("see `maia tool list %s`", i.Name)
	}
	return i, grants, err
}

// isResource reports whether a tool's schema takes a text as its resource.
func isResource(spec op.ToolSpec, resource string) bool {
	wanted, err := inputShape(spec)
	return err == nil && wanted.Partial().Check(store.Encode(map[string]string{spec.Resource: resource})) == nil
}

func (s *Service) proposeGrants(tx *store.Tx, _ admission.Principal, in op.ToolGrantInput) (admission.Proposal, error) {
	i, grants, err := s.planGrants(tx, in)
	p := admission.Proposal{
		Summary: fmt.Sprintf("Let every Session of the Agent %s use these tools of %s, with nobody asked. Coordinators and orchestrators can start it too.", in.Agent, i.Name),
		Binds:   []string{i.ID, i.Digest},
	}
	for _, g := range grants {
		p.Details = append(p.Details, op.Detail{Label: g.Tool, Value: strings.TrimPrefix(g.On+": "+i.Manifest.Tools[g.Tool].Summary, ": ")})
	}
	return p, err
}

func (s *Service) revokeGrants(c *journal.Change, _ admission.Principal, in op.ToolGrantInput) (page op.Page[op.GrantedTool], err error) {
	i, err := s.Resolve(c.Tx, op.ExtensionRef{Extension: in.Extension})
	if err != nil {
		return page, err
	}
	among := func(wanted []string, value string) bool { return len(wanted) == 0 || hasFold(wanted, value) }
	ended := slices.DeleteFunc(grantsOf.All(c.Tx, i.ID, in.Agent), func(g op.GrantedTool) bool { return !among(in.Tool, g.Tool) || !among(in.On, g.On) })
	if len(ended) == 0 {
		return page, op.Errorf(op.NotFound, "the Agent %.80q has no such grant", in.Agent).Next("see `maia tool list %s`", i.Name)
	}
	return i.changeGrants(c, deleteGrant, "tool.revoked", ended), nil
}

func hasFold(list []string, value string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, value) })
}

// changeGrants returns what the Agent has afterwards.
func (i Instance) changeGrants(c *journal.Change, change *store.Statement, event string, grants []op.GrantedTool) op.Page[op.GrantedTool] {
	for _, g := range grants {
		change.Exec(c.Tx, i.ID, g.Agent, g.Tool, g.On)
	}
	session.RetireOfAgent(c.Tx, grants[0].Agent) // a list of tools is fixed at launch
	c.Emit(event, i.ID, grants[0].Agent)
	return op.Page[op.GrantedTool]{Items: grantsOf.All(c.Tx, i.ID, grants[0].Agent)}
}

// ToolsOf lists the tools that a Session has.
func ToolsOf(tx *store.Tx, work session.Work) (tools []op.ExtensionTool) {
	if work.Agent != 0 {
		for _, i := range All(tx) {
			tools = append(tools, i.toolsOf(tx, work)...)
		}
	}
	return tools
}

func (i Instance) toolsOf(tx *store.Tx, work session.Work) (tools []op.ExtensionTool) {
	if work.Agent == 0 || !i.Principal().Reaches(work.Project) {
		return nil
	}
	for _, g := range grantsOf.All(tx, i.ID, agent.NameOf(tx, work.Agent)) {
		spec, declared := i.Manifest.Tools[g.Tool]
		if !declared || spec.OperatorOnly || (spec.Resource == "") != (g.On == "") { // an upgrade has changed it
			continue
		}
		if len(tools) == 0 || tools[len(tools)-1].Name != g.Tool {
			tools = append(tools, op.ExtensionTool{Extension: i.Name, Name: g.Tool, ToolSpec: spec})
		}
		if last := &tools[len(tools)-1]; g.On != "" {
			last.On = append(last.On, g.On)
		}
	}
	return tools
}
