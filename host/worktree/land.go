package worktree

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

var errTargetMoved = errors.New("the target moved")

// land moves a branch to result, with the checkout that has it, or else leaves result on a waiting branch.
func (t Tree) land(ctx context.Context, into side, result string) (op.Merged, error) {
	merged := op.Merged{ID: t.Session, Into: into.name, Commit: result}
	if err := ctx.Err(); err != nil {
		return merged, err
	}
	// Stopping from here on could leave the user's checkout half changed.
	ctx = context.WithoutCancel(ctx)
	folders, err := t.Repo.checkoutsOf(ctx, into.name)
	if err != nil {
		return merged, err
	}
	reason := "merge " + t.Branch
	switch {
	case t.Repo.isRebasing(into.name):
		merged.Obstacle = op.RebaseInTheWay
	case len(folders) == 0:
		merged.Landed = true
		err = t.Repo.git().moveBranch(ctx, into, result, reason, func() (bool, error) { return true, nil })
	case slices.ContainsFunc(folders, t.Repo.isSessionWorktree):
		merged.Checkout, merged.Obstacle = folders[0], op.SessionInTheWay
	case len(folders) > 1 || !exists(folders[0]):
		merged.Checkout = folders[0]
	default:
		merged.Checkout = folders[0]
		checkout := Checkout{t.Repo, folders[0]}
		err = checkout.git().moveBranch(ctx, into, result, reason, func() (_ bool, err error) {
			merged.Landed, merged.Overlap, err = t.fastForward(ctx, checkout, into, result)
			return merged.Landed, err
		})
	}
	if err != nil {
		return op.Merged{Into: into.name}, err
	}
	if !merged.Landed {
		merged.WaitsOn, merged.Obstacle = t.waitingBranch(result), cmp.Or(merged.Obstacle, op.CheckoutInTheWay)
	}
	return merged, t.recordMerge(ctx, merged)
}

// moveBranch locks a branch at its expected tip, and moves it if proceed agrees. Nobody can commit to it meanwhile.
func (g git) moveBranch(ctx context.Context, branch side, to, reason string, proceed func() (bool, error)) error {
	cmd := g.command(ctx, "update-ref", "-m", "maia: "+reason, "--stdin")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	requests, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	fmt.Fprintf(requests, "start\nupdate %s %s %s\nprepare\n", heads+branch.name, to, branch.tip)
	locked := false
	for lines := bufio.NewScanner(answers); !locked && lines.Scan(); {
		locked = lines.Text() == "prepare: ok"
	}
	var err error
	if locked {
		var agreed bool
		if agreed, err = proceed(); agreed {
			_, err = io.WriteString(requests, "commit\n")
		}
	}
	// At the end of its input git drops a transaction that was not committed.
	requests.Close()
	if cmd.Wait() == nil {
		return err
	}
	if ids, err := g.resolve(ctx, heads+branch.name); err == nil && ids[0] != branch.tip {
		return errTargetMoved
	}
	return g.failure("update-ref", outcome{stderr: stderr.String(), exit: cmd.ProcessState.ExitCode()})
}

// fastForward brings the user's files and index to result, unless that would disturb anything of theirs.
func (t Tree) fastForward(ctx context.Context, c Checkout, branch side, result string) (done bool, overlap []string, err error) {
	g := c.git()
	if current, err := g.currentBranch(ctx); err != nil || current != branch.name {
		return false, nil, cmp.Or(err, errTargetMoved)
	}
	if overlap, err = c.overlap(ctx, branch.tip, result); err != nil || len(overlap) > 0 {
		return false, pathList(overlap), err
	}
	unfinished, err := g.resolve(ctx, "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
	if err != nil || cmp.Or(unfinished...) != "" {
		return false, nil, err
	}
	// Read-tree takes a file that was only touched for a changed one. It reports by itself what keeps this from working.
	if _, err := g.try(ctx, "update-index", "-q", "--refresh"); err != nil {
		return false, nil, err
	}
	if err := t.noteProgress(progress{Branch: branch.name, From: branch.tip, To: result, Checkout: c.Dir}); err != nil {
		return false, nil, err
	}
	lock, err := t.lockLanding(ctx)
	if err != nil {
		return false, nil, err
	}
	defer lock.Close()
	g.stdin = lock
	err = g.do(ctx, "read-tree", "-m", "-u", branch.tip, result)
	return err == nil, nil, err
}

// checkoutsOf returns the folders where a branch is checked out.
func (r Repo) checkoutsOf(ctx context.Context, branch string) (folders []string, err error) {
	out, err := r.git().run(ctx, "worktree", "list", "--porcelain", "-z")
	for block := range strings.SplitSeq(out, "\x00\x00") {
		fields := records(block)
		deleted := slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, "prunable") })
		if slices.Contains(fields, "branch "+heads+branch) && !deleted {
			folder := strings.TrimPrefix(fields[0], "worktree ")
			if folder == r.GitDir { // as git names a main checkout whose git folder is elsewhere
				folder = r.Root
			}
			folders = append(folders, folder)
		}
	}
	return folders, err
}

// isRebasing reports whether a rebase will move the branch when it ends, although no checkout has it now.
func (r Repo) isRebasing(branch string) bool {
	for _, folder := range r.adminFolders() {
		for _, kind := range []string{"rebase-merge", "rebase-apply"} {
			if name, _ := readOptional(filepath.Join(folder, kind, "head-name")); name == heads+branch+"\n" {
				return true
			}
		}
	}
	return false
}

func (t Tree) waitingBranch(result string) string {
	return fmt.Sprintf("%s-merged-%.8s", t.Branch, result)
}

// recordMerge makes the waiting branch, and drops the one from an earlier try unless the user has built on it.
func (t Tree) recordMerge(ctx context.Context, merged op.Merged) error {
	g, waiting := t.Repo.git(), t.ref(waitingRefs+merged.Into)
	ids, err := g.resolve(ctx, waiting)
	if err != nil {
		return err
	}
	earlier := ids[0]
	switch {
	case !merged.Landed && earlier == merged.Commit && t.isAt(ctx, merged.WaitsOn, earlier):
		return nil
	case !merged.Landed:
		err = g.updateRefs(ctx, "wait", instruction("update", waiting, merged.Commit), instruction("create", heads+merged.WaitsOn, merged.Commit))
	case merged.Into != t.Target: // the target speaks for itself, also after the user undoes a merge
		err = g.updateRefs(ctx, "merge", t.taken(merged.Commit))
	}
	if stale := t.waitingBranch(earlier); err == nil && earlier != "" && stale != merged.WaitsOn && t.isAt(ctx, stale, earlier) {
		_, err = g.try(ctx, "branch", "-D", stale) // which keeps one that is checked out
	}
	return err
}

func (t Tree) isAt(ctx context.Context, branch, commit string) bool {
	ids, _ := t.Repo.git().resolve(ctx, heads+branch)
	return ids[0] == commit
}
