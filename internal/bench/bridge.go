package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// farAway is the delay, each way, of the slow link.
const farAway = 10 * time.Millisecond

func (b bench) bridge() {
	w, local, _ := b.scriptedWorld(listed)
	defer w.Close()
	dir := filepath.Join(w.Dir, "ssh")
	server := must(rig.StartSSH(dir, "near"))
	defer server.Close(filepath.Join(b.Scripted, "maia"))
	slow := delaying(server.Address)
	defer slow.Close()
	for name, value := range map[string]string{"PATH": filepath.Join(dir, "bin") + ":" + os.Getenv("PATH"), "XDG_RUNTIME_DIR": w.Dir} {
		defer os.Setenv(name, os.Getenv(name))
		check(os.Setenv(name, value))
	}

	// over returns a client on an open bridge, and a bare round trip over the same ssh and sshd.
	over := func(address string) (*client.Client, func() float64) {
		host := remote.Host{Destination: "ssh://near:" + strings.TrimPrefix(address, "127.0.0.1:"), Program: filepath.Join(b.Scripted, "maia"), Home: string(w.Home)}
		echo := exec.Command("ssh", "-T", host.Destination, "cat")
		in, out := must(echo.StdinPipe()), must(echo.StdoutPipe())
		check(echo.Start())
		go func() { _ = echo.Wait() }() // it ends with the server
		return host.Bridge(remote.Operator).Client, func() float64 {
			return timed(func() {
				must(in.Write([]byte{'.'}))
				must(out.Read(make([]byte, 1)))
			})
		}
	}
	status := func(c *client.Client) func() float64 {
		return func() float64 { return timed(func() { must(c.Call(b.ctx, op.NodeStatus, op.None{})) }) }
	}
	list := func(c *client.Client) func() float64 {
		return func() float64 {
			return timed(func() { must(c.Call(b.ctx, op.SessionList, op.SessionListInput{})) })
		}
	}
	near, roundTrip := over(server.Address)
	took := medians(2000, roundTrip, status(near), status(local), list(near), list(local))
	report("`node.status` on an open bridge, less a round trip of "+digits(took[0])+" ms", "ms", took[1]-took[0], "the local call", took[2], atMost(2))
	report("`session.list` on an open bridge, less that round trip", "ms", took[3]-took[0], "the local call", took[4], atMost(2))

	far, roundTrip := over(slow.Addr().String())
	took = medians(50, roundTrip, list(far))
	report("`session.list` on an open bridge, over a slow link", "ms", took[1], "one round trip", took[0], atMost(1.1))
}

// delaying relays connections to an address, and holds each byte for farAway.
func delaying(address string) net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	type parcel struct {
		data []byte
		due  time.Time
	}
	relay := func(to, from net.Conn) {
		underWay := make(chan parcel, 256)
		defer close(underWay)
		go func() {
			defer to.Close()
			for p := range underWay {
				time.Sleep(time.Until(p.due))
				_, _ = to.Write(p.data) // a read reports the end
			}
		}()
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			underWay <- parcel{slices.Clone(buffer[:n]), time.Now().Add(farAway)}
		}
	}
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			server := must(net.Dial("tcp", address))
			go relay(server, caller)
			go relay(caller, server)
		}
	}()
	return listener
}
