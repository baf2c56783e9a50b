package worktree

import "strings"

const gitlinkMode = "160000"

// statusArguments list what differs from the index, and start no git within a submodule.
const statusArguments = "status --porcelain=v2 -z --no-renames --ignore-submodules=dirty"

// statusEntry is one path in the output of git status.
type statusEntry struct {
	path string
	// staged compares the index with HEAD, and unstaged the file with the index.
	// Each is one of git's letters, '.' for no change, '?' for untracked or 'U' for unmerged.
	staged, unstaged   byte
	indexMode, indexID string
}

// isRepository is true for an untracked repository, the one kind of folder that git does not look into.
func (e statusEntry) isRepository() bool { return strings.HasSuffix(e.path, "/") }

func parseStatus(out string) (entries []statusEntry, headers map[string]string) {
	headers = map[string]string{}
	for _, record := range records(out) {
		kind, rest, _ := strings.Cut(record, " ")
		switch kind {
		case "#":
			name, value, _ := strings.Cut(rest, " ")
			headers[name] = value
		case "?":
			entries = append(entries, statusEntry{path: rest, staged: '.', unstaged: '?'})
		case "1":
			if f := strings.SplitN(rest, " ", 8); len(f) == 8 && len(f[0]) == 2 {
				entries = append(entries, statusEntry{f[7], f[0][0], f[0][1], f[3], f[6]})
			}
		case "u":
			if f := strings.SplitN(rest, " ", 10); len(f) == 10 {
				entries = append(entries, statusEntry{path: f[9], staged: 'U', unstaged: 'U'})
			}
		}
	}
	return entries, headers
}

// staging is the paths to give to update-index, so that the index matches the files.
type staging struct{ removed, changed []string }

const (
	stageRemoved = "update-index -z --force-remove --stdin"
	stageChanged = "update-index -z --add --remove --replace --stdin"
)

func (s staging) isEmpty() bool { return len(s.removed)+len(s.changed) == 0 }

// stagingFor makes and moves no gitlink, which would name a commit that exists nowhere else.
func stagingFor(entries []statusEntry) (s staging) {
	for _, entry := range entries {
		switch {
		case entry.unstaged == '.', entry.isRepository(), entry.unstaged == 'M' && entry.indexMode == gitlinkMode:
		case entry.unstaged == 'D':
			s.removed = append(s.removed, entry.path)
		default:
			s.changed = append(s.changed, entry.path)
		}
	}
	return s
}
