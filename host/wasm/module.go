// Package wasm runs a module on wazero, with a fresh instance for each call.
//
// The Node runs it in a process of its own. Compiled code without loops cannot be interrupted, and stops every
// goroutine at the next collection; and the compiler and the call stack have no cap on their memory.
package wasm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
)

const (
	pageBytes = 64 << 10
	// restockAfter lets a reply reach its caller before the next instance takes the processor.
	restockAfter = time.Millisecond
)

// Config is what a module runs with.
type Config struct {
	Limits op.Limits
	// Cache holds native code, so nobody but this runtime may write there.
	Cache string
	// Call carries out the module's operations.
	Call func(context.Context, abi.Call) (op.JSON, error)
	// Output takes what it prints.
	Output io.Writer
}

// Module is compiled code. It is safe for concurrent use.
type Module struct {
	Config
	runtime  wazero.Runtime
	compiled wazero.CompiledModule

	mu sync.Mutex
	// spare has been started ahead of its call, and waits for it.
	spare   *instance
	restock *time.Timer
}

// Load compiles a module, or finds it in the cache.
func Load(ctx context.Context, binary []byte, config Config) (*Module, error) {
	m := &Module{Config: config}
	err := m.compile(ctx, binary)
	if entries, _ := filepath.Glob(filepath.Join(config.Cache, "*", "*")); err != nil && len(entries) > 0 { // a damaged entry is an error, not a miss
		for _, entry := range entries {
			_ = os.Remove(entry) // the second try reports what is still wrong
		}
		err = m.compile(ctx, binary)
	}
	if err == nil {
		err = m.checkContract()
	}
	if err != nil {
		return nil, err
	}
	m.restock = time.AfterFunc(0, m.startSpare)
	return m, nil
}

func (m *Module) compile(ctx context.Context, binary []byte) error {
	cache, err := wazero.NewCompilationCacheWithDir(m.Cache)
	if err != nil {
		return err
	}
	m.runtime = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCloseOnContextDone(true).WithCompilationCache(cache).WithDebugInfoEnabled(false))
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, m.runtime); err != nil {
		return err
	}
	word := api.ValueTypeI32
	_, err = m.runtime.NewHostModuleBuilder(abi.HostModule).NewFunctionBuilder().
		WithGoModuleFunction(api.GoModuleFunc(exchange), []api.ValueType{word, word, word, word}, []api.ValueType{word}).
		Export(abi.HostFunction).Instantiate(ctx)
	if err == nil {
		m.compiled, err = m.runtime.CompileModule(ctx, binary)
	}
	return err
}

func (m *Module) checkContract() error {
	speaks := false
	for _, function := range m.compiled.ImportedFunctions() {
		from, name, _ := function.Import()
		host := m.runtime.Module(from)
		if host == nil || !sameSignature(host.ExportedFunctionDefinitions()[name], function) {
			return fmt.Errorf("the module imports %.80q from %.80q, which ABI %d does not have in that form", name, from, op.ABI)
		}
		speaks = speaks || from == abi.HostModule
	}
	memory := m.compiled.ExportedMemories()["memory"]
	switch {
	case !speaks:
		return fmt.Errorf("the module does not import %s.%s", abi.HostModule, abi.HostFunction)
	case memory == nil:
		return errors.New("the module does not export its memory")
	case m.compiled.ExportedFunctions()["_start"] == nil:
		return errors.New("the module does not export _start")
	case uint64(memory.Min())*pageBytes > uint64(m.Limits.Mebibytes)<<20:
		return fmt.Errorf("the module starts with more memory than its limit of %d MiB", m.Limits.Mebibytes)
	}
	return nil
}

func sameSignature(offered, wanted api.FunctionDefinition) bool {
	return offered != nil && slices.Equal(offered.ParamTypes(), wanted.ParamTypes()) && slices.Equal(offered.ResultTypes(), wanted.ResultTypes())
}

// Answer runs one call in an instance that no other call has seen. The request and the reply are JSON.
func (m *Module) Answer(ctx context.Context, request []byte) []byte {
	m.mu.Lock()
	i := m.spare
	m.spare = nil
	m.restock.Stop()
	m.mu.Unlock()
	if i == nil {
		i = m.start()
	}
	reply, err := i.answer(ctx, request)
	if err != nil {
		reply = store.Encode(abi.Reply{Error: op.AsError(err)})
	}
	m.restock.Reset(restockAfter)
	return reply
}

func (m *Module) startSpare() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.spare == nil {
		m.spare = m.start()
	}
}
