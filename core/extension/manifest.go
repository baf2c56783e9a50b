package extension

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/maiaos/maia/core/shape"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/sdk/op"
)

// CheckManifest refuses a manifest that cannot be admitted as it stands, and puts its origins in their one form.
func CheckManifest(m *op.Manifest) error {
	for _, check := range []func(*op.Manifest) error{checkIdentity, checkKinds, checkOperations, checkSecrets, checkLimits, checkConnector, checkExecutor, checkTools, checkCommands} {
		if err := check(m); err != nil {
			return err
		}
	}
	_, err := shape.Compile("config", m.Config)
	return err
}

// CheckABI refuses a package that was built for another contract.
func CheckABI(abi int) error {
	switch {
	case abi == 0:
		return wrong("abi is missing").Next(`add "abi": %d`, op.ABI)
	case abi != op.ABI:
		return op.Errorf(op.VersionMismatch, "the package is for ABI %d, and this Maia speaks ABI %d", abi, op.ABI).
			Next("get a build of it for ABI %d, or a maia that speaks ABI %d", op.ABI, abi)
	}
	return nil
}

func wrong(format string, args ...any) *op.Error {
	return op.Errorf(op.Invalid, "in the manifest, "+format, args...).Next("correct extension.jsonc")
}

func oneOf[E interface {
	~string
	op.Enum
}](key string, value E) error {
	if !slices.Contains(value.Values(), string(value)) {
		return wrong("%s cannot be %.40q; it is one of %s", key, string(value), strings.Join(value.Values(), ", "))
	}
	return nil
}

// isLine keeps a package's own words from passing for more lines of a preview.
func isLine(text string) bool {
	return utf8.RuneCountInString(text) <= op.MaxTitleRunes && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) })
}

func isName(text string) bool { return text != "" && op.ValidateName(text) == nil }

func checkIdentity(m *op.Manifest) error {
	var problem error
	switch {
	case !isName(m.Name):
		problem = wrong("name takes from 1 to 64 letters, digits, dots, dashes and underscores")
	case !isName(strings.ReplaceAll(m.Version, "+", ".")):
		problem = wrong("version is one word, such as 1.2.0")
	case !isLine(m.Summary) || !isLine(m.Platform):
		problem = wrong("summary and platform are each one line of at most %d characters", op.MaxTitleRunes)
	}
	return cmp.Or(CheckABI(m.ABI), problem, oneOf("runtime", m.Runtime))
}

func checkKinds(m *op.Manifest) error {
	for _, kind := range m.Kinds {
		if err := oneOf("a kind", kind); err != nil {
			return err
		}
	}
	switch {
	case len(m.Kinds) == 0:
		return wrong("kinds is empty; name one or more of gate, connector, executor, tools")
	case !m.Is(op.ConnectorKind) && !reflect.ValueOf(m.Connector).IsZero():
		return wrong("connector is set, and is not one of the kinds")
	case !m.Is(op.ExecutorKind) && !reflect.ValueOf(m.Executor).IsZero():
		return wrong("executor is set, and is not one of the kinds")
	case !m.TakesCalls() && (len(m.Operations) > 0 || m.Limits != op.Limits{}):
		return wrong("operations and limits are for gates and connectors; an executor acts as its Session")
	}
	return nil
}

// Grantable lists the operations that a manifest may ask for.
func Grantable() (names []string) {
	for _, spec := range op.All() {
		if spec.Admits(op.ExtensionRole) {
			names = append(names, spec.Name)
		}
	}
	return names
}

func checkOperations(m *op.Manifest) error {
	for _, name := range m.Operations {
		if !slices.Contains(Grantable(), name) {
			return wrong("no extension may call %.80q", name).Next("choose from: %s", strings.Join(Grantable(), ", "))
		}
	}
	if slices.Contains(m.Operations, op.EventIngest.Name) && len(m.Connector.Events) == 0 {
		return wrong("event.ingest needs connector.events")
	}
	if (len(m.Hosts)+len(m.HostSettings) > 0 || m.Downloads) && !slices.Contains(m.Operations, op.HTTPFetch.Name) {
		return wrong("hosts are named, and http.fetch is not among the operations")
	}
	return checkOrigins(m.Hosts)
}

func checkOrigins(hosts []string) error {
	for i, host := range hosts {
		origin, err := op.ExactOrigin(host)
		if err != nil {
			return wrong("the host %.80q cannot be granted: %v", host, err).Next("%s", op.AsError(err).Hint)
		}
		hosts[i] = origin
	}
	return nil
}

