package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
)

// selfTest admits a listener of its own, and has a visitor in a sandbox call on it.
func selfTest() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address(0))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	site := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	go door{handler: site}.serveUntil(ctx, listener)

	box, err := Open(Spec{Dir: "/", Mounts: []Mount{{Path: self}}}, Exits{Hosts: []string{listener.Addr().String()}})
	if err != nil {
		return err
	}
	defer box.Close()
	cmd := box.Command(ctx, self, visitorArg, listener.Addr().String())
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

// visit wants to reach the site through the proxy, and in no other way.
func visit(site string) error {
	if direct, err := net.Dial("tcp", site); err == nil {
		direct.Close()
		return errors.New("a command reached the host's loopback without the proxy")
	}
	through, err := url.Parse(os.Getenv("HTTP_PROXY"))
	if err != nil {
		return err
	}
	answer, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(through)}}).Get("http://" + site)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusNoContent {
		return fmt.Errorf("the proxy answered %s", answer.Status)
	}
	return nil
}
