package pi

import (
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/sandbox"
)

const modelsFile = "models.json"

// login is what a Session gets of the user's own Pi.
type login struct {
	// mounts are read-only: a key there may be a command, which the user's next Pi would run unconfined.
	mounts   []sandbox.Mount
	defaults settings
}

// admitLogin adds the routes to the user's providers to the Launch.
func admitLogin(launch *executor.Launch) (own login) {
	read := func(name string) gjson.Result {
		content, _ := os.ReadFile(filepath.Join(launch.VendorHome, name)) // each file is optional
		return gjson.ParseBytes(content)
	}
	keys, models, chosen := read(loginFile), read(modelsFile), read("settings.json")
	own.defaults = settings{
		DefaultProvider: chosen.Get("defaultProvider").Str, DefaultModel: chosen.Get("defaultModel").Str,
		DefaultThinking: chosen.Get("defaultThinkingLevel").Str,
	}
	for name, content := range map[string]gjson.Result{loginFile: keys, modelsFile: models} {
		if content.Exists() {
			own.mounts = append(own.mounts, sandbox.Mount{Path: filepath.Join(launch.VendorHome, name)})
		}
	}
	for name := range keys.Map() {
		launch.Hosts = slices.Concat(launch.Hosts, hostsOf(name))
	}
	for _, custom := range models.Get("providers").Map() {
		if endpoint, err := url.Parse(custom.Get("baseUrl").Str); err == nil && endpoint.Host != "" {
			admit(launch, endpoint)
		}
	}
	return own
}

func admit(launch *executor.Launch, endpoint *url.URL) {
	if name := endpoint.Hostname(); name != "localhost" && !net.ParseIP(name).IsLoopback() {
		launch.Hosts = slices.Concat(launch.Hosts, []string{endpoint.Host})
		return
	}
	taken := slices.ContainsFunc(launch.Services, func(service string) bool { return strings.HasSuffix(service, ":"+endpoint.Port()) })
	if endpoint.Port() != "" && !taken {
		launch.Services = slices.Concat(launch.Services, []string{endpoint.Host})
	}
}

// hostsOf leaves out the hosts that renew a subscription's token. A renewal spends the old token, and Pi could not
// save the new one, so it would sign the user out.
func hostsOf(provider string) []string {
	return map[string][]string{
		"anthropic":         {"api.anthropic.com"},
		"cerebras":          {"api.cerebras.ai"},
		"deepseek":          {"api.deepseek.com"},
		"fireworks":         {"api.fireworks.ai"},
		"github-copilot":    {"*.githubcopilot.com"},
		"google":            {"generativelanguage.googleapis.com"},
		"groq":              {"api.groq.com"},
		"huggingface":       {"router.huggingface.co"},
		"mistral":           {"api.mistral.ai"},
		"moonshotai":        {"api.moonshot.ai"},
		"openai":            {"api.openai.com"},
		"openai-codex":      {"chatgpt.com"},
		"opencode":          {"opencode.ai"},
		"openrouter":        {"openrouter.ai"},
		"together":          {"api.together.ai"},
		"vercel-ai-gateway": {"ai-gateway.vercel.sh"},
		"xai":               {"api.x.ai"},
		"zai":               {"api.z.ai"},
	}[provider]
}
