package scenario

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/maiaos/maia/sdk/testkit/need"
)

const secretService = "org.freedesktop.secrets"

// busConfig names no service folder, so the bus starts nothing by itself.
const busConfig = `<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

func init() { commands["keyring"] = keyringCommand }

func TestKeyring(t *testing.T) {
	need.Program(t, "dbus-daemon")
	need.Program(t, "gnome-keyring-daemon")
	run(t, "keyring", binaries.Scripted)
}

func TestSystemdCreds(t *testing.T) {
	need.Program(t, "systemd-creds")
	if _, err := os.Stat("/dev/tpmrm0"); err == nil || os.Getuid() != 0 {
		t.Skip("systemd-creds would use the machine's TPM or its service, and not only a throw-away key")
	}
	run(t, "systemd-creds", binaries.Scripted)
}

// keyringCommand is `keyring start|lock|freeze|thaw`, or `keyring holds COUNT`, which waits for that many entries.
func keyringCommand(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "start" {
		startBus(ts)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience/4)
	defer cancel()
	bus, err := dbus.Connect(ts.Getenv("DBUS_SESSION_BUS_ADDRESS"), dbus.WithContext(ctx))
	ts.Check(err)
	ts.Check(bus.AddMatchSignal())
	signals := make(chan *dbus.Signal, 64)
	bus.Signal(signals)
	await := func(holds func() bool) {
		for !holds() {
			if <-signals == nil {
				ts.Fatalf("the keyring never got there")
			}
		}
	}
	var pid int
	running := func() bool {
		return bus.BusObject().Call("org.freedesktop.DBus.GetConnectionUnixProcessID", 0, secretService).Store(&pid) == nil
	}
	service := bus.Object(secretService, "/org/freedesktop/secrets")

	switch args[0] {
	case "start":
		daemon := exec.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
		daemon.Stdin = strings.NewReader("a throw-away password")
		startDaemon(ts, daemon)
		await(running)
	case "lock":
		ts.Check(service.Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{"/org/freedesktop/secrets/collection/login"}).Err)
	case "freeze", "thaw":
		await(running)
		ts.Check(syscall.Kill(pid, map[string]syscall.Signal{"freeze": syscall.SIGSTOP, "thaw": syscall.SIGCONT}[args[0]]))
	case "holds":
		await(func() bool {
			var unlocked, locked []dbus.ObjectPath
			ts.Check(service.Call("org.freedesktop.Secret.Service.SearchItems", 0, map[string]string{"service": "maia"}).Store(&unlocked, &locked))
			return len(unlocked)+len(locked) == number(ts, args[1])
		})
	default:
		ts.Fatalf("a keyring cannot %s", args[0])
	}
}

func startBus(ts *testscript.TestScript) {
	config := filepath.Join(ts.Getenv("HOME"), "bus.conf")
	ts.Check(os.WriteFile(config, []byte(busConfig), 0o600))
	daemon := exec.Command("dbus-daemon", "--nofork", "--print-address", "--config-file", config)
	output, err := daemon.StdoutPipe()
	ts.Check(err)
	startDaemon(ts, daemon)
	address, err := bufio.NewReader(output).ReadString('\n')
	ts.Check(err)
	ts.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
}

func startDaemon(ts *testscript.TestScript, daemon *exec.Cmd) {
	daemon.Env = []string{"HOME=" + ts.Getenv("HOME"), "XDG_RUNTIME_DIR=" + ts.Getenv("HOME"), "DBUS_SESSION_BUS_ADDRESS=" + ts.Getenv("DBUS_SESSION_BUS_ADDRESS")}
	ts.Check(daemon.Start())
	ts.Defer(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
}
