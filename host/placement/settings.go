package placement

import (
	"cmp"
	"net"

	"github.com/maiaos/maia/sdk/op"
)

// Settings are those of the Node's listener for workers.
type Settings struct {
	Listen       string `json:"listen,omitzero" jsonschema:"HOST:PORT to take workers on (default: none)"`
	Address      string `json:"address,omitzero" jsonschema:"HOST:PORT that workers dial (default: the same)"`
	LeaseSeconds int    `json:"lease_seconds,omitzero" jsonschema:"how long an agent runs on with no word from the Node (default 300)"`
}

func (s Settings) dialled() string { return cmp.Or(s.Address, s.Listen) }

// Check refuses addresses that no worker could use.
func (s Settings) Check() error {
	for _, address := range []string{s.Listen, s.dialled()} {
		if _, port, err := net.SplitHostPort(address); address != "" && (err != nil || port == "" || port == "0") {
			return op.Errorf(op.Invalid, "%.80q under workers is not HOST:PORT", address).Next("write it as in 10.0.0.5:7443")
		}
	}
	if host, _, _ := net.SplitHostPort(s.dialled()); s.Listen != "" && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return op.Errorf(op.Invalid, "workers cannot dial %s", s.dialled()).Next("set address under workers to this machine's name and port")
	}
	return nil
}

// ErrNoListener refuses a placement on a Node that no worker could reach.
func ErrNoListener() error {
	return op.Errorf(op.Unavailable, "this Node takes no workers").
		Next(`put "workers": {"listen": "HOST:PORT"} in the home's config.jsonc, and run ` + "`maia node restart`")
}

// ErrNoGateway refuses an account that is an agent CLI's own login.
func ErrNoGateway(account, executor string) error {
	return op.Errorf(op.Invalid, "%s is a login, which never leaves this machine", account).
		Next("use a gateway: `maia connection add NAME --executor %s --gateway URL --key-stdin`", executor)
}
