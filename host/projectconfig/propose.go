package projectconfig

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// toolchain is one kind of project that a proposal knows how to build.
type toolchain struct {
	name, family string // of one family, only the first that fits is used
	marker       string
	setup        string
	caches       []string
	hosts        []string
	// sources asks the user's own tool where it downloads from, since that may be a mirror.
	sources func(asker, *Config)
}

func toolchains() []toolchain {
	python, pythonCaches := []string{"pypi.org", "files.pythonhosted.org"}, []string{"UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR"}
	npmCaches := []string{"npm_config_cache"}
	return []toolchain{
		{"Go", "go", "go.mod", "go mod download", []string{"GOMODCACHE", "GOCACHE"}, nil, goSources},
		{"pnpm", "node", "pnpm-lock.yaml", "pnpm install --frozen-lockfile", []string{"XDG_DATA_HOME", "COREPACK_HOME"}, nil, npmSources},
		{"npm", "node", "package-lock.json", "npm ci", npmCaches, nil, npmSources},
		{"npm", "node", "package.json", "npm install --no-package-lock", npmCaches, nil, npmSources},
		{"uv", "python", "uv.lock", "uv sync --frozen", pythonCaches, python, nil},
		{"uv", "python", "pyproject.toml", "uv venv && uv pip install -r pyproject.toml", pythonCaches, python, nil},
		{"Cargo", "rust", "Cargo.toml", "cargo fetch", []string{"CARGO_HOME"}, []string{"index.crates.io", "static.crates.io"}, nil},
	}
}

func recognize(checkout string) (found []toolchain) {
	for _, t := range toolchains() {
		known := slices.ContainsFunc(found, func(other toolchain) bool { return other.family == t.family })
		if _, err := os.Stat(filepath.Join(checkout, t.marker)); err == nil && !known {
			found = append(found, t)
		}
	}
	return found
}

// Recognize names the toolchains that a checkout uses.
func Recognize(checkout string) (names []string) {
	for _, t := range recognize(checkout) {
		names = append(names, t.name)
	}
	return names
}

// Propose returns a configuration with which a checkout's first build works.
func Propose(ctx context.Context, checkout string, caller op.Surroundings) (string, error) {
	config := Config{Env: map[string]string{}}
	var setups []string
	for _, t := range recognize(checkout) {
		setups = append(setups, t.setup)
		config.Caches, config.Hosts = append(config.Caches, t.caches...), append(config.Hosts, t.hosts...)
		if t.sources != nil {
			t.sources(askAs(ctx, caller), &config)
		}
	}
	slices.Sort(config.Hosts)
	config.Hosts, config.Services = slices.Compact(config.Hosts), slices.Compact(config.Services)

	var text strings.Builder
	var err error
	entry := func(help, key string, value any, set bool, example string) {
		encoded, failure := json.Marshal(value, json.Deterministic(true), jsontext.SpaceAfterComma(true), jsontext.SpaceAfterColon(true))
		err = cmp.Or(err, failure)
		if set {
			fmt.Fprintf(&text, "  // %s\n  %q: %s,\n", help, key, encoded)
		} else {
			fmt.Fprintf(&text, "  // %s\n  // %q: %s,\n", help, key, example)
		}
	}
	text.WriteString("// What Maia's Sessions get in this repository. An edit changes nothing until `maia project admit`.\n{\n")
	entry("Runs in the sandbox before a Session's first turn.", "setup", strings.Join(setups, " && "), setups != nil, `"make deps"`)
	entry("Hosts that the setup and the model's commands may reach.", "hosts", config.Hosts, config.Hosts != nil, `["example.com"]`)
	entry("Local addresses that they may reach.", "services", config.Services, config.Services != nil, `["localhost:5432"]`)
	entry("Each of these variables points to a folder that the Sessions share.", "caches", config.Caches, config.Caches != nil, `["CCACHE_DIR"]`)
	entry("Variables.", "env", config.Env, len(config.Env) > 0, `{"CI": "1"}`)
	entry("Git-ignored files to copy into each worktree. The model can read them.", "copy", nil, false, `[".env"]`)
	text.WriteString("}\n")
	return text.String(), err
}

// asker returns the words that one of the user's tools prints.
type asker func(argv ...string) []string

// askAs runs tools as the caller's shell would, but outside the repository, whose files could choose the answer.
func askAs(ctx context.Context, caller op.Surroundings) asker {
	env := os.Environ()
	if caller.Shell != nil {
		env = append(slices.DeleteFunc(env, func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return slices.Contains(op.SourceVariables, name)
		}), caller.Shell...)
	}
	return func(argv ...string) []string {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, "/usr/bin/env", argv...) // which searches the caller's PATH
		cmd.Dir, cmd.Env = "/", append(slices.Clip(env), "npm_config_update_notifier=false")
		output, _ := cmd.Output() // a tool that is missing proposes no host, and the person sees that
		return strings.Fields(string(output))
	}
}

func goSources(ask asker, config *Config) {
	changed := strings.Join(ask("go", "env", "-changed", "GOPROXY", "GOSUMDB"), " ")
	for _, proxies := range ask("go", "env", "GOPROXY") {
		var admitted []string
		for address := range strings.FieldsFuncSeq(proxies, func(r rune) bool { return r == ',' || r == '|' }) {
			if config.admit(address) {
				admitted = append(admitted, address)
			}
		}
		if strings.Contains(changed, "GOPROXY") && admitted != nil {
			config.Env["GOPROXY"] = strings.Join(admitted, ",")
		} else if admitted != nil {
			config.Hosts = append(config.Hosts, "storage.googleapis.com") // the default proxy sends large modules there
		}
	}
	switch database := ask("go", "env", "GOSUMDB"); {
	case slices.Equal(database, []string{"off"}):
		config.Env["GOSUMDB"] = "off"
	case len(database) == 1 && !strings.Contains(changed, "GOSUMDB"):
		config.admit("https://" + database[0])
	}
}

func npmSources(ask asker, config *Config) {
	for _, registry := range ask("npm", "config", "get", "registry") {
		if config.admit(registry) {
			config.Env["npm_config_registry"] = registry
		}
	}
}

// admit adds the host of an address, unless the address holds a credential or is none.
func (c *Config) admit(raw string) bool {
	address, err := url.Parse(raw)
	if err != nil || address.Host == "" || address.User != nil || address.RawQuery != "" {
		return false
	}
	if name := address.Hostname(); address.Port() != "" && (name == "localhost" || name == "127.0.0.1") {
		c.Services = append(c.Services, address.Host)
	} else {
		c.Hosts = append(c.Hosts, address.Host)
	}
	return true
}
