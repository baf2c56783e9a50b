// Scriptedmaia is maia with the scripted executor built in. Tests and benchmarks use it; it is never released.
package main

import (
	"os"

	"github.com/maiaos/maia/cmd/maia/internal/cli"
	"github.com/maiaos/maia/plugins/codex"
	"github.com/maiaos/maia/sdk/testkit/scripted"
)

func main() { os.Exit(cli.Main(scripted.Executor{}, codex.New())) }
