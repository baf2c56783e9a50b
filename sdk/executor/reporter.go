package executor

import (
	"log"
	"slices"
	"strings"
	"sync"

	"github.com/maiaos/maia/sdk/op"
)

const (
	// maxListed bounds the files and options of one item, and maxLineBytes each of them.
	maxListed    = 1000
	maxLineBytes = 1 << 10
	// minSecretBytes keeps a placeholder key such as "x" from masking ordinary text.
	minSecretBytes = 8
)

// reporter is the Reporter of one turn. Everything passes through it bounded, and with secrets masked.
type reporter struct {
	outbox  *outbox
	turn    string
	secrets *strings.Replacer

	mu    sync.Mutex
	ended bool
}

func newReporter(out *outbox, turn string, launch Launch) *reporter {
	secrets := []string{launch.Token}
	if launch.Gateway != nil {
		secrets = append(secrets, launch.Gateway.Key) // a gateway's refusal often quotes the key
	}
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return &reporter{outbox: out, turn: turn, secrets: strings.NewReplacer(pairs...)}
}

func (r *reporter) Thread(id string)   { r.post(op.Report{Thread: id}) }
func (r *reporter) Began(item op.Item) { r.post(op.Report{Began: r.clean(item)}) }
func (r *reporter) Item(item op.Item)  { r.post(op.Report{Item: r.clean(item)}) }

func (r *reporter) Delta(delta op.Delta) {
	r.fit(&delta.Text, op.MaxItemBytes)
	r.post(op.Report{Delta: &delta})
}

// sent must be on disk before the prompt leaves, since its absence lets a Node send the prompt again.
func (r *reporter) sent() error { return r.outbox.keep(op.Report{Turn: r.turn, Sent: true}) }

func (r *reporter) end(end op.TurnEnd) {
	if end.Failure != nil {
		end.Failure = new(*end.Failure)
		r.fit(&end.Failure.Message, 8*maxLineBytes)
		r.fit(&end.Failure.Hint, maxLineBytes)
	}
	r.post(op.Report{Ended: &end})
}

func (r *reporter) post(report op.Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return
	}
	report.Turn, r.ended = r.turn, report.Ended != nil
	if report.Began != nil || report.Delta != nil {
		r.outbox.show(report)
	} else if err := r.outbox.keep(report); err != nil {
		// Going on would lose work silently. Ending makes the turn's outcome unknown, which is the truth.
		log.Fatalf("cannot spool a report: %v", err)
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
	*text = r.secrets.Replace(*text)
	if len(*text) <= limit {
		return false
	}
	half := (limit - len(gap)) / 2
	*text = strings.ToValidUTF8((*text)[:half], "") + gap + strings.ToValidUTF8((*text)[len(*text)-half:], "")
	return true
}
