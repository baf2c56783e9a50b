package op

import (
	"net/url"
	"strings"
)

// The operations that are made for extensions. Nobody else calls them.
var (
	StateGet = declare[StateKey, StateEntry](Spec{
		Name: "state.get", Summary: "Read its own state", Kind: Query, Risk: Read, Callers: extensions, OnlyCallers: true,
		Example: `{"key":"seen"}`,
	})
	StateList = declare[StatePrefix, StateEntries](Spec{
		Name: "state.list", Summary: "Read all of its own state whose keys start alike", Kind: Query, Risk: Read, Callers: extensions, OnlyCallers: true,
		Example: `{"prefix":"seen "}`,
	})
	StatePut = declare[StatePutInput, None](Spec{
		Name: "state.put", Summary: "Change its own state", Kind: Command, Risk: Reversible, Callers: extensions, OnlyCallers: true,
		Example: `{"key":"seen","value":"42"}`,
	})
	LogWrite = declare[LogWriteInput, None](Spec{ // a query, since a log is no part of the store
		Name: "log.write", Summary: "Write to its own log", Kind: Query, Risk: Read, Callers: extensions, OnlyCallers: true,
		Example: `{"level":"warn","text":"the feed is slow"}`,
	})
	HTTPFetch = declare[HTTPRequest, HTTPResponse](Spec{
		Name: "http.fetch", Summary: "Make HTTP requests to its admitted hosts", Kind: Effect, Risk: Reversible, Callers: extensions, OnlyCallers: true,
		Example: `{"url":"https://api.example.com/items"}`,
	})
)

// StateKey names one entry of an extension's state.
type StateKey struct {
	Key string `json:"key"`
}

// StateEntry is one entry. A key that was never put has an empty value.
type StateEntry struct {
	Value string `json:"value" jsonschema:"empty for a key that is not there"`
}

// StatusKey is the entry of an extension's state that extension.show shows.
const StatusKey = "status"

// StatePrefix is the input of state.list.
type StatePrefix struct {
	Prefix string `json:"prefix,omitzero"`
}

// StateEntries is the result of state.list.
type StateEntries struct {
	Values map[string]string `json:"values" jsonschema:"by their whole keys"`
}

// StatePutInput is the input of state.put.
type StatePutInput struct {
	StateKey
	Value string  `json:"value,omitzero" jsonschema:"an empty value removes the key"`
	Was   *string `json:"was,omitzero" jsonschema:"refuse with conflict unless this is the present value"`
}

func (in StatePutInput) validate() error {
	if len(in.Key) > MaxStateKeyBytes || len(in.Value) > MaxStateValueBytes {
		return Errorf(TooLarge, "a key has at most %d bytes, and a value 64 KiB", MaxStateKeyBytes).Next("keep less")
	}
	return nil
}

// Level is how much a log line matters.
type Level string

// The levels.
const (
	InfoLevel  Level = "info"
	WarnLevel  Level = "warn"
	ErrorLevel Level = "error"
)

// Values implements Enum.
func (Level) Values() []string { return []string{"info", "warn", "error"} }

// LogWriteInput is the input of log.write.
type LogWriteInput struct {
	Level Level  `json:"level,omitzero"`
	Text  string `json:"text"`
}

// Headers are HTTP headers, with their names in lower case. The values of a repeated one are joined by commas.
type Headers map[string]string

// Get finds a header by its name in any case.
func (h Headers) Get(name string) string { return h[strings.ToLower(name)] }

// HTTPRequest is a request to fetch, or one that a connector's listener got.
type HTTPRequest struct {
	Method   string  `json:"method,omitzero" jsonschema:"default GET"`
	URL      string  `json:"url" jsonschema:"in full for a fetch; the path and the query for a listener"`
	Headers  Headers `json:"headers,omitzero"`
	Body     []byte  `json:"body,omitzero"`
	Download bool    `json:"download,omitzero" jsonschema:"for a GET: follow a redirect to another host, with no header, and keep the last MiB of its answer"`
}

// HTTPResponse answers an HTTPRequest.
type HTTPResponse struct {
	Status  int     `json:"status,omitzero"`
	Headers Headers `json:"headers,omitzero"`
	Body    []byte  `json:"body,omitzero"`
}

// Origin returns the scheme, host and port of a URL, in the one form that grants are compared in.
// Its errors never repeat the URL, which may hold a secret.
func Origin(raw string) (string, error) {
	address, err := url.Parse(raw)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Hostname() == "" || address.User != nil ||
		strings.ContainsFunc(address.Host, func(r rune) bool { return r == '*' || r > '~' }) {
		return "", Errorf(Invalid, "it is not an http or https URL with an ASCII host, no wildcard and no user").Next("write it as in https://api.example.com")
	}
	usual := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usual), nil
}

// ExactOrigin is Origin for a grant. It refuses a path, since a grant covers them all.
func ExactOrigin(raw string) (string, error) {
	origin, err := Origin(raw)
	if err == nil && (strings.Count(strings.TrimSuffix(raw, "/"), "/") > 2 || strings.ContainsAny(raw, "?#")) {
		return "", Errorf(Invalid, "a host is granted whole, with no path").Next("write it as %s", origin)
	}
	return origin, err
}
