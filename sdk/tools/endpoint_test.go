package tools

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

func TestAnEndpointTakesItsOwnSecretAlone(t *testing.T) {
	const greeting = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
	own := Open(&executor.Launch{Role: op.Worker, Token: "the-token"})
	endpoint := own.Endpoint()
	status := func(method, authorization string) int {
		request, answer := httptest.NewRequest(method, "/mcp", strings.NewReader(greeting)), httptest.NewRecorder()
		request.Header = http.Header{
			"Authorization": {authorization}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		endpoint.ServeHTTP(answer, request)
		return answer.Code
	}
	if got := status(http.MethodPost, endpoint.Authorization); got != http.StatusOK {
		t.Errorf("its own secret got %d", got)
	}
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodConnect, http.MethodOptions} {
		for _, other := range []string{"", "Bearer the-token", own.Endpoint().Authorization} {
			if got := status(method, other); got != http.StatusForbidden {
				t.Errorf("%s with %q got %d", method, other, got)
			}
		}
	}
}

func TestNoCredentialMeansNoToolsAndNoGuide(t *testing.T) {
	launch := executor.Launch{HostAuthority: true}
	if own := Open(&launch); own != nil || launch.Instructions != "" {
		t.Errorf("got %v and %q", own, launch.Instructions)
	}
}
