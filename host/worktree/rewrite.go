package worktree

import (
	"context"
	"errors"

	"github.com/maiaos/maia/sdk/op"
)

// rewriteFiles takes the worktree from one commit, which the cached index matches, to another.
func (t Tree) rewriteFiles(ctx context.Context, p progress) error {
	from, to := p.From, p.To
	// Counting lines makes a partial clone fetch the files, which the jail could not.
	if _, err := t.Repo.git().diff(ctx, from, to); err != nil {
		return err
	}
	changes, err := t.Repo.git().changes(ctx, from, to)
	if err != nil {
		return err
	}
	root, err := t.open()
	if err != nil {
		return err
	}
	defer root.Close()
	if err := t.emptySubmodules(ctx, root, changes); err != nil {
		return err
	}
	inTheWay, err := obstacles(root, changes)
	if err != nil {
		return err
	}
	if len(inTheWay) > 0 {
		return op.Errorf(op.Conflict, "this would overwrite ignored files: %s", naming(inTheWay)).
			Next("move or remove them in %s, then try again", t.Path)
	}
	if err := t.noteProgress(p); err != nil {
		return err
	}
	return t.switchFiles(ctx, from, to, "git read-tree -m -u "+from+" "+to)
}

// finishRewrite completes a rewriteFiles that was cut off. Someone may have edited the files since, so it saves them first.
func (t Tree) finishRewrite(ctx context.Context, p progress) error {
	found, err := t.Snapshot(ctx)
	if err != nil {
		return err
	}
	if err := t.Repo.git().updateRefs(ctx, "rescue", instruction("update", t.ref(rescuedRef), found)); err != nil {
		return err
	}
	return t.switchFiles(ctx, p.From, p.To, forceFiles(p.From, p.To))
}

// forceFiles is the script that takes files which are anywhere between two commits to the second.
func forceFiles(from, to string) string {
	return "git read-tree --reset -i " + from + "; git read-tree --reset -u " + to
}

func (t Tree) switchFiles(ctx context.Context, from, to, commands string) error {
	j, err := t.openJail(from)
	if err != nil {
		return err
	}
	defer j.close()
	if err := errors.Join(j.loadCachedIndex(), remove(t.private(snapshotNote))); err != nil {
		return err
	}
	if _, err := j.run(ctx, script{text: commands, writesFiles: true}); err != nil {
		// Git stops half-way when a filter fails, and the files that it removed would read as the Session's deletions.
		// Where they cannot be put back either, the branch still has them, and the first error names the cause.
		_, _ = j.run(ctx, script{text: forceFiles(to, from), writesFiles: true})
		return err
	}
	if err := j.keepIndex(); err != nil {
		return err
	}
	return t.fillSubmodules(ctx, t.Repo, "", to)
}
