package op

import (
	"net/netip"
	"time"
)

// The operations on extensions.
var (
	ExtensionAdmit = declare[ExtensionAdmitInput, ExtensionChanged](Spec{
		Name: "extension.admit", Summary: "Admit a package by its digest, as a new instance or as an upgrade",
		Kind: Effect, Risk: Consequential, Example: "maia extension admit hook.maia --digest sha256:9f2c",
		MaxBytes: MaxPackageBytes/3*4 + MaxRequestBytes,
	})
	ExtensionList = declare[None, Page[Extension]](Spec{
		Name: "extension.list", Summary: "List extensions, the built-in ones included",
		Kind: Query, Risk: Read, Cockpit: true, Example: "maia extension list",
	})
	ExtensionShow = declare[ExtensionRef, Extension](Spec{
		Name: "extension.show", Summary: "Show an extension's grants, health and last errors",
		Kind: Query, Risk: Read, Example: "maia extension show hook",
	})
	ExtensionLogs = declare[ExtensionLogsInput, LogLine](Spec{
		Name: "extension.logs", Summary: "Print what an extension has logged",
		Kind: Stream, Risk: Read, Example: "maia extension logs hook --follow",
	})
	ExtensionConfigure = declare[ExtensionConfigureInput, ExtensionChanged](Spec{
		Name: "extension.configure", Summary: "Change an extension's configuration, or one of its secrets",
		Kind: Command, Risk: Reversible, Example: "maia extension configure hook --set header=X-Signature",
	})
	ExtensionRevoke = declare[ExtensionRevokeInput, ExtensionChanged](Spec{
		Name: "extension.revoke", Summary: "Take an operation or a host away from an extension",
		Kind: Command, Risk: Reversible, Example: "maia extension revoke hook session.create",
	})
	ExtensionDisable = declare[ExtensionRef, ExtensionChanged](Spec{
		Name: "extension.disable", Summary: "Stop an extension and end its credential, keeping its state",
		Kind: Command, Risk: Reversible, Example: "maia extension disable hook",
	})
	ExtensionEnable = declare[ExtensionRef, ExtensionChanged](Spec{
		Name: "extension.enable", Summary: "Start an extension that was disabled, or that kept crashing",
		Kind: Command, Risk: Reversible, Example: "maia extension enable hook",
	})
	ExtensionRollback = declare[ExtensionRef, ExtensionChanged](Spec{
		Name: "extension.rollback", Summary: "Go back to the package that an extension had before",
		Kind: Effect, Risk: Consequential, Example: "maia extension rollback hook",
	})
	ExtensionRemove = declare[ExtensionRef, ExtensionChanged](Spec{
		Name: "extension.remove", Summary: "Remove an extension, with its configuration, secrets, state and source",
		Kind: Command, Risk: Consequential, Example: "maia extension remove hook",
	})
	ExtensionPoll = declare[ExtensionRef, Fed](Spec{
		Name: "extension.poll", Summary: "Have a connector poll now",
		Kind: Effect, Risk: Reversible, Example: "maia extension poll tickets",
	})
	ExtensionEvaluate = declare[ExtensionEvaluateInput, Verdict](Spec{
		Name: "extension.evaluate", Summary: "Ask a gate for its verdict. Nothing fires, but the calls that it makes are real",
		Kind: Query, Risk: Read, Example: `maia extension evaluate triage --event '{"type":"issue","data":{}}'`,
	})
)

// Health is where an extension stands.
type Health string

// The states of health.
const (
	Healthy      Health = "ready"
	Starting     Health = "starting"
	Unconfigured Health = "unconfigured" // it lacks a setting or a secret
	Failing      Health = "failing"      // its last call or start failed
	Crashed      Health = "crashed"      // it kept ending, and was stopped
	Disabled     Health = "disabled"
	Available    Health = "available" // it is built in, and not admitted, or its agent CLI is not approved
)

// Values implements Enum.
func (Health) Values() []string {
	return []string{"ready", "starting", "unconfigured", "failing", "crashed", "disabled", "available"}
}

// NeedsAttention reports whether a person should look.
func (h Health) NeedsAttention() bool { return h == Unconfigured || h == Failing || h == Crashed }

// Extension is one named instance of a package, or a plugin that is built in.
type Extension struct {
	ID          string          `json:"id,omitzero"`
	Name        string          `json:"name"`
	Package     string          `json:"package"`
	Version     string          `json:"version"`
	Digest      string          `json:"digest"`
	BuiltIn     bool            `json:"built_in,omitzero"`
	Runtime     Runtime         `json:"runtime"`
	Kinds       []ExtensionKind `json:"kinds"`
	Health      Health          `json:"health"`
	Problem     *Error          `json:"problem,omitzero" jsonschema:"why it needs attention"`
	Status      string          `json:"status,omitzero" jsonschema:"in its own words"`
	Restarts    int             `json:"restarts" jsonschema:"since it was last changed, or the Node started"`
	LastErrors  []Incident      `json:"last_errors,omitzero" jsonschema:"the newest first"`
	Project     string          `json:"project,omitzero" jsonschema:"the name of its Project"`
	Operations  []string        `json:"operations,omitzero" jsonschema:"those that are granted"`
	Hosts       []string        `json:"hosts,omitzero"`
	Terms       []Detail        `json:"terms,omitzero" jsonschema:"what it may do, in the words of its preview"`
	URL         string          `json:"url,omitzero" jsonschema:"of its listener"`
	Config      JSON            `json:"config,omitzero"`
	Secrets     []string        `json:"secrets,omitzero" jsonschema:"the names of those that are set"`
	PollSeconds int             `json:"poll_seconds,omitzero"`
	Stored      string          `json:"stored,omitzero" jsonschema:"the folder of the copy that runs"`
	Previous    string          `json:"previous,omitzero" jsonschema:"the digest that a rollback goes to"`
	Revision    int64           `json:"revision,omitzero"`
}

