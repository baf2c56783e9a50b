package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

const (
	maxTries           = 6
	pageSize, maxPages = 50, 60
	// maxAnswerBytes bounds the answers that are kept for conditional requests.
	maxAnswerBytes = 32 << 20
)

// answer is the last that a URL gave.
type answer = op.HTTPResponse

func (c connector) apiURL() string {
	address, _ := url.Parse(cmp.Or(c.Config.URL, "https://github.com")) // the Node has checked it
	host := strings.ToLower(address.Host)
	if host == "github.com" || strings.HasSuffix(host, ".ghe.com") && !strings.HasPrefix(host, "api.") {
		host = "api." + host
	}
	if host == "api.github.com" || strings.HasSuffix(host, ".ghe.com") {
		return "https://" + host
	}
	return address.Scheme + "://" + host + "/api/v3"
}

func (r repository) url(format string, args ...any) string {
	return r.apiURL() + "/repos/" + r.fullName + fmt.Sprintf(format, args...)
}

// send makes a request. It makes it again after a rate limit, and a GET also after a fault. Any other request that may
// have taken effect is op.OutcomeUnknown.
func (c connector) send(ctx context.Context, request op.HTTPRequest, authorization string) (response op.HTTPResponse, err error) {
	headers := op.Headers{"accept": "application/vnd.github+json", "x-github-api-version": "2022-11-28", "authorization": authorization}
	maps.Copy(headers, request.Headers)
	request.Headers = headers
	for try := range maxTries {
		if err := c.awaitTurn(ctx); err != nil {
			return response, err
		}
		response, err = extension.Call(ctx, op.HTTPFetch, request)
		c.mu.Lock()
		limited := err == nil && c.limits.note(response, time.Now())
		c.mu.Unlock()
		switch {
		case limited:
			err = op.Errorf(op.Full, "GitHub keeps answering that a rate limit is reached").Next("try again later")
			continue
		case err == nil && response.Status < http.StatusInternalServerError:
			return response, refusal(response)
		case err == nil && request.Method != "":
			return response, op.Errorf(op.OutcomeUnknown, "GitHub answered %d", response.Status).Next("call it again; what was done is not done twice")
		case err == nil:
			err = op.Errorf(op.Unavailable, "GitHub answered %d", response.Status).Next("try again later")
		case !op.Is(err, op.Unavailable):
			return response, err
		}
		if try == maxTries-1 || pause(ctx, 100*time.Millisecond<<try) != nil {
			break
		}
	}
	return response, err
}

func refusal(response op.HTTPResponse) error {
	if response.Status < http.StatusMultipleChoices || response.Status == http.StatusNotModified {
		return nil
	}
	said := []string{gjson.GetBytes(response.Body, "message").Str}
	for _, detail := range gjson.GetBytes(response.Body, "errors").Array() {
		said = append(said, cmp.Or(detail.Get("message").Str, detail.Raw))
	}
	refused := func(code op.Code, next string) error {
		return op.Errorf(code, "GitHub answered %d: %.500s", response.Status, strings.Join(said, "; ")).Next("%s", next)
	}
	switch response.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return refused(op.Denied, "the operator checks the credential and its permissions")
	case http.StatusNotFound, http.StatusGone:
		return refused(op.NotFound, "check the number, and that the credential reaches the repository")
	case http.StatusMethodNotAllowed, http.StatusConflict:
		return refused(op.Conflict, "read the pull request again")
	}
	return refused(op.Invalid, "correct what it names")
}

// request is send with the repository's credential. An App's token that has ended early is replaced.
func (r repository) request(ctx context.Context, request op.HTTPRequest) (response op.HTTPResponse, err error) {
	for range 2 {
		var token string
		if token, err = r.token(ctx); err != nil {
			break
		}
		if response, err = r.send(ctx, request, "Bearer "+token); response.Status != http.StatusUnauthorized || !r.forgetToken() {
			break
		}
	}
	return response, err
}

