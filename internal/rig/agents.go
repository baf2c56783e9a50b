package rig

import (
	"path/filepath"
	"slices"
	"strings"
)

// Key is the gateway key that a World's Connections use.
const Key = "sk-scenario-0123456789abcdef"

// openCodeConfig points OpenCode at a Connection's gateway.
const openCodeConfig = `{"model":"maia/{model}","small_model":"maia/{model}","enabled_providers":["maia"],"autoupdate":false,` +
	`"share":"disabled","permission":"allow","provider":{"maia":{"npm":"@ai-sdk/anthropic","options":{"baseURL":"{gateway}/v1","apiKey":"{key}"},` +
	`"models":{"{model}":{"limit":{"context":200000,"output":8192}}}}}}`

// Agent is one of the pinned agent CLIs, as a Connection to the scripted model names it.
type Agent struct {
	Name string
	// Programs are within .tools. Their folders go on PATH.
	Programs []string
	flags    []string
}

// Agents lists them.
func Agents() []Agent {
	return []Agent{
		{"codex", []string{"codex/node_modules/.bin/codex"}, []string{"--executor", "codex", "--model", "gpt-5.5"}},
		{"claude", []string{"claude/node_modules/.bin/claude"}, []string{"--executor", "claude", "--model", "sonnet"}},
		{"pi", []string{"pi/node_modules/.bin/pi", "node/bin/node"}, []string{"--executor", "pi", "--model", "claude-scripted"}},
		{"opencode", []string{"opencode/node_modules/.bin/opencode"}, []string{
			"--executor", "acp", "--model", "scripted", "--env", "OPENCODE_DISABLE_MODELS_FETCH=1", "--env", "npm_config_offline=true",
			"--env", "OPENCODE_CONFIG_CONTENT=" + openCodeConfig, "--", "opencode", "acp",
		}},
	}
}

// Folders returns what the agents need on PATH.
func Folders(tools string, agents ...Agent) (folders []string) {
	for _, agent := range agents {
		for _, program := range agent.Programs {
			folders = append(folders, filepath.Dir(filepath.Join(tools, program)))
		}
	}
	return folders
}

// AddArguments are the arguments of the maia command that adds the agent's Connection. It reads the key from its input.
func (a Agent) AddArguments(gateway string) []string {
	return slices.Concat([]string{"connection", "add", a.Name, "--gateway", gateway, "--key-stdin"}, a.flags)
}

// Connect adds an agent's Connection, and approves its CLI.
func (w *World) Connect(agent Agent) error {
	add := w.Maia(agent.AddArguments(w.Model.URL)...)
	add.Stdin = strings.NewReader(Key)
	_, err := Output(add)
	if err == nil {
		_, err = Output(w.Maia("executor", "approve", agent.Name, "--yes"))
	}
	return err
}
