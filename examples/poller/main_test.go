package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

func TestALongListIsGivenWholeAndOnce(t *testing.T) {
	var items []string
	for id := range 2500 {
		items = append(items, fmt.Sprintf(`{"id":%d}`, id))
	}
	ctx := extension.WithNode(t.Context(), func(context.Context, abi.Call) (op.JSON, error) {
		return wire.Marshal(op.HTTPResponse{Status: 200, Body: []byte("[" + strings.Join(items, ",") + "]")})
	})
	var given []string
	for polled := (extension.Polled{More: true}); polled.More; {
		var err error
		if polled, err = poll(ctx, extension.Self[config]{Config: config{Items: "@this", ID: "id"}}, polled.Cursor); err != nil || len(polled.Events) > op.MaxEventsPerCall {
			t.Fatal(len(polled.Events), err)
		}
		for _, event := range polled.Events {
			given = append(given, string(event.Data))
		}
	}
	if !slices.Equal(given, items) {
		t.Errorf("%d of %d items were given", len(given), len(items))
	}
}
