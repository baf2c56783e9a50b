package machine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// Guard knows what no grant may show: the Node's home, and every login.
type Guard struct {
	home    string
	secrets []string
}

// HomeGuard is the guard of a machine on which Maia knows of no login.
func (s *Site) HomeGuard() Guard {
	return Guard{home: string(s.Home.Dir), secrets: []string{string(s.Home.Dir)}}
}

// Guard returns the guard as the Connections now stand.
func (l *Local) Guard(ctx context.Context) (Guard, error) {
	accounts, err := l.Store.Read(ctx, func(tx *store.Tx) ([]connection.Connection, error) { return connection.WithLogins(tx), nil })
	g := l.HomeGuard()
	for _, manifest := range l.Executors.BuiltIn {
		if manifest.Login == nil {
			continue
		}
		folders := []string{LoginFolder(manifest, op.Surroundings{})}
		for _, account := range accounts {
			if account.Executor == manifest.Name {
				folders = append(folders, account.Login)
			}
		}
		for _, folder := range folders {
			g.secrets = append(g.secrets, filepath.Join(resolve(folder), manifest.Login.Marker))
		}
	}
	return g, err
}

// AdmittedPaths returns what a configuration lets commands read outside the worktree, and the entries that name nothing.
func (g Guard) AdmittedPaths(config projectconfig.Config, checkout string) (paths, missing []string, err error) {
	for _, named := range slices.Concat(config.Read, config.Skills) {
		path := projectconfig.Expand(named, checkout)
		if _, err := os.Stat(path); err != nil {
			missing = append(missing, named)
			continue
		}
		if filepath.IsLocal(named) && !strings.HasPrefix(named, "~/") { // the worktree has its own
			continue
		}
		if secret := g.reaches(path); secret != "" {
			return nil, nil, op.Errorf(op.Invalid, "%s: %q would show agents %s", projectconfig.File, named, secret).Next("name a narrower folder")
		}
		if link := linkWithin(checkout, path); link != "" {
			return nil, nil, op.Errorf(op.Invalid, "%s: %q goes through the link %s, which a merge can point anywhere", projectconfig.File, named, link).
				Next("name the folder that it should lead to, and run `maia project admit`")
		}
		paths = append(paths, path)
	}
	return paths, missing, nil
}

// reaches returns the secret that reading a path would reach, if there is one.
func (g Guard) reaches(path string) string {
	resolved := resolve(path)
	if sandbox.Within(resolved, g.home) {
		return g.home
	}
	for _, secret := range g.secrets {
		if sandbox.Within(secret, resolved) {
			return secret
		}
	}
	return ""
}

// linkWithin returns a link in the folder that reaching path goes through. The path exists, so its links do not loop.
func linkWithin(folder, path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		target, err := os.Readlink(path)
		if err != nil {
			continue
		}
		parent := resolve(filepath.Dir(path))
		if sandbox.Within(parent, folder) {
			return path
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		if link := linkWithin(folder, target); link != "" {
			return link
		}
	}
	return ""
}

func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
