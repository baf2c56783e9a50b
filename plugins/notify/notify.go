// Package notify tells one target, a URL or a command, about the Node's events. It never carries conversation text.
package notify

import (
	"context"
	_ "embed" // for the manifest
	"errors"
	"fmt"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

//go:embed extension.jsonc
var manifest []byte

// New returns the built-in extension.
func New() extension.BuiltIn {
	return extension.BuiltIn{Name: "notify", Manifest: manifest, Parts: func() []extension.Part { return []extension.Part{extension.Consume(consume)} }}
}

type config struct {
	Format       format   `json:"format"`
	When         string   `json:"when"`
	Command      []string `json:"command"`
	RetrySeconds int      `json:"retry_seconds"`
}

// attemptTime is what must be left of a call for one more attempt, and for recording it.
const attemptTime = (max(op.MaxFetchSeconds, op.MaxCommandSeconds) + 5) * time.Second

// consume keeps no queue and no timer: after an error the Node shows it as failing, backs off, and brings the same events.
// A change of its settings is an event too, so wrong ones fail at once.
func consume(ctx context.Context, self extension.Self[config], events []op.Event) error {
	send, err := newTarget(self)
	if err != nil {
		return err
	}
	selected, err := selectEvents(self.Config.When, events)
	if err != nil {
		return fmt.Errorf("%w; correct it with `maia extension configure %s --set when=EXPRESSION`", err, self.Name)
	}
	state, err := loadProgress(ctx)
	if err != nil {
		return err
	}
	for _, event := range selected {
		if event.Seq <= state.Settled {
			continue
		}
		if deadline, limited := ctx.Deadline(); limited && time.Until(deadline) < attemptTime {
			return errors.New("the target is slow, so messages wait; they follow in order")
		}
		if err := state.deliver(ctx, send, newMessage(event), time.Duration(self.Config.RetrySeconds)*time.Second); err != nil {
			return err
		}
	}
	if state.Retrying == nil {
		return nil
	}
	state.Retrying = nil // a new expression no longer selects it
	return state.save(ctx)
}
