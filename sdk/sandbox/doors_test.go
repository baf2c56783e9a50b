package sandbox

import (
	"net"
	"os"
	"syscall"
	"testing"
)

// faultyListener gives each of its faults in turn. A nil one is a connection.
type faultyListener struct {
	net.Listener
	faults []error
}

func (l *faultyListener) Accept() (net.Conn, error) {
	fault := l.faults[0]
	if l.faults = l.faults[1:]; fault != nil {
		return nil, &net.OpError{Op: "accept", Err: fault}
	}
	conn, _ := net.Pipe()
	return conn, nil
}

func (*faultyListener) Close() error { return nil }

func TestADoorStaysOpenWhenDescriptorsRunOut(t *testing.T) {
	listener := &faultyListener{faults: []error{os.NewSyscallError("accept4", syscall.EMFILE), nil, net.ErrClosed}}
	served := make(chan struct{})
	acceptUntil(t.Context(), listener, func(net.Conn) { close(served) })
	if len(listener.faults) > 0 {
		t.Fatal("it stopped accepting before the listener was closed")
	}
	<-served
}
