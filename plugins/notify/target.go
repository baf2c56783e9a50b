package notify

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

// target makes one attempt. Its error is a *refusal when the target is at fault, and only that counts toward giving up.
type target func(context.Context, message) error

type refusal struct {
	why       string
	permanent bool
	// wait is how long the target asked to be left alone.
	wait time.Duration
}

func (r *refusal) Error() string { return r.why }

func newTarget(self extension.Self[config]) (target, error) {
	configure := "maia extension configure " + self.Name
	switch url, runs := strings.TrimSpace(self.Secrets["url"]), len(self.Config.Command) > 0; {
	case url == "" && !runs:
		return nil, fmt.Errorf("it has no target; pipe a URL into `%s --secret url`, or run `%[1]s --set 'command=[\"PROGRAM\"]'`", configure)
	case url != "" && runs:
		return nil, fmt.Errorf("it has two targets; run `%s --unset command`, or `--unset url`, and admit another instance with --name", configure)
	case runs:
		return commandTarget(cmp.Or(self.Config.Format, textFormat)), nil
	default:
		hook := webhook{url: url, format: cmp.Or(self.Config.Format, jsonFormat)}
		if err := hook.setKey(self.Secrets["signing"]); err != nil {
			return nil, fmt.Errorf("%w; run `echo whsec_$(openssl rand -base64 32) | tee /dev/stderr | %s --secret signing`", err, configure)
		}
		return hook.post, nil
	}
}

func commandTarget(f format) target {
	return func(ctx context.Context, m message) error {
		_, body, err := f.render(m)
		if err != nil {
			return err
		}
		ran, err := extension.Call(ctx, op.CommandRun, op.CommandRunInput{Setting: "command", Input: body})
		if err != nil || ran.Status == 0 {
			return blame(err)
		}
		said := strings.Join(strings.Fields(ran.Output), " ")
		return &refusal{why: strings.TrimSuffix(fmt.Sprintf("the command exited %d: %.200s", ran.Status, said), ": ")}
	}
}

// blame tells the target's faults from the Node's, such as a grant that was revoked.
func blame(err error) error {
	for _, code := range []op.Code{op.Unavailable, op.Timeout, op.OutcomeUnknown, op.TooLarge, op.Failed} {
		if op.Is(err, code) {
			return &refusal{why: err.Error()}
		}
	}
	return err
}
