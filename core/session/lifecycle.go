package session

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	insertSession = store.SQL(`
		INSERT INTO sessions (id, title, project, connection, model, effort, read_only, containment, search_path, branch, base, dirty_tree,
			target, created_at, updated_at, sources, inherited, agent, agent_name, home, role, parent, root, depth, children, max_children, starter, placement,
			lower_title)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?14, ?14, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?21, ?, ?)`)
	branchTaken       = store.Scalar[bool](`SELECT 1 FROM sessions WHERE branch = ? AND project = ?`)
	setTitle          = store.SQL(`UPDATE sessions SET title = ?, lower_title = ?, unindexed = 1, revision = revision + 1, updated_at = ? WHERE seq = ?`)
	setHold           = store.SQL(`UPDATE sessions SET hold = ?1, unindexed = unindexed OR 'archived' IN (hold, ?1) WHERE seq = ?2`)
	connectionRemoved = store.Scalar[bool](`SELECT removed FROM sessions JOIN connections c ON c.id = connection WHERE seq = ?`)
	anyInProject      = store.Scalar[bool](`
		SELECT 1 FROM connections c CROSS JOIN sessions ON connection = c.id WHERE project = ? AND executor = ? LIMIT 1`)
	usingConnection = store.Select(headRow+`WHERE connection = ? AND state <> 'archived' LIMIT 1`, headColumns)
)

// Origin is what a Session starts from.
type Origin struct {
	Project, Connection string // IDs
	// Accounts are those to choose the Connection among, when it was not named.
	Accounts      []string
	Title, Prompt string
	Aim           Aim
	op.Attachments
	SearchPath      string
	Placement       string
	Containment     op.Containment
	Model           string
	Effort          op.Effort
	ReadOnly        bool
	Base, DirtyTree string
	Target          string
	// Branches are those of the repository that start like the one that the title asks for.
	Branches []string
	// BranchSuffix makes a name that no branch has, for a Session that starts long after they were listed.
	BranchSuffix string
	// Sources are the Sessions whose work it starts from. Inherited says that DirtyTree is an agent's work.
	Sources   []string
	Inherited bool
	Labels    []string

	// Agent is a version, AgentName its name, and Home the Agent's ID when this is to be its home Session.
	Agent           int64
	AgentName, Home string
	Role            op.SessionRole
	Children        op.ChildPolicy
	MaxChildren     int
	Parent          string
	Hops            int
}

// Create makes a Session on a branch name of its own, and queues its prompt if it has one.
func (s *Service) Create(c *journal.Change, o Origin) (accepted op.Accepted, branch string, err error) {
	o.chooseAccount(c.Tx)
	if err := cmp.Or(checkContainment(c.Tx, o.Containment), CheckNoHold(c.Tx, o.Project, o.Connection, "")); err != nil {
		return accepted, "", err
	}
	id := store.NewID("session")
	stem := strings.TrimSuffix(BranchStem(o.Title)+"-"+o.BranchSuffix, "-")
	branch = stem
	for n := 2; o.clashes(branch) || branchTaken.One(c.Tx, branch, o.Project); n++ {
		suffix := strconv.Itoa(n)
		if n > 9 { // counting on would make the thousandth Session with one title slow
			suffix = op.ShortID(store.NewID("branch"))
		}
		branch = stem + "-" + suffix
	}
	above := Kin{Root: id, Depth: -1}
	if o.Parent != "" {
		above = KinOf(c.Tx, o.Parent)
	}
	if len(o.Sources) > 0 {
		o.DirtyTree, o.Inherited = "", true
	}
	seq := insertSession.Exec(c.Tx, id, o.Title, o.Project, o.Connection, o.Model, o.Effort, o.ReadOnly, o.Containment, o.SearchPath, branch,
		o.Base, o.DirtyTree, o.Target, c.Now.UnixMilli(), store.Encode(o.Sources), o.Inherited, o.Agent, o.AgentName, o.Home,
		cmp.Or(o.Role, op.SessionRole(op.Worker)), o.Parent, above.Root, above.Depth+1, cmp.Or(o.Children, op.StopChildren), o.MaxChildren, o.Placement,
		strings.ToLower(o.Title))
	indexTexts(c.Tx, indexBatch)
	c.Emit("session.created", id, o.Project)
	if len(o.Accounts) > 1 {
		c.Emit("session.account_chosen", id, o.Connection)
	}
	if o.Containment == op.Uncontained {
		c.Emit("session.uncontained", id, "containment: none")
	}
	accepted, err = s.Open(c, changed(c.Tx, seq), o)
	return accepted, branch, err
}

