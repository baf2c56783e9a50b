package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/maiaos/maia/sdk/excerpt"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// sshFailed is the status of ssh itself, where any other is the remote command's.
const sshFailed = 255

// unreached is the subject of an error that the network may mend.
const unreached = "ssh"

// command prepares ssh to run a line on the Host. An option given here wins over the user's configuration.
func (h Host) command(ctx context.Context, terminal bool, line string) *exec.Cmd {
	args := []string{"-T", "-e", "none", "-S", h.controlPath()}
	if terminal {
		args[0] = "-t"
	}
	for _, option := range []string{
		"BatchMode=yes", "StrictHostKeyChecking=yes", "ControlMaster=auto", "ControlPersist=10m",
		"ConnectTimeout=10", "ServerAliveInterval=5", "ServerAliveCountMax=3", "LogLevel=ERROR",
		"ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "PermitLocalCommand=no", "RemoteCommand=none",
	} {
		args = append(args, "-o", option)
	}
	ssh := exec.CommandContext(ctx, "ssh", append(args, "--", h.Destination, line)...)
	ssh.WaitDelay = 100 * time.Millisecond // the shared connection, or its proxy, can keep a pipe open
	return ssh
}

// controlPath is the socket of the shared connection. It is Maia's own, since another may have been opened with laxer
// options. The home will not do: its path may be too long for a socket, and cells see its run folder.
func (h Host) controlPath() string {
	const longestBase = 20 // which leaves room for the digests, and for the suffix that ssh adds at first
	base := os.Getenv("XDG_RUNTIME_DIR")
	if !filepath.IsAbs(base) || len(base) > longestBase || op.Quote(base) != base {
		base = "/tmp"
	}
	dir := filepath.Join(base, "maia-ssh-"+strconv.Itoa(os.Getuid()))
	_ = os.Mkdir(dir, 0o700) // what is there is checked below
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || info.Mode().Perm() != 0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "none"
	}
	// %C leaves out the ProxyCommand, which is all that tells apart two machines with one private address.
	return filepath.Join(dir, fmt.Sprintf("%.3x%%C", sha256.Sum256([]byte(h.Destination))))
}

// shellLine makes each text one word. Backslashes stay outside the quotes, where fish reads them as other shells do.
func shellLine(argv ...string) string {
	words := make([]string, len(argv))
	for i, text := range argv {
		parts := strings.Split(text, `\`)
		for j := range parts {
			parts[j] = op.Quote(parts[j])
		}
		words[i] = strings.Join(parts, `\\`)
	}
	return "exec " + strings.Join(words, " ")
}

// loggedIn gives a line the PATH that the user has on that machine, where their agent CLIs are.
func loggedIn(line string) string {
	return `exec "$SHELL" -l -c ` + strings.TrimPrefix(shellLine(line), "exec ")
}

// maia does without env, which would take a path that has "=" for a variable, and run the next word.
func (h Host) maia(args ...string) string {
	return shellLine(append([]string{"sh", "-c", `export MAIA_HOME="$1"; shift; exec "$@"`, "sh", h.Home, h.Program}, args...)...)
}

// newTail keeps the end of what a program prints.
func newTail() *excerpt.Writer { return &excerpt.Writer{Tail: 16 << 10} }

// lastLine leaves out whatever the user's profile has printed before it.
func lastLine(printed *excerpt.Writer) string {
	text := strings.TrimSpace(printed.String())
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// output runs a line in a login shell, and returns the last line that it prints.
func (h Host) output(ctx context.Context, stdin io.Reader, line string) ([]byte, error) {
	printed, complaints := newTail(), newTail()
	ssh := h.command(ctx, false, loggedIn(line))
	ssh.Stdin, ssh.Stdout, ssh.Stderr = stdin, printed, complaints
	if err := ssh.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, cmp.Or(ctx.Err(), error(h.explain(err, complaints)))
	}
	return []byte(lastLine(printed)), nil
}

// explain says why ssh, or what it ran, has failed.
func (h Host) explain(err error, complaints *excerpt.Writer) *op.Error {
	said, exit := lastLine(complaints), new(exec.ExitError)
	if answer, _ := wire.Unmarshal[wire.Envelope[op.None]]([]byte(said)); answer.Error != nil { // anything else is no answer
		return answer.Error
	}
	mentions := func(text string) bool { return strings.Contains(complaints.String(), text) }
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return op.Errorf(op.NotInstalled, "ssh is not on PATH").Next("install the OpenSSH client")
	case !errors.As(err, &exit) || exit.Exited() && exit.ExitCode() != sshFailed:
		return op.Errorf(op.Failed, "maia did not run on %s: %.300s", h.Destination, cmp.Or(said, fmt.Sprint(err))).Next("put it there with `maia node install %s`", h.Name)
	case mentions("IDENTIFICATION HAS CHANGED"):
		return op.Errorf(op.Denied, "the host key of %s has changed", h.Destination).Next("ask its owner why; `ssh %s` shows the new key, and where the old one is kept", h.Destination)
	case mentions("Host key verification failed"):
		return op.Errorf(op.Denied, "the host key of %s is not known", h.Destination).Next("run `ssh %s` once, and check the fingerprint before you accept it", h.Destination)
	case mentions("Permission denied"):
		return op.Errorf(op.Denied, "%s did not accept a key: %.300s", h.Destination, said).Next("Maia cannot ask for a password, so load a key with `ssh-add`")
	}
	return op.Errorf(op.Unavailable, "%s cannot be reached: %.300s", h.Destination, cmp.Or(said, "the connection ended")).About(unreached).Next("check that `ssh %s` works", h.Destination)
}

// Run runs maia on the Host, with this process's streams, and returns its exit status.
func (h Host) Run(ctx context.Context, terminal bool, args ...string) (int, error) {
	complaints := newTail()
	// This opens the shared connection, so that its failure is told apart from the command's.
	first := h.command(ctx, false, shellLine("test", "-x", h.Program))
	first.Stderr = complaints
	if err := first.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return 0, h.explain(err, complaints)
	}
	ssh := h.command(ctx, terminal, loggedIn(h.maia(args...)))
	ssh.Stdin, ssh.Stdout, ssh.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := ssh.Run()
	if status := ssh.ProcessState.ExitCode(); status >= 0 && status != sshFailed {
		return status, nil
	}
	return 0, op.Errorf(op.OutcomeUnknown, "the connection to %s ended before the command did: %v", h.Destination, err).Next("see how things stand with `maia status`")
}
