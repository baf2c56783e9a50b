package executor

import (
	"context"
	"errors"
	"log"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

const (
	// maxListed bounds the files and options of one item, and maxLineBytes each of them.
	maxListed    = 1000
	maxLineBytes = 1 << 10
	maxOptions   = 32
)

// reporter is the Reporter of one turn. Everything passes through it bounded, and with secrets masked.
type reporter struct {
	ctx     context.Context // the turn's
	outbox  *outbox
	turn    string
	secrets secrets

	mu      sync.Mutex
	ended   bool
	waiting map[int64]chan op.Answer // by the number of the report that asked
	// undecided is, by item, the end of its deltas that may be the start of a secret.
	undecided map[string]op.Delta
}

func newReporter(ctx context.Context, out *outbox, turn string, launch Launch) *reporter {
	return &reporter{ctx: ctx, outbox: out, turn: turn, secrets: secretsOf(launch), waiting: map[int64]chan op.Answer{}, undecided: map[string]op.Delta{}}
}

func (r *reporter) Thread(id string)   { r.post(op.Report{Thread: id}) }
func (r *reporter) Steered(id string)  { r.post(op.Report{Steered: id}) }
func (r *reporter) Began(item op.Item) { r.post(op.Report{Began: r.clean(item)}) }

func (r *reporter) Item(item op.Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.showLocked(r.undecided[item.ID])
	delete(r.undecided, item.ID)
	r.postLocked(op.Report{Item: r.clean(item)})
}

func (r *reporter) Delta(delta op.Delta) {
	r.mu.Lock()
	defer r.mu.Unlock()
	rest := delta
	delta.Text, rest.Text = r.secrets.split(r.undecided[delta.Item].Text + delta.Text)
	r.undecided[delta.Item] = rest
	r.showLocked(delta)
}

func (r *reporter) showLocked(delta op.Delta) {
	if delta.Text != "" {
		r.fit(&delta.Text, op.MaxItemBytes)
		r.postLocked(op.Report{Delta: &delta})
	}
}

// sent must be on disk before the prompt leaves, since its absence lets a Node send the prompt again.
func (r *reporter) sent() { r.post(op.Report{Sent: true}) }

func (r *reporter) end(end op.TurnEnd) {
	if end.Failure != nil {
		end.Failure = new(*end.Failure)
		r.fit(&end.Failure.Message, 8*maxLineBytes)
		r.fit(&end.Failure.Hint, maxLineBytes)
	}
	r.post(op.Report{Ended: &end})
}

func (r *reporter) Ask(ctx context.Context, request op.Request) op.Answer {
	request.Options = slices.Clone(request.Options[:min(len(request.Options), maxOptions)])
	for i := range request.Options {
		r.fit(&request.Options[i], maxLineBytes)
	}
	r.fit(&request.Reason, 4*maxLineBytes)
	if cut := r.fit(&request.Text, op.MaxAskBytes); cut && !request.Question {
		r.Item(op.Item{Kind: op.ErrorItem, Text: "A request over 64 KiB was denied, since nobody can approve what they are not shown."})
		return op.Answer{}
	}

	answered := make(chan op.Answer, 1)
	r.mu.Lock()
	number := r.postLocked(op.Report{Asked: &request})
	r.waiting[number] = answered
	r.mu.Unlock()
	select {
	case answer := <-answered:
		return answer
	case <-ctx.Done():
	case <-r.ctx.Done():
	}
	r.post(op.Report{Withdrawn: number})
	return op.Answer{}
}

func (r *reporter) answer(request int64, answer op.Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if answered, waits := r.waiting[request]; waits {
		delete(r.waiting, request)
		answered <- answer
	}
}

func (r *reporter) post(report op.Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.postLocked(report)
}

// postLocked returns the number of a durable report.
func (r *reporter) postLocked(report op.Report) int64 {
	if r.ended {
		return 0
	}
	report.Turn, r.ended = r.turn, report.Ended != nil
	if report.Began != nil || report.Delta != nil {
		r.outbox.show(report)
		return 0
	}
	// A full disk holds the turn up until there is room again. Dropping the report would lose work.
	for {
		if number, err := r.outbox.keep(report); err == nil {
			return number
		} else if !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
			log.Fatalf("cannot spool a report: %v", err) // which makes the outcome unknown, as it is
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func (r *reporter) clean(item op.Item) *op.Item {
	cut := len(item.Files) > maxListed || len(item.Options) > maxListed
	item.Files = slices.Clone(item.Files[:min(len(item.Files), maxListed)])
	item.Options = slices.Clone(item.Options[:min(len(item.Options), maxListed)])
	lines := []*string{&item.ID, &item.Tool}
	for i := range item.Files {
		lines = append(lines, &item.Files[i].Path, &item.Files[i].From)
	}
	for i := range item.Options {
		lines = append(lines, &item.Options[i])
	}
	for _, line := range lines {
		cut = r.fit(line, maxLineBytes) || cut
	}
	for _, text := range []*string{&item.Text, &item.Command, &item.Arguments} {
		cut = r.fit(text, op.MaxItemBytes) || cut
	}
	item.Truncated = item.Truncated || cut
	return &item
}

// fit masks secrets, and then cuts the middle out of text that is too long: its start and end say the most.
func (r *reporter) fit(text *string, limit int) (cut bool) {
	const gap = "\n…\n"
	*text = r.secrets.mask(*text)
	if len(*text) <= limit {
		return false
	}
	half := (limit - len(gap)) / 2
	*text = strings.ToValidUTF8((*text)[:half], "") + gap + strings.ToValidUTF8((*text)[len(*text)-half:], "")
	return true
}
