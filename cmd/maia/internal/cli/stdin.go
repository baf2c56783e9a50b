package cli

import (
	"io"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
)

const promptField = "prompt"

// input is standard input, which only one thing can be read from.
type input struct {
	io.Reader
	terminal bool
	holds    string // what has been read from it
}

// readText reads UTF-8 text of a bounded size, without its byte order mark. what names it in errors.
func readText(r io.Reader, what string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, op.MaxRequestBytes+1))
	text := string(data)
	switch {
	case err != nil:
		return "", op.Errorf(op.Invalid, "%s cannot be read: %v", what, err).Next("give a text file that you can read")
	case len(text) > op.MaxRequestBytes:
		return text, op.Errorf(op.TooLarge, "%s is over the limit of 4 MiB", what).Next("give less at a time")
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return "", op.Errorf(op.Invalid, "%s is UTF-16, and Maia reads UTF-8", what).Next("save it as UTF-8, or convert it: iconv -f UTF-16 -t UTF-8")
	case strings.ContainsRune(text, 0):
		return "", op.Errorf(op.Invalid, "%s has NUL bytes, so it is binary or UTF-16", what).Next("save it as plain text, in UTF-8")
	}
	return strings.TrimPrefix(text, "\ufeff"), nil
}

func readJSONC[T any](path string, into *T) error {
	file, err := os.Open(path)
	if err != nil {
		return op.Errorf(op.NotFound, "the file cannot be read: %v", err).Next("name a JSON file")
	}
	defer file.Close()
	text, err := readText(file, path)
	if err != nil {
		return err
	}
	return jsonc.Decode(path, []byte(text), into)
}

func (in *input) read(what string) (string, error) {
	if in.holds != "" {
		return "", op.Errorf(op.BadUsage, "standard input cannot hold both the %s and the %s", in.holds, what).
			Next("give one of them another way")
	}
	in.holds = what
	return readText(in, "the "+what+" on standard input")
}

// readField reads the text of a field, without the newline that ends it.
func (inv *invocation) readField(name string) (string, error) {
	if inv.stdin.terminal {
		inv.note("Type the %s, and end with Ctrl-D.", name)
	}
	text, err := inv.stdin.read(name)
	text = strings.TrimRight(text, "\r\n")
	if name == promptField && (err == nil || op.Is(err, op.TooLarge)) {
		if refused := op.ValidatePrompt(text); refused != nil { // its limit is the lower one
			return "", refused
		}
	}
	return text, err
}

func (inv *invocation) readSecret(name, flag string) (secret string, err error) {
	if inv.stdin.terminal {
		inv.err.Text(screen.Plain.F("Paste the %s (it is not shown): ", name))
		_ = inv.err.Flush() // the answer can be typed without the question
		secret, err = readHidden(int(os.Stdin.Fd()))
		inv.err.EndLine()
		_ = inv.err.Flush()
	} else {
		secret, err = inv.stdin.read(name)
	}
	if secret = strings.TrimSpace(secret); err == nil && secret == "" {
		err = op.Errorf(op.Invalid, "standard input holds no %s", name).Next("pipe it into %s", flag)
	}
	return secret, err
}

// readHidden reads a line without echo, and gives the echo back even after Ctrl-C.
func readHidden(terminal int) (string, error) {
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	interrupt := make(chan os.Signal, 1)
	signal.Notify(interrupt, os.Interrupt)
	defer close(interrupt)
	defer signal.Stop(interrupt)
	go func() {
		if _, interrupted := <-interrupt; interrupted {
			_ = term.Restore(terminal, state) // nothing more can be done for it
			os.Exit(ExitInterrupted)
		}
	}()
	line, err := term.ReadPassword(terminal)
	return string(line), err
}
