// Package layout names everything in a home.
//
//	state/         the database, the token, secrets and caches; never mounted in a cell
//	run/           the API's socket
//	pins/DIGEST/   approved programs
//	vendors/ID/    the agent's own folder, for each gateway Connection
//	logins/        the agent's own folder, for each sign-in that Maia led
//	caches/ID/     the folders that one Project's Sessions share
//	extensions/ID/ an extension's data and log
//	compiled/      modules as native code; only their own runtime sees them
//	work/SESSION/  the worktree, and the folders of the Session's cell
package layout

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// Home is a home whose folders exist, with its links resolved so that its paths mean the same in a cell.
type Home struct{ home.Dir }

// Create makes the home's folders.
func Create(dir home.Dir) (Home, error) {
	for _, name := range []string{"state", "run", "work"} {
		if err := os.MkdirAll(dir.Path(name), 0o700); err != nil {
			return Home{}, op.Errorf(op.Unavailable, "cannot make Maia's home: %v", err).Next("set MAIA_HOME to a folder that you can write")
		}
	}
	resolved, err := filepath.EvalSymlinks(string(dir))
	if (sandbox.Spec{}).Shows(resolved) {
		return Home{}, op.Errorf(op.Invalid, "the home %s is inside a system folder, which agents can read", resolved).
			Next("set MAIA_HOME to a folder elsewhere")
	}
	return Home{home.Dir(resolved)}, err
}

// Config is the operator's settings file.
func (h Home) Config() string { return h.Path("config.jsonc") }

// Inventory is the Projects that project.sync applies by default.
func (h Home) Inventory() string { return h.Path("projects.jsonc") }

// State is the folder that no cell may see.
func (h Home) State() string { return h.Path("state") }

// Database is the store.
func (h Home) Database() string { return h.Path("state", "maia.sqlite") }

// LastNode is the latest Node's note of itself.
func (h Home) LastNode() string { return h.Path("state", "node.json") }

// NodeLock is held by the running Node.
func (h Home) NodeLock() string { return h.Path("state", "node.lock") }

// StartLock is held by the one client that is starting a Node.
func (h Home) StartLock() string { return h.Path("state", "start.lock") }

// Stderr takes what a background Node prints, which is nothing unless it crashes.
func (h Home) Stderr() string { return h.Path("state", "stderr.log") }

// Log is the Node's, as JSON lines.
func (h Home) Log() string { return h.Path("state", "node.log") }

// DigestKey holds the key of the journal's digests.
func (h Home) DigestKey() string { return h.Path("state", "digest.key") }

// SigningKey holds the secret that signs checkpoints.
func (h Home) SigningKey() string { return h.Path("state", "signing.key") }

// Checkpoints holds the journal's signed checkpoints.
func (h Home) Checkpoints() string { return h.Path("state", "checkpoints.jsonl") }

// Backups holds backups, and what a restore has replaced.
func (h Home) Backups() string { return h.Path("state", "backups") }

// Secrets holds gateway keys.
func (h Home) Secrets() string { return h.Path("state", "secrets") }

// DigestCache remembers what pinned files hashed to.
func (h Home) DigestCache() string { return h.Path("state", "digests") }

// Blobs holds images, by digest.
func (h Home) Blobs() string { return h.Path("state", "blobs") }

// Cache is one folder that a Project's Sessions share.
func (h Home) Cache(project, name string) string { return h.Path("caches", project, name) }

// Work holds the Sessions' folders.
func (h Home) Work() string { return h.Path("work") }

// Pins holds the snapshots of approved programs.
func (h Home) Pins() string { return h.Path("pins") }

// Vendor is the agent's own folder for a gateway Connection.
func (h Home) Vendor(connection string) string { return h.Path("vendors", connection) }

// NewLogin is a folder for an agent CLI's sign-in. No earlier Connection of the same name has had it.
func (h Home) NewLogin(name string) string {
	return h.Path("logins", name+"-"+strings.ToLower(rand.Text()[:6]))
}

// Compiled holds the native code of the module in one package.
func (h Home) Compiled(digest string) string {
	return h.Path("compiled", strings.TrimPrefix(digest, "sha256:"))
}

// Extension is the folder of one instance. Its process gets Run and Data, and never the folder itself.
type Extension string

// Extension returns an instance's folder.
func (h Home) Extension(id string) Extension { return Extension(h.Path("extensions", id)) }

// Run holds the socket and the temporary files of its present process.
func (e Extension) Run() string { return filepath.Join(string(e), "run") }

// Data outlives its processes.
func (e Extension) Data() string { return filepath.Join(string(e), "data") }

// Door is the socket behind its listener.
func (e Extension) Door() string { return filepath.Join(string(e), "door.sock") }

// Log takes what it logs and prints.
func (e Extension) Log() string { return filepath.Join(string(e), "log.jsonl") }

// Session is the folder of one Session. A cell gets some of its children and never the folder itself, so nothing in a
// cell can swap one of them for a link.
type Session string

// Session returns a Session's folder.
func (h Home) Session(id string) Session { return Session(h.Path("work", id)) }

// SessionAt returns the ID of the Session whose folder holds path.
func (h Home) SessionAt(path string) (id string, inside bool) {
	resolved, _ := filepath.EvalSymlinks(path) // a missing folder is in no Session
	rest, inside := strings.CutPrefix(resolved, h.Work()+"/")
	id, _, _ = strings.Cut(rest, "/")
	return id, inside
}

// Worktree is the Session's checkout.
func (s Session) Worktree() string { return filepath.Join(string(s), "worktree") }

// Git is the Node's private git data for the Session.
func (s Session) Git() string { return filepath.Join(string(s), "git") }

// Cache is the private cache of the Session's commands.
func (s Session) Cache() string { return filepath.Join(string(s), "cache") }

// Attachments holds the images of the Session's prompts.
func (s Session) Attachments() string { return filepath.Join(string(s), "attachments") }

// Log holds what the Session's plugins have printed.
func (s Session) Log() string { return filepath.Join(string(s), "executor.log") }

// Conversation holds what its agent needs to resume on another machine.
func (s Session) Conversation() string { return filepath.Join(string(s), "conversation") }

// Activations holds a folder for each activation until that has ended.
func (s Session) Activations() string { return filepath.Join(string(s), "run") }

// Activation is the folder of one plugin: its socket, its spool, and its agent's home and temporary files.
func (s Session) Activation(epoch int64) string {
	return filepath.Join(s.Activations(), strconv.FormatInt(epoch, 10))
}

// Errand is the folder of a setup or a check that the Node runs.
func (s Session) Errand() string { return filepath.Join(string(s), "errand") }

// CellNote names the processes of an activation. It is beside that one's folder, out of its reach.
func (s Session) CellNote(epoch int64) string { return s.Activation(epoch) + ".cell" }

// Output takes what an activation's plugin prints, until the Node moves it to the Log.
func (s Session) Output(epoch int64) string { return s.Activation(epoch) + ".stderr" }

// CellNotes matches every CellNote within Work.
const CellNotes = "*/run/*.cell"