// fetch is a conditional GET, which costs nothing of the rate limit when nothing has changed.
func (r repository) fetch(ctx context.Context, address string) (answer, error) {
	r.mu.Lock()
	known, request := r.answers[address], op.HTTPRequest{URL: address}
	r.mu.Unlock()
	if tag := known.Headers.Get("ETag"); tag != "" {
		request.Headers = op.Headers{"if-none-match": tag}
	}
	response, err := r.request(ctx, request)
	if err != nil {
		return response, err
	} else if response.Status == http.StatusNotModified {
		response.Body, response.Headers["link"] = known.Body, cmp.Or(response.Headers["link"], known.Headers["link"])
		return response, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.answerBytes += len(response.Body) - len(known.Body); r.answerBytes > maxAnswerBytes {
		r.answers, r.answerBytes = map[string]answer{}, len(response.Body)
	}
	r.answers[address] = response
	return response, nil
}

func (r repository) forgetAnswer(address string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answerBytes -= len(r.answers[address].Body)
	delete(r.answers, address)
}

func get[T any](ctx context.Context, r repository, format string, args ...any) (object T, _ error) {
	response, err := r.fetch(ctx, r.url(format, args...))
	if err != nil {
		return object, err
	}
	return wire.Unmarshal[T](response.Body)
}

var nextLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([^>]+)>;\s*rel="next"`) })

// list reads pages until there are no more, or one ends in an item that enough is true of. key names the list
// within an answer that is an object, and enough may be nil.
func list[T any](ctx context.Context, r repository, path, key string, enough func(T) bool) (items []T, _ error) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	address := r.url("%s%sper_page=%d", path, separator, pageSize)
	for range maxPages {
		response, err := r.fetch(ctx, address)
		if err != nil {
			return nil, err
		}
		page, err := wire.Unmarshal[[]T]([]byte(gjson.GetBytes(response.Body, cmp.Or(key, "@this")).Raw))
		items = append(items, page...)
		next := nextLink().FindStringSubmatch(response.Headers.Get("Link"))
		if len(page) == pageSize && next == nil { // it would be unchanged when another page follows it
			r.forgetAnswer(address)
		}
		if err != nil || len(page) == 0 || next == nil || enough != nil && enough(page[len(page)-1]) {
			return items, err
		}
		if address = next[1]; !strings.HasPrefix(address, r.apiURL()+"/") { // the credential would go with it
			return nil, op.Errorf(op.Failed, "GitHub's next page is not under %s", r.apiURL()).Next("set url to the name that the server calls itself")
		}
	}
	r.warn(ctx, "only the first %d entries of %s%s were read", len(items), r.fullName, path)
	return items, nil
}

// write sends one write, a second after the last.
func write[Out, In any](ctx context.Context, r repository, method, address string, in In) (out Out, _ error) {
	body, err := wire.Marshal(in)
	r.writing.Lock()
	defer r.writing.Unlock()
	if err := cmp.Or(err, pause(ctx, time.Until(r.lastWrite.Add(time.Second)))); err != nil {
		return out, err
	}
	response, err := r.request(ctx, op.HTTPRequest{Method: method, URL: address, Headers: op.Headers{"content-type": "application/json"}, Body: body})
	if r.lastWrite = time.Now(); err != nil {
		return out, err
	}
	return wire.Unmarshal[Out](response.Body)
}

// once has a write take effect one time. find looks for its effect: first, and again whenever an answer is lost.
func once[T any](ctx context.Context, find func() (T, bool, error), do func() (T, error)) (result T, err error) {
	for try := range 4 {
		if found, exists, err := find(); exists || err != nil {
			return found, err
		}
		// GitHub may still be at work on it, so the look comes after a pause.
		if result, err = do(); !op.Is(err, op.OutcomeUnknown) || pause(ctx, time.Second<<try) != nil {
			break
		}
	}
	return result, err
}

// untilAnswered is once for a write that does no harm when it takes effect twice.
func untilAnswered[T any](ctx context.Context, do func() (T, error)) (T, error) {
	return once(ctx, func() (none T, _ bool, _ error) { return none, false, nil }, do)
}
