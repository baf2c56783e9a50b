package agentio

import "os/exec"

// RunPlain runs an agent that speaks no protocol, until it exits. Its standard error must be unset.
// The quotation is the end of that stream, worded to close a sentence.
func RunPlain(cmd *exec.Cmd) (quotation string, err error) {
	stderr := newTail()
	cmd.Stderr = stderr
	err = cmd.Run()
	return quote(stderr), err
}
