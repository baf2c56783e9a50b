package extension

import (
	"cmp"
	"net/netip"
	"strings"
)

// URL is that of its listener. It has none while an address beyond loopback waits for TLS.
func (i Instance) URL() string {
	connector := i.Manifest.Connector
	switch {
	case connector.Listen == "" || i.awaitedTLSSecret() != "":
		return ""
	case len(connector.TLSSecrets) > 0 && i.unsetTLSSecret() == "":
		return "https://" + i.Listen
	}
	return "http://" + i.Listen
}

func (i Instance) beyondLoopback() bool {
	address, err := netip.ParseAddrPort(i.Listen)
	return err == nil && !address.Addr().IsLoopback()
}

func (i Instance) unsetTLSSecret() string {
	for _, name := range i.Manifest.Connector.TLSSecrets {
		if i.Secrets[name] == "" {
			return name
		}
	}
	return ""
}

// awaitedTLSSecret is one that its address is not bound without.
func (i Instance) awaitedTLSSecret() string {
	if !i.beyondLoopback() {
		return ""
	}
	return i.unsetTLSSecret()
}

// listenerTerms says where it listens, and who can reach that.
func (i Instance) listenerTerms() string {
	switch secrets := i.Manifest.Connector.TLSSecrets; {
	case !i.beyondLoopback():
		return cmp.Or(i.Listen, "a free port on loopback")
	case len(secrets) > 0:
		return i.Listen + ", which other machines can reach, only while it has the secrets for its own TLS: " + strings.Join(secrets, ", ")
	}
	return i.Listen + ", which other machines can reach, with no TLS"
}
