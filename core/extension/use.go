package extension

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/shape"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Use is one call of a tool that its caller may make.
type Use struct {
	Instance
	Spec op.ToolSpec
	Call op.ToolCall
	// Grant is what a Session calls under.
	Grant string
	// subject is the Session that it is for, if there is one.
	subject session.Work
}

// PlanUse checks a call against the grants, the tool's schema and the policies.
func (s *Service) PlanUse(tx *store.Tx, caller admission.Principal, in op.ToolRunInput) (u Use, err error) {
	var arguments map[string]op.JSON
	if in.Arguments != nil && json.Unmarshal(in.Arguments, &arguments) != nil {
		return u, op.Errorf(op.Invalid, "a tool's arguments are a JSON object").Next("put them between { and }")
	} else if arguments == nil {
		arguments = map[string]op.JSON{}
	}
	u.Instance, err = s.withTools(tx, in.ToolsRef)
	if caller.Session() != "" { // to which an extension that it cannot use looks like one that is not there
		err = u.bySession(tx, caller.Session(), in, arguments)
	} else if err == nil {
		err = u.byOperator(tx, caller, in)
	}
	if err != nil {
		return u, err
	}
	wanted, err := inputShape(u.Spec)
	if err == nil {
		err = wanted.Check(store.Encode(arguments))
	}
	if err != nil {
		return u, op.Errorf(op.Invalid, "the arguments do not fit %s: %v", in.Tool, err).Next("follow the tool's schema")
	}
	u.Call.Tool, u.Call.Arguments, u.Call.Session = in.Tool, store.Encode(arguments), u.subject.ID
	if !u.Spec.Writes {
		return u, nil
	}
	w := Write{Tool: in.Tool, Agent: agent.NameOf(tx, u.subject.Agent), Resource: text(arguments[u.Spec.Resource])}
	asksWhich := func(p op.ToolPolicy) bool { return strings.Contains(p.When, "resource") }
	if u.Spec.Resource != "" && w.Resource == "" && slices.ContainsFunc(policiesOf.All(tx, u.ID), asksWhich) {
		return u, op.Errorf(op.Invalid, "a policy depends on the %s, which the call leaves out", u.Spec.Resource).Next("name the %s", u.Spec.Resource)
	}
	return u, cmp.Or(json.Unmarshal(u.Call.Arguments, &w.Arguments), CheckPolicies(tx, u.ID, w))
}

func (u *Use) byOperator(tx *store.Tx, caller admission.Principal, in op.ToolRunInput) (err error) {
	if u.Spec, err = u.tool(in.Tool); err != nil || in.Session == "" {
		return err
	}
	head, err := session.Resolve(tx, caller, in.Session)
	u.subject = session.WorkOf(tx, head)
	if err == nil && !u.Principal().Reaches(head.Project) {
		return op.Errorf(op.Invalid, "%s was admitted for the Project %s, and the Session is in another", u.Name, u.ProjectName).
			Next("admit an instance for that one, with `maia extension admit %s --name NAME`", u.Manifest.Name)
	}
	return err
}

// bySession fills in the resource when the grant leaves no choice.
func (u *Use) bySession(tx *store.Tx, id string, in op.ToolRunInput, arguments map[string]op.JSON) error {
	u.subject = session.WorkOf(tx, session.Get(tx, id))
	granted := u.toolsOf(tx, u.subject)
	place := slices.IndexFunc(granted, func(t op.ExtensionTool) bool { return t.Name == in.Tool })
	if place < 0 || in.Session != "" {
		return op.Errorf(op.Denied, "the tool %.80q of %.80q is not granted to this Session's Agent", in.Tool, in.Extension).Next("ask the operator for `maia tool grant`")
	}
	tool := granted[place]
	if arguments[tool.Resource] == nil && len(tool.On) == 1 {
		arguments[tool.Resource] = store.Encode(tool.On[0])
	}
	resource := text(arguments[tool.Resource])
	if tool.Resource != "" && !hasFold(tool.On, resource) {
		return op.Errorf(op.Denied, "%s is not granted for the %s %.80q", in.Tool, tool.Resource, resource).Next("name one of: %s", strings.Join(tool.On, ", "))
	}
	u.Spec, u.Call.Turn = tool.ToolSpec, session.OutcomeOf(tx, u.subject.Active()).ID
	if u.Call.Turn == "" {
		return op.Errorf(op.Conflict, "the Session has no running turn").Next("call it during a turn")
	}
	u.Grant = strings.TrimSuffix(fmt.Sprintf("%s %s to the Agent %s on %s", u.Name, in.Tool, agent.NameOf(tx, u.subject.Agent), strings.ToLower(resource)), " on ")
	return nil
}

func text(value op.JSON) (decoded string) {
	_ = json.Unmarshal(value, &decoded) // what is not text names nothing
	return decoded
}

func inputShape(spec op.ToolSpec) (shape.Shape, error) {
	return shape.Compile("the tool's input", spec.Input)
}

// Proposal is the operator's preview of the call.
func (u Use) Proposal() admission.Proposal {
	p := admission.Proposal{
		Summary: u.Name + ": " + u.Spec.Summary,
		Binds:   []string{u.ID, u.Digest, u.subject.ID, strconv.FormatInt(u.subject.Revision, 10)},
	}
	if u.subject.ID != "" {
		p.Details = []op.Detail{{Label: "session", Value: u.subject.Title}, {Label: "branch", Value: u.subject.Branch}}
	}
	var arguments map[string]op.JSON
	_ = json.Unmarshal(u.Call.Arguments, &arguments) // it was encoded from one
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		p.Details = append(p.Details, op.Detail{Label: name, Value: cmp.Or(text(arguments[name]), string(arguments[name]))})
	}
	return p
}
