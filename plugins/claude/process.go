package claude

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/sandbox"
)

// Process is Claude Code's command line, with the files and servers that it refers to.
type Process struct {
	Cmd *exec.Cmd

	thread string
	guard  guard
	// folder is hidden from the model. What is passed in a file there shows in no command line.
	folder  string
	closers []io.Closer
}

// Prepare is how the executor starts Claude Code for a launch. A benchmark runs the same as its reference.
func Prepare(launch executor.Launch) (*Process, error) {
	// Claude Code makes sockets here, so the path must be short whatever TMPDIR says.
	// It is the Session's own, so that each start clears away what a kill has left.
	digest := sha256.Sum256([]byte(launch.Session))
	folder := fmt.Sprintf("/tmp/maia-claude-%x", digest[:8])
	err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700))
	if err != nil {
		return nil, err
	}
	p := &Process{thread: cmp.Or(launch.Thread, newUUID()), folder: folder, Cmd: exec.Command(launch.AgentProgram,
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages",
		"--permission-prompt-tool", "stdio", "--system-prompt-snapshot", "off", "--thinking-display", "summarized",
	)}
	p.Cmd.Dir = launch.Worktree
	// A background task would start turns of its own, and could change a link under a file tool.
	p.Cmd.Env = append(slices.Clone(launch.Env), "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1")
	p.addConversation(launch)
	err = errors.Join(p.addAccount(launch), p.passFile("--append-system-prompt-file", []byte(instructions(launch))))
	if err == nil && !launch.HostAuthority {
		err = p.confine(launch)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close releases what the command line refers to. It ends no process.
func (p *Process) Close() error {
	for _, closer := range p.closers {
		closer.Close()
	}
	return os.RemoveAll(p.folder)
}

func (p *Process) addArguments(arguments ...string) { p.Cmd.Args = append(p.Cmd.Args, arguments...) }
func (p *Process) addVariables(variables ...string) { p.Cmd.Env = append(p.Cmd.Env, variables...) }

func (p *Process) passFile(flag string, content []byte) error {
	path := filepath.Join(p.folder, strings.TrimPrefix(flag, "--"))
	p.addArguments(flag + "=" + path)
	return os.WriteFile(path, content, 0o600)
}

func (p *Process) addConversation(launch executor.Launch) {
	if launch.Thread == "" {
		p.addArguments("--session-id=" + p.thread)
	} else {
		p.addArguments("--resume=" + p.thread)
	}
	if launch.Model != "" {
		p.addArguments("--model=" + launch.Model)
	}
	switch launch.Effort {
	case "":
	case "none", "minimal":
		p.addArguments("--effort=low")
	default:
		p.addArguments("--effort=" + string(launch.Effort))
	}
}

func (p *Process) addAccount(launch executor.Launch) error {
	// Naming the default folder would move ~/.claude.json, which has the user's own MCP servers, into it.
	usersOwn := launch.HostAuthority && filepath.Base(launch.VendorHome) == homeFolder &&
		slices.Contains(launch.Env, "HOME="+filepath.Dir(launch.VendorHome))
	if !usersOwn {
		p.addVariables(homeVariable + "=" + launch.VendorHome)
	}
	if launch.Gateway == nil {
		return nil
	}
	// The key goes through a pipe, so that it is in no environment that a child could inherit or /proc could show.
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	p.closers, p.Cmd.ExtraFiles = append(p.closers, reader), []*os.File{reader}
	p.addVariables("ANTHROPIC_BASE_URL="+launch.Gateway.URL, "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR=3", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	go func() {
		defer writer.Close()
		_, _ = writer.WriteString(cmp.Or(launch.Gateway.Key, sandbox.PlaceholderKey)) // fails only when nobody reads it
	}()
	return nil
}

// instructions has both of the repository's files, since one often only imports the other.
func instructions(launch executor.Launch) string {
	if !launch.HostAuthority {
		launch.Instructions += "\n\n" + sandboxNote
	}
	launch.Instructions = agentio.Instructions(launch, "AGENTS.md")
	shared, _ := os.Stat(filepath.Join(launch.Worktree, "AGENTS.md"))
	own, _ := os.Stat(filepath.Join(launch.Worktree, "CLAUDE.md"))
	if launch.HostAuthority || os.SameFile(shared, own) { // with the user's settings, Claude Code reads its own file
		return launch.Instructions
	}
	return agentio.Instructions(launch, "CLAUDE.md")
}

// hasTranscript searches, since Claude Code names the folder after the worktree in a way of its own.
func hasTranscript(launch executor.Launch, thread string) bool {
	found, _ := fs.Glob(os.DirFS(launch.VendorHome), "projects/*/"+thread+".jsonl") // a bad pattern finds nothing
	return len(found) > 0
}
