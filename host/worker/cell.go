package worker

import (
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/socket"
)

// vendorFolder is the agent's own, for this Session alone.
const vendorFolder = "vendor"

// homeLink is in that folder, and travels with the conversation. It names the worker home where that began.
const homeLink = ".maia-worker-home"

const toldToStop = "the worker was told to stop"

// activation is the worker's one cell.
type activation struct {
	instance runner.Instance
	// conversation names what goes back of the vendor's folder.
	conversation []string
	// stopped is why the worker ended it, when the Node did not ask.
	stopped string
}

func (w *worker) activation() activation {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cell
}

func (v visit) start(ctx context.Context, in tunnel.Launch, _ io.Writer) (op.None, error) {
	if v.activation().instance != nil { // the answer was lost
		return op.None{}, nil
	}
	order := in.Order
	order.Launch.VendorHome, order.Launch.Socket = v.own(vendorFolder), filepath.Join(v.own("node"), "api.sock")
	err := cmp.Or(machine.CheckNeeds(order.Executor), v.fetchPin(ctx, order.Handle.Plugin))
	if err == nil && order.Handle.Agent != "" {
		err = v.fetchPin(ctx, order.Handle.Agent)
	}
	if err == nil {
		_, err = unpack(ctx, v.link, tunnel.FetchConversation, op.None{}, order.Launch.VendorHome)
	}
	if err == nil {
		err = v.noteHome(&order.Launch)
	}
	if err != nil {
		return op.None{}, err
	}
	ctx = context.WithoutCancel(ctx) // from here on, it happens once
	if err := v.relayAPI(ctx, order.Launch.Socket); err != nil {
		return op.None{}, err
	}
	instance, err := v.Start(ctx, session.Activation{Session: v.Session, Epoch: v.Epoch}, v.job(in.Config), order)
	if err != nil {
		return op.None{}, err
	}
	v.mu.Lock()
	v.cell.instance, v.cell.conversation = instance, append([]string{homeLink}, order.Executor.Conversation...)
	if len(order.Executor.Conversation) == 0 {
		v.cell.conversation = []string{"."}
	}
	v.mu.Unlock()
	if why := v.activation().stopped; why != "" { // it was told while it got ready
		return op.None{}, op.Errorf(op.Unavailable, "%s before its agent began", why).Next("send the prompt again")
	}
	return op.None{}, instance.Release(ctx)
}

// noteHome tells a resumed agent of a home that differs, and records this one for a new conversation.
func (w *worker) noteHome(launch *executor.Launch) error {
	link, own := filepath.Join(launch.VendorHome, homeLink), string(w.Home.Dir)
	if launch.Thread == "" {
		return cmp.Or(os.RemoveAll(link), os.Symlink(own, link))
	}
	if former, _ := os.Readlink(link); former != own { // with no link, none is known
		launch.FormerHome = former
	}
	return nil
}

// relayAPI leads a socket to the Node's API. With no link a caller is cut off, as it is beside a Node that restarts.
func (w *worker) relayAPI(ctx context.Context, path string) error {
	if err := cmp.Or(durable.RemoveAll(filepath.Dir(path)), os.Mkdir(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	listener, err := socket.Listen(path)
	if err == nil {
		go sandbox.Forward(ctx, listener, func(context.Context) (net.Conn, error) { return w.current().Open(tunnel.API) })
	}
	return err
}

func (w *worker) joinPlugin(ctx context.Context, stream net.Conn) {
	defer stream.Close()
	if instance := w.activation().instance; instance != nil {
		if plugin, err := instance.Dial(ctx); err == nil {
			sandbox.Splice(ctx, stream, plugin)
		}
	}
}

// endCell returns when the kernel has ended every process of the agent's.
func (w *worker) endCell(why string) (verified bool) {
	w.mu.Lock()
	instance := w.cell.instance
	if instance != nil || why == toldToStop {
		w.cell.stopped = cmp.Or(w.cell.stopped, why)
	}
	w.mu.Unlock()
	if instance == nil {
		return true
	}
	verified, err := instance.End(context.Background())
	if err != nil {
		log.Fatalf("the cell could not be ended: %v", err) // which ends it
	}
	return verified
}

func (w *worker) end(_ context.Context, _ op.None, data io.Writer) (tunnel.Ended, error) {
	ended := tunnel.Ended{Verified: w.endCell(""), Complete: true}
	if cell := w.activation(); cell.instance != nil {
		ended.LastWords = cmp.Or(cell.stopped, cell.instance.LastWords())
		ended.Complete = cell.instance.Remains(func(report op.Report) error { return writeReport(data, report) })
	}
	return ended, nil
}
