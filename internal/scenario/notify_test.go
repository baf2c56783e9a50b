package scenario

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

const receiverKey = "a key that is only for this test"

// TestNotify runs the built-in notifications against receivers on loopback, and commands.
func TestNotify(t *testing.T) {
	run(t, "notify", binaries.Scripted, "SIGNING=whsec_"+base64.StdEncoding.EncodeToString([]byte(receiverKey)))
}

// receivers holds each by its URL.
var receivers sync.Map

func receiverNamed(ts *testscript.TestScript, name string) *receiver {
	found, _ := receivers.Load(ts.Getenv(name))
	return found.(*receiver)
}

func init() {
	maps.Copy(commands, map[string]command{
		// receiver NAME: starts one at $NAME, a URL with a secret path.
		"receiver": func(ts *testscript.TestScript, _ bool, args []string) {
			r := &receiver{answers: []string{"200"}, grown: make(chan struct{})}
			server := httptest.NewServer(r)
			ts.Defer(server.Close)
			ts.Setenv(args[0], server.URL+"/the-secret-path")
			receivers.Store(ts.Getenv(args[0]), r)
		},
		// receiver-answers NAME ANSWER...: each is STATUS, STATUS:RETRY-AFTER or drop. The last one is repeated.
		"receiver-answers": func(ts *testscript.TestScript, _ bool, args []string) {
			r := receiverNamed(ts, args[0])
			r.mu.Lock()
			defer r.mu.Unlock()
			r.answers = args[1:]
		},
		// await-post NAME TEXT: waits for a post whose line has the text, and prints all so far.
		"await-post": func(ts *testscript.TestScript, _ bool, args []string) {
			ctx, cancel := context.WithTimeout(context.Background(), patience/4)
			defer cancel()
			posts, err := receiverNamed(ts, args[0]).await(ctx, args[1])
			fmt.Fprint(ts.Stdout(), posts)
			ts.Check(err)
		},
	})
}

// receiver keeps a line for each post: its answer, whether it is signed, its ID, its body and its headers.
type receiver struct {
	mu        sync.Mutex
	answers   []string
	posts     string
	notBefore time.Time
	grown     chan struct{}
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	answer := r.answers[0]
	if len(r.answers) > 1 {
		r.answers = r.answers[1:]
	}
	if time.Now().Before(r.notBefore) {
		r.posts += "EARLY "
	}
	r.posts += fmt.Sprintln(answer, signatureOf(request.Header, body), request.Header.Get("Webhook-Id"), strings.TrimSpace(string(body)), request.Header)
	close(r.grown)
	r.grown = make(chan struct{})

	code, wait, _ := strings.Cut(answer, ":")
	if seconds, err := strconv.Atoi(wait); err == nil {
		w.Header().Set("Retry-After", wait)
		r.notBefore = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	status, err := strconv.Atoi(code)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(status)
}

// signatureOf checks a post as a receiver would, with none of the sender's code.
func signatureOf(header http.Header, body []byte) string {
	given, signed := strings.CutPrefix(header.Get("Webhook-Signature"), "v1,")
	decoded, _ := base64.StdEncoding.DecodeString(given)
	sent, _ := strconv.ParseInt(header.Get("Webhook-Timestamp"), 10, 64)
	mac := hmac.New(sha256.New, []byte(receiverKey))
	mac.Write(append([]byte(header.Get("Webhook-Id")+"."+header.Get("Webhook-Timestamp")+"."), body...))
	switch {
	case !signed:
		return "unsigned"
	case hmac.Equal(decoded, mac.Sum(nil)) && time.Since(time.Unix(sent, 0)).Abs() < time.Minute:
		return "verified"
	}
	return "forged"
}

func (r *receiver) await(ctx context.Context, text string) (string, error) {
	for {
		r.mu.Lock()
		posts, grown := r.posts, r.grown
		r.mu.Unlock()
		if strings.Contains(posts, text) {
			return posts, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return posts, ctx.Err()
		}
	}
}
