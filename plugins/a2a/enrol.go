package a2a

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// PeerRef names one peer.
type PeerRef struct {
	Name string `json:"name" cli:"arg" jsonschema:"what the peer is called"`
}

// Enrolment is the input of AddPeer.
type Enrolment struct {
	PeerRef
	Project string   `json:"project" cli:"folder" jsonschema:"an ID, a name, or the absolute path of a folder in the repository"`
	Agent   []string `json:"agent" jsonschema:"an Agent that it may use; the first is its default"`
	Caps
}

// Enrolled is the result of AddPeer.
type Enrolled struct {
	Peer
	Credential string `json:"credential" jsonschema:"shown only now"`
}

// Standing is a peer in the result of ListPeers.
type Standing struct {
	Peer
	Use
}

// Removed is the result of RemovePeer.
type Removed struct {
	Name      string `json:"name"`
	Cancelled int    `json:"cancelled" jsonschema:"how many of its tasks were open"`
}

func (c Caps) withDefaults() Caps {
	c.TaskTokens = cmp.Or(c.TaskTokens, min(1_000_000, cmp.Or(c.DailyTokens, 1_000_000)))
	return Caps{c.TaskTokens, cmp.Or(c.DailyTokens, 5*c.TaskTokens), cmp.Or(c.PerMinute, 120), cmp.Or(c.OpenTasks, 4)}
}

func addPeer(ctx context.Context, _ self, _ op.ToolCall, in Enrolment) (Enrolled, error) {
	peer, err := in.resolve(ctx)
	if err != nil {
		return Enrolled{}, err
	}
	credential := mintCredential(peer.Name)
	value, err := wire.Marshal(record{peer, digest(credential)})
	if err != nil {
		return Enrolled{}, err
	}
	_, err = extension.Call(ctx, op.StatePut, op.StatePutInput{StateKey: keyOf(peer.Name), Value: string(value), Was: new("")})
	if op.Is(err, op.Conflict) {
		err = op.Errorf(op.Conflict, "there is already a peer called %s", peer.Name).Next("choose another name, or run `maia peer remove %s`", peer.Name)
	}
	return Enrolled{peer, credential}, err
}

// resolve checks an enrolment against the Node.
func (in Enrolment) resolve(ctx context.Context) (Peer, error) {
	peer := Peer{ID: strings.ToLower(rand.Text()), Name: in.Name, Caps: in.withDefaults()}
	if err := op.ValidateName(in.Name); err != nil {
		return peer, err
	}
	if peer.TaskTokens > peer.DailyTokens {
		return peer, op.Errorf(op.Invalid, "no task of %d tokens fits in %d a day", peer.TaskTokens, peer.DailyTokens).Next("raise --daily-tokens, or lower --task-tokens")
	}
	project, err := extension.Call(ctx, op.ProjectShow, op.ProjectRef{Project: in.Project})
	if op.Is(err, op.NotFound) {
		err = op.AsError(err).Next("register it with `maia project add`, and see the scope in `maia extension show %s`", Name)
	}
	if err != nil {
		return peer, err
	}
	peer.Project = project.Name
	for _, name := range in.Agent {
		agent, err := usableAgent(ctx, name)
		if err != nil {
			return peer, err
		}
		peer.Agents = append(peer.Agents, agent.Name)
	}
	return peer, nil
}

func usableAgent(ctx context.Context, name string) (op.Agent, error) {
	agent, err := extension.Call(ctx, op.AgentShow, op.AgentShowInput{Agent: name})
	switch {
	case err != nil:
	case agent.Home:
		err = op.Errorf(op.Invalid, "the Agent %s has a home Session, whose conversation a peer would share", agent.Name).Next("give the peer an Agent without --home")
	case cmp.Or(agent.Children, op.StopChildren) != op.StopChildren:
		err = op.Errorf(op.Invalid, "the children of the Agent %s would outlast a cancel, outside the peer's caps", agent.Name).Next("give the peer an Agent with --children stop")
	}
	return agent, err
}

func listPeers(ctx context.Context, _ self, _ op.ToolCall, _ op.None) (page op.Page[Standing], err error) {
	entries, err := extension.Call(ctx, op.StateList, op.StatePrefix{Prefix: peerPrefix})
	if err != nil {
		return page, err
	}
	for _, key := range slices.Sorted(maps.Keys(entries.Values)) {
		peer, err := wire.Unmarshal[Peer]([]byte(entries.Values[key]))
		if err != nil {
			return page, err
		}
		use, err := peer.use(ctx)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, Standing{peer, use})
	}
	return page, nil
}

func (s *service) removePeer(ctx context.Context, _ self, _ op.ToolCall, in PeerRef) (Removed, error) {
	known, err := loadPeer(ctx, in.Name)
	if known == nil {
		return Removed{}, cmp.Or[error](err, op.Errorf(op.NotFound, "there is no peer %.80q", in.Name).Next("see `maia peer list`"))
	}
	line := s.lines.of(known.Peer)
	line.starting.Lock() // so that no task starts unseen
	defer line.starting.Unlock()
	if _, err := extension.Call(ctx, op.StatePut, op.StatePutInput{StateKey: keyOf(known.Name)}); err != nil {
		return Removed{}, err
	}
	line.hangUp()
	open, err := known.openTasks(ctx)
	for _, t := range open {
		err = cmp.Or(err, t.cancel(ctx))
	}
	if err != nil {
		err = op.AsError(err).Within("the peer is removed, and its tasks may go on").Next("see `maia session list --label %s`", label(openLabel, known.ID))
	}
	return Removed{known.Name, len(open)}, err
}
