// Maia runs coding agents as durable, sandboxed Sessions in git worktrees.
package main

import (
	"os"

	"github.com/maiaos/maia/cmd/maia/internal/cli"
	"github.com/maiaos/maia/plugins/acp"
	"github.com/maiaos/maia/plugins/claude"
	"github.com/maiaos/maia/plugins/codex"
	"github.com/maiaos/maia/plugins/command"
	"github.com/maiaos/maia/plugins/pi"
)

//go:generate go run ./internal/reference ../../docs

func main() { os.Exit(cli.Main(codex.New(), claude.New(), pi.New(), acp.New(), command.New())) }
