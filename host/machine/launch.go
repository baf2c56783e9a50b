package machine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/cell"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
	"github.com/maiaos/maia/sdk/sandbox"
)

const instructions = "You are working in a git worktree of your own, which Maia made for this task. "

const confinedInstructions = "Maia commits your work for you, and .git is read-only: do not commit, stage, stash or switch branches. " +
	"Leave your changes in the files."

// plan is one launch in the making: what the cell may reach, and what the plugin is told.
type plan struct {
	*Local
	work    session.Work
	folder  string // the activation's
	handle  handle
	mounts  []sandbox.Mount
	gitView []sandbox.Mount // those of the mounts that stand in for the repository's git data
	launch  executor.Launch
}

func (l *Local) newPlan(work session.Work, epoch int64) *plan {
	folders := l.Home.Session(work.ID)
	return &plan{
		Local: l, work: work, folder: folders.Activation(epoch),
		handle: handle{Protocol: executor.Protocol, Secret: rand.Text(), Worktree: inode(folders.Worktree())},
		launch: executor.Launch{
			Session: work.ID, Worktree: folders.Worktree(), ReadOnly: work.ReadOnly, Tier: l.Tier(),
			Model: work.Model, Effort: work.Effort, Thread: work.Thread, Instructions: instructions,
		},
	}
}

// Launch implements runner.Machine.
func (l *Local) Launch(ctx context.Context, a session.Activation, work session.Work, token string) (runner.Instance, error) {
	if err := l.Support().NoSandbox; err != nil {
		return nil, err
	}
	p := l.newPlan(work, a.Epoch)
	err := cmp.Or(durable.RemoveAll(filepath.Dir(p.folder)), p.addFolders()) // the first is what a crash left of earlier activations
	if work.Containment == op.Uncontained {
		err = cmp.Or(err, p.addHostAuthority())
	} else {
		err = cmp.Or(err, p.confine(ctx, token))
	}
	if err != nil {
		return nil, err
	}
	agent, err := p.addAccount(ctx)
	if err != nil {
		return nil, err
	}
	plugin, err := p.addPlugin(ctx, agent.Name)
	if err := cmp.Or(err, p.addAgent(ctx, agent)); err != nil {
		return nil, err
	}
	spec := sandbox.Spec{Mounts: append(hostMounts(), p.mounts...), Dir: p.folder, Env: append(pluginrpc.Env(), pluginEnv()...)}
	if spec.Shows(l.Home.State()) {
		return nil, op.Errorf(op.Invalid, "the Node's home is inside a folder that the agent would be given").
			Next("set MAIA_HOME to a folder outside the repository's git data and %s", p.launch.VendorHome)
	}
	return p.start(a, spec, plugin, executor.ServeArg, agent.Name)
}

func (p *plan) confine(ctx context.Context, token string) error {
	config, err := p.Config(ctx, p.work.Project)
	if err != nil {
		return err
	}
	own, err := store.Read(ctx, p.Store, func(tx *store.Tx) (string, error) {
		p.launch.Granted = extension.ToolsOf(tx, p.work)
		own := agent.Definition(tx, p.work.Agent).Instructions
		if pursuit := session.PursuitOf(tx, p.work.Head); pursuit.Seeking() && pursuit.Goal.Check != "" {
			own += "\n\nWhen your turn ends, Maia runs this check in your worktree. Your work is done when it passes:\n" + pursuit.Goal.Check
		}
		return strings.TrimSpace(own), nil
	})
	if err != nil {
		return err
	}
	p.launch.Instructions += strings.TrimSpace(confinedInstructions + "\n\n" + own)
	if p.launch.Tier == op.Cooperative {
		p.launch.Secret = []string{p.Home.State()}
	}
	p.launch.Socket, p.launch.Token, p.launch.Role = p.Home.Socket(), token, op.Role(p.work.Role)
	// The socket's folder is mounted, since a restart replaces the socket.
	p.mounts = append(p.mounts, sandbox.Mount{Path: filepath.Dir(p.Home.Socket())})
	return cmp.Or(p.addGrants(ctx, config), p.addWorktree(ctx))
}

