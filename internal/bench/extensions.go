package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/host/scaffold"
	"github.com/maiaos/maia/internal/fakegithub"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// gate times the gate that `maia extension new` writes.
func (b bench) gate() {
	w, c, _ := b.scriptedWorld(0)
	defer w.Close()
	folder := filepath.Join(w.Dir, "gate")
	must(scaffold.Project{Name: "gate", Kind: op.GateKind, Runtime: op.Wasm, SDK: filepath.Dir(b.tools)}.Write(b.ctx, folder))
	file, _, err := bundle.Pack(b.ctx, folder)
	check(err)
	admit := op.ExtensionAdmitInput{Package: file, Digest: bundle.Digest(file)}
	must(c.Call(b.ctx, op.ExtensionAdmit, admit, client.WithConfirmation(must(c.Preview(b.ctx, op.ExtensionAdmit, admit)).Confirmation)))

	in := op.GateInput{Event: &op.SourceEvent{Type: "issue.opened", Data: op.JSON(`{"title":"Checkout is down","labels":["bug","urgent"]}`)}}
	maia := func() {
		if !must(c.Call(b.ctx, op.ExtensionEvaluate, op.ExtensionEvaluateInput{Extension: "gate", GateInput: in})).Fire {
			panic("the gate did not fire")
		}
	}
	bare := b.bareGate(must(bundle.Read(file)).Artifact, in)
	const burstSize, rest = 50, 100 * time.Millisecond
	inBurst := func(call func()) func() float64 {
		return func() float64 {
			time.Sleep(rest)
			return timed(func() {
				for range burstSize {
					call()
				}
			}) / burstSize
		}
	}
	alone := func(call func()) func() float64 {
		return func() float64 { time.Sleep(rest); return timed(call) }
	}
	bursts, lone := medians(5, inBurst(maia), inBurst(bare)), medians(40, alone(maia), alone(bare))
	report("A Wasm gate's verdict, API, in a burst", "ms", bursts[0], "bare wazero", bursts[1], atMost(1.2))
	report("A Wasm gate's verdict, API, alone", "ms", lone[0], "bare wazero", lone[1], atMost(0.2))
}

// bareGate is the floor: a fresh instance of the compiled module that can be stopped, and one exchange, in this process.
func (b bench) bareGate(module []byte, in op.GateInput) (call func()) {
	request := must(wire.Marshal(abi.Request{Instance: abi.Instance{Config: op.JSON(`{"label":"urgent"}`)}, Deadline: time.Now().Add(time.Hour), Gate: &in}))
	runtime, fired := wazero.NewRuntimeWithConfig(b.ctx, wazero.NewRuntimeConfig().WithCloseOnContextDone(true)), false
	wasi_snapshot_preview1.MustInstantiate(b.ctx, runtime)
	must(runtime.NewHostModuleBuilder(abi.HostModule).NewFunctionBuilder().WithFunc(func(_ context.Context, m api.Module, message, size, into, _ uint32) uint32 {
		if reply, _ := m.Memory().Read(message, size); size > 0 {
			fired = bytes.Contains(reply, []byte(`"fire":true`))
			panic(sys.NewExitError(0))
		}
		m.Memory().Write(into, request)
		return uint32(len(request))
	}).Export(abi.HostFunction).Instantiate(b.ctx))
	compiled := must(runtime.CompileModule(b.ctx, module))
	return func() {
		fired = false
		if _, err := runtime.InstantiateModule(b.ctx, compiled, wazero.NewModuleConfig().WithName("")); !fired {
			panic(fmt.Sprint("the bare gate did not fire: ", err))
		}
	}
}

func (b bench) ingest() {
	w, c, ids := b.scriptedWorld(clients)
	defer w.Close()
	const schema = `{"type":"object","required":["branch"],"properties":{"branch":{"type":"string"},"number":{"type":"integer"}}}`
	spec := op.SourceSpec{Events: map[string]op.JSON{"build": op.JSON(schema)}, PerMinute: 100_000_000}
	script := client.New(w.Home.Socket(), must(c.Call(b.ctx, op.SourceAdd, op.SourceAddInput{Name: "ci", Project: w.Repo, SourceSpec: spec})).Token)
	rates := medians(5, func() float64 {
		return rate(clients, func(int) error {
			event := op.NewEvent{Type: "build", ID: rand.Text(), Data: op.JSON(`{"branch":"main","number":1207,"url":"https://ci.example.com/builds/1207"}`)}
			_, err := script.Call(b.ctx, op.EventIngest, op.EventIngestInput{NewEvent: event})
			return err
		})
	}, b.renames(c, ids))
	report("Events ingested, 32 API clients", "/s", rates[0], "durable commands", rates[1], atLeast(1))
}

// webhooks posts GitHub's published example of a labelled issue.
func (b bench) webhooks() {
	w, c, ids := b.scriptedWorld(clients)
	defer w.Close()
	examples := must(os.ReadFile(filepath.Join(b.tools, "webhooks/node_modules/@octokit/webhooks-examples/api.github.com/index.json")))
	payload := []byte(gjson.GetBytes(examples, `#(name=="issues").examples.#(action=="labeled")|@ugly`).Raw)
	configure := w.Maia("extension", "configure", "github", "--yes", "--json", "--secret", "webhook", "--set", `repositories=["Codertocat/Hello-World"]`)
	configure.Stdin = strings.NewReader(fakegithub.WebhookSecret)
	address := gjson.Get(must(rig.Output(configure)), "result.url").Str
	rates := medians(5, func() float64 {
		return rate(clients, func(int) error {
			answer, err := fakegithub.Deliver(address, "issues", rand.Text(), payload, nil)
			if err == nil && answer != "202" {
				err = errors.New(answer)
			}
			return err
		})
	}, b.renames(c, ids))
	report(fmt.Sprintf("Signed webhooks of %d kB stored, 32 senders", len(payload)/1000), "/s", rates[0], "durable commands", rates[1], atLeast(0.5))
}
