// Package cockpit serves the browser cockpit: its embedded pages, and the few calls that they make.
package cockpit

import (
	"context"
	"io"
	"net/http"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// policy lets a page load only this server's own files, and turn no string into markup or code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
	"form-action 'none'; frame-ancestors 'none'; worker-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Cockpit is the handler for one port on loopback.
type Cockpit struct {
	*door
	fleet  fleet.Fleet
	routes *http.ServeMux
}

// New returns one. The Fleet must have the cockpit's credential.
func New(f fleet.Fleet, port int) (*Cockpit, error) {
	c := &Cockpit{door: newDoor(port), fleet: f, routes: http.NewServeMux()}
	c.routes.HandleFunc("POST /api/enter", c.enter)
	for name, handler := range map[string]http.HandlerFunc{
		"watch": c.watch, "ask/{operation}": c.ask,
		"diff": answering(c.diff), "comment": answering(c.comment), "preview": answering(f.Preview), "do": answering(f.Do),
	} {
		c.routes.HandleFunc("POST /api/"+name, c.guard(handler))
	}
	return c, c.routeFiles()
}

func (c *Cockpit) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	if err := c.checkAddress(r); err != nil {
		refuse(w, err)
		return
	}
	c.routes.ServeHTTP(w, r)
}

// answering makes a handler of a function.
func answering[In, Out any](answer func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var out Out
		in, err := input[In](w, r)
		if err == nil {
			out, err = answer(r.Context(), in)
		}
		if err != nil {
			refuse(w, err)
			return
		}
		reply(w, http.StatusOK, wire.Envelope[Out]{OK: true, Result: &out})
	}
}

func input[In any](w http.ResponseWriter, r *http.Request) (in In, _ error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, op.MaxRequestBytes))
	if err != nil {
		return in, op.Errorf(op.TooLarge, "the request was cut off, or is over the limit of 4 MiB").Next("send less")
	}
	if invalid := wire.UnmarshalInput(body, &in); invalid != nil {
		return in, invalid
	}
	return in, nil
}

func refuse(w http.ResponseWriter, err error) {
	refusal, status := op.AsError(err), http.StatusUnprocessableEntity
	switch refusal.Code {
	case op.Unauthenticated:
		status = http.StatusUnauthorized
	case op.Denied:
		status = http.StatusForbidden
	}
	reply(w, status, wire.Envelope[op.None]{Error: refusal})
}

func reply[T any](w http.ResponseWriter, status int, envelope wire.Envelope[T]) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	writeLine(w, envelope)
}

func writeLine[T any](w io.Writer, message T) {
	line, _ := wire.Marshal(message)   // these types always encode
	_, _ = w.Write(append(line, '\n')) // a browser that has left ends the request's context
}
