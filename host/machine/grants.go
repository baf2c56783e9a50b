package machine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/host/toolchain"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/sandbox"
)

// Config returns the configuration that was admitted for a Project.
func (l *Local) Config(ctx context.Context, projectID string) (projectconfig.Config, error) {
	text, err := l.Store.Read(ctx, func(tx *store.Tx) (string, error) { return project.Config(tx, projectID), nil })
	if err != nil {
		return projectconfig.Config{}, err
	}
	return projectconfig.Parse(text)
}

// Job is a Session, with the terms that its commands run under.
type Job struct {
	Work   session.Work
	Config projectconfig.Config
	Guard  Guard
}

// Job returns the terms as they now stand.
func (l *Local) Job(ctx context.Context, work session.Work) (Job, error) {
	config, unparsed := l.Config(ctx, work.Project)
	guard, err := l.Guard(ctx)
	return Job{work, config, guard}, cmp.Or(unparsed, err)
}

// addGrants gives the model's commands the user's toolchains, a cache, and what the Project's configuration admits.
func (p *plan) addGrants() error {
	config, guard := p.Config, p.Guard
	admitted, _, err := guard.AdmittedPaths(config, p.Work.Root)
	if err != nil {
		return err
	}
	user, _ := os.UserHomeDir() // with no home, no toolchain is under it
	tools, variables := toolchain.Find(searchPath(p.Work.SearchPath), user)
	tools = slices.DeleteFunc(tools, func(path string) bool { return guard.reaches(path) != "" })
	folders := p.Home.Session(p.Work.ID)
	grants := &p.launch.Grants
	grants.Readable = slices.Concat(tools, certificates(), admitted, []string{folders.Attachments()})
	grants.Writable, grants.Variables = []string{folders.Cache()}, slices.Concat(variables, []string{"XDG_CACHE_HOME=" + folders.Cache()})
	for _, name := range config.Caches {
		shared := p.Home.Cache(p.Work.Project, name)
		grants.Writable, grants.Variables = append(grants.Writable, shared), append(grants.Variables, name+"="+shared)
	}
	grants.Variables = append(grants.Variables, projectconfig.Pairs(config.Env)...)
	grants.Hosts, grants.Services, grants.WebSearch = config.Hosts, config.Services, config.WebSearch
	for _, name := range slices.Sorted(maps.Keys(config.MCPServers)) {
		server := config.MCPServers[name]
		grants.ToolServers = append(grants.ToolServers, executor.ToolServer{
			Name: name, Argv: append([]string{server.Command}, server.Args...), Variables: projectconfig.Pairs(server.Env),
		})
	}
	p.launch.Instructions += config.SkillIndex(p.launch.Worktree)

	err = os.MkdirAll(folders.Attachments(), 0o700)
	for _, path := range grants.Readable {
		p.mounts = append(p.mounts, sandbox.Mount{Path: path, Optional: true})
	}
	for _, path := range grants.Writable {
		err = errors.Join(err, os.MkdirAll(path, 0o700))
		p.mounts = append(p.mounts, sandbox.Mount{Path: path, Writable: true})
	}
	return err
}
