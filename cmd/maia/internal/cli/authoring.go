package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/host/node"
	"github.com/maiaos/maia/host/scaffold"
	"github.com/maiaos/maia/host/workbench"
	"github.com/maiaos/maia/sdk/op"
)

type newInput struct {
	Name    string           `json:"name" cli:"arg" jsonschema:"what to call it, and the folder to make"`
	Kind    op.ExtensionKind `json:"kind" jsonschema:"the job that it does; tools and placement have no template"`
	Runtime op.Runtime       `json:"runtime,omitzero" jsonschema:"what runs it (default: wasm; process for an executor)"`
	SDK     string           `json:"sdk,omitzero" jsonschema:"a checkout of Maia to build against (default: this version, downloaded)"`
}

type packInput struct {
	Dir    string `json:"dir,omitzero" cli:"arg" jsonschema:"the folder with extension.jsonc (default: the current one)"`
	Output string `json:"output,omitzero" jsonschema:"the file to write (default: NAME.maia)"`
}

type trial struct {
	Input      string   `json:"input,omitzero" jsonschema:"a JSON file: an event for a gate, or a fixture with steps"`
	Set        []string `json:"set,omitzero" jsonschema:"a setting, as KEY=VALUE"`
	Allow      []string `json:"allow,omitzero" jsonschema:"an origin to grant besides the manifest's"`
	Unconfined bool     `json:"unconfined,omitzero" jsonschema:"run a process as you, on a machine that has no cells"`
}

type testInput struct {
	File string `json:"file" cli:"arg" jsonschema:"a package, or a folder to pack"`
	trial
}

type devInput struct {
	Dir string `json:"dir,omitzero" cli:"arg" jsonschema:"the folder with extension.jsonc (default: the current one)"`
	trial
}

// authoringCommands are a plugin author's. None touches the user's own Node.
func authoringCommands() []*Command {
	return []*Command{
		command[view.Scaffolded](op.Spec{
			Name: "extension.new", Summary: "Write a new extension that builds and passes its test", Example: "maia extension new triage --kind gate",
		}, newExtension),
		command[view.Packed](op.Spec{
			Name: "extension.pack", Summary: "Build an extension into one file, and print its digest", Example: "maia extension pack triage --output triage.maia",
		}, packExtension),
		command[workbench.Report](op.Spec{
			Name: "extension.test", Summary: "Run an extension on an input, under the real limits, with no Node and no network",
			Example: "maia extension test triage.maia --input event.json",
		}, testExtension),
		command[view.Reloaded](op.Spec{
			Name: "extension.dev", Summary: "Rebuild and reload an extension at each save, on a throw-away Node", Example: "maia extension dev triage --input event.json",
		}, develop),
	}
}

func newExtension(ctx context.Context, inv *invocation, in newInput) (err error) {
	p := scaffold.Project{Name: in.Name, Kind: in.Kind, Runtime: cmp.Or(in.Runtime, op.Wasm), Version: node.Version()}
	if in.Kind == op.ExecutorKind {
		p.Runtime = cmp.Or(in.Runtime, op.Process)
	}
	if in.SDK != "" {
		if p.SDK, err = filepath.Abs(in.SDK); err != nil {
			return err
		}
	}
	inv.explainWait("Fetching the Go modules that %s needs…", in.Name)
	files, err := p.Write(ctx, in.Name)
	if err != nil {
		return err
	}
	return show(inv, view.Scaffolded{Folder: in.Name, Files: files}, view.NewExtension)
}

