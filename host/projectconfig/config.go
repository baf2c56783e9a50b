// Package projectconfig reads and proposes a repository's .maia/config.jsonc.
//
// The file is only a proposal. What a Session gets is the text that the operator admitted, which the store keeps.
package projectconfig

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/tools"
)

const (
	// File is where a repository keeps its configuration.
	File     = ".maia/config.jsonc"
	maxBytes = 256 << 10
)

// Config is what a Project's Sessions get beyond the defaults.
type Config struct {
	jsonc.Header
	Executor   string                `json:"executor,omitzero" jsonschema:"the executor, or the Connection, to use when none is named"`
	Copy       []string              `json:"copy,omitzero" jsonschema:"git-ignored files or folders to copy from the checkout into each worktree; globs work"`
	Setup      string                `json:"setup,omitzero" jsonschema:"a shell command that runs in the sandbox before the first turn"`
	Check      string                `json:"check,omitzero" jsonschema:"a shell command that every merged result must pass before its branch moves"`
	Protect    []string              `json:"protect,omitzero" jsonschema:"files or folders, besides CI's and the check's own, that only a person merges a change to; globs work"`
	Env        map[string]string     `json:"env,omitzero" jsonschema:"variables for the setup and the model's commands"`
	Read       []string              `json:"read,omitzero" jsonschema:"more paths that they may read, absolute or starting with ~/"`
	Caches     []string              `json:"caches,omitzero" jsonschema:"variables that each point to a folder which the Project's Sessions share"`
	Hosts      []string              `json:"hosts,omitzero" jsonschema:"hosts that they may reach through the proxy: name, *.name or name:port"`
	Services   []string              `json:"services,omitzero" jsonschema:"host:port addresses that they may reach as 127.0.0.1:port"`
	MCPServers map[string]ToolServer `json:"mcp_servers,omitzero" jsonschema:"MCP servers on stdio, by name; each runs in the sandbox"`
	Skills     []string              `json:"skills,omitzero" jsonschema:"folders that hold a SKILL.md: in the repository, absolute, or starting with ~/"`
	WebSearch  bool                  `json:"web_search,omitzero" jsonschema:"turn on the agent's own web search"`
}

// CheckWith returns a command that passes when a Session's own check and the Project's both do.
func (c Config) CheckWith(own string) string {
	return op.Aim{Check: own}.Under(op.Aim{Check: c.Check}).Check
}

// ToolServer is one MCP server.
type ToolServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
}

// Read returns the text in a checkout, or none when it has no file. A link out of the checkout is refused.
func Read(checkout string) (string, error) {
	text, err := ReadWithin(checkout, File, maxBytes+1)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", op.Errorf(op.Invalid, "cannot read %s: %v", File, err).Next("make it an ordinary file in the repository")
	case len(text) > maxBytes:
		return "", op.Errorf(op.TooLarge, "%s is over the limit of 256 KiB", File).Next("shorten it")
	}
	return string(text), nil
}

// ReadWithin reads the start of a file, and follows no link out of the folder.
func ReadWithin(folder, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a named pipe would block
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Digest names a text. No text has no digest.
func Digest(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
}

// Parse reads and checks a text.
func Parse(text string) (config Config, err error) {
	if text == "" {
		return config, nil
	}
	if err := jsonc.Decode(File, []byte(text), &config); err != nil {
		return config, err
	}
	for i := range config.Hosts {
		config.Hosts[i] = strings.ToLower(config.Hosts[i])
	}
	variables := slices.Collect(maps.Keys(config.Env))
	for name, server := range config.MCPServers {
		variables = slices.AppendSeq(variables, maps.Keys(server.Env))
		if server.Command == "" {
			return config, refuse(text, name, "an MCP server needs a command")
		}
	}
	variable := regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString
	isCache := func(name string) bool {
		return variable(name) && !slices.Contains([]string{"PATH", "HOME", "TMPDIR"}, name)
	}
	isHost := func(host string) bool {
		name, port, hasPort := strings.Cut(host, ":")
		return regexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`).MatchString(name) && (!hasPort || portNumber(port) > 0)
	}
	isFree := func(name string) bool { return name != tools.ServerName }
	taken := map[int]bool{}
	isService := func(address string) bool {
		host, port, _ := net.SplitHostPort(address) // a bad one has neither
		number := portNumber(port)
		free := !taken[number]
		taken[number] = true
		return host != "" && number >= 1024 && free // each is listened on, with no privilege, in the sandbox
	}
	for _, rule := range []struct {
		values []string
		holds  func(string) bool
		wanted string
	}{
		{config.Copy, isLocalGlob, "copy takes paths within the repository"},
		{config.Protect, isLocalGlob, "protect takes paths within the repository"},
		{[]string{config.Check}, func(check string) bool { return op.ValidateCheck(check) == nil }, "check is a shell command of at most 4 KiB"},
		{variables, variable, "a variable's name has letters, digits and underscores"},
		{config.Caches, isCache, "caches takes variables that name a cache folder, such as GOMODCACHE"},
		{config.Read, isAnchored, "read takes paths that start with / or ~/"},
		{config.Hosts, isHost, "hosts takes names such as example.com, *.example.com or example.com:8443, not URLs"},
		{config.Services, isService, "services takes addresses such as localhost:5432, each with a port of its own from 1024 up"},
		{slices.Collect(maps.Keys(config.MCPServers)), regexp.MustCompile(`^[\w-]+$`).MatchString, "a server's name has letters, digits, dashes and underscores"},
		{slices.Collect(maps.Keys(config.MCPServers)), isFree, "every Session already has Maia's own tools under that name; remove this server, or rename it"},
		{config.Skills, func(path string) bool { return isAnchored(path) || filepath.IsLocal(path) }, "skills takes folders in the repository, or paths that start with / or ~/"},
	} {
		for _, value := range rule.values {
			if !rule.holds(value) {
				return config, refuse(text, value, rule.wanted)
			}
		}
	}
	return config, nil
}

func refuse(text, value, wanted string) error {
	before, _, _ := strings.Cut(strings.ToLower(text), strings.ToLower(strconv.Quote(value)))
	return op.Errorf(op.Invalid, "%s: line %d: %q cannot stand there", File, 1+strings.Count(before, "\n"), value).Next("%s", wanted)
}

func isLocalGlob(pattern string) bool {
	_, err := filepath.Match(pattern, "")
	return err == nil && filepath.IsLocal(pattern)
}

func isAnchored(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "~/") }

// portNumber is zero for what is no port.
func portNumber(text string) int {
	if number, err := strconv.ParseUint(text, 10, 16); err == nil {
		return int(number)
	}
	return 0
}

// Expand makes a path of the configuration absolute. One that is relative is within the worktree.
func Expand(path, worktree string) string {
	if rest, underHome := strings.CutPrefix(path, "~/"); underHome {
		user, _ := os.UserHomeDir() // with no home, the path leads nowhere
		return filepath.Join("/", user, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(worktree, path)
}

// Pairs returns variables as NAME=VALUE, in order.
func Pairs(variables map[string]string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		pairs = append(pairs, name+"="+variables[name])
	}
	return pairs
}
