// Poller is a connector that polls a JSON API, and gives an event for each item that its source has not seen.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

type config struct {
	URL         string `json:"url"`
	Items       string `json:"items"`
	ID          string `json:"id"`
	NewestFirst bool   `json:"newest_first"`
}

func main() { extension.Serve(extension.Poll(poll)) }

// position is the cursor. It counts only under the configuration that it was taken with.
type position struct {
	Config config `json:"config"`
	// ETag is that of the last list that was given whole. Given counts the items of a longer one, which has this digest.
	ETag   string `json:"etag"`
	Given  int    `json:"given"`
	Digest string `json:"digest"`
}

func poll(ctx context.Context, self extension.Self[config], cursor string) (polled extension.Polled, err error) {
	request := op.HTTPRequest{URL: self.Config.URL, Headers: op.Headers{"accept": "application/json"}}
	at, _ := wire.Unmarshal[position]([]byte(cursor)) // the first is empty
	if at.Config != self.Config {
		at = position{}
	} else if at.ETag != "" {
		request.Headers["if-none-match"] = at.ETag
	}
	response, err := extension.Call(ctx, op.HTTPFetch, request)
	wait, _ := strconv.Atoi(response.Headers.Get("retry-after")) // without one, the interval stands
	switch {
	case err != nil || response.Status == 304:
		return polled, err
	case wait > 0 && response.Status >= 400:
		return extension.Polled{WaitSeconds: min(wait, op.MaxPollSeconds)}, nil
	case response.Status != 200:
		return polled, fmt.Errorf("the API answered %d", response.Status)
	}
	all, err := events(self.Config, response.Body)
	next := position{Config: self.Config, Digest: fmt.Sprintf("%x", sha256.Sum256(response.Body))}
	if next.Digest == at.Digest {
		next.Given = min(at.Given, len(all))
	}
	for size := 0; next.Given < len(all) && len(polled.Events) < op.MaxEventsPerCall && size < abi.MaxMessageBytes/2; next.Given++ {
		polled.Events, size = append(polled.Events, all[next.Given]), size+len(all[next.Given].Data)
	}
	if polled.More = next.Given < len(all); !polled.More {
		next.ETag = response.Headers.Get("etag")
	}
	encoded, _ := wire.Marshal(next) // a position always encodes
	polled.Cursor = string(encoded)
	return polled, err
}

func events(c config, body []byte) (events []op.NewEvent, err error) {
	list := gjson.GetBytes(body, c.Items)
	if !gjson.ValidBytes(body) || !list.IsArray() {
		return nil, fmt.Errorf("the answer has no JSON list at %q; set items to its path", c.Items)
	}
	for _, item := range list.Array() {
		id := item.Get(c.ID).String()
		if id == "" {
			return nil, fmt.Errorf("an item has nothing at %q; set id to the path of its ID", c.ID)
		}
		events = append(events, op.NewEvent{Type: "item.seen", ID: id, Data: op.JSON(item.Raw)})
	}
	if c.NewestFirst {
		slices.Reverse(events)
	}
	return events, nil
}