func checkSecrets(m *op.Manifest) error {
	for name, spec := range m.Secrets {
		var problem error
		switch injected := spec.Use == op.Injected; {
		case !isName(name) || !isLine(spec.Summary) || !isLine(spec.Prefix):
			problem = wrong("the secret %.80q needs a plain name, and one line each for summary and prefix", name)
		case injected && (!isName(spec.Header) || !slices.Contains(m.Operations, op.HTTPFetch.Name)):
			problem = wrong("the injected secret %s needs a header, and the operation http.fetch", name)
		case !injected && (spec.Header+spec.Prefix != "" || spec.Hosts != nil):
			problem = wrong("the revealed secret %s takes no header, prefix or hosts", name)
		}
		if err := cmp.Or(oneOf("a secret's use", spec.Use), problem, checkOrigins(spec.Hosts)); err != nil {
			return err
		}
	}
	return nil
}

func checkLimits(m *op.Manifest) error {
	for _, bound := range []struct {
		key         string
		value, most int
	}{
		{"seconds", m.Limits.Seconds, op.MaxCallSeconds}, {"mebibytes", m.Limits.Mebibytes, 1024}, {"concurrency", m.Limits.Concurrency, 32},
		{"poll_seconds", m.Connector.PollSeconds, op.MaxPollSeconds}, {"max_request_bytes", int(m.Connector.MaxRequestBytes), op.MaxWebhookBytes},
	} {
		if bound.value < 0 || bound.value > bound.most {
			return wrong("%s must be from 1 to %d", bound.key, bound.most)
		}
	}
	return nil
}

func checkConnector(m *op.Manifest) error {
	c := m.Connector
	switch {
	case !m.Is(op.ConnectorKind):
		return nil
	case c.PollSeconds == 0 && c.Listen == "" && len(c.Consumes) == 0:
		return wrong("a connector needs one or more of connector.poll_seconds, connector.listen and connector.consumes")
	case c.Listen == op.ListenOnSocket && m.Runtime != op.Process:
		return wrong(`only a process is handed a socket; a module listens for "requests"`)
	case len(c.TLSSecrets) > 0 && c.Listen != op.ListenOnSocket,
		slices.ContainsFunc(c.TLSSecrets, func(name string) bool { return m.Secrets[name].Use != op.Revealed }):
		return wrong(`connector.tls_secrets names revealed secrets, and needs "listen": "socket"`)
	case slices.ContainsFunc(c.Consumes, func(pattern string) bool { return pattern != "*" && !isName(strings.TrimSuffix(pattern, "*")) }):
		return wrong("each of connector.consumes is an event type, or the start of one followed by *")
	}
	if err := oneOf("connector.listen", cmp.Or(c.Listen, op.ListenForRequests)); err != nil || len(c.Events) == 0 && c.PollSeconds == 0 {
		return err
	}
	_, err := source.Compile(c.SourceSpec)
	return err
}

var toolName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`) })

func checkTools(m *op.Manifest) error {
	if len(m.Tools) > op.MaxTools || m.Is(op.ToolsKind) && len(m.Tools) == 0 {
		return wrong("tools has from 1 to %d entries", op.MaxTools)
	}
	for name, spec := range m.Tools {
		if spec.Input == nil {
			spec.Input = op.JSON(`{"type":"object"}`)
			m.Tools[name] = spec
		}
		wanted, err := shape.Compile("the tool "+name, spec.Input)
		switch {
		case !toolName().MatchString(name) || spec.Summary == "" || !isLine(spec.Summary):
			return wrong("the tool %.80q needs a name of up to 32 small letters, digits and underscores, and one line of summary", name)
		case err != nil:
			return err
		case !wanted.IsObject():
			return wrong(`the input of %s needs "type": "object"`, name)
		case spec.Resource != "" && !wanted.Keys()[spec.Resource].Text:
			return wrong("the resource of %s is not a text among its arguments", name)
		}
	}
	return nil
}

func checkExecutor(m *op.Manifest) error {
	offered := []op.Capability{op.CanResume, op.CanSteer, op.CanAsk, op.CanEscalate, op.CanSeeImages, op.CanSetEffort, op.CanReportUsage, op.CanUseMCP, op.CanSearchWeb}
	switch {
	case m.Is(op.ExecutorKind) && m.Runtime != op.Process:
		return wrong("an executor needs the runtime process")
	case m.Executor.Agent != "" && !isName(m.Executor.Agent):
		return wrong("executor.agent is the name of a command, with no path")
	case slices.ContainsFunc(m.Executor.Capabilities, func(c op.Capability) bool { return !slices.Contains(offered, c) }):
		return wrong("each of executor.capabilities is one of %v", offered)
	}
	return nil
}