// Open gives a Session the labels, the aim and the prompt of an Origin.
func (s *Service) Open(c *journal.Change, head Head, o Origin) (op.Accepted, error) {
	if len(o.Labels) > 0 {
		if err := applyLabels(c.Tx, head, o.Labels); err != nil {
			return op.Accepted{}, err
		}
	}
	c.About(head.ID)
	if o.Prompt == "" {
		return s.Aim(c, head, o.Aim).Accepted(), nil
	}
	prompt, err := s.compose(c.Tx, head, o.Prompt, o.Attachments)
	if err != nil {
		return op.Accepted{}, err
	}
	prompt.Aim = o.Aim
	return s.Send(c, head, prompt)
}

// clashes reports whether git would refuse the name: it exists, or it is a folder of other branches.
func (o Origin) clashes(branch string) bool {
	return slices.ContainsFunc(o.Branches, func(existing string) bool {
		return strings.EqualFold(existing, branch) || strings.HasPrefix(existing, branch+"/")
	})
}

func (s *Service) rename(c *journal.Change, caller admission.Principal, in op.SessionRenameInput) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in.SessionTarget)
	if err != nil {
		return op.Accepted{}, err
	}
	retitle(c, head, s.host.Mask(strings.TrimSpace(in.Title)))
	head.Revision++
	c.Emit("session.renamed", head.ID, "")
	return head.Accepted(), nil
}

func retitle(c *journal.Change, head Head, title string) {
	setTitle.Exec(c.Tx, title, strings.ToLower(title), c.Now.UnixMilli(), head.Seq)
	indexTexts(c.Tx, indexBatch)
}

// stop marks a Session as stopped, interrupts its turn and has its activation unloaded.
func (s *Service) stop(c *journal.Change, head Head) {
	c.About(head.ID)
	if head.Ended() && head.Pursues { // it was merged after its stop
		s.Halt(c, head)
	}
	if head.Ended() {
		return
	}
	setHold.Exec(c.Tx, op.Stopped, head.Seq)
	s.interruptCurrent(c, s.halt(c, head))
	retire.Exec(c.Tx, head.Seq)
	c.Emit("session.stopped", head.ID, "")
	s.endChildren(c, head)
	s.changed(c, head.Seq)
}

func (s *Service) resume(c *journal.Change, caller admission.Principal, in op.SessionResumeInput) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in.SessionTarget)
	if err != nil {
		return op.Accepted{}, err
	}
	c.About(head.ID)
	if head.Ended() {
		if connectionRemoved.One(c.Tx, head.Seq) {
			return op.Accepted{}, op.Errorf(op.Conflict, "the Session's Connection was removed").
				Next("start a new Session from its branch with `maia run --base BRANCH`")
		}
		if err := cmp.Or(checkContainment(c.Tx, head.Containment), checkStillUnique(c.Tx, head)); err != nil {
			return op.Accepted{}, err
		}
		if err := project.CheckOpen(c.Tx, head.Project, true); err != nil {
			return op.Accepted{}, err
		}
		markReviewed.Exec(c.Tx, head.Seq)
		setHold.Exec(c.Tx, "", head.Seq)
		indexTexts(c.Tx, indexBatch)
		keepChildren.Exec(c.Tx, head.ID)
		SeenBy(c.Tx, caller, head)
		c.Emit("session.resumed", head.ID, "")
		head = s.changed(c, head.Seq)
	}
	if in.Prompt == "" {
		return head.Accepted(), nil
	}
	if err := project.CheckOpen(c.Tx, head.Project, false); err != nil {
		return op.Accepted{}, err
	}
	return s.Send(c, head, Prompt{Text: in.Prompt, byPerson: caller.Role == op.Operator})
}

// HasAny reports whether a Project has ever had a Session of an executor.
func HasAny(tx *store.Tx, project, executor string) bool {
	return anyInProject.One(tx, project, executor)
}

// CheckUnused refuses when a Session that is not archived uses the Connection.
func CheckUnused(tx *store.Tx, connection string) error {
	if head, found := usingConnection.Find(tx, connection); found {
		return op.Errorf(op.Conflict, "the Session %s (%s) uses this Connection", head.Short(), cmp.Or(head.Title, "untitled")).
			Next("archive it first with `maia session archive %s`", head.Short())
	}
	return nil
}
