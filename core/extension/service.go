package extension

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Service changes the extensions of one Node.
type Service struct {
	Key admission.Key
	// BuiltIn are the names that no instance may take.
	BuiltIn []string
	// Connectors are the names of the built-in connectors, and ManifestOf returns this binary's manifest of one.
	Connectors []string
	ManifestOf func(name string) (op.Manifest, error)
	// Enforced words the limits that this host really puts on an instance.
	Enforced func(Instance) []op.Detail
	// Publish gets every instance after each commit that changed one. It must not block.
	Publish func([]Instance)
}

// Token is an instance's credential. It is derived, so it is stored nowhere, and it ends with the package's digest.
func (s *Service) Token(i Instance) string {
	return "maia_extension_" + hex.EncodeToString(s.Key.Digest("extension", i.ID, i.Digest))
}

// Resolve finds an instance by its name or the start of its ID.
func (s *Service) Resolve(tx *store.Tx, ref op.ExtensionRef) (Instance, error) {
	if err := s.checkNotBuiltIn(ref.Extension); err != nil {
		return Instance{}, err.Next("see it with `maia executor list`")
	}
	matches := byName.All(tx, ref.Extension)
	if matches == nil {
		from, below := store.IDRange("extension", ref.Extension)
		matches = byIDRange.All(tx, from, below)
	}
	if name := strings.ToLower(ref.Extension); slices.Contains(s.Connectors, name) && len(byName.All(tx, name)) == 0 {
		return Instance{}, op.Errorf(op.NotFound, "%s is built in, and off until you admit it", name).Next("run `maia extension admit %s`", name).About(name)
	}
	found, err := store.Only(matches, "extension", ref.Extension, "maia extension list")
	return found, cmp.Or(err, store.CheckRevision(found.ID, ref.Revision, found.Revision))
}

func (s *Service) checkNotBuiltIn(name string) *op.Error {
	if slices.ContainsFunc(s.BuiltIn, func(taken string) bool { return strings.EqualFold(taken, name) }) {
		return op.Errorf(op.Conflict, "%s is built in, and changes only with maia itself", name)
	}
	return nil
}

// Resume hands the instances to a Node that has just started. The key may be another since a restore.
func (s *Service) Resume(c *journal.Change) error {
	for _, i := range All(c.Tx) {
		if err := s.upgrade(c, &i); err != nil {
			return err
		}
		s.enroll(c.Tx, i)
	}
	s.publish(c.Tx)
	return nil
}

// upgrade gives a built-in connector the manifest of the binary that now runs it.
func (s *Service) upgrade(c *journal.Change, i *Instance) error {
	if !i.IsBuiltIn() {
		return nil
	}
	current, err := s.ManifestOf(i.Manifest.Name)
	if err != nil || bytes.Equal(store.Encode(current), store.Encode(i.Manifest)) { // one that is gone fails to start, and says so
		return nil
	}
	i.Manifest = current
	i.Revision = s.save(c, *i, "extension.upgraded").Revision
	return i.putSource(c)
}

// Change applies an edit to one instance, and announces it as an event of this type.
func (s *Service) Change(c *journal.Change, ref op.ExtensionRef, event string, edit func(*Instance) error) (op.ExtensionChanged, error) {
	i, err := s.Resolve(c.Tx, ref)
	if err == nil {
		err = edit(&i)
	}
	if err != nil {
		return op.ExtensionChanged{}, err
	}
	return s.save(c, i, event), nil
}

func (s *Service) save(c *journal.Change, i Instance, event string) op.ExtensionChanged {
	i.Revision++
	upsert.Exec(c.Tx, i.ID, i.Name, store.Encode(i), journal.EventChain.Last(c.Tx).Seq)
	s.enroll(c.Tx, i)
	session.RetireUsing(c.Tx, i.Name)
	c.Emit(event, i.ID, i.Digest)
	s.publish(c.Tx)
	return i.Changed()
}

func (s *Service) enroll(tx *store.Tx, i Instance) {
	if i.Stopped() {
		admission.Revoke(tx, i.ID)
	} else {
		admission.Enroll(tx, i.Principal(), s.Token(i))
	}
}

func (s *Service) publish(tx *store.Tx) {
	instances := All(tx)
	tx.After(func() { s.Publish(instances) })
}

// Register serves the operations that need no I/O.
func (s *Service) Register(r *registry.Registry) {
	toggle := func(o op.Op[op.ExtensionRef, op.ExtensionChanged], event string, disabled bool) {
		r.Command(o, func(c *journal.Change, _ admission.Principal, ref op.ExtensionRef) (op.ExtensionChanged, error) {
			return s.Change(c, ref, event, func(i *Instance) error {
				i.Disabled, i.Crash = disabled, nil
				return nil
			})
		})
	}
	toggle(op.ExtensionDisable, "extension.disabled", true)
	toggle(op.ExtensionEnable, "extension.enabled", false)
	r.Command(op.ExtensionRevoke, func(c *journal.Change, _ admission.Principal, in op.ExtensionRevokeInput) (op.ExtensionChanged, error) {
		return s.Change(c, in.ExtensionRef, "extension.narrowed", func(i *Instance) error { return i.deny(in.Grant) })
	})
	r.Query(op.StateGet, getState)
	r.Query(op.StateList, listState)
	r.Command(op.StatePut, putState)
	s.registerGrants(r)
	s.registerPolicies(r)
}

// ProposeRemoval says what a removal would delete.
func (s *Service) ProposeRemoval(tx *store.Tx, _ admission.Principal, ref op.ExtensionRef) (admission.Proposal, error) {
	i, err := s.Resolve(tx, ref)
	proposal := admission.Proposal{
		Summary: "Remove the extension " + i.Name + ", with its configuration, secrets, state and log.",
		Details: []op.Detail{{Label: "package", Value: i.title()}}, Binds: []string{i.ID, i.Digest},
	}
	fed, found := source.Of(tx, i.ID)
	proposal.Details = append(proposal.Details, source.Stranded(tx, fed.ID, i.ID)...)
	if err == nil && found {
		proposal.Details = append(proposal.Details, op.Detail{Label: "also", Value: "the source " + fed.Name + ", with its events"})
	}
	return proposal, cmp.Or(err, checkUnused(tx, i))
}

func checkUnused(tx *store.Tx, i Instance) error {
	if account, used := connection.Default(tx, i.Name); used {
		return op.Errorf(op.Conflict, "the Connection %s uses the executor %s", account.Name, i.Name).
			Next("run `maia connection remove %s` first, or `maia extension disable %s`", account.Name, i.Name)
	}
	return nil
}

// Remove deletes an instance, and returns it so that the host deletes its secrets and files.
func (s *Service) Remove(c *journal.Change, ref op.ExtensionRef) (Instance, error) {
	i, err := s.Resolve(c.Tx, ref)
	if err != nil {
		return i, err
	}
	if fed, found := source.Of(c.Tx, i.ID); found {
		source.Remove(c, fed)
	}
	remove.Exec(c.Tx, i.ID)
	admission.Revoke(c.Tx, i.ID)
	c.Emit("extension.removed", i.ID, i.Digest)
	s.publish(c.Tx)
	return i, nil
}
