package executor

import (
	"maps"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// secrets are those of one launch. The longest come first, since one may be the start of another.
type secrets []string

func secretsOf(launch Launch) secrets {
	all := append(slices.Collect(maps.Values(launch.Secrets)), launch.Token)
	if launch.Gateway != nil {
		all = append(all, launch.Gateway.Key) // a gateway's refusal often quotes the key
	}
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(all, func(secret string) bool { return len(secret) < op.MinSecretBytes })
}

func (s secrets) mask(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, op.Masked)
	}
	return text
}

// split keeps back the end of a text that may be the start of a secret, since a model writes one in several deltas.
func (s secrets) split(text string) (ready, undecided string) {
	for at := 0; at < len(text); {
		rest, step := text[at:], 1
		for _, secret := range s {
			if strings.HasPrefix(rest, secret) {
				step = len(secret)
				break
			} else if strings.HasPrefix(secret, rest) {
				return text[:at], rest
			}
		}
		at += step
	}
	return text, ""
}
