package op

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// The operations on Connections.
var (
	ConnectionAdd = declare[ConnectionAddInput, Connection](Spec{
		Name: "connection.add", Summary: "Add an account: a gateway with its key, or the agent CLI's own login",
		Kind: Command, Risk: Reversible,
		Example: "maia connection add work --executor codex --gateway https://llm.example.com --key-stdin --model gpt-5.5",
	})
	ConnectionUpdate = declare[ConnectionUpdateInput, Connection](Spec{
		Name: "connection.update", Summary: "Change a Connection's gateway, key, model, slots or prices, or make it the default",
		Kind: Command, Risk: Reversible, Example: "maia connection update work --key-stdin",
	})
	ConnectionList = declare[Paging, Page[Connection]](Spec{
		Name: "connection.list", Summary: "List Connections",
		Kind: Query, Risk: Read, Cockpit: true, Callers: coordinator, Example: "maia connection list",
	})
	ConnectionShow = declare[ConnectionRef, Connection](Spec{
		Name: "connection.show", Summary: "Show one Connection",
		Kind: Query, Risk: Read, Callers: coordinator, Example: "maia connection show work",
	})
	ConnectionRemove = declare[ConnectionRef, Connection](Spec{
		Name: "connection.remove", Summary: "Remove a Connection and delete its key",
		Kind: Command, Risk: Consequential, Example: "maia connection remove work",
	})
)

// Connection is an account that an executor uses.
type Connection struct {
	ID          string           `json:"id"`
	Name        string           `json:"name"`
	Executor    string           `json:"executor"`
	Gateway     string           `json:"gateway,omitzero" jsonschema:"the gateway's URL, without /v1; absent for the CLI's own login"`
	Login       string           `json:"login,omitzero" jsonschema:"the folder that holds the CLI's own login"`
	Command     []string         `json:"command,omitzero" jsonschema:"the agent that it names"`
	Env         []string         `json:"env,omitzero"`
	HasKey      bool             `json:"has_key"`
	Model       string           `json:"model,omitzero"`
	Default     bool             `json:"default" jsonschema:"whether it comes first among its executor's"`
	State       AccountState     `json:"state"`
	Until       time.Time        `json:"until,omitzero" jsonschema:"when its limit ends"`
	Fix         string           `json:"fix,omitzero" jsonschema:"the command that signs it in again"`
	Quota       *Quota           `json:"quota,omitzero"`
	TokensToday int64            `json:"tokens_today"`
	Slots       int              `json:"slots,omitzero" jsonschema:"the most of its turns that run at once"`
	Prices      map[string]Price `json:"prices,omitzero" jsonschema:"by model; * is for any other"`
	Serves      []string         `json:"serves" jsonschema:"the Workspaces and Projects that it is granted to"`
	Revision    int64            `json:"revision"`
	CreatedAt   time.Time        `json:"created_at"`
}

// ConnectionRef names one Connection.
type ConnectionRef struct {
	Connection string `json:"connection" cli:"arg" jsonschema:"a name, an ID, or the start of an ID"`
	Revision   int64  `json:"revision,omitzero" jsonschema:"refuse unless the Connection is at this revision"`
}

// ConnectionSettings are the parts of a Connection that can change.
type ConnectionSettings struct {
	Gateway string   `json:"gateway,omitzero" jsonschema:"the gateway's URL: https, or http on loopback, with or without /v1"`
	Key     string   `json:"key,omitzero" cli:"secret" jsonschema:"the gateway's key"`
	Model   string   `json:"model,omitzero" jsonschema:"the model that its Sessions use unless they name one"`
	Default bool     `json:"default,omitzero" jsonschema:"use it whenever none is named and it is ready (default: the least used)"`
	Slots   *int     `json:"slots,omitzero" jsonschema:"the most of its turns that run at once; 0 is any number"`
	Price   []string `json:"price,omitzero" jsonschema:"dollars for a million tokens, as [MODEL=]INPUT/CACHED/OUTPUT; MODEL= removes one"`
}

func (s ConnectionSettings) validate() error {
	if len(s.Key) > MaxKeyBytes || strings.ContainsFunc(s.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Errorf(Invalid, "the key must be one word of printable ASCII, of at most 16 KiB").
			Next("pipe the key alone into --key-stdin")
	}
	if s.Slots != nil && *s.Slots < 0 {
		return Errorf(Invalid, "slots cannot be negative").Next("give 0 for any number")
	}
	for _, price := range s.Price {
		if _, _, err := ParsePrice(price); err != nil {
			return err
		}
	}
	if s.Gateway != "" {
		if _, err := GatewayURL(s.Gateway); err != nil {
			return err
		}
	}
	return validateLine("model", s.Model)
}

// ConnectionAddInput is the input of connection.add.
type ConnectionAddInput struct {
	Name     string `json:"name" cli:"arg" jsonschema:"what to call it"`
	Executor string `json:"executor" jsonschema:"the executor that uses it"`
	ConnectionSettings
	Command     []string `json:"command,omitzero" cli:"rest" jsonschema:"for acp and command: the program and its arguments, after --"`
	Env         []string `json:"env,omitzero" jsonschema:"a list of NAME=VALUE for that program, in which {gateway}, {key} and {model} are filled in. Never a secret"`
	ExposeLogin bool     `json:"expose_login,omitzero" jsonschema:"use the CLI's own login although the model's commands can read it"`
	Surroundings
}

func (in ConnectionAddInput) validate() error {
	if in.Key != "" && in.Gateway == "" {
		return Errorf(Invalid, "a key needs a gateway to go to").Next("add --gateway URL")
	}
	for _, variable := range in.Env {
		if name, _, found := strings.Cut(variable, "="); !found || name == "" {
			return Errorf(Invalid, "each env entry must be NAME=VALUE").Next("for example: --env API_BASE={gateway}")
		}
	}
	return cmp.Or(ValidateName(in.Name), in.ConnectionSettings.validate())
}

// ConnectionUpdateInput is the input of connection.update. What it leaves out stays as it is.
type ConnectionUpdateInput struct {
	ConnectionRef
	ConnectionSettings
}

// GatewayURL checks a gateway's address, and returns it without a trailing slash or /v1.
// Its errors never repeat the address, which may hold a secret.
func GatewayURL(raw string) (string, error) {
	address, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || address.Hostname() == "" {
		return "", Errorf(Invalid, "the gateway is not a URL").Next("write it in full, as in https://llm.example.com/v1")
	}
	if address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		return "", Errorf(Invalid, "the gateway's URL cannot hold a user, a password, a query or a fragment").
			Next("remove that part, and give the key with --key-stdin")
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	loopback := ip.IsLoopback() || strings.EqualFold(address.Hostname(), "localhost")
	if address.Scheme != "https" && (address.Scheme != "http" || !loopback) {
		return "", Errorf(Invalid, "the gateway must use https, or http on loopback, so that the key is not sent in the clear").
			Next("use its https:// address")
	}
	path := strings.TrimSuffix(strings.TrimRight(address.EscapedPath(), "/"), "/v1")
	return address.Scheme + "://" + address.Host + path, nil
}
