package machine

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Conversations asks each built-in executor what is in the user's own folder of its agent CLI. It leaves out Maia's own.
func (l *Local) Conversations(ctx context.Context, caller op.Surroundings) (all []op.Conversation, _ error) {
	for _, manifest := range l.Executors.BuiltIn {
		folder := LoginFolder(manifest, caller)
		if _, err := os.Stat(folder); err != nil {
			continue
		}
		listed, err := l.askArchivist(ctx, executor.ListArg, manifest.Name, folder)
		found, unread := wire.Unmarshal[[]op.Conversation](listed)
		if err := cmp.Or(err, unread); err != nil {
			return nil, op.Errorf(op.Failed, "the conversations in %s cannot be listed: %v", folder, err).Next("run `maia doctor`")
		}
		for _, c := range found {
			if _, own := l.Home.SessionAt(c.Folder); !own {
				c.Executor, c.Title = manifest.Name, session.Summarize(l.Mask.Apply(c.Title))
				all = append(all, c)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b op.Conversation) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return all, nil
}

// Carry copies a conversation to the folder of the account that is to resume it, unless that is where it is.
func (l *Local) Carry(ctx context.Context, c op.Conversation, account connection.Connection, caller op.Surroundings) error {
	manifest, err := l.Executors.Find(c.Executor)
	from, to := LoginFolder(manifest, caller), cmp.Or(account.Login, l.Home.Vendor(account.ID))
	if err != nil || resolve(from) == resolve(to) {
		return err
	}
	transcript, err := os.ReadFile(filepath.Join(from, c.File))
	if account.Gateway != "" {
		transcript, err = l.askArchivist(ctx, executor.ExportArg, c.Executor, filepath.Join(from, c.File))
	}
	if err := cmp.Or(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	home, err := os.OpenRoot(to) // an agent CLI writes there
	if err != nil {
		return err
	}
	defer home.Close()
	return cmp.Or(home.MkdirAll(filepath.Dir(c.File), 0o700), home.WriteFile(c.File, transcript, 0o600))
}

// askArchivist runs a built-in executor outside a cell, where it sees the user's own processes.
func (l *Local) askArchivist(ctx context.Context, args ...string) ([]byte, error) {
	self, err := l.Self()
	if err != nil {
		return nil, err
	}
	archivist := exec.CommandContext(ctx, self.Program, args...)
	archivist.Env = []string{}
	return archivist.Output()
}
