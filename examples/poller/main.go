// Poller is a connector that polls a JSON API, and gives an event for each item that its source has not seen.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

type config struct {
	URL         string `json:"url"`
	Items       string `json:"items"`
	ID          string `json:"id"`
	NewestFirst bool   `json:"newest_first"`
}

func main() { extension.Serve(extension.Poll(poll)) }

// poll keeps the list's ETag as its cursor, after a digest of the configuration, since another one needs the list again.
func poll(ctx context.Context, self extension.Self[config], cursor string) (polled extension.Polled, err error) {
	request := op.HTTPRequest{URL: self.Config.URL, Headers: op.Headers{"accept": "application/json"}}
	stamp := fmt.Sprintf("%x ", sha256.Sum256(fmt.Append(nil, self.Config)))
	if tag, same := strings.CutPrefix(cursor, stamp); same && tag != "" {
		request.Headers["if-none-match"] = tag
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
	polled.Cursor = stamp + response.Headers.Get("etag")
	polled.Events, err = events(self.Config, response.Body)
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
