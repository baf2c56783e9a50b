package worktree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// config is git's configuration as one checkout sees it.
type config struct {
	// values has the last value of each key.
	values map[string]string
	// files are those that it was read from.
	files []string
	// mayHoldSecret is set when the repository's own file has anything that is not known to be harmless.
	mayHoldSecret bool
}

var (
	// sharedKeys decide how files become objects. They hold no secret and name no program.
	sharedKeys = pattern(`^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|` +
		`trustctime|checkstat|checkroundtripencoding)|extensions\.objectformat)$`)
	harmlessKeys = pattern(`^(core\.(repositoryformatversion|bare|logallrefupdates|hookspath|worktree)|user\.(name|email)|` +
		`branch\..+\.(merge|rebase|vscode-merge-base)|remote\..+\.fetch|submodule\.(.+\.)?active|lfs\.repositoryformatversion)$`)
	addressKeys = pattern(`^(remote\..+\.(url|pushurl)|submodule\..+\.url|branch\..+\.remote)$`)
	// plainAddress has no query, and no user but git.
	plainAddress = pattern(`^((ssh://)?git@)?[^@?]*$`)
	filterKey    = pattern(`^filter\.([\w-]+)\.(clean|smudge|process)$`)
)

func readConfig(ctx context.Context, g git) (config, error) {
	out, err := g.run(ctx, "config", "--list", "-z", "--show-scope", "--show-origin")
	c := config{values: map[string]string{}}
	for fields := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(fields) < 3 {
			break
		}
		key, value, hasValue := strings.Cut(fields[2], "\n")
		if !hasValue {
			value = "true"
		}
		c.values[key] = value
		if file, ok := strings.CutPrefix(fields[1], "file:"); ok && !slices.Contains(c.files, file) {
			c.files = append(c.files, file)
		}
		harmless := sharedKeys().MatchString(key) || harmlessKeys().MatchString(key) ||
			addressKeys().MatchString(key) && plainAddress().MatchString(value)
		c.mayHoldSecret = c.mayHoldSecret || fields[0] == "local" && !harmless
	}
	return c, err
}

// userFile returns the path of a file in the user's ~/.config/git.
func userFile(name string) string {
	if folder := os.Getenv("XDG_CONFIG_HOME"); folder != "" {
		return filepath.Join(folder, "git", name)
	}
	return filepath.Join(os.Getenv("HOME"), ".config", "git", name)
}

// path returns the file that a key names. A relative one is taken from base.
func (c config) path(key, fallback, base string) string {
	path, set := c.values[key]
	switch {
	case !set:
		return fallback
	case path == "":
		return os.DevNull
	case strings.HasPrefix(path, "~/"):
		return filepath.Join(os.Getenv("HOME"), path[2:])
	case filepath.IsAbs(path):
		return path
	}
	return filepath.Join(base, path)
}

// filters returns the names of the filter drivers.
func (c config) filters() (names []string) {
	for key, command := range c.values {
		if match := filterKey().FindStringSubmatch(key); match != nil && command != "" {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// render returns a configuration file with the shared keys and the given ones.
func (c config) render(extra map[string]string) string {
	values := map[string]string{"core.repositoryformatversion": "1"}
	for key, value := range c.values {
		if sharedKeys().MatchString(key) {
			values[key] = value
		}
	}
	maps.Copy(values, extra)
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		dot := strings.LastIndex(key, ".")
		section, subsection, nested := strings.Cut(key[:dot], ".")
		if nested {
			section += " " + quoted(subsection)
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = %s\n", section, key[dot+1:], quoted(values[key]))
	}
	return text.String()
}
