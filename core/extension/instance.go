// Package extension keeps the admitted extensions: what each was granted, its configuration and its state.
// It never learns how one runs.
package extension

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Package is one admitted version.
type Package struct {
	Digest string `json:"digest"`
	// Stored is the host's name for the copy that runs.
	Stored   string      `json:"stored"`
	Manifest op.Manifest `json:"manifest"`
}

// BuiltInDigest stands for the digest of whichever maia runs.
const BuiltInDigest = "built in"

// IsBuiltIn reports whether its program is maia itself.
func (p Package) IsBuiltIn() bool { return p.Digest == BuiltInDigest }

// Instance is one named use of a package. An upgrade or a rollback changes the package, and keeps the rest.
type Instance struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Package
	Previous *Package `json:"previous,omitzero"`

	Project     string `json:"project,omitzero"` // an ID
	ProjectName string `json:"project_name,omitzero"`
	AllProjects bool   `json:"all_projects,omitzero"`
	// Denied are the operations and origins that it does not get, whatever a manifest asks.
	Denied []string `json:"denied,omitzero"`
	// Allowed are the origins that the operator named.
	Allowed []string `json:"allowed,omitzero"`
	// Configured are those of its host_settings, by setting.
	Configured map[string]string `json:"configured,omitzero"`
	Listen     string            `json:"listen,omitzero"`
	Unconfined bool              `json:"unconfined,omitzero"`

	Config map[string]op.JSON `json:"config,omitzero"`
	// Secrets holds names in the secret store, never values.
	Secrets     map[string]string `json:"secrets,omitzero"`
	PollSeconds int               `json:"poll_seconds,omitzero"`

	Disabled bool `json:"disabled,omitzero"`
	// Crash is why a crash loop stopped it.
	Crash    *op.Error `json:"crash,omitzero"`
	Revision int64     `json:"revision"`
}

func record(i *Instance) store.Columns { return store.Columns{store.JSON(i)} }

var (
	upsert = store.SQL(`
		INSERT INTO extensions (id, name, record, event_cursor) VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record`)
	remove    = store.SQL(`DELETE FROM extensions WHERE id = ?`)
	byName    = store.Select(`SELECT record FROM extensions WHERE name = ?`, record)
	byIDRange = store.Select(`SELECT record FROM extensions WHERE id >= ? AND id < ? LIMIT 2`, record)
	all       = store.Select(`SELECT record FROM extensions ORDER BY name`, record)
)

// All lists the instances, by name.
func All(tx *store.Tx) []Instance { return all.All(tx) }

// Secrets lists the names of the secrets that are in use.
func Secrets(tx *store.Tx) (names []string) {
	for i := range all.Each(tx) {
		names = slices.AppendSeq(names, maps.Values(i.Secrets))
	}
	return names
}

// Copies lists the stored packages that are in use, or that a rollback would use.
func Copies(tx *store.Tx) (stored []string) {
	for i := range all.Each(tx) {
		stored = append(stored, i.Stored, cmp.Or(i.Previous, &i.Package).Stored)
	}
	return stored
}

// Operations are those that it may call.
func (i Instance) Operations() []string {
	asked := slices.Clone(i.Manifest.Operations)
	if i.Feeds() {
		asked = append(asked, op.EventIngest.Name)
	}
	return i.withoutDenied(asked)
}

// Hosts are the origins that it may fetch from.
func (i Instance) Hosts() []string {
	if !slices.Contains(i.Operations(), op.HTTPFetch.Name) {
		return nil
	}
	return i.withoutDenied(slices.Concat(i.Manifest.Hosts, i.Named()))
}

// Named are the origins that the operator chose, and that may therefore be private.
func (i Instance) Named() []string {
	named := slices.Clone(i.Allowed)
	for _, setting := range i.Manifest.HostSettings {
		if origin := i.Configured[setting]; origin != "" {
			named = append(named, origin)
		}
	}
	return named
}

func (i Instance) withoutDenied(asked []string) []string {
	slices.Sort(asked)
	return slices.DeleteFunc(slices.Compact(asked), func(grant string) bool { return slices.Contains(i.Denied, grant) })
}

// Recipients are the origins that an injected secret goes to. None gets it in the clear, but on this machine.
func (i Instance) Recipients(secret op.SecretSpec) []string {
	return slices.DeleteFunc(i.Hosts(), func(origin string) bool {
		_, unsafe := op.GatewayURL(origin)
		return secret.Use != op.Injected || unsafe != nil || len(secret.Hosts) > 0 && !slices.Contains(secret.Hosts, origin)
	})
}

// Feeds reports whether it has a source.
func (i Instance) Feeds() bool { return len(i.Manifest.Connector.Events) > 0 }

// NeedsProject reports whether anything that it does concerns a Project.
func (i Instance) NeedsProject() bool {
	return len(i.Manifest.Connector.Consumes) > 0 || i.Feeds() || len(i.Manifest.Tools) > 0 ||
		slices.ContainsFunc(i.Operations(), func(name string) bool { return !op.Named(name).OnlyCallers || strings.HasPrefix(name, "session.") })
}

// Principal is the instance as a caller.
func (i Instance) Principal() admission.Principal {
	p := admission.Principal{Role: op.ExtensionRole, Actor: i.ID, Operations: i.Operations()}
	if !i.AllProjects {
		p.Project = cmp.Or(i.Project, admission.NoProject)
	}
	return p
}

// Interval is how often it polls, or zero.
func (i Instance) Interval() time.Duration {
	if asked := i.Manifest.Connector.PollSeconds; asked > 0 {
		return time.Duration(cmp.Or(i.PollSeconds, asked)) * time.Second
	}
	return 0
}

// Stopped reports whether it is not to run until a person acts.
func (i Instance) Stopped() bool { return i.Disabled || i.Crash != nil }

// CheckReady says why the instance cannot run, if it cannot.
func (i Instance) CheckReady() error {
	switch {
	case i.Disabled:
		return op.Errorf(op.Unavailable, "the extension %s is disabled", i.Name).Next("run `maia extension enable %s`", i.Name)
	case i.Crash != nil:
		return op.Errorf(op.Unavailable, "the extension %s kept failing, and was stopped: %s", i.Name, i.Crash.Message).
			Next("read `maia extension logs %s`; then admit it again, roll it back, or run `maia extension enable %[1]s`", i.Name)
	}
	_, err := i.Settings()
	return err
}

// Changed is the result of a command on it.
func (i Instance) Changed() op.ExtensionChanged {
	changed := op.ExtensionChanged{ID: i.ID, Name: i.Name, Digest: i.Digest, URL: i.URL(), Revision: i.Revision}
	i.Crash = nil // its words are the extension's, which a receipt must not keep
	if err := i.CheckReady(); err != nil {
		changed.Lacks = op.AsError(err)
	}
	return changed
}
