package extension

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Propose words an admission: all that the instance could do and, for an upgrade, what is new in that.
func (s *Service) Propose(tx *store.Tx, a Admission) (admission.Proposal, error) {
	a.FreeAddress = "" // another is found for the confirmed call
	before, after, err := s.Plan(tx, a)
	if err != nil {
		return admission.Proposal{}, err
	}
	summary := fmt.Sprintf("Admit %s as the extension %s.", after.title(), after.Name)
	details := []op.Detail{{Label: "digest", Value: after.Digest}, {Label: "it says", Value: after.Manifest.Summary}}
	if before != nil {
		summary = fmt.Sprintf("Change the extension %s from %s to %s. It keeps its configuration, secrets and state.", after.Name, before.title(), after.title())
	}
	details = append(details, s.Terms(after)...)
	if before != nil {
		details = append(details,
			op.Detail{Label: "WIDENS", Value: cmp.Or(strings.Join(widened(*before, after), "\n"), "nothing")},
			op.Detail{Label: "used by", Value: dependents(tx, *before)})
		if _, lacks := after.Settings(); lacks != nil {
			details = append(details, op.Detail{Label: "will wait", Value: lacks.Error()})
		}
	}
	return admission.Proposal{Summary: summary, Details: details, Binds: []string{after.ID, after.Project, string(store.Encode(details))}}, nil
}

func (i Instance) title() string { return i.Manifest.Name + " " + i.Manifest.Version }

// Terms is all that an instance may do, in plain words.
func (s *Service) Terms(i Instance) (terms []op.Detail) {
	for _, term := range append(i.rights(), s.Enforced(i)...) {
		if last := len(terms) - 1; last >= 0 && terms[last].Label == term.Label {
			terms[last].Value += "\n" + term.Value
		} else {
			terms = append(terms, term)
		}
	}
	return terms
}

// rights has one entry for each thing that can be granted, so that two lists can be compared.
func (i Instance) rights() (rights []op.Detail) {
	add := func(label, format string, args ...any) {
		rights = append(rights, op.Detail{Label: label, Value: fmt.Sprintf(format, args...)})
	}
	for _, kind := range i.Manifest.Kinds {
		add("runs as", "%s, in the %s runtime", kind, i.Manifest.Runtime)
	}
	switch {
	case !i.Manifest.TakesCalls():
	case i.AllProjects:
		add("scope", "every Project")
	case i.Project != "":
		add("scope", "the Project %s", i.ProjectName)
	default:
		add("scope", "no Project")
	}
	for _, name := range i.Operations() {
		add("may call", "%s: %s", name, op.Named(name).Summary)
	}
	if granted := i.Operations(); slices.Contains(granted, op.SessionCreate.Name) || slices.Contains(granted, op.SessionSend.Name) || slices.Contains(granted, op.MessageSend.Name) {
		add("may spend", "your tokens, by putting agents to work on any Connection")
	}
	for _, origin := range i.Hosts() {
		if slices.Contains(i.Named(), origin) {
			add("may fetch", "%s, even at a private address", origin)
		} else {
			add("may fetch", "%s", origin)
		}
	}
	for _, setting := range i.Manifest.HostSettings {
		add("may fetch", "from the host that you set in %s", setting)
	}
	if i.Manifest.Downloads {
		add("may fetch", "a download from any public host that one of these redirects to")
	}
	for _, name := range slices.Sorted(maps.Keys(i.Manifest.Tools)) {
		add("offers tools", "%s: %s", name, i.Manifest.Tools[name].Summary)
	}
	for _, name := range slices.Sorted(maps.Keys(i.Manifest.Secrets)) {
		secret := i.Manifest.Secrets[name]
		if secret.Use == op.Revealed {
			add("secrets", "%s is revealed: the extension reads it", name)
			continue
		}
		add("secrets", "%s is injected, unseen, as the header %s to %s", name, secret.Header, cmp.Or(strings.Join(i.Recipients(secret), ", "), "no host"))
	}
	return slices.Concat(rights, i.commandRights(), i.dutiesAndDenials())
}

