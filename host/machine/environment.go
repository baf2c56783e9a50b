package machine

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/sdk/sandbox"
)

// pluginEnv keeps a plugin small: it only relays, and there may be hundreds.
func pluginEnv() []string { return []string{"PATH=" + searchPath(""), "GOMAXPROCS=2"} }

func searchPath(own string) string {
	return cmp.Or(own, os.Getenv("PATH"), "/usr/local/bin:/usr/bin:/bin")
}

// certificateVariables name files or folders that an agent needs to trust its endpoint.
var certificateVariables = []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"}

// agentEnv is an allow-list: nothing else of the Node's environment reaches an agent.
func agentEnv(path, home, temp string) []string {
	env := []string{
		"HOME=" + home, "TMPDIR=" + temp,
		"PATH=" + searchPath(path), "LANG=" + cmp.Or(os.Getenv("LANG"), "C.UTF-8"),
	}
	passed := []string{"TZ", "HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "https_proxy", "http_proxy", "all_proxy"}
	env = append(env, inherit(append(passed, certificateVariables...)...)...)
	// A key for a gateway on loopback travels in the clear, so it must never go by way of a proxy.
	direct := strings.Trim(cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))+",localhost,127.0.0.1,127.0.0.0/8,::1", ",")
	return append(env, "NO_PROXY="+direct, "no_proxy="+direct)
}

// hostMounts are the files outside the system's folders that reaching an endpoint takes.
func hostMounts() (mounts []sandbox.Mount) {
	// On many systems this is a link into /run, which a cell has its own of.
	if resolver, err := filepath.EvalSymlinks("/etc/resolv.conf"); err == nil && !(sandbox.Spec{}).Shows(resolver) {
		mounts = append(mounts, sandbox.Mount{Path: filepath.Dir(resolver)})
	}
	return mounts
}

// certificates are the files outside the system's folders that the user's tools are told to trust.
func certificates() (paths []string) {
	for _, name := range certificateVariables {
		if path := os.Getenv(name); filepath.IsAbs(path) && !(sandbox.Spec{}).Shows(path) {
			if _, err := os.Stat(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// userEnv is what a Session with host authority gets on top: who the user is, and their git credentials. None of it is Maia's.
func userEnv() []string {
	return inherit("HOME", "USER", "LOGNAME", "SHELL", "TERM", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "SSH_AUTH_SOCK", "GH_TOKEN", "GITHUB_TOKEN")
}

// desktopEnv lets the operator's own command find their screen. It holds no credential.
func desktopEnv() []string {
	return inherit("USER", "LOGNAME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY")
}

func inherit(names ...string) (env []string) {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
