// Package api serves a registry as HTTP: POST /v1/OPERATION with JSON, and streams as JSON lines.
package api

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Handler returns the API of a registry.
func Handler(r *registry.Registry) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set(wire.ProtocolHeader, strconv.Itoa(op.Protocol))
		w.Header().Set("Content-Type", "application/json")
		// A client that has stopped sending or reading must not keep a stopping Node alive.
		defer context.AfterFunc(request.Context(), func() {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now())
		})()
		reply := &reply{w: w, ctx: request.Context()}
		defer reply.close()
		result, err := handle(r, reply, request)
		switch {
		case err != nil:
			reply.fail(request, err)
		case result != nil:
			_ = reply.result(result) // a client that left has its receipt
		default:
			_, _ = io.WriteString(w, `{"ok":true,"end":true}`+"\n")
		}
	})
}

func handle(r *registry.Registry, reply *reply, request *http.Request) ([]byte, error) {
	operation, routed := strings.CutPrefix(request.URL.Path, wire.Route)
	if !routed || request.Method != http.MethodPost {
		return nil, op.Errorf(op.NotFound, "there is no such route").Next("send POST %sOPERATION", wire.Route)
	}
	if spoken := request.Header.Get(wire.ProtocolHeader); spoken != "" && spoken != strconv.Itoa(op.Protocol) {
		version, _ := strconv.Atoi(spoken) // nonsense counts as old
		return nil, wire.Mismatch(version, op.Protocol)
	}
	token, _ := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer ")
	return r.Handle(request.Context(), registry.Request{
		Operation: operation, Token: token,
		CommandID:    request.Header.Get(wire.CommandIDHeader),
		Confirmation: request.Header.Get(wire.ConfirmationHeader),
		Preview:      request.Header.Get(wire.PreviewHeader) != "",
		Decode:       func(input any, limit int64) error { return decode(request, operation, input, limit) },
		Send:         reply.record,
	})
}

func decode(request *http.Request, operation string, input any, limit int64) error {
	var body []byte
	var err error
	if request.ContentLength <= limit {
		body, err = io.ReadAll(io.LimitReader(request.Body, limit+1))
	}
	switch {
	case request.ContentLength > limit || int64(len(body)) > limit:
		return op.Errorf(op.TooLarge, "the request is over the limit of %d MiB", limit>>20).Next("send less in one call")
	case err != nil:
		return op.Errorf(op.Invalid, "the request was cut short: %v", err).Next("send it again")
	}
	if refusal := wire.UnmarshalInput(body, input); refusal != nil {
		return refusal.Next("see its schema with `maia %s --schema`", strings.ReplaceAll(operation, ".", " "))
	}
	return nil
}

type reply struct {
	w   http.ResponseWriter
	ctx context.Context
	// stopWatching is set once a stream has begun.
	stopWatching func() bool
}

func (r *reply) close() {
	if r.stopWatching != nil {
		r.stopWatching()
	}
}

func (r *reply) result(result []byte) error {
	line := append(append(make([]byte, 0, len(result)+32), `{"ok":true,"result":`...), result...)
	_, err := r.w.Write(append(line, "}\n"...))
	return err
}

func (r *reply) record(record []byte) error {
	if r.stopWatching == nil {
		control := http.NewResponseController(r.w)
		r.stopWatching = context.AfterFunc(r.ctx, func() { _ = control.SetWriteDeadline(time.Now().Add(time.Second)) })
		r.w.Header().Set("Content-Type", "application/jsonl")
	}
	if err := r.result(record); err != nil {
		return err
	}
	return http.NewResponseController(r.w).Flush()
}

func (r *reply) fail(request *http.Request, err error) {
	ended := context.Cause(request.Context())
	if stopping, ok := errors.AsType[*op.Error](ended); ok && op.AsError(err).Code == op.Internal {
		err = stopping // the Node's own reason, in place of "context canceled"
	}
	failure := op.AsError(err)
	if failure.Code == op.Internal && ended == nil {
		slog.Error("an operation failed", "route", request.URL.Path, "error", err)
	}
	if r.stopWatching == nil {
		r.w.WriteHeader(status(failure.Code))
	}
	line, _ := wire.Marshal(wire.Envelope[op.None]{Error: failure}) // an op.Error always encodes
	_, _ = r.w.Write(append(line, '\n'))
}

func status(code op.Code) int {
	switch code {
	case op.BadUsage, op.Invalid, op.VersionMismatch:
		return http.StatusBadRequest
	case op.Unauthenticated:
		return http.StatusUnauthorized
	case op.Denied:
		return http.StatusForbidden
	case op.NotFound:
		return http.StatusNotFound
	case op.Conflict, op.Held, op.NotInstalled, op.NotApproved, op.NotSignedIn:
		return http.StatusConflict
	case op.TooLarge:
		return http.StatusRequestEntityTooLarge
	case op.ConfirmationRequired:
		return http.StatusPreconditionRequired
	case op.Full:
		return http.StatusTooManyRequests
	case op.Unavailable, op.Timeout, op.StoreFailed:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
