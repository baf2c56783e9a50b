package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/backup"
	"github.com/maiaos/maia/host/checkpoint"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/node"
	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/host/resources"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// lowSpace is about what one agent CLI's snapshot and a few worktrees take.
	lowSpace = 1 << 30
	// quickToRead is the size of a database that takes a few seconds to check in full.
	quickToRead = 256 << 20
	// descriptorsPerSlot covers an activation's connections, and the git that runs for it.
	descriptorsPerSlot = 8

	restoreIt = "run `maia node stop`, then `maia backup restore FILE`"
)

func checkHome(dir home.Dir) []Check {
	h, err := layout.Create(dir)
	settings, unread := node.ReadSettings(h.Config())
	disk, unmeasured := resources.Disk(h.Work())
	if err := cmp.Or(err, unread, unmeasured); err != nil {
		return []Check{verdict("home", "", Fail, err)}
	}
	space := Check{Name: "home", Status: OK, Detail: fmt.Sprintf("%s, %.1f GiB free", dir, float64(disk.Available)/(1<<30))}
	if floor := uint64(settings.FreeMebibytes) << 20; disk.Available < max(lowSpace, floor) {
		space.Status, space.Fix = Warn, "free some space: `maia gc` shows what takes it"
		if disk.Available < floor {
			space.Status, space.Detail = Fail, space.Detail+fmt.Sprintf("; no turn starts below %d MiB", settings.FreeMebibytes)
		}
	}
	checks := append([]Check{space}, checkPrivacy(h)...)
	if kind := resources.NetworkFileSystem(h.State()); kind != "" {
		checks = append(checks, Check{"home", Fail, "it is on " + kind + ", where SQLite's locks are not safe", "set MAIA_HOME to a folder on a local disk"})
	}
	if _, err := (remote.Registry{Home: dir}).Hosts(); err != nil && !isAnothers(h) {
		checks = append(checks, verdict("nodes", "", Fail, err))
	}
	var limit syscall.Rlimit
	if needed := 256 + descriptorsPerSlot*settings.Slots; syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < uint64(needed) {
		detail := fmt.Sprintf("a process may open %d files, and %d slots need about %d", limit.Cur, settings.Slots, needed)
		checks = append(checks, Check{"limits", Warn, detail, "raise the hard limit that `ulimit -Hn` shows, or lower slots in " + h.Config()})
	}
	return checks
}

func isAnothers(h layout.Home) bool {
	info, err := os.Stat(h.State())
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid()
}

func checkPrivacy(h layout.Home) []Check {
	info, err := os.Stat(h.State())
	switch {
	case err != nil:
		return []Check{verdict("home", "", Fail, err)}
	case isAnothers(h):
		return []Check{{"home", Fail, h.State() + " belongs to another user", "run maia as that user, or set MAIA_HOME to a folder of your own"}}
	case info.Mode()&0o077 != 0:
		return []Check{{"home", Fail, "other users can enter " + h.State() + ", which holds the conversations", "run `chmod 700 " + op.Quote(h.State()) + "`"}}
	}
	return nil
}

// checkDatabase changes nothing, so a Node may be running.
func checkDatabase(ctx context.Context, dir home.Dir) []Check {
	h := layout.Home{Dir: dir}
	path := h.Database()
	file, err := os.Stat(path)
	if err != nil {
		if _, err := os.Stat(h.Checkpoints()); err != nil {
			return nil // no Node has run here
		}
		return []Check{{"database", Fail, path + " is gone", "put it back, or " + restoreIt}}
	}
	if unix.Access(path, unix.R_OK|unix.W_OK) != nil {
		return []Check{{"database", Fail, "you may not read and write " + path, "make it yours with chown, and give it the mode 600"}}
	}
	thorough := file.Size() <= quickToRead
	newest, err := store.Inspect(ctx, path, func(tx *store.Tx) (at time.Time, _ error) {
		at = journal.LastEventAt(tx)
		if thorough {
			return at, store.CheckIntegrity(tx)
		}
		return at, nil
	})
	if err != nil && !op.Is(err, op.VersionMismatch) {
		err = op.Errorf(op.Invalid, "%s", op.AsError(err).Message).Next(restoreIt)
	}
	detail := "too large to check here; `maia journal verify` reads it all"
	if err == nil && thorough {
		var verified op.Verification
		if verified, err = backup.Verify(ctx, dir); err == nil && verified.Fault() != nil {
			err = verified.Fault().Next(checkpoint.RestoreHint)
		}
		detail = "sound, and its journal verifies"
	}
	checks := []Check{verdict("database", fmt.Sprintf("%.1f MiB, %s", float64(file.Size())/(1<<20), detail), Fail, err)}
	if ahead := time.Until(newest); ahead > time.Minute {
		detail := fmt.Sprintf("the last event is %s in the future, so schedules and expiries may be late", ahead.Round(time.Minute))
		checks = append(checks, Check{"clock", Warn, detail, "set this machine's clock, if it is the one that is wrong"})
	}
	return checks
}
