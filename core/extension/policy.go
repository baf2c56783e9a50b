package extension

import (
	"cmp"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/rule"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const maxPolicies = 32

var (
	upsertPolicy = store.SQL(`INSERT OR REPLACE INTO tool_policies (extension, name, forbids) VALUES (?, ?, ?)`)
	deletePolicy = store.SQL(`DELETE FROM tool_policies WHERE extension = ? AND name = ?`)
	policiesOf   = store.Select(`SELECT name, forbids FROM tool_policies WHERE extension = ?`,
		func(p *op.ToolPolicy) store.Columns { return store.Columns{&p.Name, &p.When} })
)

// Write is all that a policy sees.
type Write struct {
	Tool  string `expr:"tool"`
	Agent string `expr:"agent"`
	// Resource is in lower case, since a grant takes any.
	Resource  string         `expr:"resource"`
	Arguments map[string]any `expr:"arguments"`
	Paths     []string       `expr:"paths"`
}

func (s *Service) registerPolicies(r *registry.Registry) {
	r.Command(op.ToolForbid, func(c *journal.Change, _ admission.Principal, in op.ToolPolicyInput) (op.ToolPolicy, error) {
		i, err := s.Resolve(c.Tx, op.ExtensionRef{Extension: in.Extension})
		if _, invalid := rule.Compile[Write](in.When); cmp.Or(err, invalid) != nil {
			return op.ToolPolicy{}, cmp.Or(err, invalid)
		}
		upsertPolicy.Exec(c.Tx, i.ID, in.Name, in.When)
		if len(policiesOf.All(c.Tx, i.ID)) > maxPolicies {
			return op.ToolPolicy{}, op.Errorf(op.TooLarge, "an extension has at most %d policies", maxPolicies).Next("join some with ||")
		}
		c.Emit("policy.set", i.ID, in.Name)
		return op.ToolPolicy{Name: in.Name, When: in.When}, nil
	})
	r.Command(op.ToolPermit, func(c *journal.Change, _ admission.Principal, in op.ToolPolicyRef) (op.ToolPolicy, error) {
		i, err := s.Resolve(c.Tx, op.ExtensionRef{Extension: in.Extension})
		named := slices.DeleteFunc(policiesOf.All(c.Tx, i.ID), func(p op.ToolPolicy) bool { return !strings.EqualFold(p.Name, in.Name) })
		removed, unknown := store.Only(named, "policy", in.Name, "maia tool list "+i.Name)
		deletePolicy.Exec(c.Tx, i.ID, in.Name)
		c.Emit("policy.removed", i.ID, in.Name)
		return removed, cmp.Or(err, unknown)
	})
}

// HasPolicies reports whether CheckPolicies has anything to check.
func HasPolicies(tx *store.Tx, extension string) bool { return len(policiesOf.All(tx, extension)) > 0 }

// CheckPolicies refuses a write that a policy is true of, or fails on.
func CheckPolicies(tx *store.Tx, extension string, w Write) error {
	w.Resource = strings.ToLower(w.Resource)
	test := rule.Test(w)
	for _, policy := range policiesOf.All(tx, extension) {
		compiled, _ := rule.Compile[Write](policy.When) // it compiled when it was saved, and one that does not fails below
		if forbids, err := test(compiled); err != nil {
			return op.Errorf(op.Denied, "the policy %s failed, which forbids the write: %.200v", policy.Name, err).Next("the operator corrects it with `maia tool forbid`")
		} else if forbids {
			return op.Errorf(op.Denied, "the policy %s forbids this: %s", policy.Name, policy.When).Next("do without it, or tell the operator")
		}
	}
	return nil
}
