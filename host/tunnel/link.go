package tunnel

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Link is one connection, on which each call has a stream.
type Link struct {
	session *yamux.Session
	conn    net.Conn
}

func open(side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error), conn net.Conn) *Link {
	config := yamux.DefaultConfig()
	// Only the lease gives up on a connection, and then on all of its streams.
	config.EnableKeepAlive, config.StreamOpenTimeout, config.ConnectionWriteTimeout, config.LogOutput = false, 0, 24*time.Hour, io.Discard
	config.AcceptBacklog = 64
	session, _ := side(conn, config) // it fails only for a bad config
	return &Link{session, conn}
}

// Close ends every call, and does not wait for the other side.
func (l *Link) Close() {
	_ = l.conn.SetDeadline(time.Now())
	_ = l.session.Close()
}

// Done is closed when the link is.
func (l *Link) Done() <-chan struct{} { return l.session.CloseChan() }

// IsOpen is false for no link.
func (l *Link) IsOpen() bool { return l != nil && !l.session.IsClosed() }

// Call names one that a side answers. Each can be made again without harm.
type Call[In, Out any] string

// Pipe names a stream of bytes that a side leads to a socket.
type Pipe string

// A stream is frames: a name, an input, any number with data, and a result or an error.
const (
	nameFrame, inputFrame, dataFrame, resultFrame, errorFrame = 'n', 'i', 'd', 'r', 'e'

	maxFrameBytes = 8 << 20
)

func writeFrame(to io.Writer, kind byte, payload []byte) error {
	_, err := to.Write(append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(payload))), payload...))
	return err
}

func readFrame(from io.Reader, limit uint32) (kind byte, payload []byte, err error) {
	var header [5]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > limit {
		return 0, nil, errors.New("a frame is too large")
	}
	payload = make([]byte, size)
	_, err = io.ReadFull(from, payload)
	return header[0], payload, err
}

// dataWriter frames what a handler writes.
type dataWriter struct{ stream io.Writer }

func (d dataWriter) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, maxFrameBytes) {
		if err := writeFrame(d.stream, dataFrame, part); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// Open returns the near end of a pipe.
func (l *Link) Open(name Pipe) (net.Conn, error) {
	stream, err := l.session.Open()
	if err != nil {
		return nil, l.broken(err)
	}
	return stream, writeFrame(stream, nameFrame, []byte(name))
}

// broken closes the link, so that a caller can tell from IsOpen that the call is worth making again.
func (l *Link) broken(cause error) error {
	l.Close()
	return op.Errorf(op.Unavailable, "the connection between the Node and the worker broke: %v", cause)
}

// Do makes a call. data takes what its handler writes, and may be nil.
func (c Call[In, Out]) Do(ctx context.Context, l *Link, in In, data io.Writer) (out Out, _ error) {
	stream, err := l.Open(Pipe(c))
	if err != nil {
		return out, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.SetDeadline(time.Now()) })()
	input, err := wire.Marshal(in)
	if err != nil {
		return out, err
	}
	_ = writeFrame(stream, inputFrame, input) // the read fails too
	for {
		switch kind, payload, err := readFrame(stream, maxFrameBytes); {
		case ctx.Err() != nil:
			return out, context.Cause(ctx)
		case err != nil:
			return out, l.broken(err)
		case kind == resultFrame:
			return wire.Unmarshal[Out](payload)
		case kind != dataFrame || data == nil:
			refusal, _ := wire.Unmarshal[op.Error](payload) // nonsense is an error with no words
			return out, &refusal
		default:
			if _, err := data.Write(payload); err != nil {
				return out, err
			}
		}
	}
}

// Read is Do for data that is used as it comes.
func (c Call[In, Out]) Read(ctx context.Context, l *Link, in In, use func(io.Reader) error) (out Out, err error) {
	reader, writer := io.Pipe()
	var call sync.WaitGroup
	call.Go(func() {
		out, err = c.Do(ctx, l, in, writer)
		writer.CloseWithError(err)
	})
	unused := use(reader)
	if unused == nil {
		_, unused = io.Copy(io.Discard, reader)
	}
	reader.CloseWithError(unused)
	call.Wait()
	return out, cmp.Or(err, unused)
}

// Handlers holds what a side answers, by name. Each closes its stream.
type Handlers map[Pipe]func(context.Context, net.Conn)

// Answer adds a call's handler, whose context ends when its caller leaves.
func (c Call[In, Out]) Answer(h Handlers, handle func(ctx context.Context, in In, data io.Writer) (Out, error)) {
	h[Pipe(c)] = func(ctx context.Context, stream net.Conn) {
		defer stream.Close()
		_, input, err := readFrame(stream, maxFrameBytes)
		if err != nil {
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			_, _ = stream.Read(make([]byte, 1)) // a caller sends nothing more
			cancel()
			_ = stream.SetWriteDeadline(time.Now())
		}()
		var out Out
		in, err := wire.Unmarshal[In](input)
		if err == nil {
			out, err = handle(ctx, in, dataWriter{stream})
		}
		kind, answer := byte(resultFrame), store.Encode(out)
		if err != nil {
			kind, answer = errorFrame, store.Encode(op.AsError(err))
		}
		_ = writeFrame(stream, kind, answer) // a caller that has left calls again
	}
}

// Serve answers until the link closes.
func (l *Link) Serve(ctx context.Context, h Handlers) {
	for l.ServeOne(ctx, h, func(handle func()) { go handle() }) {
	}
}

// ServeOne takes the next call, and has run answer it. It is false once the link has closed.
func (l *Link) ServeOne(ctx context.Context, h Handlers, run func(func())) bool {
	stream, err := l.session.Accept()
	if err != nil {
		return false
	}
	run(func() {
		const maxNameBytes = 64
		if _, name, _ := readFrame(stream, maxNameBytes); h[Pipe(name)] != nil { // a broken frame names nothing
			h[Pipe(name)](ctx, stream)
		} else {
			stream.Close()
		}
	})
	return true
}
