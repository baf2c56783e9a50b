package extensions

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// fetch is a request that its extension is allowed to make.
type fetch struct {
	*runner
	op.HTTPRequest
	origin string
}

func (m *Manager) allowFetch(_ context.Context, caller admission.Principal, in op.HTTPRequest) (f fetch, err error) {
	if f.runner, err = m.current(caller.Actor); err != nil {
		return f, err
	}
	if f.origin, err = op.Origin(in.URL); err != nil {
		return f, err
	}
	f.HTTPRequest, f.Method = in, cmp.Or(strings.ToUpper(in.Method), http.MethodGet)
	for name, value := range in.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return f, op.Errorf(op.Invalid, "the header %.80q has a name or a value that HTTP does not allow", name).Next("keep each on one line")
		}
	}
	switch {
	case !slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}, f.Method):
		return f, op.Errorf(op.Invalid, "a fetch has no method %.20q", in.Method).Next("use GET, HEAD, POST, PUT, PATCH or DELETE")
	case in.Download && (!f.Manifest.Downloads || f.Method != http.MethodGet):
		return f, op.Errorf(op.Denied, "a download is a GET, by an extension whose manifest has downloads").Next("leave out download")
	case !slices.Contains(f.Hosts(), f.origin):
		return f, op.Errorf(op.Denied, "%s is not an admitted host; the operator grants it by admitting the package with --allow %[1]s", f.origin).
			Next("see its hosts with `maia extension show %s`", f.Name)
	}
	return f, nil
}

func performFetch(ctx context.Context, f fetch) (op.HTTPResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, op.MaxFetchSeconds*time.Second)
	defer cancel()
	defer context.AfterFunc(f.Manager.alive, cancel)()
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	response, err := f.send(ctx)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL, whose query may be content
	}
	switch _, typed := errors.AsType[*op.Error](err); {
	case err == nil || typed:
		return response, err
	case errors.Is(err, sandbox.ErrNotPublic):
		return response, op.Errorf(op.Denied, "%s leads to a private address; the operator grants that by admitting the package with --allow %[1]s", f.origin)
	case sent.Load() && f.Method != http.MethodGet && f.Method != http.MethodHead:
		return response, op.Errorf(op.OutcomeUnknown, "the request went to %s, and no whole answer came", f.origin).Next("find out whether it took effect before you send it again")
	case ctx.Err() != nil:
		return response, op.Errorf(op.Timeout, "%s did not answer within %d s", f.origin, op.MaxFetchSeconds).Next("try again later")
	}
	return response, op.Errorf(op.Unavailable, "%s cannot be reached: %.200s", f.origin, f.machine.Mask.Apply(err.Error())).Next("try again later")
}

func (f fetch) send(ctx context.Context) (answer op.HTTPResponse, _ error) {
	release, err := acquire(ctx, f.fetches)
	if err != nil {
		return answer, err
	}
	defer release()
	request, err := http.NewRequestWithContext(ctx, f.Method, f.URL, bytes.NewReader(f.Body))
	if err != nil {
		return answer, err
	}
	request.Header.Set("User-Agent", "maia")
	for name, value := range f.Headers {
		request.Header.Set(name, value)
	}
	// An injected secret is hidden in the answer, which must therefore come whole and as plain bytes.
	for _, name := range []string{"Accept-Encoding", "Range", "Upgrade", "Connection", "Te"} {
		request.Header.Del(name)
	}
	hide, err := f.inject(ctx, request.Header)
	if err != nil {
		return answer, err
	}
	response, err := f.client().Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if elsewhere, err := response.Location(); f.Download && err == nil && response.StatusCode/100 == 3 {
		return f.download(ctx, elsewhere)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, op.MaxFetchBytes+1))
	if len(body) > op.MaxFetchBytes {
		return answer, op.Errorf(op.TooLarge, "the answer of %s is over the limit of 8 MiB", f.origin).Next("ask for less at a time")
	}
	answer = op.HTTPResponse{Status: response.StatusCode, Headers: flatten(response.Header), Body: []byte(hide.Replace(string(body)))}
	for name, value := range answer.Headers {
		answer.Headers[name] = hide.Replace(value)
	}
	return answer, err
}

// download follows a redirect away from the origin. It sends no header, so the answer holds no secret to hide.
func (f fetch) download(ctx context.Context, from *url.URL) (answer op.HTTPResponse, _ error) {
	transport := f.public
	if origin, _ := url.Parse(f.origin); origin.Hostname() == from.Hostname() { // an origin always parses
		transport = f.client().Transport
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from.String(), nil)
	if err != nil {
		return answer, err
	}
	response, err := cmp.Or(f.Transport, transport).RoundTrip(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	var tail bytes.Buffer
	for err == nil {
		_, err = io.CopyN(&tail, response.Body, op.DownloadTailBytes)
		tail.Next(max(0, tail.Len()-op.DownloadTailBytes))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return op.HTTPResponse{Status: response.StatusCode, Body: tail.Bytes()}, err
}

// inject adds the secrets that are for this origin, and returns what hides them.
func (f fetch) inject(ctx context.Context, header http.Header) (*strings.Replacer, error) {
	var hidden []string
	for name, spec := range f.Manifest.Secrets {
		if f.Secrets[name] == "" || !slices.Contains(f.Recipients(spec), f.origin) {
			continue
		}
		value, err := f.machine.Secret(ctx, f.Instance, name)
		if err != nil {
			return nil, err
		}
		header.Set(spec.Header, spec.Prefix+value)
		if len(value) >= op.MinSecretBytes {
			hidden = append(hidden, value, op.Masked)
		}
	}
	return strings.NewReplacer(hidden...), nil
}

// client follows a redirect within the origin, and hands back any other unfollowed. So too one that would drop a write.
func (f fetch) client() *http.Client {
	transport := f.public
	if slices.Contains(f.Named(), f.origin) {
		transport = f.anywhere
	}
	return &http.Client{Transport: cmp.Or(f.Transport, transport), CheckRedirect: func(next *http.Request, before []*http.Request) error {
		if origin, _ := op.Origin(next.URL.String()); origin != f.origin || len(before) > 5 || next.Method != f.Method {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

// CheckHost refuses a URL that is not on one of an instance's hosts.
func (m *Manager) CheckHost(ctx context.Context, caller admission.Principal, address string) error {
	_, err := m.allowFetch(ctx, caller, op.HTTPRequest{URL: address})
	return err
}
