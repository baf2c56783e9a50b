package daemon

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/service"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// trial is how long a new binary has to prove healthy.
const trial = 30 * time.Second

// Installed is the link to the binary that Upgrade last found healthy.
func Installed(dir home.Dir) string { return dir.Path("bin", "maia") }

// Program is the path that will still lead to maia after an upgrade.
func Program(dir home.Dir) (string, error) {
	self, err := os.Executable()
	if sameFile(self, Installed(dir)) {
		return Installed(dir), nil
	}
	return self, err
}

func sameFile(a, b string) bool {
	first, noFirst := os.Stat(a)
	second, noSecond := os.Stat(b)
	return noFirst == nil && noSecond == nil && os.SameFile(first, second)
}

// Upgrade puts a copy of a binary in the home, and has it take over from the Node that retire ends. The link moves only
// once the new Node is healthy. Otherwise this program, which is known to work, takes the Node back. Turns go on either way.
func Upgrade(ctx context.Context, dir home.Dir, binary string, retire func() (former op.Node, flags []string, err error)) (op.Node, error) {
	var program string
	var running op.Node
	var unhealthy error
	errSettled := errors.New("no other Node is needed")
	_, err := Replace(ctx, dir, func() (flags []string, err error) {
		if program, err = keep(dir, binary); err != nil {
			return nil, err
		}
		defer prune(dir)
		ctx, cancel := context.WithTimeout(ctx, trial)
		defer cancel()
		if _, err := ask[op.None](ctx, dir, program, "version"); err != nil {
			return nil, op.Errorf(op.Failed, "the new binary does not run there, so nothing was changed: %v", err).Next("give a maia that is built for that machine")
		}
		former, flags, err := retire()
		if err != nil {
			return nil, err
		}
		var served bool
		h := layout.Home{Dir: dir}
		earlier := formerFormats(h)
		if running, served, unhealthy = try(ctx, dir, program, flags, former); unhealthy == nil {
			return nil, cmp.Or(link(program, Installed(dir)), errSettled)
		} else if err := unmigrate(context.WithoutCancel(ctx), h, earlier, served); err != nil {
			return nil, err
		} else if former.PID == 0 {
			return nil, errSettled
		}
		return flags, nil
	})
	switch {
	case unhealthy != nil && err != nil && !errors.Is(err, errSettled):
		return running, op.Errorf(op.Failed, "the new Node was not healthy (%v), and the former did not start again: %v", unhealthy, err).
			Next("install a binary that works; running turns wait 30 minutes for a Node")
	case unhealthy != nil:
		return running, op.Errorf(op.Failed, "the new Node was not healthy, so the upgrade was rolled back: %v", unhealthy).Next("read %s", layout.Home{Dir: dir}.Log())
	case !errors.Is(err, errSettled):
		return running, err
	}
	return handToService(ctx, dir, running)
}

// keep copies a binary to a name that no other has, so that a Node's own file never changes under it.
func keep(dir home.Dir, binary string) (string, error) {
	content, err := os.ReadFile(binary)
	if err != nil {
		return "", op.Errorf(op.NotFound, "the binary cannot be read: %v", err).Next("name a maia binary")
	}
	program := fmt.Sprintf("%s-%.8x", Installed(dir), sha256.Sum256(content))
	if _, err := os.Stat(program); err != nil {
		if err := durable.WriteFile(program, content); err != nil {
			return "", err
		}
	}
	return program, os.Chmod(program, 0o700)
}

// try starts a Node, and ends it unless it answers and takes over the executors that the former had.
func try(ctx context.Context, dir home.Dir, program string, flags []string, former op.Node) (running op.Node, served bool, err error) {
	node, err := spawn(ctx, layout.Home{Dir: dir}, program, flags)
	served = err == nil || Answers(context.WithoutCancel(ctx), dir) // time may have run out as it became ready
	for ; err == nil; time.Sleep(10 * time.Millisecond) {
		if running, err = ask[op.Node](ctx, dir, program, "node", "status"); err == nil && running.Attached >= min(former.Attached, running.Live) {
			return running, true, nil
		}
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("it was not ready within %s", trial)
	}
	if node != nil && node.Kill() == nil {
		_ = AwaitExit(context.WithoutCancel(ctx), node.Pid) // the next Node waits for its lock too
	}
	return running, served, err
}

// ask runs a command of another binary, which may speak another protocol than this one.
func ask[Out any](ctx context.Context, dir home.Dir, program string, args ...string) (out Out, _ error) {
	command := exec.CommandContext(ctx, program, append(args, "--json")...)
	command.Env, command.WaitDelay = append(os.Environ(), "MAIA_HOME="+string(dir)), time.Second
	said, err := command.CombinedOutput()
	answer, malformed := wire.Unmarshal[wire.Envelope[Out]](said)
	switch {
	case answer.Error != nil:
		return out, answer.Error
	case err != nil || malformed != nil || answer.Result == nil:
		return out, fmt.Errorf("`%s` gave no answer: %w", strings.Join(args, " "), cmp.Or(err, malformed, io.EOF))
	}
	return *answer.Result, nil
}

func link(program, name string) error {
	_ = os.Remove(name + ".next") // one that a crash left
	if err := os.Symlink(filepath.Base(program), name+".next"); err != nil {
		return err
	}
	return durable.Rename(name+".next", name)
}

// prune keeps the installed binary and this one, which came before it.
func prune(dir home.Dir) {
	self, _ := os.Executable()             // without it, only the installed one is kept
	kept, _ := os.ReadDir(dir.Path("bin")) // what is not listed stays
	for _, entry := range kept {
		if path := dir.Path("bin", entry.Name()); strings.HasPrefix(entry.Name(), "maia-") && !sameFile(path, self) && !sameFile(path, Installed(dir)) {
			_ = os.Remove(path) // it only takes space
		}
	}
}

// handToService has the service manager, if there is one, run the Node that has proved healthy.
func handToService(ctx context.Context, dir home.Dir, running op.Node) (op.Node, error) {
	file, err := os.ReadFile(service.Of(dir).File)
	if err != nil {
		return running, nil
	}
	args := []string{"node", "restart"}
	if !bytes.Contains(file, []byte(Installed(dir))) {
		args = []string{"node", "service", "install"}
	}
	if _, err := ask[op.None](ctx, dir, Installed(dir), args...); err != nil {
		return running, op.AsError(err).Within("the Node is upgraded, but its service is not")
	}
	return ask[op.Node](ctx, dir, Installed(dir), "node", "status")
}
