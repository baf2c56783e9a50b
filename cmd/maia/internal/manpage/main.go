// Manpage prints maia(1), from the declarations of the commands.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/cli"
)

// text keeps roff from reading any of it as a request, an escape or a typographer's mark.
func text(plain string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "…", "...", "\n", " ").Replace(plain)
}

func entry(label, meaning string) { fmt.Printf(".TP\n\\fB%s\\fR\n%s\n", text(label), text(meaning)) }

func flags(all []cli.Flag) {
	for _, flag := range all {
		entry(flag.Label(), flag.Help)
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manpage VERSION")
	}
	fmt.Printf(`.TH MAIA 1 "" "maia %s"
.ad l
.SH NAME
maia \- run coding agents as durable, sandboxed Sessions in git worktrees
.SH SYNOPSIS
\fBmaia\fR \fICOMMAND\fR [\fIflags\fR]
.SH DESCRIPTION
Maia drives the agent CLIs that you already have, each in a git worktree and a sandbox of its own.
Your checkout changes only when you merge.
Start with \fBmaia run\fR in a repository; \fBmaia doctor\fR checks the machine.
.SH OPTIONS
`, os.Args[1])
	flags(cli.GlobalFlags())
	fmt.Println(".SS On commands that change something")
	flags(cli.WriteFlags())
	fmt.Println(".SS On consequential commands")
	flags(cli.ConfirmFlags())
	fmt.Println(".SH COMMANDS")
	for _, c := range cli.Commands() {
		fmt.Printf(".SS %s\n%s\n", text(c.Usage()), text(c.Summary+"."))
		for _, argument := range c.Arguments() {
			entry(argument.Label, argument.Value)
		}
		flags(c.OwnFlags())
	}
	fmt.Println(".SH ENVIRONMENT")
	entry("MAIA_HOME", "The folder that holds the Node's state and the worktrees. The default is ~/.maia.")
	entry("NO_COLOR", "Turns colour off.")
	fmt.Println(".SH SEE ALSO\nThe manual, in share/doc/maia, whose reference page has the exit statuses.")
}
