package daemon

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

// CutOff returns an error if the home's socket is gone and its lock is still held, so that no client can reach its Node.
func CutOff(ctx context.Context, dir home.Dir) error {
	if WasKilled(dir) {
		return nil
	}
	h := layout.Home{Dir: dir}
	lock := flock.New(h.NodeLock(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	waiting, cancel := context.WithTimeout(ctx, 3*time.Second) // a Node is also like that for a moment as it starts or stops
	defer cancel()
	if _, err := lock.TryRLockContext(waiting, 10*time.Millisecond); !errors.Is(err, context.DeadlineExceeded) || Answers(ctx, dir) {
		return nil
	}
	return op.Errorf(op.NoNode, "a process holds the home, but the socket %s is gone", dir.Socket()).
		Next("unless a start or a restore is under way, %s", ReadLast(h).HowToEnd())
}
