// Package workbench tries an extension on a throw-away Node within this process: with the real runtimes, limits and
// grants, and with nothing of the user's own home.
package workbench

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/extensions"
	"github.com/maiaos/maia/host/node"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

// Workbench is a Node with one empty Project.
type Workbench struct {
	Home    home.Dir
	Project string
	Client  *client.Client

	replay *replay
	stop   func() error
}

// Open starts it. When offline, fetches are answered from fixtures, and a connector polls only in a fixture's step.
func Open(ctx context.Context, executors []executor.Manifest, offline bool) (*Workbench, error) {
	folder, err := os.MkdirTemp("", "maia-workbench")
	if err != nil {
		return nil, err
	}
	w := &Workbench{Home: home.Dir(filepath.Join(folder, "home")), Project: filepath.Join(folder, "workbench"), replay: new(replay)}
	ready, ended := make(chan struct{}), make(chan error, 1)
	config := node.Config{Home: w.Home, Executors: executors, Ready: func() { close(ready) }}
	if offline {
		config.Extensions = extensions.Options{PollOnRequest: true, Transport: w.replay}
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() { ended <- node.Run(running, config) }()
	w.stop = func() error {
		stop()
		return errors.Join(<-ended, durable.RemoveAll(folder))
	}
	const makeProject = `git init -q workbench && git -C workbench -c user.name=Maia -c user.email=maia@localhost commit -q --allow-empty -m Start`
	err = bundle.RunTool(ctx, folder, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, "/bin/sh", "-c", makeProject)
	select {
	case <-ready:
	case failure := <-ended:
		ended <- failure
		return nil, w.stop()
	}
	if err == nil {
		w.Client, err = client.Open(w.Home)
	}
	if err != nil {
		return nil, errors.Join(err, w.stop())
	}
	return w, nil
}

// Close stops the Node, and deletes all that it made.
func (w *Workbench) Close() error { return w.stop() }

// Load admits a package with all that it asks for, and configures it. A later one upgrades it.
func (w *Workbench) Load(ctx context.Context, file []byte, terms op.AdmissionTerms, fixture Fixture, set []string) (op.ExtensionChanged, error) {
	terms.Project, terms.Allow = w.Project, slices.Concat(fixture.Allow, terms.Allow)
	in := op.ExtensionAdmitInput{Package: file, Digest: bundle.Digest(file), AdmissionTerms: terms}
	preview, err := w.Client.Preview(ctx, op.ExtensionAdmit, in)
	if err != nil {
		return op.ExtensionChanged{}, err
	}
	loaded, err := w.Client.Call(ctx, op.ExtensionAdmit, in, client.WithConfirmation(preview.Confirmation))
	configure := func(in op.ExtensionConfigureInput) {
		in.Extension = loaded.ID
		if err == nil {
			loaded, err = w.Client.Call(ctx, op.ExtensionConfigure, in)
		}
	}
	if fixture.Config != nil || set != nil {
		configure(op.ExtensionConfigureInput{Config: fixture.Config, Set: set})
	}
	for name, value := range fixture.Secrets {
		configure(op.ExtensionConfigureInput{Secret: name, Value: value})
	}
	return loaded, err
}
