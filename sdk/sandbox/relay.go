package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
)

// RelayVariable holds the Authorization header that a relay sends. An argument would show to every user.
const RelayVariable = "MAIA_RELAY_AUTHORIZATION"

// ToolsURL is Exits.Tools as a command sees it.
func (b *Box) ToolsURL() string { return "http://" + address(b.toolsPort) + "/mcp" }

// ToolsRelay is a command line for use inside. It sends Exits.Tools a CONNECT, and then joins its stdio to that connection.
func (b *Box) ToolsRelay() []string { return []string{b.helper, relayArg, address(b.toolsPort)} }

func relay(door string) error {
	conn, err := net.Dial("tcp", door)
	if err != nil {
		return err
	}
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\nAuthorization: %s\r\n\r\n", door, os.Getenv(RelayVariable))
	ended := make(chan error, 2)
	pour := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go pour(conn, os.Stdin)
	go pour(os.Stdout, conn)
	return <-ended
}
