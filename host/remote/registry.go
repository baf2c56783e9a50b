// Package remote reaches Nodes on other machines through the user's own ssh.
package remote

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/gofrs/flock"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Local is the name of this machine's Node.
const Local = "local"

// Host is a Node on another machine.
type Host struct {
	Name        string `json:"name"`
	Destination string `json:"destination" jsonschema:"what ssh connects to"`
	Program     string `json:"program" jsonschema:"the path of maia there"`
	Home        string `json:"home" jsonschema:"the Node's home there"`
}

// Registry is the Hosts that one home knows. It is a file, so that a machine needs no Node of its own to use them.
type Registry struct{ Home home.Dir }

type registryFile struct {
	Nodes []Host `json:"nodes"`
}

func (r Registry) path() string { return r.Home.Path("state", "nodes.json") }

// Hosts lists them by name.
func (r Registry) Hosts() ([]Host, error) {
	text, err := os.ReadFile(r.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, op.Errorf(op.Failed, "the list of Nodes cannot be read: %v", err).Next("run maia as the user who owns %s", r.Home)
	}
	var file registryFile
	if err := jsonc.Decode(r.path(), text, &file); err != nil {
		return nil, err
	}
	for i, h := range file.Nodes { // a person may have edited it
		err := h.fits(file.Nodes[:i])
		if slices.Contains([]string{h.Name, h.Destination, h.Program, h.Home}, "") {
			err = errors.New("it needs a name, a destination, a program and a home")
		}
		if err != nil {
			return nil, op.Errorf(op.Invalid, "%s: Node %d: %v", r.path(), i+1, err).Next("correct the file there")
		}
	}
	return file.Nodes, nil
}

// Named returns one.
func (r Registry) Named(name string) (Host, error) {
	hosts, err := r.Hosts()
	if i := slices.IndexFunc(hosts, named(name)); i >= 0 {
		return hosts[i], nil
	}
	return Host{}, cmp.Or(err, unknown(name))
}

func named(name string) func(Host) bool { return func(h Host) bool { return h.Name == name } }

func unknown(name string) error {
	return op.Errorf(op.NotFound, "no Node is registered as %.80q", name).Next("see `maia node list`")
}

// Check says why Put would refuse a Host.
func (r Registry) Check(h Host) error {
	hosts, err := r.Hosts()
	return cmp.Or(err, h.fits(hosts))
}

func (h Host) fits(hosts []Host) error {
	if err := op.ValidateName(h.Name); err != nil {
		return err
	} else if strings.EqualFold(h.Name, Local) {
		return op.Errorf(op.Invalid, "%s is the name of this machine's Node", Local).Next("choose another name")
	} else if strings.HasPrefix(h.Destination, "-") || strings.ContainsFunc(h.Destination, strange) {
		return op.Errorf(op.Invalid, "%.80q is not a destination for ssh", h.Destination).Next("give HOST, USER@HOST or ssh://USER@HOST:PORT, and put other options in ~/.ssh/config")
	}
	for _, other := range hosts {
		switch same := other.Destination == h.Destination && other.Home == h.Home; {
		case other.Name == h.Name && !same && h.Home != "":
			return op.Errorf(op.Conflict, "%s is already the Node in %s on %s", h.Name, other.Home, other.Destination).Next("choose another name, or run `maia node remove %s`", h.Name)
		case other.Name != h.Name && same:
			return op.Errorf(op.Conflict, "that Node is already registered as %s", other.Name).Next("use it with `maia --node %s`", other.Name)
		}
	}
	return nil
}

// strange reports a character that a ProxyCommand's shell could act on, since ssh puts the destination there as it is.
func strange(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@.-_:/[]%+", r)
}

// Put adds a Host, or changes its program.
func (r Registry) Put(h Host) error {
	return r.edit(func(hosts []Host) ([]Host, error) {
		err := h.fits(hosts)
		return append(slices.DeleteFunc(hosts, named(h.Name)), h), err
	})
}

// Remove forgets a Host, and leaves its machine alone.
func (r Registry) Remove(name string) (removed Host, err error) {
	err = r.edit(func(hosts []Host) ([]Host, error) {
		i := slices.IndexFunc(hosts, named(name))
		if i < 0 {
			return nil, unknown(name)
		}
		removed = hosts[i]
		return slices.Delete(hosts, i, i+1), nil
	})
	return removed, err
}

func (r Registry) edit(change func([]Host) ([]Host, error)) error {
	if _, err := layout.Create(r.Home); err != nil {
		return err
	}
	turn := flock.New(r.path() + ".lock")
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	hosts, err := r.Hosts()
	if err == nil {
		hosts, err = change(hosts)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(hosts, func(a, b Host) int { return strings.Compare(a.Name, b.Name) })
	text, err := wire.Marshal(registryFile{hosts})
	if err != nil {
		return err
	}
	return durable.WriteFile(r.path(), text)
}
