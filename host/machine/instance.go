package machine

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/cell"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/logfile"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
	"github.com/maiaos/maia/sdk/wire"
)

const (
	handshakeLimit = 30 * time.Second
	lastWordsBytes = 1 << 10
)

// Handle is what a later Node needs to find a plugin again. Core stores it unread.
type Handle struct {
	Protocol int       `json:"protocol"`
	Cell     cell.Cell `json:"cell"`
	Secret   string    `json:"secret"`
	Plugin   string    `json:"plugin"`
	// Package is the admitted digest of a plugin that is not built in.
	Package string `json:"package,omitzero"`
	// Worktree is the inode that the cell has mounted.
	Worktree uint64 `json:"worktree"`
	Agent    string `json:"agent,omitzero"`
}

// instance implements runner.Instance.
type instance struct {
	handle                 Handle
	folder, worktree, note string
	output                 *output

	// Only a plugin that this Node launched has these.
	start         executor.Start
	stdin, stdout *os.File
}

func (s *Site) instance(a session.Activation, h Handle) *instance {
	folders := s.Home.Session(a.Session)
	return &instance{
		handle: h, folder: folders.Activation(a.Epoch), worktree: folders.Worktree(), note: folders.CellNote(a.Epoch),
		output: &output{path: folders.Output(a.Epoch), mask: &s.Mask, log: logfile.File{Path: folders.Log(), MaxBytes: maxLogBytes}},
	}
}

// Adopt implements runner.Machine.
func (l *Local) Adopt(a session.Activation, stored []byte) (runner.Instance, error) {
	h, err := wire.Unmarshal[Handle](stored)
	if err != nil {
		return nil, err
	}
	return l.instance(a, h), nil
}

// PrunePins removes the snapshots that no approval, extension or activation, and not this binary has needed since a time.
func (l *Local) PrunePins(ctx context.Context, before time.Time) error {
	inUse, err := l.Store.Read(ctx, func(tx *store.Tx) ([]string, error) {
		inUse := append(admission.ApprovedDigests(tx), extension.Copies(tx)...)
		for _, loaded := range session.AllLoaded(tx) {
			h, err := wire.Unmarshal[Handle](loaded.Handle)
			if err != nil {
				return nil, err
			}
			inUse = append(inUse, h.Plugin, h.Agent)
		}
		return inUse, nil
	})
	if err != nil || len(inUse) == 0 {
		return err
	}
	_, self, err := l.self()
	if err == nil {
		l.Pins.Prune(append(inUse, self), before)
	}
	return err
}

func (i *instance) Handle() []byte { return store.Encode(i.handle) }
func (i *instance) Digest() string { return cmp.Or(i.handle.Package, i.handle.Plugin) }
func (i *instance) Secret() string { return i.handle.Secret }

func (i *instance) Regain(context.Context) error { return runner.ErrPluginGone }

func (i *instance) Checkpoint(context.Context) error {
	i.output.moveToLog(false)
	return nil
}

func (i *instance) SeesWorktree() bool { return inode(i.worktree) == i.handle.Worktree }

func inode(path string) uint64 {
	var stat syscall.Stat_t
	_ = syscall.Stat(path, &stat) // a missing file has none
	return stat.Ino
}

func (i *instance) Release(ctx context.Context) error {
	defer closeAll(i.stdin, i.stdout)
	defer context.AfterFunc(ctx, func() { closeAll(i.stdin, i.stdout) })()
	deadline := time.Now().Add(handshakeLimit)
	err := errors.Join(i.stdin.SetDeadline(deadline), i.stdout.SetDeadline(deadline), json.MarshalWrite(i.stdin, i.start), i.stdin.Close())
	i.start = executor.Start{} // it holds the key
	line, readErr := bufio.NewReader(io.LimitReader(i.stdout, lastWordsBytes)).ReadString('\n')
	if err != nil || readErr != nil {
		return errors.New("the executor did not start")
	}
	return pluginrpc.CheckHandshake(line)
}

func (i *instance) Dial(ctx context.Context) (net.Conn, error) {
	if i.handle.Protocol != executor.Protocol {
		return nil, fmt.Errorf("the executor speaks protocol %d", i.handle.Protocol)
	}
	return pluginrpc.DialFolder(ctx, i.folder)
}

func (i *instance) End(ctx context.Context) (verified bool, err error) {
	closeAll(i.stdin, i.stdout)
	if verified, err = i.handle.Cell.End(ctx); err == nil {
		i.output.moveToLog(true) // before the end is committed, since a purge waits only for that
	}
	return verified, err
}

func (i *instance) Remains(accept func(op.Report) error) (complete bool) {
	// The plugin could write this folder, so the spool may be a link or a pipe.
	spool, err := os.OpenFile(filepath.Join(i.folder, executor.SpoolFile), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) && i.trusted()
	}
	defer spool.Close()
	for report, err := range executor.ReadSpool(spool) {
		if err != nil || accept(report) != nil {
			return false
		}
	}
	return i.trusted()
}

// trusted reports whether the spool is as the plugin left it. It is not synced, so a reboot may have cut it.
func (i *instance) trusted() bool {
	_, err := os.Stat(i.folder)
	return err == nil && i.handle.Cell.First.SameBoot()
}

func (i *instance) LastWords() string { return i.output.lastWords() }

func (i *instance) Discard() {
	if err := errors.Join(durable.RemoveAll(i.note), durable.RemoveAll(i.output.path), durable.RemoveAll(i.folder)); err != nil {
		slog.Warn("an activation's folder was not removed", "error", err)
	}
}
