package projectconfig

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// alwaysProtected say what an agent may do, and what is run on its work elsewhere.
var alwaysProtected = []string{".maia", ".github/workflows", ".github/actions", ".gitlab-ci.yml", ".circleci", ".buildkite", ".ci", "Jenkinsfile", "azure-pipelines.yml"}

// Protects returns a test for the paths that only a person lands a change to, when this check vouches for the rest.
func (c Config) Protects(check string) func(name string) bool {
	patterns := slices.Concat(alwaysProtected, c.Protect, scriptsOf(check))
	return func(name string) bool {
		for name = strings.ToLower(name); name != "."; name = path.Dir(name) { // some file systems ignore case
			if slices.ContainsFunc(patterns, func(pattern string) bool {
				matches, _ := path.Match(path.Clean(strings.ToLower(pattern)), name) // a word of a check need not be a pattern
				return matches
			}) {
				return true
			}
		}
		return false
	}
}

// recipes are the files that say what a task runner runs.
var recipes = map[string][]string{
	"make": {"Makefile", "GNUmakefile"}, "just": {"justfile"}, "task": {"Taskfile.yml", "Taskfile.yaml"},
	"npm": {"package.json"}, "pnpm": {"package.json"}, "yarn": {"package.json"}, "tox": {"tox.ini"}, "nox": {"noxfile.py"},
}

// scriptsOf finds the scripts that a shell command plainly runs. It leaves out the files that it only reads.
func scriptsOf(check string) (scripts []string) {
	interpreter := regexp.MustCompile(`^(\.|source|(ba|da|z)?sh|python[\d.]*|node|ruby|perl)$`)
	prefix := regexp.MustCompile(`^(\w+=.*|-.*|\d+\w?|env|exec|time|timeout|nice|if|then|else|do|!|\{)$`)
	folders := []string{"."}
	for _, moved := range regexp.MustCompile(`(?:\bcd|\s-C|\s--prefix)\s+["']?([^\s"';&|)]+)`).FindAllStringSubmatch(check, 8) {
		folders = append(folders, moved[1], path.Join(folders[len(folders)-1], moved[1]))
	}

	for command := range strings.FieldsFuncSeq(check, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }) {
		interpreted := false
		for word := range strings.FieldsSeq(command) {
			if word = strings.Trim(word, `"'`); prefix.MatchString(word) {
				continue
			} else if interpreter.MatchString(path.Base(word)) {
				interpreted = true
				continue
			}
			scripts = append(scripts, recipes[word]...)
			if interpreted || strings.Contains(word, "/") {
				scripts = append(scripts, word)
			}
			break
		}
	}
	for _, script := range scripts { // each may be in any folder that the command enters
		for _, folder := range folders[1:] {
			scripts = append(scripts, path.Join(folder, script))
		}
	}
	return scripts
}
