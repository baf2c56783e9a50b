package scenario

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// TestNomad runs a real Nomad server and two clients. It runs again in a network namespace, so that it changes no network
// of the machine's.
func TestNomad(t *testing.T) {
	need.Time(t)
	nomad, codex := need.Tool(t, "nomad/bin/nomad"), need.Tool(t, "codex/node_modules/.bin/codex")
	need.Program(t, "ip")
	if os.Getuid() != 0 {
		t.Skip("Nomad's clients need root")
	} else if os.Getenv(builtVariable) != "" {
		if _, err := rig.Output(exec.Command("sh", "-c", "ip link set lo up && ip address add "+serverHost+" dev lo")); err != nil {
			t.Fatal(err)
		}
		run(t, "nomad", strings.Join([]string{binaries.Scripted, filepath.Dir(nomad), filepath.Dir(codex)}, ":"), "NOMAD="+nomad)
		return
	}
	t.Parallel()
	again := exec.Command(os.Args[0], "-test.run=^TestNomad$", "-test.v")
	again.Env = append(os.Environ(), builtVariable+"="+filepath.Dir(binaries.Scripted))
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if output, err := again.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS: TestNomad/")) {
		t.Fatalf("%v\n%s", err, output)
	}
}

const (
	// serverHost is the machine of the Node and of Nomad's server, as the clients know it.
	serverHost = "10.77.0.1"

	agentSettings = `
		disable_update_check = true
		log_level = "error"
		consul {
			auto_advertise = false
			server_auto_join = false
			client_auto_join = false
		}`
	serverSettings = `
		bind_addr = "` + serverHost + `"
		addresses { http = "127.0.0.1" }
		advertise { http = "127.0.0.1" }
		server {
			enabled = true
			bootstrap_expect = 1
			min_heartbeat_ttl = "2s"
			heartbeat_grace = "2s"
		}`
	clientSettings = `
		plugin "raw_exec" {
			config { enabled = true }
		}
		client {
			enabled = true
			servers = ["` + serverHost + `"]
			network_interface = "eth0"
			cpu_total_compute = 4000
			memory_total_mb = 4000
			options {
				"fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
				"driver.allowlist" = "raw_exec"
			}
		}`

	// bootClient has a machine's name and its address. It sees nothing of the Node's files, and has its own at a common path.
	// The model is on its loopback, so that a partition leaves the agent working.
	bootClient = `
		read wired
		hostname "$1" && ip link set lo up && ip address add "$2" peer ` + serverHost + ` dev eth0 && ip link set eth0 up
		umount --lazy /sys/fs/cgroup # or the two would share the real ones
		for hidden in "$MAIA_HOME" "$WORK/shop"; do mount -t tmpfs none "$hidden"; done
		mkdir -p "$WORK/$1/home" && mount --bind "$WORK/$1/home" "$WORK/user"
		socat "TCP-LISTEN:${MODEL##*:},bind=127.0.0.1,fork" "UNIX:$WORK/model.sock" &
		env -i HOME="$WORK/user" PATH="$BIN:$SYSTEM" "$NOMAD" agent -bind "$2" -data-dir "$WORK/$1/data" -config "$WORK/client.hcl"`
)

// nomadClients are by name. A scenario has the network to itself, so there is one.
var nomadClients = map[string]*exec.Cmd{}

func init() { //nolint:gochecknoinits // its commands call others
	// nomad-up: starts the cluster, and sets $NOMAD_ADDR.
	commands["nomad-up"] = func(ts *testscript.TestScript, _ bool, _ []string) { startNomad(ts) }

	// machine cut|heal|kill NAME
	commands["machine"] = func(ts *testscript.TestScript, _ bool, args []string) {
		if machine := nomadClients[args[1]].Process; args[0] == "kill" {
			ts.Check(machine.Kill())
		} else {
			ts.Check(ts.Exec("nsenter", "--net", "--target", strconv.Itoa(machine.Pid), "ip", "link", "set", "eth0", map[string]string{"cut": "down", "heal": "up"}[args[0]]))
		}
	}

	// await-nomad PATH QUERY: waits until the answer of Nomad's API has something at that query.
	commands["await-nomad"] = func(ts *testscript.TestScript, _ bool, args []string) {
		fmt.Fprintln(ts.Stdout(), string(awaitNomad(ts, args[0], args[1])))
	}
}

// awaitNomad uses blocking queries, each of which returns at the next change.
func awaitNomad(ts *testscript.TestScript, path, query string) op.JSON {
	client, err := api.NewClient(&api.Config{Address: ts.Getenv("NOMAD_ADDR")})
	ts.Check(err)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var answer op.JSON
	for options := new(api.QueryOptions).WithContext(ctx); ctx.Err() == nil; {
		meta, err := client.Raw().Query(path, &answer, options)
		if err != nil { // the server gives no sign that it has begun to listen
			time.Sleep(50 * time.Millisecond)
		} else if options.WaitIndex = meta.LastIndex; gjson.GetBytes(answer, query).Exists() {
			return answer
		}
	}
	ts.Fatalf("%s has no %s: %s", path, query, answer)
	return nil
}

func startNomad(ts *testscript.TestScript) {
	work := ts.Getenv("WORK")
	ts.Setenv("NOMAD_ADDR", "http://127.0.0.1:4646")
	for name, settings := range map[string]string{"server.hcl": serverSettings, "client.hcl": clientSettings} {
		ts.Check(os.WriteFile(filepath.Join(work, name), []byte(agentSettings+settings), 0o600))
	}
	model, err := net.Listen("unix", filepath.Join(work, "model.sock"))
	ts.Check(err)
	ctx, cancel := context.WithCancel(context.Background())
	ts.Defer(cancel)
	go sandbox.Forward(ctx, model, func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(scriptedModel(ts).URL, "http://"))
	})

	// Each is the first process of a namespace, so all that it has started ends with it.
	boot := func(namespaces uintptr, args ...string) (*exec.Cmd, io.Closer) {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = "/", []string{"PATH=" + rig.SystemPath, "SYSTEM=" + rig.SystemPath}, os.Stderr, os.Stderr
		for _, name := range []string{"WORK", "BIN", "NOMAD", "MODEL", "MAIA_HOME"} {
			cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | namespaces}
		input, err := cmd.StdinPipe()
		ts.Check(cmp.Or(err, cmd.Start()))
		ts.Defer(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // it may have been killed already
		return cmd, input
	}
	boot(0, ts.Getenv("NOMAD"), "agent", "-data-dir", filepath.Join(work, "server"), "-config", filepath.Join(work, "server.hcl"))
	awaitNomad(ts, "/v1/operator/keyring/keys", "0") // a client that comes sooner waits long to try again
	for name, address := range map[string]string{"east": "10.77.0.2", "west": "10.77.0.3"} {
		client, wired := boot(syscall.CLONE_NEWNET|syscall.CLONE_NEWUTS, "unshare", "--mount-proc", "--propagation=private", "sh", "-c", bootClient, "sh", name, address)
		nomadClients[name] = client
		ts.Check(ts.Exec("sh", "-c", `ip link add "$0" type veth peer name eth0 netns "$1" && ip link set "$0" up && ip route add "$2" dev "$0"`, name, strconv.Itoa(client.Process.Pid), address))
		ts.Check(wired.Close())
	}
	awaitNomad(ts, "/v1/nodes", `#(Status=="ready")#|1`)
	ts.Defer(func() { ts.Check(ts.Exec("maia", "node", "stop", "--now")) }) // while its workers can still answer
}
