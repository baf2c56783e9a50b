package cockpit

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

const (
	linkLife  = 10 * time.Minute
	keyHeader = "Maia-Key"
)

// door decides who may call. A browser sends a cookie to every port of a host, so any other local server that the person
// visits learns it. A call therefore also needs the key, which the page keeps in storage that only its own port can read.
type door struct {
	port        string
	cookie, key string

	mu      sync.Mutex
	ticket  string
	expires time.Time
}

func newDoor(port int) *door {
	return &door{port: strconv.Itoa(port), cookie: rand.Text(), key: rand.Text()}
}

// Link returns an address that lets one browser in, in place of any earlier one. Its ticket is in the fragment, which
// only a page that runs can read, so that fetching the address does not use it up.
func (d *door) Link() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ticket, d.expires = rand.Text(), time.Now().Add(linkLife)
	return "http://127.0.0.1:" + d.port + "/enter#" + d.ticket
}

func (d *door) redeem(ticket string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	valid := same(ticket, d.ticket) && time.Now().Before(d.expires)
	if valid {
		d.expires = time.Time{}
	}
	return valid
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (d *door) cookieName() string { return "maia_" + d.port }

func (d *door) hasCookie(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(d.cookieName()), func(c *http.Cookie) bool { return same(c.Value, d.cookie) })
}

// checkAddress refuses a name that was rebound to loopback, and any page but the cockpit's own.
func (d *door) checkAddress(r *http.Request) error {
	const next = "open the link that `maia monitor` printed"
	if r.Host != "127.0.0.1:"+d.port && r.Host != "localhost:"+d.port {
		return op.Errorf(op.Denied, "the cockpit does not answer to that host name").Next(next)
	}
	if origin := r.Header.Get("Origin"); origin != "http://"+r.Host && (origin != "" || r.Method != http.MethodGet) {
		return op.Errorf(op.Denied, "the request does not come from the cockpit's own page").Next(next)
	}
	return nil
}

func notLetIn(cause string) error {
	return op.Errorf(op.Unauthenticated, "%s", cause).Next("press Enter where `maia monitor` runs, or start it again, for a new link")
}

func (d *door) guard(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !d.hasCookie(r) || !same(r.Header.Get(keyHeader), d.key) {
			refuse(w, notLetIn("this browser has not been let in"))
			return
		}
		handler(w, r)
	}
}

type entrance struct {
	Ticket string `json:"ticket"`
}

type pass struct {
	Key string `json:"key"`
}

func (d *door) enter(w http.ResponseWriter, r *http.Request) {
	answering(func(_ context.Context, in entrance) (pass, error) {
		if !d.redeem(in.Ticket) {
			return pass{}, notLetIn("this link has been used, or has expired")
		}
		http.SetCookie(w, &http.Cookie{Name: d.cookieName(), Value: d.cookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
		return pass{d.key}, nil
	})(w, r)
}
