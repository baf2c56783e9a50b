package wasm

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"os"
	"runtime/debug"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
)

// ServeArg makes the maia binary serve a module.
const ServeArg = "serve-module"

// Arguments are those that Serve takes, after ServeArg.
func Arguments(artifact, cache string, limits op.Limits) []string {
	return []string{ServeArg, artifact, cache, string(store.Encode(limits))}
}

// Serve answers the Node's calls with a module, as a process extension would, until the Node ends it.
func Serve(artifact, cache, limits string) error {
	config := Config{Cache: cache, Call: pluginrpc.Relay(pluginrpc.AwaitStart()), Output: os.Stderr}
	binary, err := os.ReadFile(artifact)
	if err := cmp.Or(err, json.Unmarshal([]byte(limits), &config.Limits)); err != nil {
		return err
	}
	module, err := Load(context.Background(), binary, config)
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // the compiler's
	pluginrpc.ServeCalls(module.Answer)
	return nil
}
