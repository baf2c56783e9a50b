package op

import (
	"slices"
	"strings"
)

// UserVariables say whose commit a merge is, and how it is signed. They belong to a call, never to the Node.
var UserVariables = []string{
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL", "SSH_AUTH_SOCK", "GPG_TTY", "GNUPGHOME",
}

// SourceVariables say where the caller's package managers download from.
var SourceVariables = []string{"GOPROXY", "GOSUMDB", "npm_config_registry", "NPM_CONFIG_REGISTRY"}

// Surroundings is the part of the caller's environment that a call depends on. A Node outlives the shell that started
// it, so its own environment is only the fallback. Only the operator's count, and a retry may bring others.
type Surroundings struct {
	Shell []string `json:"shell,omitzero" cli:"shell" tool:"-" jsonschema:"a list of NAME=VALUE for PATH, the git identity and signing variables, package mirrors, and those that move an agent's folder"`
}

// Lookup returns the value of one variable, or none.
func (s Surroundings) Lookup(name string) string {
	for _, variable := range s.Shell {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// Identity returns the variables that say whose commit a merge is.
func (s Surroundings) Identity() []string {
	return slices.DeleteFunc(slices.Clone(s.Shell), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name != "PATH" && !slices.Contains(UserVariables, name)
	})
}
