// Package fakegithub is the part of GitHub's REST API that Maia uses, with a real bare repository behind it, for tests.
package fakegithub

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/wire"
)

// The one repository, and the credentials that reach it.
const (
	Repository    = "acme/shop"
	Token         = "ghp_only-for-this-test-0123456789"
	AppID         = "4242"
	WebhookSecret = "only-for-this-test"
	// smallPage is far below what clients ask for, so that they must follow the links.
	smallPage = 2
)

// Server is one GitHub. Its methods act as people and CI do.
type Server struct {
	*httptest.Server
	storage *httptest.Server
	gitDir  string
	app     *rsa.PrivateKey

	mu sync.Mutex
	// changed is closed and replaced after each request.
	changed   chan struct{}
	hook      string
	faults    map[string][]string
	tokens    []string
	remaining int
	pageSize  int
	// denied ends the paths that the token may not read.
	denied []string
	Records
}

// Start serves a bare copy of a checkout from the folder dir.
func Start(checkout, dir string) (*Server, error) {
	s := &Server{gitDir: filepath.Join(dir, Repository+".git"), changed: make(chan struct{}), faults: map[string][]string{}, tokens: []string{Token}, remaining: 5000}
	s.Requests, s.pageSize = map[string]int{}, smallPage
	if output, err := exec.Command("git", "clone", "-q", "--bare", checkout, s.gitDir).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	git, err := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=maia"}}
	mux := s.routes()
	mux.HandleFunc("/"+Repository+".git/", func(w http.ResponseWriter, r *http.Request) {
		before := s.branches()
		backend.ServeHTTP(w, r)
		s.notePushes(before)
	})
	s.storage = httptest.NewServer(http.HandlerFunc(serveLog))
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(mux, w, r) }))
	s.Start() // its handlers read the field
	return s, err
}

// Close ends the server and its storage host.
func (s *Server) Close() {
	s.CloseClientConnections()
	s.Server.Close()
	s.storage.Close()
}

func (s *Server) serve(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	answer, name := httptest.NewRecorder(), r.Method+" "+strings.TrimPrefix(r.URL.Path, "/api/v3/repos/"+Repository)
	body, _ := io.ReadAll(r.Body) // a client that has left changes nothing
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	var fault string
	s.act(func() {
		if s.Requests[name]++; len(s.faults[name]) > 0 {
			fault, s.faults[name] = s.faults[name][0], s.faults[name][1:]
		}
		if !s.refuse(answer, r, fault) {
			mux.ServeHTTP(answer, r)
		}
	})
	switch fault { // each of these comes after the request has taken effect
	case "502":
		w.WriteHeader(http.StatusBadGateway)
	case "hang":
		<-r.Context().Done()
	case "drop":
		panic(http.ErrAbortHandler)
	default:
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	}
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, fault string) bool {
	_, password, _ := r.BasicAuth()
	bearer, reset := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), time.Now().Add(time.Hour)
	remaining, status, message := s.remaining, http.StatusForbidden, "API rate limit exceeded"
	switch {
	case !slices.Contains(s.tokens, cmp.Or(password, bearer)) && (!strings.Contains(r.URL.Path, "/installation") || !s.isApp(bearer)):
		status, message = http.StatusUnauthorized, "Bad credentials"
	case slices.Contains(s.denied, "/"+path.Base(r.URL.Path)):
		message = "Resource not accessible by personal access token"
	case time.Now().Before(s.limitedUntil):
		s.TooSoon++
	case fault == "403":
		remaining, reset = 0, time.Now().Add(time.Second).Truncate(time.Second)
		s.limitedUntil = reset
	case fault == "429":
		status, message, s.limitedUntil = http.StatusTooManyRequests, "You have exceeded a secondary rate limit", time.Now().Add(time.Second)
		w.Header().Set("Retry-After", "1")
	default:
		status = 0
	}
	w.Header().Set("X-RateLimit-Limit", "5000")
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(remaining))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
	if status != 0 {
		fail(w, status, message)
	}
	return status != 0
}

// isApp checks a JSON Web Token as GitHub does.
func (s *Server) isApp(token string) bool {
	parts := append(strings.Split(token, "."), "", "")
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	digest, expiry := sha256.Sum256([]byte(parts[0]+"."+parts[1])), time.Until(time.Unix(gjson.GetBytes(claims, "exp").Int(), 0))
	return s.app != nil && rsa.VerifyPKCS1v15(&s.app.PublicKey, crypto.SHA256, digest[:], signature) == nil &&
		gjson.GetBytes(claims, "iss").String() == AppID && expiry > 0 && expiry <= 10*time.Minute
}

// act makes a change under the lock, and then delivers its webhooks.
func (s *Server) act(change func()) {
	s.mu.Lock()
	change()
	outbox, hook := s.outbox, s.hook
	s.outbox = nil
	close(s.changed)
	s.changed = make(chan struct{})
	s.mu.Unlock()
	for _, d := range outbox {
		if hook != "" {
			go func() { _, _ = Deliver(hook, d.name, rand.Text(), d.payload, nil) }() // GitHub does not try again either
		}
	}
}

// Deliver posts a signed webhook, with any other headers, and returns the status and the body of its answer.
func Deliver(address, name, id string, body []byte, headers map[string]string) (string, error) {
	request, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, []byte(WebhookSecret))
	mac.Write(body)
	all := map[string]string{"Content-Type": "application/json", "X-GitHub-Event": name, "X-GitHub-Delivery": id, "X-Hub-Signature-256": fmt.Sprintf("sha256=%x", mac.Sum(nil))}
	maps.Copy(all, headers)
	for name, value := range all {
		request.Header.Set(name, value)
	}
	response, err := sender().Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	said, err := io.ReadAll(response.Body)
	return strings.TrimSpace(fmt.Sprintf("%d %s", response.StatusCode, said)), err
}

var sender = sync.OnceValue(func() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Second}}
})

// Await returns the Records as JSON, once the value at a path is the one that is wanted.
func (s *Server) Await(ctx context.Context, path, want string) ([]byte, error) {
	for {
		s.mu.Lock()
		records, changed := encode(s.Records), s.changed
		s.mu.Unlock()
		if got := gjson.GetBytes(records, path).String(); got == want {
			return records, nil
		} else if ctx.Err() != nil {
			return nil, fmt.Errorf("%s is %q, and not %q", path, got, want)
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (s *Server) git(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=GitHub", "-c", "user.email=fake@maia.invalid", "--git-dir", s.gitDir}, args...)...)
	output, err := cmd.Output()
	return strings.TrimSpace(string(output)), err
}

func (s *Server) branches() map[string]string {
	output, _ := s.git("for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads") // a test then misses its branch
	tips := map[string]string{}
	for line := range strings.Lines(output) {
		name, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[name] = commit
	}
	return tips
}

func encode[T any](value T) []byte {
	encoded, _ := wire.Marshal(value) // its own types always encode
	return encoded
}
