// Maia runs coding agents as durable, sandboxed Sessions in git worktrees.
package main

import (
	"os"

	"github.com/maiaos/maia/cmd/maia/internal/cli"
	"github.com/maiaos/maia/plugins/claude"
	"github.com/maiaos/maia/plugins/codex"
)

//go:generate go run ./internal/reference ../../docs

func main() { os.Exit(cli.Main(codex.New(), claude.New())) }
