package cli

import (
	"log"
	"os"
	"slices"

	"github.com/maiaos/maia/cmd/maia/internal/connectors"
	"github.com/maiaos/maia/host/wasm"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/pluginrpc"
)

// servePlugin is for when a Node has run maia again, as one of its plugins. It returns false for any other arguments.
func servePlugin(executors []executor.Executor, args []string) (served bool) {
	if len(args) < 2 {
		return false
	}
	switch args[0] {
	case executor.ServeArg, executor.ListArg, executor.ExportArg:
		i := slices.IndexFunc(executors, func(e executor.Executor) bool { return e.Manifest().Name == args[1] })
		if i < 0 {
			return false
		}
		if args[0] == executor.ServeArg {
			executor.Serve(executors[i])
		} else if err := executor.ServeArchive(executors[i], args[0], args[len(args)-1], os.Stdout); err != nil {
			log.Fatal(err)
		}
		return true
	case pluginrpc.ServeArg:
		for _, connector := range connectors.All() {
			if len(args) == 2 && args[1] == connector.Name {
				extension.Serve(connector.Parts()...)
				return true
			}
		}
	case wasm.ServeArg:
		if len(args) == 4 {
			log.SetFlags(0)
			log.Fatal(wasm.Serve(args[1], args[2], args[3]))
		}
	}
	return false
}
