package op

import (
	"cmp"
	"strconv"
	"strings"
)

// The operations that say which Projects use which Connections, and when.
var (
	ConnectionGrant = declare[ConnectionGrantInput, Connection](Spec{
		Name: "connection.grant", Summary: "Let a Workspace or a Project use a Connection",
		Kind: Command, Risk: Reversible, Example: "maia connection grant work --workspace clients",
	})
	ConnectionRevoke = declare[ConnectionGrantInput, Connection](Spec{
		Name: "connection.revoke", Summary: "Take back a grant. Sessions that have the Connection keep it",
		Kind: Command, Risk: Reversible, Example: "maia connection revoke work --workspace default",
	})
	ConnectionResume = declare[ConnectionRef, Connection](Spec{
		Name: "connection.resume", Summary: "End the hold that a usage limit or a failed sign-in put on a Connection",
		Kind: Command, Risk: Reversible, Example: "maia connection resume work",
	})
	ConnectionPool = declare[ConnectionPoolInput, Page[Connection]](Spec{
		Name: "connection.pool", Summary: "Grant some Connections to a Workspace or a Project, and choose only among them there",
		Kind: Command, Risk: Reversible, Example: "maia connection pool work spare --project shop",
	})
)

// Audience names whom a Connection serves.
type Audience struct {
	Workspace string `json:"workspace,omitzero" jsonschema:"a Workspace's name"`
	Project   string `json:"project,omitzero" jsonschema:"a Project's name or ID, or an absolute path"`
}

func (a Audience) validate() error {
	if (a.Workspace == "") == (a.Project == "") {
		return Errorf(Invalid, "this is for one Workspace or one Project").Next("give --workspace or --project")
	}
	return nil
}

// ConnectionGrantInput is the input of connection.grant and connection.revoke.
type ConnectionGrantInput struct {
	ConnectionRef
	Audience
}

// ConnectionPoolInput is the input of connection.pool.
type ConnectionPoolInput struct {
	Connections []string `json:"connections,omitzero" cli:"args" jsonschema:"its members; none ends the pool, and leaves the grants"`
	Audience
}

// AccountState says whether a Connection takes turns.
type AccountState string

// The states of an account. In the last two its turns wait.
const (
	AccountReady     AccountState = "ready"
	AccountLimited   AccountState = "limited"
	AccountSignedOut AccountState = "signed_out"
)

// Values implements Enum.
func (AccountState) Values() []string { return []string{"ready", "limited", "signed_out"} }

// Price is what a model costs, in US dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Cached float64 `json:"cached"`
	Output float64 `json:"output"`
}

// AnyModel is the key of the Price of models that have none of their own.
const AnyModel = "*"

// Of prices some usage.
func (p Price) Of(u Usage) float64 {
	return (float64(u.InputTokens-u.CachedTokens)*p.Input + float64(u.CachedTokens)*p.Cached + float64(u.OutputTokens)*p.Output) / 1e6
}

// ParsePrice reads [MODEL=]INPUT/CACHED/OUTPUT. MODEL= alone gives no Price.
func ParsePrice(text string) (model string, price *Price, err error) {
	cut := strings.LastIndexByte(text, '=')
	model = cmp.Or(strings.ToLower(strings.TrimSpace(text[:max(cut, 0)])), AnyModel)
	if cut >= 0 && cut == len(text)-1 {
		return model, nil, nil
	}
	var rates []float64
	for part := range strings.SplitSeq(text[cut+1:], "/") {
		rate, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || !(rate >= 0 && rate <= 1e6) {
			rates = nil
			break
		}
		rates = append(rates, rate)
	}
	if len(rates) != 3 {
		return "", nil, Errorf(Invalid, "%.80q is not a price", text).Next("write dollars for a million tokens as MODEL=INPUT/CACHED/OUTPUT, as in gpt-5.5=5/0.5/30")
	}
	return model, &Price{rates[0], rates[1], rates[2]}, nil
}
