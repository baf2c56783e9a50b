// Package a2a lets other organizations' agents hand Maia work, over A2A 1.0.
//
// The Node is its only store. A peer is an entry of the extension's state, and a task is a Session with labels.
package a2a

import (
	_ "embed"

	"github.com/maiaos/maia/sdk/extension"
)

// The names that the extension and its tools are called by.
const (
	Name       = "a2a"
	AddPeer    = "add_peer"
	ListPeers  = "list_peers"
	RemovePeer = "remove_peer"
)

//go:embed extension.jsonc
var manifest []byte

type config struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

type self = extension.Self[config]

// service is what the listener, the tools and the consumer of events share.
type service struct {
	lines    lines
	watchers watchers
}

// New returns the extension.
func New() extension.BuiltIn {
	return extension.BuiltIn{Name: Name, Manifest: manifest, Parts: func() []extension.Part {
		s := new(service)
		return []extension.Part{
			extension.Listen(s.serve), extension.Consume(s.consume),
			extension.Tool(AddPeer, addPeer), extension.Tool(ListPeers, listPeers), extension.Tool(RemovePeer, s.removePeer),
		}
	}}
}
