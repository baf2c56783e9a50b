package cli

import (
	"context"
	"os"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/backup"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

type backupInput struct {
	Output string `json:"output,omitzero" jsonschema:"a new file to move it to (default: it stays in state/backups in the home)"`
}

type restoreInput struct {
	Path   string `json:"path,omitzero" cli:"arg" jsonschema:"the backup (default: accept the database that is in the home)"`
	DryRun bool   `json:"dry_run,omitzero" jsonschema:"check it and show the preview, and change nothing"`
}

// journalCommands work on the database as a whole. Two need no Node, since they are for when none will start.
func journalCommands() []*Command {
	return []*Command{
		command[op.Verification](op.Spec{
			Name: "journal.verify", Summary: "Check every receipt, event and stored turn against the signed checkpoints", Example: "maia journal verify",
		}, verifyJournal),
		command[op.Backup](*op.BackupCreate.Spec, createBackup),
		command[backup.Restored](op.Spec{
			Name: "backup.restore", Summary: "Replace the database with a backup, while the Node is stopped", Example: "maia backup restore maia.backup",
		}, restoreBackup),
	}
}

func verifyJournal(ctx context.Context, inv *invocation, _ op.None) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	verdict, err := backup.Verify(ctx, dir)
	if err == nil {
		err = show(inv, verdict, view.Verification)
	}
	if fault := verdict.Fault(); err == nil && fault != nil {
		return fault.Next("keep a copy of the home as evidence; then `maia backup restore FILE`, or `maia backup restore` to accept it as it is")
	}
	return err
}

func createBackup(ctx context.Context, inv *invocation, in backupInput) error {
	if _, err := os.Lstat(in.Output); err == nil {
		return op.Errorf(op.Conflict, "%s exists already", in.Output).Next("name a new file")
	}
	made, err := perform(ctx, inv, op.BackupCreate, op.None{})
	if err != nil {
		return err
	}
	if in.Output != "" {
		if err := backup.CopyFile(made.Path, in.Output, os.O_EXCL); err != nil {
			return op.Errorf(op.Failed, "the backup could not be moved: %v", err).Next("it is in %s", made.Path)
		}
		_ = os.Remove(made.Path) // a spare copy does no harm
		made.Path = in.Output
	}
	return show(inv, made, view.Backup)
}

func restoreBackup(ctx context.Context, inv *invocation, in restoreInput) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	restored, err := backup.Restore(ctx, dir, in.Path, func(preview op.Preview) error {
		if !inv.yes && !inv.dryRun && !inv.canAsk() {
			return op.Errorf(op.ConfirmationRequired, "a restore needs a confirmation, and there is no terminal to ask at").
				Next("see it with --dry-run, and then add --yes")
		}
		_, err := inv.confirmation(func() (op.Preview, error) { return preview, nil })
		return err
	})
	if err != nil {
		return err
	}
	return show(inv, restored, view.Restored)
}