// addHostAuthority is checked at every launch, so a Node that was started without it runs no such Session.
func (p *plan) addHostAuthority() error {
	p.launch.HostAuthority, p.launch.Tier = true, op.Cooperative
	p.launch.Env = append(p.launch.Env, userEnv()...)
	return p.CheckHostAuthority()
}

func (p *plan) addAccount(ctx context.Context) (agent Agent, err error) {
	account, err := store.Read(ctx, p.Store, func(tx *store.Tx) (connection.Connection, error) {
		return connection.Get(tx, p.work.Connection), nil
	})
	if err != nil {
		return agent, err
	}
	if agent, err = p.Executors.AgentOf(account); err != nil {
		return agent, err
	}
	folder := cmp.Or(account.Login, p.Home.Vendor(account.ID))
	if account.Gateway == "" {
		err = CheckLogin(agent.Manifest, folder)
	} else {
		p.launch.Gateway = &executor.Gateway{URL: account.Gateway}
		p.launch.Gateway.Key, err = p.Secrets.Get(ctx, account.Secret)
		p.Mask.Add(p.launch.Gateway.Key) // a value is quicker to find than a fingerprint
	}
	if err != nil {
		return agent, err
	}
	if agent.AgentInConnection {
		p.launch.Arguments, p.launch.AgentVariables = account.Command[1:], account.Env
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return agent, err
	}
	p.launch.Connection, p.launch.VendorHome = account.Name, resolve(folder)
	p.mounts = append(p.mounts, sandbox.Mount{Path: p.launch.VendorHome, Writable: true})
	return agent, nil
}

func (p *plan) addAgent(ctx context.Context, agent Agent) error {
	if agent.Agent == nil {
		return nil
	}
	approved, err := store.Read(ctx, p.Store, func(tx *store.Tx) (op.Pin, error) {
		approved, found := admission.Approved(tx, agent.Owner)
		if !found {
			return approved, agent.ErrNotApproved()
		}
		return approved, nil
	})
	if err != nil {
		return err
	}
	root, err := p.Pins.Verify(approved.Digest)
	if err != nil {
		return op.Errorf(op.NotApproved, "%s was not started: %v", agent.Title, err).Next("run `maia executor approve %s`", agent.Label)
	}
	p.handle.Agent = approved.Digest
	p.launch.AgentRoot, p.launch.AgentProgram = root, filepath.Join(root, approved.Entry)
	if approved.Interpreter != "" {
		p.launch.Interpreter = filepath.Join(root, approved.Interpreter)
	}
	p.mounts = append(p.mounts, sandbox.Mount{Path: root})
	return nil
}

func (p *plan) addWorktree(ctx context.Context) error {
	tree, release, err := p.Tree(ctx, p.work)
	if err != nil {
		return err
	}
	defer release()
	gitMounts, readable, err := tree.Access(ctx)
	p.mounts = append(append(p.mounts, sandbox.Mount{Path: tree.Path, Writable: !p.work.ReadOnly}), gitMounts...)
	p.launch.Readable, p.gitView = append(p.launch.Readable, readable...), gitMounts
	return err
}

func (p *plan) addFolders() error {
	home, agentTemp := filepath.Join(p.folder, "home"), filepath.Join(p.folder, "agent-tmp")
	p.launch.Temp = filepath.Join(p.folder, "tmp")
	p.launch.Env = agentEnv(p.work.SearchPath, home, agentTemp)
	p.mounts = append(p.mounts, sandbox.Mount{Path: p.folder, Writable: true})
	return errors.Join(os.MkdirAll(home, 0o700), os.Mkdir(agentTemp, 0o700), os.Mkdir(p.launch.Temp, 0o700))
}

func (p *plan) start(a session.Activation, spec sandbox.Spec, argv ...string) (runner.Instance, error) {
	i := p.instance(a, p.handle)
	i.start = executor.Start{Secret: p.handle.Secret, Epoch: a.Epoch, Launch: p.launch}
	var streams cell.Streams
	var problems [3]error
	streams.In, i.stdin, problems[0] = os.Pipe()
	i.stdout, streams.Out, problems[1] = os.Pipe()
	streams.Err, problems[2] = os.OpenFile(i.log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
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
		return nil, op.Errorf(op.Unavailable, "the executor could not be started: %v: %s", err, i.LastWords()).Next("run `maia doctor`")
	}
	return i, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // safe on nil, and on a file that is closed already
	}
}
