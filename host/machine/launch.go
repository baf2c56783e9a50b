package machine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/cell"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
	"github.com/maiaos/maia/sdk/sandbox"
)

// plan is one launch in the making: what the cell may reach, and what the plugin is told.
type plan struct {
	*Site
	Job
	folder  string // the activation's
	mounts  []sandbox.Mount
	gitView []sandbox.Mount // those of the mounts that stand in for the repository's git data
	launch  executor.Launch
	early   bool // the worktree's files are still being written, under its lock
}

func (s *Site) newPlan(job Job, launch executor.Launch, epoch int64) *plan {
	folders := s.Home.Session(job.Work.ID)
	launch.Session, launch.Worktree, launch.ReadOnly, launch.Tier = job.Work.ID, folders.Worktree(), job.Work.ReadOnly, s.Tier()
	return &plan{Site: s, Job: job, folder: folders.Activation(epoch), launch: launch}
}

// Launch implements runner.Machine.
func (l *Local) Launch(ctx context.Context, a session.Activation, work session.Work, token string, progress runner.Progress) (runner.Instance, error) {
	job, err := l.Job(ctx, work)
	if err != nil {
		return nil, err
	}
	if c := job.Config; c.Setup == "" && c.Copy == nil && c.Skills == nil && l.Tier() == op.Cell {
		return l.launchBesideCheckout(ctx, a, job, token)
	}
	if err := l.Prepare(ctx, work); err != nil {
		return nil, err
	}
	if err := l.SetUp(ctx, work, progress); err != nil {
		return nil, err
	}
	job, changed := l.Job(ctx, work) // a setup can take long
	order, err := l.Order(ctx, work, token)
	if err := cmp.Or(changed, err); err != nil {
		return nil, err
	}
	return l.Start(ctx, a, job, order)
}

// launchBesideCheckout verifies the pins and builds the cell while git writes the files. It is for a launch that reads none.
func (l *Local) launchBesideCheckout(ctx context.Context, a session.Activation, job Job, token string) (started runner.Instance, err error) {
	survey := sandbox.BeginSurvey()
	writing, prepared := make(chan struct{}), make(chan struct{})
	var unprepared error
	go func() {
		defer close(prepared)
		unprepared = l.prepare(ctx, job.Work, func() { close(writing) })
	}()
	order, err := l.Order(ctx, job.Work, token)
	mayStart, early := writing, true
	if order.Handle.Package != "" { // another's program need not wait for Release, and could change what unconfined git runs
		mayStart = nil
	}
	select {
	case <-mayStart:
	case <-prepared:
		early, survey, err = false, nil, cmp.Or(unprepared, err) // a checkout can take long enough to outdate the survey
	}
	if err == nil {
		started, err = l.start(ctx, a, job, order, early, survey)
	}
	if <-prepared; unprepared != nil && started != nil {
		if _, err := started.End(context.WithoutCancel(ctx)); err == nil { // else it exits by itself, since its input is closed
			started.Discard()
		}
		started = nil
	}
	return started, cmp.Or(unprepared, err)
}

// Start starts a plugin that does nothing until Release. The order's snapshots must have been verified.
func (s *Site) Start(ctx context.Context, a session.Activation, job Job, order Order) (runner.Instance, error) {
	return s.start(ctx, a, job, order, false, nil)
}

func (s *Site) start(ctx context.Context, a session.Activation, job Job, order Order, early bool, survey sandbox.Survey) (runner.Instance, error) {
	if err := s.Support().NoSandbox; err != nil {
		return nil, err
	}
	p := s.newPlan(job, order.Launch, a.Epoch)
	p.early = early
	err := cmp.Or(durable.RemoveAll(filepath.Dir(p.folder)), p.addFolders()) // the first is what a crash left of earlier activations
	if p.launch.HostAuthority {
		p.launch.Tier, p.launch.Env = op.Cooperative, append(p.launch.Env, userEnv()...)
	} else {
		err = cmp.Or(err, p.confine(ctx))
	}
	if err := cmp.Or(err, os.MkdirAll(p.launch.VendorHome, 0o700)); err != nil {
		return nil, err
	}
	p.launch.VendorHome = resolve(p.launch.VendorHome)
	plugin := s.Pins.Root(order.Handle.Plugin)
	p.mounts = append(p.mounts, sandbox.Mount{Path: p.launch.VendorHome, Writable: true}, sandbox.Mount{Path: plugin})
	p.addAgent(order.Agent)
	spec := sandbox.Spec{Mounts: append(hostMounts(), p.mounts...), Dir: p.folder, Env: append(pluginrpc.Env(), pluginEnv()...), Survey: survey}
	if spec.Shows(s.Home.State()) {
		return nil, op.Errorf(op.Invalid, "the Node's home is inside a folder that the agent would be given").
			Next("set MAIA_HOME to a folder outside the repository's git data and %s", p.launch.VendorHome)
	}
	order.Handle.Worktree = inode(p.launch.Worktree)
	return p.start(s.instance(a, order.Handle), a.Epoch, spec, filepath.Join(plugin, order.Program), executor.ServeArg, order.Executor.Name)
}

