package admission

import (
	"testing"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/sdk/op"
)

func TestAConfirmationIsBoundToActorInputStateAndTime(t *testing.T) {
	key, now := Key("secret"), time.Unix(1_000_000, 0)
	command := journal.Command{Actor: "operator", InputDigest: []byte("input")}
	shown := Proposal{Binds: []string{"ab", "c"}}
	given := key.Preview(command, shown, now).Confirmation

	if err := key.Confirm(command, shown, given, now.Add(op.ConfirmationLifetime)); err != nil {
		t.Errorf("in time: %v", err)
	}
	for name, err := range map[string]error{
		"late":          key.Confirm(command, shown, given, now.Add(op.ConfirmationLifetime+time.Second)),
		"extended":      key.Confirm(command, shown, "9"+given, now),
		"another actor": key.Confirm(journal.Command{Actor: "coordinator", InputDigest: command.InputDigest}, shown, given, now),
		"another input": key.Confirm(journal.Command{Actor: command.Actor, InputDigest: []byte("other")}, shown, given, now),
		"another state": key.Confirm(command, Proposal{Binds: []string{"a", "bc"}}, given, now),
		"another home":  Key("other").Confirm(command, shown, given, now),
	} {
		if !op.Is(err, op.Conflict) {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}
