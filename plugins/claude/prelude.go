package claude

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/sandbox"
)

// forwarder leads a port of the command's own loopback to a service, by way of the proxy, and waits until it listens.
const forwarder = `if [ -n "$SANDBOX_RUNTIME" ]; then
	(socat TCP4-LISTEN:%[1]d,bind=127.0.0.1,fork,reuseaddr %[2]s,proxyport="${HTTP_PROXY##*:}" </dev/null >/dev/null 2>&1 &)
	for _ in $(seq 200); do grep -q ':%04[1]X 00000000:0000 0A' /proc/net/tcp && break; sleep 0.01; done
fi
`

// prelude is the shell script that runs before each command, inside the sandbox.
// The Project's variables are set here because one such as LD_PRELOAD or NODE_OPTIONS must not act on Claude Code.
func prelude(launch executor.Launch) string {
	var script strings.Builder
	if sandbox.CanIsolateNetwork {
		for _, service := range launch.Services {
			_, number, _ := net.SplitHostPort(service)
			if port, err := strconv.Atoi(number); err == nil {
				fmt.Fprintf(&script, forwarder, port, shellWords("PROXY:localhost:"+service))
			}
		}
	}
	// Claude Code's own list would send an admitted private address past the proxy, to nowhere.
	const direct = "=localhost,127.0.0.1,::1"
	fmt.Fprintf(&script, "export %s\n", shellWords(append(launch.CommandEnv(), "NO_PROXY"+direct, "no_proxy"+direct)...))
	return script.String()
}

func shellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
