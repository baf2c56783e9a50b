// Changed is a gate that fires when a URL, or one field of its JSON, differs from the last time that it was asked.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

type config struct {
	URL   string `json:"url"`
	Field string `json:"field"`
}

func main() { extension.Serve(extension.Gate(decide)) }

func decide(ctx context.Context, self extension.Self[config], _ op.GateInput) (op.Verdict, error) {
	watched, err := read(ctx, self.Config)
	if err != nil {
		return op.Verdict{}, err
	}
	key, digest := op.StateKey{Key: "digest"}, fmt.Sprintf("%x", sha256.Sum256([]byte(watched)))
	last, err := extension.Call(ctx, op.StateGet, key)
	if err != nil || last.Value == digest {
		return extension.Skip("it has not changed"), err
	}
	// Of two calls that race, only the one that stores the change fires.
	if _, err = extension.Call(ctx, op.StatePut, op.StatePutInput{StateKey: key, Value: digest, Was: &last.Value}); op.Is(err, op.Conflict) {
		return extension.Skip("another call saw the change first"), nil
	}
	// A cut or a byte that is not UTF-8 can make the text up to three times as long.
	return extension.Fire(watched[:min(len(watched), op.MaxGateOutputBytes/3)]), err
}

func read(ctx context.Context, c config) (string, error) {
	response, err := extension.Call(ctx, op.HTTPFetch, op.HTTPRequest{URL: c.URL})
	switch {
	case err != nil:
		return "", err
	case response.Status != 200:
		return "", fmt.Errorf("the URL answered %d", response.Status)
	case c.Field == "":
		return string(response.Body), nil
	}
	field := gjson.GetBytes(response.Body, c.Field)
	if !gjson.ValidBytes(response.Body) || !field.Exists() {
		return "", fmt.Errorf("the answer has no JSON at %q", c.Field)
	}
	return field.String(), nil
}