// Incident is one failure of an extension.
type Incident struct {
	At time.Time `json:"at"`
	Error
}

// ExtensionChanged is the result of a command on an extension.
type ExtensionChanged struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Digest   string `json:"digest"`
	URL      string `json:"url,omitzero" jsonschema:"of its listener"`
	Lacks    *Error `json:"lacks,omitzero" jsonschema:"the setting or secret that it waits for, or that it is disabled"`
	Revision int64  `json:"revision"`
}

// ExtensionRef names one extension.
type ExtensionRef struct {
	Extension string `json:"extension" cli:"arg" jsonschema:"its name, or the start of its ID"`
	Revision  int64  `json:"revision,omitzero" jsonschema:"refuse unless the extension is at this revision"`
}

// AdmissionTerms are the operator's side of an admission. An upgrade keeps those that it leaves out.
type AdmissionTerms struct {
	Name        string   `json:"name,omitzero" jsonschema:"the instance to make or upgrade (default: the package's name)"`
	Project     string   `json:"project,omitzero" jsonschema:"the Project that it reaches, and that owns its source (default: the current folder's)"`
	AllProjects bool     `json:"all_projects,omitzero" jsonschema:"let it reach every Project"`
	Deny        []string `json:"deny,omitzero" jsonschema:"an operation or a host that it asks for and does not get"`
	Allow       []string `json:"allow,omitzero" jsonschema:"an origin that it may fetch from, even at a private address; or what was denied before"`
	Listen      string   `json:"listen,omitzero" jsonschema:"the IP address and port of its listener (default: a free port on loopback)"`
	Unconfined  bool     `json:"unconfined,omitzero" jsonschema:"run a process as you, on a machine that has no cells"`
}

// ExtensionAdmitInput is the input of extension.admit.
type ExtensionAdmitInput struct {
	Package []byte `json:"package,omitzero" jsonschema:"the file"`
	Digest  string `json:"digest,omitzero" jsonschema:"the sha256: digest that the file must have"`
	BuiltIn string `json:"built_in,omitzero" jsonschema:"in place of those two: the name of a built-in connector"`
	AdmissionTerms
	Folder string `json:"folder,omitzero" jsonschema:"the caller's current folder"`
}

func (in ExtensionAdmitInput) validate() error {
	if (in.BuiltIn == "") == (len(in.Package) == 0 && in.Digest == "") {
		return Errorf(Invalid, "an admission is of a package with its digest, or of a built-in connector").Next("give one of the two")
	}
	if address, err := netip.ParseAddrPort(in.Listen); in.Listen != "" && (err != nil || address.Port() == 0) {
		return Errorf(Invalid, "%.80q is not an address to listen on", in.Listen).Next("give an IP address and a port, as in 127.0.0.1:8787")
	}
	return ValidateName(in.Name)
}

// ExtensionSettings change an extension's configuration.
type ExtensionSettings struct {
	Config JSON     `json:"config,omitzero" jsonschema:"an object that replaces the whole configuration"`
	Set    []string `json:"set,omitzero" jsonschema:"a setting, as KEY=VALUE; the value is JSON unless the schema wants text"`
	Unset  []string `json:"unset,omitzero" jsonschema:"a key, or a secret, to remove"`
}

// ExtensionConfigureInput is the input of extension.configure.
type ExtensionConfigureInput struct {
	ExtensionRef
	ExtensionSettings
	PollSeconds int    `json:"poll_seconds,omitzero" jsonschema:"how often a connector polls"`
	Secret      string `json:"secret,omitzero" jsonschema:"the name of a secret to set, from standard input"`
	Value       string `json:"value,omitzero" cli:"none" jsonschema:"that secret"`
}

func (in ExtensionConfigureInput) validate() error {
	switch {
	case in.Secret == "" && in.Value != "":
		return Errorf(Invalid, "the value belongs to no secret").Next("name the secret")
	case len(in.Value) > MaxKeyBytes:
		return Errorf(TooLarge, "the secret is over the limit of 16 KiB").Next("give the secret alone")
	case in.PollSeconds > MaxPollSeconds:
		return Errorf(TooLarge, "a connector polls at least once in %d seconds", MaxPollSeconds).Next("give a shorter time")
	}
	return nil
}

// ExtensionRevokeInput is the input of extension.revoke.
type ExtensionRevokeInput struct {
	ExtensionRef
	Grant string `json:"grant" cli:"arg" jsonschema:"an operation, or an origin"`
}

// ExtensionLogsInput is the input of extension.logs.
type ExtensionLogsInput struct {
	Extension string `json:"extension" cli:"arg" jsonschema:"its name, or the start of its ID"`
	Lines     int    `json:"lines,omitzero" jsonschema:"how many past lines to print (default 100)"`
	Follow    bool   `json:"follow,omitzero" jsonschema:"go on printing new lines"`
}

// LogLine is one line of an extension's log.
type LogLine struct {
	At    time.Time `json:"at"`
	Level Level     `json:"level"`
	Text  string    `json:"text"`
}

// ExtensionEvaluateInput is the input of extension.evaluate.
type ExtensionEvaluateInput struct {
	Extension string `json:"extension" cli:"arg" jsonschema:"its name, or the start of its ID"`
	GateInput
}

// Fed counts what a connector gave its source.
type Fed struct {
	Stored   int `json:"stored"`
	Repeated int `json:"repeated" jsonschema:"events that the source had already"`
}