func (i Instance) dutiesAndDenials() (rights []op.Detail) {
	add := func(label, value string) { rights = append(rights, op.Detail{Label: label, Value: value}) }
	connector := i.Manifest.Connector
	if connector.Listen != "" {
		add("listens on", i.listenerTerms())
	}
	if i.Interval() > 0 {
		add("polls", "every "+i.Interval().String()+", and sooner while it pages through a list")
	}
	for _, name := range slices.Sorted(maps.Keys(connector.Events)) {
		add("gives events", name+", to the Project "+i.ProjectName)
	}
	for _, pattern := range connector.Consumes {
		add("reads events", pattern)
	}
	if i.Manifest.Is(op.ExecutorKind) {
		add("as executor", "for each Session that you start with it: the worktree, the prompts, the Connection's key,\na worker's operations, and the whole network")
	}
	if i.Manifest.Is(op.PlacementKind) {
		add("as placement", "for each Session that you place with it, it chooses the machine that gets the repository,\nthe prompts and the Connection's key")
	}
	if agent := i.Manifest.Executor.Agent; agent != "" {
		add("drives", agent+", once you have approved that")
	}
	for _, grant := range i.Denied {
		add(deniedLabel, grant)
	}
	return rights
}

const deniedLabel = "denied"

func widened(before, after Instance) (changes []string) {
	if before.Manifest.Name != after.Manifest.Name {
		changes = append(changes, "another package gets the secrets and the state of "+before.Manifest.Name)
	}
	if before.Project != "" && before.Project != after.Project && after.Feeds() {
		changes = append(changes, "the events that its source has stored move to the Project "+after.ProjectName)
	}
	held := before.rights()
	for _, right := range after.rights() {
		narrower := right.Label == deniedLabel || right.Label == "scope" && before.AllProjects || right.Label == "polls" && before.Interval() > 0 && after.Interval() > before.Interval()
		if !narrower && !slices.Contains(held, right) {
			changes = append(changes, right.Label+": "+right.Value)
		}
	}
	was, is := before.limits(), after.limits()
	for _, name := range slices.Sorted(maps.Keys(is)) {
		if is[name] > was[name] && was[name] > 0 {
			changes = append(changes, fmt.Sprintf("%s: from %d to %d", name, was[name], is[name]))
		}
	}
	if after.Unconfined && !before.Unconfined {
		changes = append(changes, "it may run unconfined")
	}
	return changes
}

func (i Instance) limits() map[string]int {
	limits, connector := i.Manifest.Effective(), i.Manifest.Connector
	return map[string]int{
		"seconds": limits.Seconds, "mebibytes": limits.Mebibytes, "concurrency": limits.Concurrency, "max_request_bytes": int(i.MaxRequestBytes()),
		"max_bytes": cmp.Or(connector.MaxBytes, op.DefaultEventBytes), "per_minute": cmp.Or(connector.PerMinute, op.DefaultEventsPerMinute),
	}
}

// MaxRequestBytes is the largest body that its listener takes.
func (i Instance) MaxRequestBytes() int64 { return cmp.Or(i.Manifest.Connector.MaxRequestBytes, 1<<20) }

// dependents names what a change of the package reaches.
func dependents(tx *store.Tx, i Instance) string {
	var names []string
	fed, found := source.Of(tx, i.ID)
	if found {
		names = append(names, "the source "+fed.Name)
	}
	for _, name := range source.Routines(tx, fed.ID, i.ID) {
		names = append(names, "the Routine "+name)
	}
	for _, account := range connection.OfExecutor(tx, i.Name) {
		names = append(names, "the Connection "+account.Name)
	}
	return cmp.Or(strings.Join(names, "\n"), "nothing")
}
