package cli

import (
	"bufio"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// typedAhead is the time after a prompt in which a line cannot be a reply to it.
const typedAhead = 300 * time.Millisecond

// inlineReplies lets the person who follows a Session answer its requests where they appear, one at a time.
// Following goes on meanwhile, since a request may be settled elsewhere.
type inlineReplies struct {
	*invocation
	live    bool
	waiting []op.Approval
	listen  sync.Once

	mu      sync.Mutex
	asked   *op.Approval
	askedAt time.Time
}

// note takes each record after it has been shown.
func (r *inlineReplies) note(ctx context.Context, record op.Record) {
	r.live = r.live || record.CaughtUp
	if a := record.Approval; a != nil {
		if r.waiting = slices.DeleteFunc(r.waiting, func(w op.Approval) bool { return w.ID == a.ID }); a.State == op.Waiting {
			r.waiting = append(r.waiting, *a)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case len(r.waiting) == 0:
		r.asked = nil
	case !r.live || r.asked != nil && r.asked.ID == r.waiting[0].ID:
	default:
		r.asked, r.askedAt = new(r.waiting[0]), time.Now()
		keyboard := r.keyboard()
		view.HowToReply(r.out, *r.asked, keyboard != nil)
		if keyboard != nil {
			r.listen.Do(func() { go r.readReplies(ctx, keyboard) })
		}
	}
}

// keyboard returns the terminal, unless nobody is at it or this is a background job, which a read would stop.
func (r *inlineReplies) keyboard() *os.File {
	if !r.canAsk() || !r.out.Terminal() {
		return nil
	}
	if foreground, err := unix.IoctlGetInt(int(os.Stdout.Fd()), unix.TIOCGPGRP); err != nil || foreground != unix.Getpgrp() {
		return nil
	}
	if r.stdin.terminal {
		return os.Stdin
	}
	tty, _ := os.Open("/dev/tty") // with none, the commands are shown instead
	return tty
}

func (r *inlineReplies) readReplies(ctx context.Context, keyboard *os.File) {
	for lines := bufio.NewScanner(keyboard); lines.Scan(); {
		r.mu.Lock()
		asked, early := r.asked, time.Since(r.askedAt) < typedAhead
		r.mu.Unlock()
		if line := strings.TrimSpace(lines.Text()); asked != nil && !early && line != "" {
			if err := r.reply(ctx, *asked, line); err != nil {
				r.invocation.note("%v", err)
			}
		}
	}
}

// reply names the digest of the text that was shown.
func (r *inlineReplies) reply(ctx context.Context, asked op.Approval, line string) (err error) {
	ref := op.ApprovalRef{Approval: asked.ID, Digest: asked.Digest}
	switch word := strings.ToLower(line); {
	case asked.Question:
		_, err = call(ctx, r.invocation, op.ApprovalAnswer, op.ApprovalAnswerInput{ApprovalRef: ref, Answer: line}, "")
	case word == "y" || word == "yes":
		var preview op.Preview
		if preview, err = previewer(ctx, r.invocation, op.ApprovalApprove, ref)(); err == nil {
			_, err = call(ctx, r.invocation, op.ApprovalApprove, ref, "", client.WithConfirmation(preview.Confirmation))
		}
	case word == "n" || word == "no":
		_, err = call(ctx, r.invocation, op.ApprovalDeny, ref, "")
	default:
		r.invocation.note("Type y or n.")
	}
	return err
}
