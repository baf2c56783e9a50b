// Probe is an extension that does, and misbehaves, as it is told. The scenarios pack it for both runtimes.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

type config struct {
	Greeting string `json:"greeting"`
	// Pages is how many polls find something, and Stumble makes the next consumption fail once.
	Pages   int  `json:"pages"`
	Stumble bool `json:"stumble"`
	// Cluster is the URL that carries out its orders as a placement.
	Cluster string `json:"cluster"`
}

// order is the data of the event that the gate is asked about.
type order struct {
	Do    string  `json:"do"`
	With  string  `json:"with"`
	Input op.JSON `json:"input"`
}

var (
	calls int
	hoard [][]byte
)

func main() {
	extension.Serve(append(ownParts(), extension.Gate(obey), extension.Poll(poll), extension.Receive(receive), extension.Consume(consume), extension.Placement(place))...)
}

func obey(ctx context.Context, self extension.Self[config], in op.GateInput) (op.Verdict, error) {
	o, err := extension.Data[order](in)
	switch calls++; o.Do {
	case "loop":
		for {
			calls++
		}
	case "sleep":
		time.Sleep(time.Hour)
	case "hoard":
		for {
			hoard = append(hoard, bytes.Repeat([]byte{1}, 1<<20))
		}
	case "print":
		for {
			fmt.Println(strings.Repeat("noise ", 100))
		}
	case "say":
		size, _ := strconv.Atoi(o.With)
		return extension.Fire(strings.Repeat("x", size)), nil
	case "panic":
		panic("the probe panicked")
	case "exit":
		os.Exit(3)
	case "garble":
		garble(o.With)
	case "read":
		content, err := os.ReadFile(o.With)
		return extension.Fire(string(content)), err
	case "dial":
		_, err = net.Dial("tcp", o.With)
	case "env":
		return extension.Fire(strings.Join(os.Environ(), "\n")), nil
	case "secrets":
		fmt.Println("it knows", self.Secrets)
		return extension.Fire(fmt.Sprintf("%x", self.Secrets)), nil
	case "call":
		result, err := extension.Call(ctx, op.Op[op.JSON, op.JSON]{Spec: &op.Spec{Name: o.With}}, o.Input)
		if err != nil {
			return extension.Skip(string(op.AsError(err).Code) + ": " + err.Error()), nil
		}
		return extension.Fire(string(result)), nil
	case "fetch":
		response, err := extension.Call(ctx, op.HTTPFetch, op.HTTPRequest{URL: o.With})
		return extension.Fire(fmt.Sprintf("%d %q", response.Status, strings.ToUpper(string(response.Body)))), err // which no later mask would know
	}
	return extension.Fire(fmt.Sprintf("%s from %s, call %d, %s", self.Config.Greeting, self.Name, calls, in.Trigger.Kind)), err
}

func poll(_ context.Context, self extension.Self[config], cursor string) (extension.Polled, error) {
	page, _ := strconv.Atoi(cursor)
	if fmt.Println("polled after", page); page >= self.Config.Pages {
		return extension.Polled{}, nil
	}
	next := strconv.Itoa(page + 1)
	return extension.Polled{Events: []op.NewEvent{{Type: "page", ID: "page-" + next}}, Cursor: next, More: true}, nil
}

func receive(_ context.Context, _ extension.Self[config], request op.HTTPRequest) (extension.Received, error) {
	events := []op.NewEvent{{Type: "note", ID: path.Base(request.URL), Data: request.Body}}
	if _, second, both := strings.Cut(request.URL, "+"); both {
		events = append(events, op.NewEvent{Type: "note", ID: second})
	}
	return extension.Received{Events: events, Response: op.HTTPResponse{Status: 201, Body: []byte("taken")}}, nil
}

// consume gives an event for each that it takes.
func consume(ctx context.Context, self extension.Self[config], events []op.Event) error {
	if self.Config.Stumble {
		return errors.New("it stumbled")
	}
	for _, event := range events {
		if _, err := extension.Call(ctx, op.EventIngest, op.EventIngestInput{Type: "echo", ID: event.Type + " " + event.Subject}); err != nil {
			return err
		}
	}
	return nil
}

func place(ctx context.Context, self extension.Self[config], order op.PlacementOrder) (op.Placed, error) {
	body, _ := wire.Marshal(order) // it was decoded
	response, err := extension.Call(ctx, op.HTTPFetch, op.HTTPRequest{Method: "POST", URL: self.Config.Cluster, Body: body})
	if err != nil {
		return op.Placed{}, err
	}
	return wire.Unmarshal[op.Placed](response.Body)
}