func packExtension(ctx context.Context, inv *invocation, in packInput) error {
	inv.explainWait("Building it; a first build can take a minute…")
	file, manifest, err := bundle.Pack(ctx, cmp.Or(in.Dir, "."))
	if err != nil {
		return err
	}
	packed := view.Packed{File: cmp.Or(in.Output, manifest.Name+".maia"), Digest: bundle.Digest(file), Bytes: len(file)}
	if err := os.WriteFile(packed.File, file, 0o644); err != nil {
		return op.Errorf(op.Failed, "the package cannot be written: %v", err).Next("give another --output")
	}
	if inv.err.Terminal() {
		inv.note("Packed %s %s. To admit it: maia extension admit %s --digest %s", manifest.Name, manifest.Version, op.Quote(packed.File), packed.Digest)
	}
	return show(inv, packed, func(s *screen.Screen, packed view.Packed) { s.Line(screen.Plain.Of(packed.Digest)) })
}

func packageAt(ctx context.Context, path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		file, _, err := bundle.Pack(ctx, path)
		return file, err
	}
	return readPackage(path)
}

// load puts a package on a workbench, and returns the fixture that it was configured from.
func (t trial) load(ctx context.Context, bench *workbench.Workbench, path string) (loaded op.ExtensionChanged, fixture workbench.Fixture, err error) {
	if t.Input != "" {
		if fixture, err = workbench.ReadFixture(t.Input); err != nil {
			return loaded, fixture, err
		}
	}
	file, err := packageAt(ctx, path)
	if err == nil {
		loaded, err = bench.Load(ctx, file, op.AdmissionTerms{Allow: t.Allow, Unconfined: t.Unconfined}, fixture, t.Set)
	}
	return loaded, fixture, err
}

// replay runs the input on a workbench of its own, so that no run sees the state of another.
func (t trial) replay(ctx context.Context, inv *invocation, path string) (report workbench.Report, err error) {
	bench, err := workbench.Open(ctx, inv.manifests(), true)
	if err != nil {
		return report, err
	}
	defer bench.Close()
	loaded, fixture, err := t.load(ctx, bench, path)
	if err != nil {
		return report, err
	}
	return bench.Run(ctx, loaded, fixture)
}

func testExtension(ctx context.Context, inv *invocation, in testInput) error {
	if in.Input == "" {
		return usageError("extension test", "maia extension test needs --input")
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM) // so that the workbench is removed
	defer stop()
	inv.explainWait("Building and starting it; a first build can take a minute…")
	report, err := in.replay(ctx, inv, in.File)
	if err != nil {
		return err
	}
	return cmp.Or(show(inv, report, view.Report), report.Fault())
}

// develop keeps one live instance up to date. An input is replayed beside it, on a fresh one.
func develop(ctx context.Context, inv *invocation, in devInput) error {
	folder := cmp.Or(in.Dir, ".")
	if _, err := bundle.ReadRecipe(folder); op.Is(err, op.NotFound) {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	bench, err := workbench.Open(ctx, inv.manifests(), in.Input != "")
	if err != nil {
		return err
	}
	defer bench.Close()
	inv.note("Watching %s until Ctrl-C. To use its Node: cd %s; export MAIA_HOME=%s", folder, op.Quote(bench.Project), op.Quote(string(bench.Home)))
	var followLog sync.Once
	for err := range workbench.Saves(ctx, folder) {
		if err != nil {
			return err
		}
		reloaded := view.Reloaded{Home: string(bench.Home)}
		if reloaded.Extension, _, err = in.load(ctx, bench, folder); err == nil {
			followLog.Do(func() { go inv.echoLog(ctx, bench, reloaded.Extension.ID) })
			if in.Input != "" {
				reloaded.Report, err = in.replay(ctx, inv, folder)
			}
		}
		if ctx.Err() != nil {
			break
		} else if err != nil {
			inv.report(err) // the last build that worked goes on
		} else if err := show(inv, reloaded, view.Reload); err != nil {
			return err
		}
	}
	return nil
}

func (inv *invocation) echoLog(ctx context.Context, bench *workbench.Workbench, id string) {
	for line, err := range bench.Client.Stream(ctx, op.ExtensionLogs, op.ExtensionLogsInput{Extension: id, Follow: true}) {
		if err == nil {
			inv.note("%s: %s", line.Level, line.Text)
		}
	}
}
