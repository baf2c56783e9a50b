package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

const (
	settingsNote = "settings.json"
	// globalAttributes is the copy of the user's attributes file, within a view's or a jail's git folder.
	globalAttributes = "info/global-attributes"
)

// settings is what is remembered of the user's git configuration, until one of the watched files changes.
type settings struct {
	Watched       []string
	Stamp         string
	Filters       []string
	LFSStore      string
	MayHoldSecret bool
}

// refreshSettings keeps the configuration, ignore rules and attributes of the view and the jail current.
func (t Tree) refreshSettings(ctx context.Context) (settings, error) {
	if known := readNote[settings](t.private(settingsNote)); known.Stamp == stamp(known.Watched) {
		return known, nil
	}
	c, err := readConfig(ctx, t.adminGit())
	if err != nil {
		return settings{}, err
	}
	sources := []string{
		c.path("core.excludesfile", userFile("ignore"), t.Repo.Root), filepath.Join(t.Repo.GitDir, "info", "exclude"),
		c.path("core.attributesfile", userFile("attributes"), t.Repo.Root), filepath.Join(t.Repo.GitDir, "info", "attributes"),
	}
	global := cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(os.Getenv("HOME"), ".gitconfig"))
	watched := slices.Concat(c.files, sources, []string{global, userFile("config"), t.admin("config.worktree")})
	current := settings{
		Watched: watched, Stamp: stamp(watched), Filters: c.filters(), MayHoldSecret: c.mayHoldSecret,
		LFSStore: filepath.Join(c.path("lfs.storage", filepath.Join(t.Repo.GitDir, "lfs"), t.Repo.GitDir), "objects"),
	}
	texts := make([]string, len(sources))
	for i, source := range sources {
		if texts[i], err = readOptional(source); err != nil {
			return settings{}, err
		}
	}
	for folder, extra := range map[string]map[string]string{viewFolder: t.viewConfig(), jailFolder: t.jailConfig(c)} {
		err = errors.Join(err,
			writeFile(t.private(folder, "config"), c.render(extra)),
			writeFile(t.private(folder, "info", "exclude"), texts[0]+"\n"+texts[1]), // later lines win, as the repository's should
			writeFile(t.private(folder, globalAttributes), texts[2]),
			writeFile(t.private(folder, "info", "attributes"), texts[3]),
			os.MkdirAll(t.private(folder, "refs"), 0o777), os.MkdirAll(t.private(folder, "objects"), 0o777))
	}
	if err != nil {
		return settings{}, err
	}
	return current, writeNote(t.private(settingsNote), current)
}
