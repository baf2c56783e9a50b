package sandbox

import (
	"fmt"
	"os"
	"sync/atomic"
)

const (
	// SelfTestArg makes a program that calls Enter open a sandbox, try its proxy, and exit with the outcome.
	SelfTestArg = "sandbox-self-test"
	helperArg   = "sandbox-helper"
	visitorArg  = "sandbox-visitor"
	relayArg    = "sandbox-relay"

	// cannotRun is the shells' status for a command that could not be run.
	cannotRun = 126
)

// canHelp is set by Enter. A program that never calls it would, as the helper, start all over again.
var canHelp atomic.Bool

// Enter returns at once, unless this process was started as one of the sandbox's helpers.
// Call it first in main, and in TestMain.
func Enter() {
	canHelp.Store(true)
	var err error
	switch args := os.Args[1:]; {
	case len(args) > 3 && args[0] == helperArg:
		err = fmt.Errorf("the sandbox could not run %s: %w", args[3], becomeCommand(args[1], args[2], args[3:]))
	case len(args) == 1 && args[0] == SelfTestArg:
		err = selfTest()
	case len(args) == 2 && args[0] == visitorArg:
		err = visit(args[1])
	case len(args) == 2 && args[0] == relayArg:
		err = relay(args[1])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(cannotRun)
	}
	os.Exit(0)
}
