package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/parcel"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

func (w *worker) folders() layout.Session { return w.Home.Session(w.Session) }

func (w *worker) own(name string) string { return filepath.Join(string(w.folders()), name) }

// lock waits for what another worker on this machine may hold.
func (w *worker) lock(ctx context.Context, name string) (*flock.Flock, error) {
	for {
		lock := w.lockFile(name)
		if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil || isInPlace(lock) {
			return lock, err
		}
		_ = lock.Close() // it guards nothing
	}
}

func (w *worker) lockFile(name string) *flock.Flock {
	return flock.New(w.Home.Path("state", name+".lock"))
}

// isInPlace is false for a lock whose last holder removed its file just before it was taken.
func isInPlace(lock *flock.Flock) bool {
	held, err := lock.Stat()
	named, gone := os.Stat(lock.Path())
	return cmp.Or(err, gone) == nil && os.SameFile(held, named)
}

func (v visit) replicate(ctx context.Context, in tunnel.Replica, _ io.Writer) (_ op.None, err error) {
	if v.claim == nil {
		if err := v.claimFolder(ctx, in); err != nil {
			return op.None{}, err
		}
	}
	// A history that ends elsewhere is another cache's.
	name := fmt.Sprintf("%s-%.4x", filepath.Base(in.Project), sha256.Sum256([]byte(in.Shallow)))
	cache := worktree.Cache(v.Home.Path("repositories", name))
	lock, err := v.lock(ctx, name)
	if err != nil {
		return op.None{}, err
	}
	err = cache.Stock(ctx, in.Offer, func(has []string, bundle io.Writer) error {
		_, err := tunnel.FetchBundle.Do(ctx, v.link, has, bundle)
		return err
	})
	if err := cmp.Or(err, lock.Close()); err != nil {
		return op.None{}, err
	}
	tree, release, err := v.Hold(ctx, v.job(projectconfig.Config{}).Work)
	if err != nil {
		return op.None{}, err
	}
	defer release()
	return op.None{}, tree.Replicate(context.WithoutCancel(ctx), cache, in.Offer) // half of it would read as the agent's work
}

// claimFolder has the Session's folder at the same path on every machine, where its conversation expects it.
func (w *worker) claimFolder(ctx context.Context, in tunnel.Replica) (err error) {
	lock, err := w.lock(ctx, w.Session)
	if err != nil {
		return err
	}
	w.claim = lock
	w.mu.Lock()
	defer w.mu.Unlock()
	repository := w.own("repository")
	w.work = session.Work{
		ID: w.Session, Project: filepath.Base(in.Project),
		Root: repository, GitDir: repository, Branch: in.Branch, Base: in.Head, ReadOnly: in.ReadOnly,
	}
	return w.keepFolder(w.Session) // a killed worker's
}

func (v visit) fetchCopies(ctx context.Context, job machine.Job) error {
	if job.Config.Copy == nil {
		return nil
	}
	folder := v.own("copies")
	defer func() { _ = durable.RemoveAll(folder) }() // it goes with the Session's otherwise
	names, err := unpack(ctx, v.link, tunnel.FetchCopies, op.None{}, folder)
	if err != nil {
		return err
	}
	return v.History(job.Work).CopyFrom(folder, names)
}

func unpack[In any](ctx context.Context, link *tunnel.Link, call tunnel.Call[In, op.None], in In, folder string) (names []string, err error) {
	_, err = call.Read(ctx, link, in, func(data io.Reader) (err error) {
		names, err = parcel.Unpack(data, folder)
		return err
	})
	return names, err
}

// fetchPin returns once this machine has a snapshot with the digest that the operator approved.
func (v visit) fetchPin(ctx context.Context, digest string) error {
	lock, err := v.lock(ctx, "pins")
	if err != nil {
		return err
	}
	defer lock.Close()
	if root, err := v.Pins.Verify(digest); err == nil {
		return os.Chtimes(root, time.Time{}, time.Now()) // so that it is not pruned
	}
	incoming := v.Home.Path("state", "incoming")
	defer os.RemoveAll(incoming)
	if _, err := unpack(ctx, v.link, tunnel.FetchPin, digest, incoming); err != nil {
		return err
	}
	_, err = v.Pins.Keep(pin.Package{Path: incoming}, digest)
	return err
}

func (w *worker) sendFiles(ctx context.Context, shared string, pack io.Writer) (string, error) {
	tree, release, err := w.Hold(ctx, w.job(projectconfig.Config{}).Work)
	if err != nil {
		return "", err
	}
	defer release()
	return tree.SendBack(ctx, shared, pack)
}

func (w *worker) sendConversation(ctx context.Context, _ op.None, to io.Writer) (op.None, error) {
	cell := w.activation()
	if cell.instance == nil {
		return op.None{}, op.Errorf(op.NotFound, "no agent has run here")
	}
	return op.None{}, cmp.Or(cell.instance.Checkpoint(ctx), parcel.Pack(to, w.own(vendorFolder), cell.conversation...))
}
