package cell

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/maiaos/maia/sdk/sandbox"
)

// startInNamespaces returns the PID of the namespace's first process. Killing the outer bwrap would leave it running.
func startInNamespaces(spec sandbox.Spec, argv []string, start func([]string, ...*os.File) (int, error), tethered bool) (int, error) {
	var flags []string
	if tethered {
		flags = append(flags, "--die-with-parent")
	}
	wrapper, err := sandbox.Bubblewrap(spec, append(flags, "--info-fd", "3")...)
	if err != nil {
		return 0, err
	}
	infoReader, infoWriter, err := infoPipe()
	if err != nil {
		return 0, err
	}
	defer infoReader.Close()
	_, err = start(append(wrapper, argv...), infoWriter)
	infoWriter.Close()
	if err != nil {
		return 0, err
	}
	var info struct {
		PID int `json:"child-pid"`
	}
	if err := json.UnmarshalDecode(jsontext.NewDecoder(infoReader), &info); err != nil {
		return 0, fmt.Errorf("bubblewrap made no cell: %w", err)
	}
	return info.PID, nil
}

// infoPipe is a pipe whose writer also counts as a reader, so that it takes bubblewrap's report even if the Node has just
// died. A failed write would end bubblewrap before it releases its child, which then waits for ever.
func infoPipe() (reader, writer *os.File, err error) {
	reader, writeOnly, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer writeOnly.Close()
	if writer, err = os.OpenFile(fmt.Sprintf("/proc/self/fd/%d", writeOnly.Fd()), os.O_RDWR, 0); err != nil {
		reader.Close()
	}
	return reader, writer, err
}

// checkNesting runs a sandbox inside a cell, as every agent will.
func checkNesting(ctx context.Context) error {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return err
	}
	cmd, err := sandbox.Command(ctx, sandbox.Spec{Dir: "/", Mounts: []sandbox.Mount{{Path: bwrap}}},
		bwrap, "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "/bin/sh", "-c", ":")
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("a sandbox cannot run inside a cell here: %s", strings.TrimSpace(string(output)))
	}
	return nil
}
