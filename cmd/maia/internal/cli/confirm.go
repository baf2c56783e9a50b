package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// perform runs the operation that the command line names, with the confirmation that its risk calls for.
func perform[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In) (result Out, err error) {
	if o.Risk != op.Consequential {
		if inv.dryRun || inv.confirmStdin {
			return result, op.Errorf(op.BadUsage, "%s is not consequential, so it has no preview", o.Name).
				Next("leave out --dry-run and --confirm-stdin")
		}
		return call(ctx, inv, o, in, inv.commandID)
	}
	if inv.yes && inv.commandID != "" && !inv.dryRun {
		// A retry must get its first result, though the change that it made may leave nothing to preview.
		if result, err = call(ctx, inv, o, in, inv.commandID); !op.Is(err, op.ConfirmationRequired) {
			return result, err
		}
	}
	confirmation, err := inv.confirmation(previewer(ctx, inv, o, in))
	if err != nil {
		return result, err
	}
	return call(ctx, inv, o, in, inv.commandID, client.WithConfirmation(confirmation))
}

func previewer[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In) func() (op.Preview, error) {
	return func() (op.Preview, error) {
		return reach(ctx, &inv.node, o.Spec, func(c *client.Client) (op.Preview, error) { return c.Preview(ctx, o, in) })
	}
}

func (inv *invocation) confirmation(preview func() (op.Preview, error)) (string, error) {
	switch {
	case inv.dryRun:
		shown, err := preview()
		if err == nil {
			err = show(inv, shown, view.Preview)
		}
		if err == nil {
			inv.note("This was a dry run: nothing was changed.")
			err = errPreviewed
		}
		return "", err
	case inv.confirmStdin:
		return inv.readConfirmation()
	case inv.yes:
		unseen, err := preview()
		return unseen.Confirmation, err
	case inv.canAsk():
		return inv.askAbout(preview)
	}
	return "", op.Errorf(op.ConfirmationRequired, "this needs a confirmation, and there is no terminal to ask at").
		Next("add --yes; --dry-run shows what it would do")
}

func (inv *invocation) readConfirmation() (string, error) {
	text, err := inv.stdin.read("preview")
	if err != nil {
		return "", err
	}
	piped, err := wire.Unmarshal[struct {
		op.Preview
		Result op.Preview `json:"result"`
	}]([]byte(text))
	if confirmation := piped.Result.Confirmation + piped.Confirmation; err == nil && confirmation != "" {
		return confirmation, nil
	}
	return "", op.Errorf(op.Invalid, "standard input holds no preview").
		Next("pipe in the output of the same command, run with --dry-run --json")
}

// canAsk reports whether a person is there. A prompt that was piped in does not mean that nobody is.
func (inv *invocation) canAsk() bool {
	return inv.err.Terminal() && (inv.stdin.terminal || inv.stdin.holds != "")
}

// askAbout shows a preview, and returns its confirmation if the person agrees.
func (inv *invocation) askAbout(preview func() (op.Preview, error)) (string, error) {
	var agreed *op.Preview
	for {
		current, err := preview()
		if err != nil {
			return "", err
		}
		if agreed != nil && agreed.Summary == current.Summary && agreed.Body == current.Body && slices.Equal(agreed.Details, current.Details) {
			return current.Confirmation, nil
		}
		view.Preview(inv.err, current)
		if !inv.ask("Go ahead?") {
			return "", op.Errorf(op.Denied, "it was not confirmed, so nothing was changed").Next("run the command again, and answer y")
		}
		if time.Until(current.ExpiresAt) > 5*time.Second {
			return current.Confirmation, nil
		}
		agreed = &current // the answer came late, and stands if nothing has changed
	}
}

func (inv *invocation) ask(question string) bool {
	var keyboard io.Reader = inv.stdin
	if !inv.stdin.terminal {
		tty, err := os.Open("/dev/tty")
		if err != nil {
			return false
		}
		defer tty.Close()
		keyboard = tty
	}
	inv.err.Text(screen.Plain.Of(question + " [y/N] "))
	if inv.err.Flush() != nil {
		return false
	}
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(keyboard).ReadString('\n') // no answer is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	defer inv.err.Flush()
	defer inv.err.EndLine()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-inv.interrupted:
		return false
	}
}
