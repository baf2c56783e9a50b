package placement

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// What a worker can make the Node hold.
const maxFilesBytes, maxConversationBytes, maxSpoolBytes = 4 << 30, 1 << 30, 256 << 20

// capped refuses what is written past its room.
type capped struct {
	io.Writer
	what          string
	written, most int64
}

func (c *capped) Write(data []byte) (int, error) {
	if c.written += int64(len(data)); c.written > c.most {
		return 0, op.Errorf(op.TooLarge, "%s is over the limit of %d GiB for one checkpoint", c.what, c.most>>30).Next("have git ignore what is generated, or start a new Session")
	}
	return c.Writer.Write(data)
}

// withTree holds the Node's worktree only while there is a link, so that a worker that is out of reach holds up no reader.
func (r *remote) withTree(ctx context.Context, act func(context.Context, *tunnel.Link, worktree.Tree) error) error {
	return r.insist(ctx, func(link *tunnel.Link) error {
		tree, release, err := r.local.Hold(ctx, r.work)
		if err != nil {
			return err
		}
		defer release()
		return act(ctx, link, tree)
	})
}

func (r *remote) pull(ctx context.Context, link *tunnel.Link, tree worktree.Tree) error {
	return r.takeBack(ctx, link, tree, time.Hour)
}

// takeBack's limit is on the worker's part alone. The Node's is never cut short for a reader that has left.
func (r *remote) takeBack(ctx context.Context, link *tunnel.Link, tree worktree.Tree, limit time.Duration) error {
	return tree.TakeBack(context.WithoutCancel(ctx), func(shared string, pack io.Writer) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return tunnel.SendFiles.Do(ctx, link, shared, &capped{Writer: pack, what: "the changed files", most: maxFilesBytes})
	})
}

// replicate gives the worker what has changed on the Node, such as by an update or a revert. What has changed there comes here first.
func (r *remote) replicate(ctx context.Context, link *tunnel.Link, tree worktree.Tree) error {
	offer, changed, err := tree.Offer(ctx)
	if err == nil && r.stocked.Load() {
		if !changed {
			return nil
		} else if err = r.pull(ctx, link, tree); err == nil {
			offer, _, err = tree.Offer(ctx)
		}
	}
	if err != nil {
		return err
	}
	if _, err := tunnel.Replicate.Do(ctx, link, tunnel.Replica{Offer: offer, Project: r.work.Project, Branch: r.work.Branch, ReadOnly: r.work.ReadOnly}, nil); err != nil {
		return err
	}
	err = tree.Share(ctx, offer)
	r.stocked.Store(err == nil)
	return err
}

// Checkpoint implements runner.Instance.
func (r *remote) Checkpoint(ctx context.Context) error {
	err := r.withTree(ctx, r.pull)
	if err == nil {
		err = r.insist(ctx, func(link *tunnel.Link) error { return r.saveConversation(ctx, link) })
	}
	if err != nil {
		return op.AsError(err).Within("the turn's work did not reach the Node")
	}
	r.working.Store(false)
	r.unsaved.Store(false)
	return nil
}

// conversationFile is named after its thread, so that no agent is told to resume one that never came back.
func (r *remote) conversationFile(thread string) string {
	return filepath.Join(r.local.Home.Session(r.Session).Conversation(), fmt.Sprintf("%.8x.tar", sha256.Sum256([]byte(thread))))
}

// saveConversation keeps the parcel unopened. It keeps none after a purge, which may have removed the last one already.
func (r *remote) saveConversation(ctx context.Context, link *tunnel.Link) error {
	var purged bool
	thread, err := r.local.Store.Read(ctx, func(tx *store.Tx) (string, error) {
		head := session.Get(tx, r.Session)
		purged = session.OutcomeOf(tx, head.Last()).Content == op.ContentUnavailable
		return session.WorkOf(tx, head).Thread, nil
	})
	if err != nil || purged {
		return err
	}
	err = durable.Fill(r.conversationFile(thread), func(file io.Writer) error {
		_, err := tunnel.SendConversation.Do(ctx, link, op.None{}, &capped{Writer: file, what: "the conversation", most: maxConversationBytes})
		return err
	})
	if op.Is(err, op.NotFound) { // no agent has run there, so the last one stands
		return nil
	}
	return err
}
