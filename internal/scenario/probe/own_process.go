//go:build !wasip1

package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/pluginrpc"
)

func garbled() string { return filepath.Join(os.Getenv("HOME"), "garbled") }

// garble leaves the reply for the next process, since the kit would send no such thing.
func garble(reply string) {
	_ = os.WriteFile(garbled(), []byte(reply), 0o600)
	os.Exit(4)
}

func ownParts() []extension.Part {
	if reply, err := os.ReadFile(garbled()); err == nil && os.Remove(garbled()) == nil {
		pluginrpc.AwaitStart()
		pluginrpc.ServeCalls(func(context.Context, []byte) []byte { return reply })
	}
	return []extension.Part{extension.Listen(func(ctx context.Context, self extension.Self[config], listener net.Listener) error {
		return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintln(w, self.Config.Greeting, "over", listener.Addr().Network(), "in", filepath.Base(extension.DataFolder(ctx)))
		}))
	})}
}
