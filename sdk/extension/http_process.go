//go:build !wasip1

package extension

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// HTTPClient lets a service's own library make its requests through op.HTTPFetch, for the call that has this context.
func HTTPClient(call context.Context) *http.Client { return &http.Client{Transport: fetcher{call}} }

type fetcher struct{ call context.Context }

func (f fetcher) RoundTrip(request *http.Request) (*http.Response, error) {
	in := op.HTTPRequest{Method: request.Method, URL: request.URL.String(), Headers: op.Headers{}}
	for name, values := range request.Header {
		in.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if in.Body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	out, err := Call(f.call, op.HTTPFetch, in)
	if err != nil {
		return nil, err
	}
	response := &http.Response{StatusCode: out.Status, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(out.Body)), ContentLength: int64(len(out.Body)), Request: request}
	for name, value := range out.Headers {
		response.Header.Set(name, value)
	}
	return response, nil
}
