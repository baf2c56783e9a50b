package extensions

import (
	"cmp"
	"fmt"
	"os"
	goruntime "runtime"

	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/wasm"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
	"github.com/maiaos/maia/sdk/sandbox"
)

// runtime turns a stored package into a program. Each speaks the same messages, so the rest of the Node treats them alike.
type runtime interface {
	// program says what to run for the artifact at a path.
	program(i extension.Instance, artifact string) (program, error)
	// enforced words what holds it on this machine.
	enforced(i extension.Instance) []op.Detail
	// check refuses an instance that this machine cannot hold as its admission promised.
	check(i extension.Instance) error
}

type program struct {
	argv   []string
	mounts []sandbox.Mount
	// mebibytes caps its data segment, and printedBytes what it prints in a second. Zero is no cap.
	mebibytes, printedBytes int
}

func (m *Manager) runtimeOf(i extension.Instance) runtime {
	if i.Manifest.Runtime == op.Wasm {
		return moduleRuntime{m.machine}
	}
	return processRuntime{m.machine}
}

func callLimits(i extension.Instance) op.Detail {
	limits := i.Manifest.Effective()
	return op.Detail{Label: "limits", Value: fmt.Sprintf("%d s and a 4 MiB reply for each call, %d calls at once", limits.Seconds, limits.Concurrency)}
}

type moduleRuntime struct{ *machine.Local }

// compilerMebibytes is what the runtime itself may take, for compiling and for call stacks.
const compilerMebibytes = 2048

func (r moduleRuntime) program(i extension.Instance, artifact string) (program, error) {
	self, err := r.Self()
	cache, limits := r.Home.Compiled(i.Digest), i.Manifest.Effective()
	return program{
		argv:      append([]string{self.Program}, wasm.Arguments(artifact, cache, limits)...),
		mounts:    []sandbox.Mount{{Path: self.Root}, {Path: cache, Writable: true}},
		mebibytes: compilerMebibytes + (limits.Concurrency+2)*limits.Mebibytes,
	}, cmp.Or(err, os.MkdirAll(cache, 0o700))
}

func (moduleRuntime) enforced(i extension.Instance) []op.Detail {
	return []op.Detail{
		{Label: "sees", Value: "no file, variable or network; each call starts afresh"}, callLimits(i),
		{Label: "limits", Value: fmt.Sprintf("%d MiB of memory and 64 KiB of printing for each call", i.Manifest.Effective().Mebibytes)},
	}
}

func (moduleRuntime) check(extension.Instance) error { return nil }

type processRuntime struct{ *machine.Local }

func (r processRuntime) program(i extension.Instance, artifact string) (p program, err error) {
	p = program{argv: []string{artifact, pluginrpc.ServeArg}, mebibytes: i.Manifest.Effective().Mebibytes, printedBytes: 1 << 20}
	if i.IsBuiltIn() {
		var self machine.Plugin
		self, err = r.Self()
		p.argv = []string{self.Program, pluginrpc.ServeArg, i.Manifest.Name}
	}
	return p, err
}

func (r processRuntime) enforced(i extension.Instance) []op.Detail {
	sees := op.Detail{Label: "sees", Value: "the system's folders, read-only, and a folder of its own; no network"}
	if r.Tier() != op.Cell {
		sees = op.Detail{Label: "UNCONFINED", Value: "this machine has no cells, so it runs as you, with your files, your network and your token"}
	} else if !i.Manifest.TakesCalls() {
		sees.Value = "a Session's cell, as a built-in executor does"
	}
	if !i.Manifest.TakesCalls() {
		return []op.Detail{sees, {Label: "not limited", Value: "time, memory, processor and disk"}}
	}
	terms, unlimited := []op.Detail{sees, callLimits(i), {Label: "limits", Value: "1 MiB of printing a second"}}, "memory"
	if goruntime.GOOS == "linux" {
		unlimited = "shared memory"
		terms = append(terms, op.Detail{Label: "limits", Value: fmt.Sprintf("%d MiB of private memory for each of its processes", i.Manifest.Effective().Mebibytes)})
	}
	if i.Manifest.Connector.Listen == op.ListenOnSocket {
		unlimited += ", the requests on its listener"
	}
	return append(terms, op.Detail{Label: "not limited", Value: unlimited + ", disk, the number of its processes, and the processor between calls"})
}

func (r processRuntime) check(i extension.Instance) error {
	if i.Manifest.Platform != bundle.Platform {
		return op.Errorf(op.Invalid, "the package is built for %q, and this machine is %s", i.Manifest.Platform, bundle.Platform).Next("get a build for %s", bundle.Platform)
	}
	return r.CheckConfinable(i)
}
