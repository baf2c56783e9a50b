package a2a

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	a2alog "github.com/a2aproject/a2a-go/v2/log"

	"github.com/maiaos/maia/sdk/op"
)

const (
	maxRequestBytes = 512 << 10
	// patience is how long a peer may take to send a request, or to take one write.
	patience = 30 * time.Second
)

// visit is one authenticated request.
type visit struct {
	*line
	card func() *a2a.AgentCard
}

type visitKey struct{}

func visitOf(ctx context.Context) visit { return ctx.Value(visitKey{}).(visit) }

func (s *service) serve(ctx context.Context, instance self, listener net.Listener) error {
	listener, err := withTLS(listener, instance.Secrets["certificate"], instance.Secrets["key"])
	if err != nil {
		return err
	}
	rpc := a2asrv.NewJSONRPCHandler(
		&a2asrv.InterceptedHandler{Handler: methods{service: s}, Interceptors: []a2asrv.CallInterceptor{discretion{}}},
		a2asrv.WithTransportKeepAlive(15*time.Second),
		a2asrv.WithTransportPanicHandler(func(fault any) error {
			log.Printf("panic: %v", fault)
			return a2a.ErrInternalError
		}))
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+a2asrv.WellKnownAgentCardPath, func(w http.ResponseWriter, request *http.Request) {
		serveCard(w, request, publicCard(instance.Config, request))
	})
	routes.Handle("POST /{$}", s.guard(instance.Config, rpc))

	ctx = a2alog.AttachLogger(ctx, slog.New(slog.DiscardHandler))
	server := &http.Server{
		Handler: routes, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: patience,
		MaxHeaderBytes: 16 << 10, ErrorLog: log.New(io.Discard, "", 0), // a stranger could fill the log
	}
	return server.Serve(listener)
}

func withTLS(listener net.Listener, certificate, key string) (net.Listener, error) {
	if certificate == "" || key == "" { // the Node then listens on loopback, or not at all
		return listener, nil
	}
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	if err != nil {
		return nil, fmt.Errorf("the secrets certificate and key are not a PEM pair (%w); set them with `maia extension configure %s --secret NAME`", err, Name)
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}), nil
}

// guard lets through only a peer's request, within its rate and the limits of size.
func (s *service) guard(settings config, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		line := s.admit(w, request)
		if line == nil || !bufferBody(w, request) {
			return
		}
		card := func() *a2a.AgentCard { return publicCard(settings, request) }
		ctx, cancel := context.WithCancel(context.WithValue(request.Context(), visitKey{}, visit{line, card}))
		defer cancel()
		defer context.AfterFunc(line.enrolled, cancel)()
		next.ServeHTTP(patientWriter{w}, request.WithContext(ctx))
	}
}

// admit returns nil once it has refused.
func (s *service) admit(w http.ResponseWriter, request *http.Request) *line {
	scheme, credential, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	peer, err := authenticate(request.Context(), credential)
	if err != nil {
		http.Error(w, "the server cannot check credentials now; try again later", http.StatusServiceUnavailable)
		return nil
	}
	if peer == nil || !strings.EqualFold(scheme, "Bearer") {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the credential from your enrolment, as Authorization: Bearer", http.StatusUnauthorized)
		return nil
	}
	line := s.lines.of(*peer)
	if !line.requests.Allow() {
		w.Header().Set("Retry-After", strconv.Itoa(1+59/peer.PerMinute))
		http.Error(w, fmt.Sprintf("you are over your cap of %d requests a minute; try again later", peer.PerMinute), http.StatusTooManyRequests)
		return nil
	}
	return line
}

func bufferBody(w http.ResponseWriter, request *http.Request) (fits bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxRequestBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over || op.NestsTooDeep(body) {
		http.Error(w, fmt.Sprintf("a request has at most %d bytes and %d levels; send less", maxRequestBytes, op.MaxNesting), http.StatusRequestEntityTooLarge)
		return false
	} else if err != nil {
		http.Error(w, "the body did not arrive; send it again", http.StatusBadRequest)
		return false
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	return true
}

// patientWriter times each write and not the whole response, which lasts as long as its task.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Write(data []byte) (int, error) {
	if err := http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(data)
}

func (w patientWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() } // the next write fails too
