package extension

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Admission is a package that is about to be an instance's: a new one, an upgrade or a rollback.
type Admission struct {
	Package
	op.AdmissionTerms
	// Scope is the Project that the terms name, and Here the one that the caller stands in. Neither need be registered.
	Scope, Here *op.Project
	// FreeAddress is where it listens if neither the terms nor an earlier admission say.
	FreeAddress string
	// Revision is the one that a rollback was planned at.
	Revision int64
}

// Plan returns the instance as it is, if there is one, and as it would be.
func (s *Service) Plan(tx *store.Tx, a Admission) (before *Instance, after Instance, err error) {
	name := cmp.Or(a.Name, a.Manifest.Name)
	if taken := s.checkNotBuiltIn(name); taken != nil {
		return nil, after, taken.Next("give this one another name with --name")
	}
	after, found := byName.Find(tx, name)
	if !found {
		after.Name = name
	} else if before = new(byName.One(tx, name)); before.Digest != a.Digest {
		after.Previous = &before.Package
	}
	after.Package, after.Crash = a.Package, nil
	after.AllProjects = a.AllProjects || after.AllProjects && a.Scope == nil
	if !found && a.Scope == nil && a.IsBuiltIn() && !after.Feeds() { // it serves the whole Node
		after.AllProjects = true
	}
	after.Unconfined = after.Unconfined || a.Unconfined
	if a.Manifest.Connector.Listen != "" {
		after.Listen = cmp.Or(a.Listen, after.Listen, a.FreeAddress)
	} else if a.Listen != "" {
		return nil, after, op.Errorf(op.Invalid, "%s has no listener", a.Manifest.Name).Next("leave out --listen")
	}
	for _, grant := range a.Allow {
		err = cmp.Or(err, after.allow(grant))
	}
	for _, grant := range a.Deny {
		err = cmp.Or(err, after.deny(grant))
	}
	if scope := a.scope(after); scope != nil {
		known, _ := project.At(tx, scope.Path, scope.GitDir)
		after.Project, after.ProjectName = cmp.Or(known.ID, scope.Path), cmp.Or(known.Name, filepath.Base(scope.Path))
	}
	return before, after, cmp.Or(err, store.CheckRevision(after.ID, a.Revision, after.Revision), checkFits(tx, before, after))
}

// scope is the Project that the admission gives an instance, or nil when it keeps its own or needs none.
func (a Admission) scope(i Instance) *op.Project {
	if a.Scope == nil && i.Project == "" && i.NeedsProject() && (i.Feeds() || !i.AllProjects) {
		return a.Here
	}
	return a.Scope
}

func checkFits(tx *store.Tx, before *Instance, after Instance) error {
	switch {
	case after.Project == "" && (after.Feeds() || after.NeedsProject() && !after.AllProjects):
		return op.Errorf(op.Invalid, "%s works on a Project, and this folder is in none", after.Manifest.Name).Next("name one with --project")
	case before == nil && len(All(tx)) >= op.MaxExtensions:
		return op.Errorf(op.Full, "a Node has at most %d extensions", op.MaxExtensions).Next("remove one from `maia extension list`")
	case before != nil && before.Manifest.Is(op.ExecutorKind) && !after.Manifest.Is(op.ExecutorKind):
		return checkUnused(tx, after)
	case after.Feeds() && source.CheckFree(tx, after.Name, after.ID) != nil:
		return op.Errorf(op.Conflict, "a connector's source takes its name, and there is a source called %q", after.Name).Next("choose another with --name")
	}
	return nil
}

// allow undoes a denial, or adds an origin.
func (i *Instance) allow(grant string) error {
	if origin, err := op.ExactOrigin(grant); err == nil && slices.Contains(i.Manifest.Operations, op.HTTPFetch.Name) {
		grant, i.Allowed = origin, append(without(i.Allowed, origin), origin)
	} else if err != nil && strings.Contains(grant, "/") {
		return err
	} else if !slices.Contains(i.Denied, grant) && !slices.Contains(i.Operations(), grant) {
		return op.Errorf(op.Invalid, "the manifest does not ask for %.80q, so it cannot be allowed", grant).
			Next("--allow takes an operation that was denied or, with http.fetch, an origin such as https://api.example.com")
	}
	i.Denied = without(i.Denied, grant)
	return nil
}

func (i *Instance) deny(grant string) error {
	if origin, err := op.ExactOrigin(grant); err == nil {
		grant = origin
	}
	if held := slices.Concat(i.Operations(), i.Manifest.Hosts, i.Named()); !slices.Contains(held, grant) && !slices.Contains(i.Denied, grant) {
		return op.Errorf(op.Invalid, "%s does not ask for %.80q", i.Name, grant).Next("it asks for: %s", cmp.Or(strings.Join(held, ", "), "nothing"))
	}
	i.Allowed, i.Denied = without(i.Allowed, grant), append(without(i.Denied, grant), grant)
	return nil
}

func without(list []string, entry string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(other string) bool { return other == entry })
}

// Admit makes the package the instance's, and brings its source in line.
func (s *Service) Admit(c *journal.Change, a Admission) (changed op.ExtensionChanged, err error) {
	before, i, err := s.Plan(c.Tx, a)
	if err != nil {
		return changed, err
	}
	if filepath.IsAbs(i.Project) { // its first use registers it
		registered, err := project.Add(c, *cmp.Or(a.Scope, a.Here))
		if err != nil {
			return changed, err
		}
		i.Project, i.ProjectName = registered.ID, registered.Name
	}
	if before == nil {
		i.ID = store.NewID("extension")
	}
	if err := i.putSource(c); err != nil {
		return changed, err
	}
	if before != nil && len(before.Manifest.Connector.Consumes) == 0 { // it starts with what comes next, as a new one does
		SetEventCursor(c.Tx, i.ID, journal.EventChain.Last(c.Tx).Seq)
	}
	return s.save(c, i, "extension.admitted"), nil
}

func (i Instance) putSource(c *journal.Change) (err error) {
	if i.Feeds() {
		fed, _ := source.Of(c.Tx, i.ID)
		fed.Name, fed.Extension, fed.ProjectID, fed.SourceSpec = i.Name, i.ID, i.Project, i.Manifest.Connector.SourceSpec
		_, err = source.Put(c, fed)
	}
	return err
}

// Rollback plans the admission of the package that an instance had before.
func (s *Service) Rollback(tx *store.Tx, ref op.ExtensionRef) (Admission, error) {
	i, err := s.Resolve(tx, ref)
	if err == nil && i.Previous == nil {
		err = op.Errorf(op.Conflict, "%s has had no other package", i.Name).Next("admit the one that you want with `maia extension admit`")
	}
	if err != nil {
		return Admission{}, err
	}
	return Admission{Package: *i.Previous, Name: i.Name, Revision: i.Revision}, nil
}
