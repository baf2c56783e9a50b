package extensions

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/logfile"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

const (
	maxLineBytes = 8 << 10
	maxLogBytes  = 1 << 20
)

// logbook is one instance's log, as JSON lines with secrets masked. It is not synced.
type logbook struct {
	file logfile.File
	mask func(string) string

	mu        sync.Mutex
	followers map[chan op.LogLine]bool
}

func (b *logbook) write(level op.Level, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var encoded []byte
	for text := range strings.Lines(b.mask(text)) {
		line := op.LogLine{At: time.Now().UTC().Truncate(time.Millisecond), Level: level, Text: strings.TrimRight(text[:min(len(text), maxLineBytes)], "\r\n")}
		if encoded = append(append(encoded, store.Encode(line)...), '\n'); len(encoded) > maxLogBytes {
			break
		}
		for follower := range b.followers {
			select {
			case follower <- line:
			default: // the file has it
			}
		}
	}
	_, _ = b.file.Write(encoded) // a log that cannot be written stops no extension
}

func (b *logbook) read(ctx context.Context, in op.ExtensionLogsInput, send func(op.LogLine) error) error {
	live := make(chan op.LogLine, 1024)
	b.mu.Lock()
	kept := b.file.Read()
	b.followers[live] = true
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.followers, live)
	}()
	past := slices.Collect(bytes.Lines(kept))
	for _, encoded := range past[max(0, len(past)-cmp.Or(in.Lines, 100)):] {
		if line, torn := wire.Unmarshal[op.LogLine](encoded); torn == nil {
			if err := send(line); err != nil {
				return err
			}
		}
	}
	for in.Follow {
		select {
		case line := <-live:
			if err := send(line); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
