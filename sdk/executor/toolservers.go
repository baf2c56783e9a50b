package executor

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/maiaos/maia/sdk/op"
)

// keepLastWords runs a server with stdin and stdout untouched. Once it ends, the file named first holds the end of its
// stderr. Most agents go on in silence without a server that fails, so this is how the user learns of it.
const keepLastWords = `words=$1; shift
{ { "$@"; echo "exit status $?" >&2; } 2>&1 >&3 | tail -c 2000 > "$words.part"; } 3>&1
mv "$words.part" "$words"`

const maxLastWords = 2000

func (l Launch) lastWords(server ToolServer) string {
	return filepath.Join(l.Temp, "mcp-"+server.Name+".ended")
}

func (l Launch) withWatchedServers() Launch {
	l.ToolServers = slices.Clone(l.ToolServers)
	for i, server := range l.ToolServers {
		_ = os.Remove(l.lastWords(server)) // an earlier activation's
		l.ToolServers[i].Argv = slices.Concat([]string{"/bin/sh", "-c", keepLastWords, server.Name, l.lastWords(server)}, server.Argv)
	}
	return l
}

// reportEndedServers tells of each ended server once.
func (l Launch) reportEndedServers(report *reporter) {
	for _, server := range l.ToolServers {
		// The model can write here, so the name may be a link or a pipe.
		file, err := os.OpenFile(l.lastWords(server), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		var words []byte
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			words, _ = io.ReadAll(io.LimitReader(file, maxLastWords))
		}
		_ = file.Close()
		_ = os.Remove(file.Name())
		report.Item(op.Item{
			Kind: op.ErrorItem,
			Text: "The MCP server " + server.Name + ", from .maia/config.jsonc, has ended:\n" + strings.TrimSpace(string(words)),
		})
	}
}
