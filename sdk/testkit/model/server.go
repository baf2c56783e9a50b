package model

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// LimitResetsAt is when the quota of a "fail limit" step resets, in seconds since 1970.
const LimitResetsAt = 4102444800

// Request is one call of the model.
type Request struct {
	Header http.Header
	Key    string
	Model  string
	// Prompt is the last user message.
	Prompt string
	Body   string
	At     time.Time
}

// Server is a scripted model. It is safe for concurrent use.
type Server struct {
	// URL has no trailing slash or /v1.
	URL string

	server   *http.Server
	silences atomic.Int64

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced at each change
	key      string
	scripts  map[string]string
	requests []Request
	reached  map[string]int
	released map[string]bool
	visits   map[visit]int
}

type visit struct {
	prompt string
	place  int
}

// Start listens on a free loopback port.
func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted model: %w", err)
	}
	s := &Server{
		URL: "http://" + listener.Addr().String(), changed: make(chan struct{}),
		scripts: map[string]string{}, reached: map[string]int{}, released: map[string]bool{}, visits: map[visit]int{},
	}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/responses", s.handle(newResponsesExchange))
	routes.Handle("POST /v1/messages", s.handle(newMessagesExchange))
	routes.HandleFunc("/", s.handleOther)
	s.server = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.server.Serve(listener) }() // it ends only by Close
	return s, nil
}

// Close stops listening, and breaks every connection.
func (s *Server) Close() error { return s.server.Close() }

// RequireKey answers requests that carry any other key with status 401.
func (s *Server) RequireKey(key string) { s.change(func() { s.key = key }) }

// Script gives a plain prompt its steps, as in Script("Fix the test", "write a.txt hi ;; say Done").
func (s *Server) Script(prompt, steps string) {
	s.change(func() { s.scripts[strings.TrimSpace(prompt)] = separator + steps })
}

// Release ends every hold of that name, now and from now on.
func (s *Server) Release(name string) { s.change(func() { s.released[name] = true }) }

// Requests returns the calls so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// AwaitRequest waits for the first request, past or future, whose prompt contains the text.
func (s *Server) AwaitRequest(ctx context.Context, text string) (found Request, err error) {
	err = s.await(ctx, fmt.Sprintf("a prompt with %q", text), func() bool {
		at := slices.IndexFunc(s.requests, func(r Request) bool { return strings.Contains(r.Prompt, text) })
		if at >= 0 {
			found = s.requests[at]
		}
		return at >= 0
	})
	return found, err
}

// AwaitHold waits until holds of that name have been reached count times in all.
func (s *Server) AwaitHold(ctx context.Context, name string, count int) error {
	return s.await(ctx, "the hold "+name, func() bool { return s.reached[name] >= count })
}

func (s *Server) handle(open func(http.ResponseWriter, gjson.Result) exchange) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		raw, err := io.ReadAll(r.Body)
		if err != nil || !gjson.ValidBytes(raw) {
			http.Error(w, "the request is not JSON", http.StatusBadRequest)
			return
		}
		body := gjson.ParseBytes(raw)
		wire := open(w, body)
		heard := wire.conversation()
		if heard.wantsTitle {
			stream(wire, say, "A scripted title")
			wire.finish()
			return
		}
		request := Request{
			At:     time.Now(),
			Header: r.Header, Key: cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")),
			Model: body.Get("model").Str, Prompt: heard.prompt, Body: body.Raw,
		}
		var refused bool
		s.change(func() {
			s.requests = append(s.requests, request)
			refused = s.key != "" && s.key != request.Key
		})
		if refused {
			wire.refuse(http.StatusUnauthorized, "The key is wrong.")
			return
		}
		s.play(r.Context(), wire, heard)
	}
}

func (s *Server) handleOther(w http.ResponseWriter, r *http.Request) {
	if s.silences.Load() > 0 {
		<-r.Context().Done()
	}
	http.NotFound(w, r)
}

func (s *Server) scriptFor(prompt string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.scripts[strings.TrimSpace(prompt)], prompt)
}

func (s *Server) countVisit(prompt string, place int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visits[visit{prompt, place}]++
	return s.visits[visit{prompt, place}]
}

// hold returns false when the client left first.
func (s *Server) hold(ctx context.Context, name string) bool {
	s.change(func() { s.reached[name]++ })
	return s.await(ctx, "a release", func() bool { return s.released[name] }) == nil
}

func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await calls ready under the lock, at first and after each change.
func (s *Server) await(ctx context.Context, what string, ready func() bool) error {
	for {
		s.mu.Lock()
		done, changed := ready(), s.changed
		s.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w", what, ctx.Err())
		}
	}
}
