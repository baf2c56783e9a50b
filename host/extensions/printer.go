package extensions

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// printer turns what a process prints into lines of its log.
type printer struct {
	log       func(op.Level, string)
	perSecond int
	overflow  func(error)

	mu      sync.Mutex
	partial []byte
	since   time.Time
	printed int
	// cause is the last line that looks like the reason for an end, and last the last line of all.
	cause, last string
}

var fatalLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(panic: |fatal error: |memory allocation of)`) })

func (p *printer) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.since) > time.Second {
		p.since, p.printed = time.Now(), 0
	}
	if p.printed += len(data); p.perSecond > 0 && p.printed > p.perSecond {
		p.overflow(op.Errorf(op.TooLarge, "it was ended, since it printed more than 1 MiB in a second"))
		return len(data), nil
	}
	p.partial = append(p.partial, data...)
	// A secret is masked by the line, so a line is cut only when it is far too long.
	if end := bytes.LastIndexByte(p.partial, '\n'); end >= 0 {
		p.flush(end + 1)
	} else if len(p.partial) > 8*maxLineBytes {
		p.flush(len(p.partial))
	}
	return len(data), nil
}

func (p *printer) flush(size int) {
	text := string(p.partial[:size])
	p.partial = append(p.partial[:0], p.partial[size:]...)
	for line := range strings.Lines(text) {
		p.last = cmp.Or(strings.TrimSpace(line), p.last)
		if fatalLine().MatchString(line) {
			p.cause = p.last
		}
	}
	p.log(op.InfoLevel, text)
}

// explain words the exit of a process.
func (p *printer) explain(exit error, mebibytes int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flush(len(p.partial))
	if strings.Contains(p.cause, "memory") && !strings.HasPrefix(p.cause, "panic") {
		return op.Errorf(op.TooLarge, "it ran out of memory at its limit of %d MiB", mebibytes)
	}
	return op.Errorf(op.Failed, "its process ended (%v): %.500s", cmp.Or(exit, errors.New("exit status 0")), cmp.Or(p.cause, p.last, "it printed nothing"))
}

// firstLine takes a plugin's handshake, and passes on the rest.
type firstLine struct {
	line chan string
	rest io.Writer
	held []byte
	sent bool
}

func (f *firstLine) Write(data []byte) (int, error) {
	if f.sent {
		return f.rest.Write(data)
	}
	f.held = append(f.held, data...)
	if line, _, whole := bytes.Cut(f.held, []byte("\n")); whole || len(line) > maxLineBytes {
		f.line <- string(line)
		f.sent = true
	}
	return len(data), nil
}
