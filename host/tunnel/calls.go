package tunnel

import (
	"os"
	"runtime"
	"time"

	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// What a Node answers. Hello comes first on every link.
const (
	Hello Call[Greeting, Lease] = "hello"
	Renew Call[op.None, Lease]  = "renew"
	// FetchBundle is given the commits that the worker has. The next three write parcels; a pin is named by its digest.
	FetchBundle       Call[[]string, op.None] = "bundle"
	FetchPin          Call[string, op.None]   = "pin"
	FetchCopies       Call[op.None, op.None]  = "copies"
	FetchConversation Call[op.None, op.None]  = "conversation"
	FetchImage        Call[op.Blob, op.None]  = "image"
	// API leads to the Node's, as the Session.
	API Pipe = "api"
)

// What a worker answers.
const (
	Replicate Call[Replica, op.None] = "replicate"
	// SetUp writes a JSON line of an op.Report for each item that begins or ends.
	SetUp  Call[Errand, *op.Failure]         = "setup"
	Check  Call[Errand, Checked]             = "check"
	Attach Call[[]op.Blob, []executor.Image] = "attach"
	Start  Call[Launch, op.None]             = "start"
	// SendFiles is given a tree, writes a pack of what is new, and returns the worktree's tree.
	SendFiles        Call[string, string]   = "files"
	SendConversation Call[op.None, op.None] = "conversation"
	// End ends the cell, and writes a JSON line for each report in its spool.
	End Call[op.None, Ended] = "end"
	// Leave has the worker exit. It is given whether the Node has all its work.
	Leave Call[bool, op.None] = "leave"
	// Plugin leads to the executor's socket.
	Plugin Pipe = "plugin"
)

// Greeting is how a worker introduces itself.
type Greeting struct {
	Protocol int    `json:"protocol"`
	Session  string `json:"session"`
	Epoch    int64  `json:"epoch"`
	Token    []byte `json:"token"`
	// Platform is as in linux/amd64, and Machine is its host's name.
	Platform string `json:"platform"`
	Machine  string `json:"machine"`
	// Unfit says why it can run no agent.
	Unfit string `json:"unfit,omitzero"`
}

// NewGreeting is that of a worker on this machine.
func NewGreeting(e Enrolment) Greeting {
	name, _ := os.Hostname() // it is only shown
	return Greeting{Protocol: Protocol, Session: e.Session, Epoch: e.Epoch, Token: e.Token, Platform: runtime.GOOS + "/" + runtime.GOARCH, Machine: name}
}

// Lease is how long an agent may run on, from when the worker asked for it.
type Lease struct {
	Seconds int `json:"seconds"`
}

// Length is Seconds.
func (l Lease) Length() time.Duration { return time.Duration(l.Seconds) * time.Second }

// Replica is a Session's worktree, for a worker to match.
type Replica struct {
	worktree.Offer
	Project  string `json:"project"`
	Branch   string `json:"branch"`
	ReadOnly bool   `json:"read_only,omitzero"`
}

// Errand is a setup or a check.
type Errand struct {
	Config  projectconfig.Config `json:"config"`
	Command string               `json:"command,omitzero"`
	Seconds int                  `json:"seconds"`
}

// Checked is what a check came to.
type Checked struct {
	Run       op.CheckRun `json:"run"`
	Unstarted string      `json:"unstarted,omitzero"`
}

// Launch is an executor to start.
type Launch struct {
	Order  machine.Order        `json:"order"`
	Config projectconfig.Config `json:"config"`
}

// Ended is what is left of a cell, as runner.Instance tells it.
type Ended struct {
	Verified  bool   `json:"verified"`
	Complete  bool   `json:"complete"`
	LastWords string `json:"last_words,omitzero"`
}
