package sandbox

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"syscall"
)

// reach is how far a request may go.
type reach int

const (
	nowhere    reach = iota
	publicOnly       // the name is admitted, wherever on the internet it leads
	anywhere         // this very host and port are admitted
)

// ErrNotPublic refuses a local or private address.
var ErrNotPublic = errors.New("not a public address")

func reachOf(hosts []string, host, port string) (best reach) {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	for _, pattern := range hosts {
		pattern = strings.ToLower(pattern)
		name, only, err := net.SplitHostPort(pattern)
		if err != nil {
			name, only = pattern, ""
		}
		if web := port == "80" || port == "443"; only == "" && !web || only != "" && port != only {
			continue
		}
		switch {
		case name == host && only != "":
			return anywhere
		case name == host, strings.HasPrefix(name, "*.") && strings.HasSuffix(host, name[1:]):
			best = publicOnly
		}
	}
	return best
}

// refuseNotPublic sees the address that is being dialled, so a name cannot change its answer after the check.
func refuseNotPublic(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	ip := target.Addr().Unmap()
	carrierGrade := netip.MustParsePrefix("100.64.0.0/10") // private VPNs and some clouds' metadata
	if !ip.IsGlobalUnicast() || ip.IsPrivate() || carrierGrade.Contains(ip) {
		return ErrNotPublic
	}
	return nil
}

// guard returns a transport like open that uses no proxy, and dials only public addresses.
func guard(open *http.Transport) *http.Transport {
	guarded := open.Clone()
	guarded.Proxy, guarded.DialContext = nil, (&net.Dialer{Timeout: dialLimit, Control: refuseNotPublic}).DialContext
	return guarded
}

// PublicTransport is Transport for public addresses only. Behind a proxy, which resolves names itself, it can refuse only
// an address that is written out.
func PublicTransport(env []string) http.RoundTripper {
	open := Transport(env)
	return publicTransport{open, guard(open)}
}

type publicTransport struct{ open, guarded *http.Transport }

func (t publicTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	literal, _ := netip.ParseAddr(r.URL.Hostname()) // a name is not valid
	private := literal.IsValid() && refuseNotPublic("", netip.AddrPortFrom(literal, 0).String(), nil) != nil
	if upstream, err := t.open.Proxy(r); !private && (upstream != nil || err != nil) {
		return t.open.RoundTrip(r)
	}
	return t.guarded.RoundTrip(r)
}
