package boxed

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

const (
	// Some agents retry for ever. They are stopped at the first failure after this long with nothing but failures.
	retryLimit = 10 * time.Second
	// longestWait is the most that a refusal may ask an agent to wait.
	longestWait = 20 * time.Second
	// A request with no answer after quietLimit prompts a probe.
	quietLimit   = 15 * time.Second
	refusalBytes = 4 << 10
)

// Watch relays between the sandbox's gateway proxy and the gateway. It sees what really became of each model
// request, which agents report in words of their own, late, or never.
type Watch struct {
	launch    executor.Launch
	transport *http.Transport
	server    http.Server

	mu           sync.Mutex
	trouble      *op.Failure // of the latest request
	failingSince time.Time
	giveUp       context.CancelCauseFunc
}

func newWatch(launch executor.Launch) *Watch {
	return &Watch{launch: launch, transport: sandbox.Transport(launch.Env), giveUp: func(error) {}}
}

// Guard begins a turn. The context ends, with an *op.Failure as its cause, once it is no use to go on.
func (w *Watch) Guard(ctx context.Context) (guarded context.Context, release func()) {
	guarded, cancel := context.WithCancelCause(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trouble, w.giveUp = nil, cancel
	return guarded, func() { cancel(nil) }
}

// Trouble says why the turn's latest model request failed. It is nil when that one did not.
func (w *Watch) Trouble() *op.Failure {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.trouble
}

// listen returns the gateway to use in the place of the Launch's. The relay adds no key, and its path is a secret.
func (w *Watch) listen() (*executor.Gateway, error) {
	if w.launch.Gateway == nil {
		return nil, nil
	}
	target, err := url.Parse(w.launch.Gateway.URL)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	secret, silent := "/"+rand.Text(), log.New(io.Discard, "", 0)
	relay := http.StripPrefix(secret, &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: observer{w}, FlushInterval: -1, ErrorLog: silent,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "the gateway cannot be reached: "+err.Error(), http.StatusBadGateway)
		},
	})
	w.server.ErrorLog, w.server.Handler = silent, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex() // an early answer must not close the request's body
		relay.ServeHTTP(w, r)
	})
	go w.server.Serve(listener) //nolint:errcheck // it ends by being closed
	return &executor.Gateway{URL: "http://" + listener.Addr().String() + secret, Key: w.launch.Gateway.Key}, nil
}

func (w *Watch) close() { w.server.Close() }

type observer struct{ *Watch }

func (o observer) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPost {
		return o.transport.RoundTrip(request)
	}
	waiting, answered := context.WithCancel(request.Context())
	defer answered()
	defer time.AfterFunc(quietLimit, func() { o.probe(waiting) }).Stop()
	answer, err := o.transport.RoundTrip(request)
	switch {
	case request.Context().Err() != nil: // the agent has left
	case err != nil:
		o.record(o.failureOf(0, err.Error()), false)
	case answer.StatusCode < http.StatusBadRequest:
		o.record(nil, false)
	default:
		o.record(o.refusal(answer))
	}
	return answer, err
}

func (w *Watch) record(trouble *op.Failure, final bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.trouble == nil {
		w.failingSince = time.Now()
	}
	if w.trouble = trouble; trouble != nil && (final || time.Since(w.failingSince) > retryLimit) {
		w.giveUp(trouble)
	}
}

// refusal reads the start of the answer, and puts it back for the agent.
func (w *Watch) refusal(answer *http.Response) (trouble *op.Failure, final bool) {
	start, _ := io.ReadAll(io.LimitReader(answer.Body, refusalBytes)) // the agent gets the error too
	answer.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), answer.Body), answer.Body}
	detail := answer.Status
	// Other text may be cut in the middle of a key, which masking would then miss.
	if said := cmp.Or(gjson.GetBytes(start, "error.message").Str, gjson.GetBytes(start, "error").Str); said != "" && gjson.ValidBytes(start) {
		detail += ": " + said
	}
	status := answer.StatusCode
	spent := answer.Header.Get("Anthropic-Ratelimit-Unified-Status") == "rejected" ||
		strings.Contains(string(start), "usage_limit_reached") || strings.Contains(string(start), "insufficient_quota")
	if status == http.StatusTooManyRequests && spent {
		status = http.StatusPaymentRequired
	}
	trouble = w.failureOf(status, detail)
	seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After")) // a date counts as no wait
	wait := time.Duration(seconds) * time.Second
	if at, err := strconv.ParseInt(answer.Header.Get("Anthropic-Ratelimit-Unified-Reset"), 10, 64); err == nil && spent {
		trouble.ResetsAt = time.Unix(at, 0).UTC()
	} else if wait > 0 {
		trouble.ResetsAt = time.Now().Add(wait).UTC()
	}
	return trouble, trouble.Reason == op.UsageLimit || wait > longestWait
}

func (w *Watch) probe(waiting context.Context) {
	if dead := <-agentio.ProbeGateway(waiting, w.launch, false); dead != nil {
		w.record(dead, true)
	}
}

// failureOf types an endpoint's HTTP status. Zero means that there was no answer.
func (w *Watch) failureOf(status int, detail string) *op.Failure {
	return agentio.EndpointFailure(w.launch, agentio.ReasonOf(status), detail, "")
}