func (p *plan) confine(ctx context.Context) error {
	if p.launch.Tier == op.Cooperative {
		p.launch.Secret = []string{p.Home.State()}
	}
	p.launch.Socket = cmp.Or(p.launch.Socket, p.Home.Socket())
	// The socket's folder is mounted, since a restart replaces the socket.
	p.mounts = append(p.mounts, sandbox.Mount{Path: filepath.Dir(p.launch.Socket)})
	return cmp.Or(p.addGrants(), p.addWorktree(ctx))
}

func (p *plan) addAgent(approved op.Pin) {
	if approved.Digest == "" {
		return
	}
	root := p.Pins.Root(approved.Digest)
	p.launch.AgentRoot, p.launch.AgentProgram = root, filepath.Join(root, approved.Entry)
	if approved.Interpreter != "" {
		p.launch.Interpreter = filepath.Join(root, approved.Interpreter)
	}
	p.mounts = append(p.mounts, sandbox.Mount{Path: root})
}

func (p *plan) addWorktree(ctx context.Context) error {
	gitMounts, readable, err := p.gitAccess(ctx)
	p.mounts = append(append(p.mounts, sandbox.Mount{Path: p.launch.Worktree, Writable: !p.Work.ReadOnly}), gitMounts...)
	p.launch.Readable, p.gitView = append(p.launch.Readable, readable...), gitMounts
	return err
}

func (p *plan) gitAccess(ctx context.Context) (mounts []sandbox.Mount, readable []string, err error) {
	if p.early {
		return p.History(p.Work).Mounts()
	}
	tree, release, err := p.Hold(ctx, p.Work)
	if err != nil {
		return nil, nil, err
	}
	defer release()
	return tree.Access(ctx)
}

func (p *plan) addFolders() error {
	home, agentTemp := filepath.Join(p.folder, "home"), filepath.Join(p.folder, "agent-tmp")
	p.launch.Temp = filepath.Join(p.folder, "tmp")
	p.launch.Env = agentEnv(p.Work.SearchPath, home, agentTemp)
	p.mounts = append(p.mounts, sandbox.Mount{Path: p.folder, Writable: true})
	return errors.Join(os.MkdirAll(home, 0o700), os.Mkdir(agentTemp, 0o700), os.Mkdir(p.launch.Temp, 0o700))
}

func (p *plan) start(i *instance, epoch int64, spec sandbox.Spec, argv ...string) (runner.Instance, error) {
	i.start = executor.Start{Secret: i.handle.Secret, Epoch: epoch, Launch: p.launch}
	streams := cell.Streams{Tethered: p.Tethered}
	var problems [3]error
	streams.In, i.stdin, problems[0] = os.Pipe()
	i.stdout, streams.Out, problems[1] = os.Pipe()
	streams.Err, problems[2] = i.output.create()
	defer closeAll(streams.In, streams.Out, streams.Err)
	err := errors.Join(problems[:]...)
	if err == nil {
		i.handle.Cell, err = cell.Start(p.launch.Tier, spec, streams, argv...)
	}
	if err == nil {
		err = i.handle.Cell.Note(i.note) // without it, the plugin finds its input closed and exits
	}
	if err != nil {
		closeAll(i.stdin, i.stdout)
		i.output.moveToLog(true)
		return nil, op.Errorf(op.Unavailable, "the executor could not be started: %v: %s", err, i.LastWords()).Next("run `maia doctor`")
	}
	return i, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // safe on nil, and on a file that is closed already
	}
}
