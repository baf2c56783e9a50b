package jsonc

import (
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

type settings struct {
	Slots   int `json:"slots"`
	Network struct {
		Hosts    []string `json:"hosts"`
		Services []string `json:"services"`
	} `json:"network"`
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{
		`{"slots": 3}`,
		"{ // a\r\"slots\": 3}\r",
		"\ufeff{\r\n\r\n\"slots\": 3,\r\n}\r\n",
		"/* a */ {\"slots\": 3, // b\n} // no newline",
	} {
		var got settings
		if err := Decode("f", []byte(text), &got); err != nil || got.Slots != 3 {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
	got := settings{Slots: 7}
	if err := Decode("f", []byte("// nothing yet"), &got); err != nil || got.Slots != 7 {
		t.Errorf("only a comment: %+v, %v", got, err)
	}
}

func TestAMistakeNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"Slots\": 1}":                            `line 2: unknown key "Slots"; did you mean "slots"?`,
		"{/*\n*/\"network\": {\n\"servces\": []}}":    `line 3: unknown key "servces"; did you mean "services"?`,
		"{\n\n\"slots\": \"many\"}":                   "line 3: slots must be a whole number",
		"{\"slots\": 1,\n\"slots\": 2}":               "line 2: duplicate",
		"{\"slots\": 1\n\"network\": {}}":             "line 2",
		"\xff\xfe{\x00}\x00":                          "not UTF-8",
		"{\"network\": {\"hosts\": \"example.com\"}}": "hosts must be a list",
	} {
		err := Decode("f", []byte(text), new(settings))
		if !op.Is(err, op.Invalid) || !strings.Contains(err.Error()+"; "+op.AsError(err).Hint, want) {
			t.Errorf("%q: %v; want %s", text, err, want)
		}
	}
}

func TestOnlyRealBracketsNest(t *testing.T) {
	many := strings.Repeat("[", 100)
	deepest := strings.Repeat("[", op.MaxNesting) + strings.Repeat("]", op.MaxNesting)
	for text, fits := range map[string]bool{
		deepest: true, "[" + deepest + "]": false, `["\"` + many + `"]`: true, "// " + many + "\n1": true, "/*/" + many + "*/1": true,
		"// \"\n" + many: false, `/* " */` + many: false, `["\\",` + many: false,
	} {
		if _, err := Plain("f", []byte(text)); fits != (err == nil) || !fits && !strings.Contains(err.Error(), "64 levels") {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}
