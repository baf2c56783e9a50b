package extension

import (
	"slices"
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

func TestOnlyTheOperatorsDeclaredCommandRuns(t *testing.T) {
	i := Instance{
		Manifest: op.Manifest{CommandSettings: []string{"set", "unset", "empty", "text"}},
		Config:   map[string]op.JSON{"set": op.JSON(`["mail","me"]`), "empty": op.JSON(`[]`), "text": op.JSON(`"mail"`), "undeclared": op.JSON(`["mail"]`)},
	}
	if argv, err := i.Command("set"); err != nil || !slices.Equal(argv, []string{"mail", "me"}) {
		t.Errorf("got %q, %v", argv, err)
	}
	for _, setting := range []string{"unset", "empty", "text", "undeclared"} {
		if argv, err := i.Command(setting); !op.Is(err, op.Denied) {
			t.Errorf("%s gives %q, %v", setting, argv, err)
		}
	}
}

func TestAPackageCannotBringItsOwnCommand(t *testing.T) {
	for schema, admitted := range map[string]bool{`{"properties":{"run":{}}}`: true, `{"properties":{"run":{"default":["sh"]}}}`: false, `{}`: false} {
		err := checkCommands(&op.Manifest{Operations: []string{op.CommandRun.Name}, CommandSettings: []string{"run"}, Config: op.JSON(schema)})
		if (err == nil) != admitted {
			t.Errorf("%s gives %v", schema, err)
		}
	}
}
