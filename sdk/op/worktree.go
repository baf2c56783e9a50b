package op

import (
	"fmt"
	"strings"
)

// The operations on a Session's work.
var (
	SessionPath = declare[SessionRef, Worktree](Spec{
		Name: "session.path", Summary: "Print the path of a Session's worktree, once it is checked out",
		Kind: Query, Risk: Read, Callers: coordinator, Example: `cd "$(maia session path 3fa8)"`,
	})
	SessionDiff = declare[SessionDiffInput, Diff](Spec{
		Name: "session.diff", Summary: "Show what a Session has changed",
		Kind: Query, Risk: Read, Cockpit: true, Callers: drivers, Example: "maia session diff 3fa8",
	})
	SessionPatch = declare[SessionPatchInput, Chunk](Spec{
		Name: "session.patch", Summary: "Print a Session's changes as a patch that `git apply` takes, binary files included",
		Kind: Stream, Risk: Read, Cockpit: true, Callers: coordinator, Example: "maia session patch 3fa8 > work.patch",
	})
	SessionMerge = declare[SessionMergeInput, Merged](Spec{
		Name: "session.merge", Summary: "Merge a Session's work into a branch, or queue it for its check",
		Kind: Effect, Risk: Consequential, Cockpit: true, Callers: coordinator, Tool: "merge_session", Example: "maia session merge 3fa8 --into main --squash",
	})
	SessionUpdate = declare[SessionUpdateInput, Updated](Spec{
		Name: "session.update", Summary: "Merge the target branch into a Session's worktree, leaving conflict markers for the agent",
		Kind: Effect, Risk: Reversible, Callers: coordinator, Example: "maia session update 3fa8",
	})
	SessionRevert = declare[SessionRevertInput, Reverted](Spec{
		Name: "session.revert", Summary: "Put a Session's files back as a turn left them, or undo the last revert",
		Kind: Effect, Risk: Reversible, Callers: coordinator, Example: "maia session revert 3fa8 --turn 2",
	})
	SessionShelve = declare[SessionArchiveInput, Kept](Spec{
		Name: "session.shelve", Summary: "Commit a Session's work to its branch, and remove its worktree until it is next used",
		Kind: Effect, Risk: Consequential, Example: "maia session shelve 3fa8",
	})
	SessionArchive = declare[SessionArchiveInput, Kept](Spec{
		Name: "session.archive", Summary: "Commit a Session's work to its branch, and remove its worktree",
		Kind: Effect, Risk: Consequential, Cockpit: true, Callers: extensions, Example: "maia session archive 3fa8",
	})
)

// Worktree is where a Session's files are.
type Worktree struct {
	Path string `json:"path"`
}

// Diff is the difference between where a Session's work starts and its latest snapshot.
type Diff struct {
	Base      string       `json:"base" jsonschema:"the commit that the work is compared with"`
	Snapshot  string       `json:"snapshot" jsonschema:"the git object that holds the work"`
	Files     []FileChange `json:"files"`
	Additions int          `json:"additions"`
	Deletions int          `json:"deletions"`
}

// Summary is the size of the diff in a few words.
func (d Diff) Summary() string {
	files := "files"
	if len(d.Files) == 1 {
		files = "file"
	}
	return fmt.Sprintf("%d %s, +%d -%d", len(d.Files), files, d.Additions, d.Deletions)
}

// SessionDiffInput is the input of session.diff.
type SessionDiffInput struct {
	SessionRef
	Turn string `json:"turn,omitzero" jsonschema:"show only what this turn changed: its number or ID"`
	AsOf string `json:"as_of,omitzero" jsonschema:"show all the unmerged work as this turn left it: its number or ID"`
}

func (in SessionDiffInput) validate() error {
	if in.Turn != "" && in.AsOf != "" {
		return Errorf(Invalid, "a diff is of one turn, or as of one").Next("give --turn or --as-of, not both")
	}
	return nil
}

// SessionPatchInput is the input of session.patch.
type SessionPatchInput struct {
	SessionDiffInput
	SkipBinary bool `json:"skip_binary,omitzero" jsonschema:"name binary files without their contents"`
}

// Chunk is part of a byte stream. A patch is bytes, since files need not be UTF-8.
type Chunk struct {
	Data []byte `json:"data"`
}

// SessionMergeInput is the input of session.merge.
type SessionMergeInput struct {
	SessionTarget
	Others  []string `json:"others,omitzero" cli:"args" tool:"-" jsonschema:"more Sessions, to land after it"`
	Check   string   `json:"check,omitzero" tool:"-" jsonschema:"a shell command that the merged result must pass (default: the goal's and the Project's)"`
	Into    string   `json:"into,omitzero" jsonschema:"the branch to merge into (default: the one that the Session started from)"`
	Squash  bool     `json:"squash,omitzero" jsonschema:"add the work as one commit, with no merge commit"`
	Message string   `json:"message,omitzero" jsonschema:"the commit message (default: the Session's title)"`
	Surroundings
}

func (in SessionMergeInput) validate() error {
	if len(in.Others) >= MaxPageSize {
		return Errorf(TooLarge, "one call merges at most %d Sessions", MaxPageSize).Next("name fewer")
	}
	return ValidateCheck(in.Check)
}

// Merged is the result of session.merge.
type Merged struct {
	ID       string   `json:"id" jsonschema:"the Session"`
	Into     string   `json:"into"`
	Commit   string   `json:"commit" jsonschema:"the merged result"`
	Landed   bool     `json:"landed" jsonschema:"whether the branch moved"`
	Queued   []string `json:"queued,omitzero" jsonschema:"those in the merge queue; wait for them"`
	Checkout string   `json:"checkout,omitzero" jsonschema:"the folder where the branch is checked out"`
	WaitsOn  string   `json:"waits_on,omitzero" jsonschema:"the branch that holds the result, when it could not land"`
	Obstacle Obstacle `json:"obstacle,omitzero" jsonschema:"why it could not land: checkout, rebase or session"`
	Overlap  []string `json:"overlap,omitzero" jsonschema:"the uncommitted files in the checkout that kept it from landing"`
}

// Blocked says why a merge did not move its branch, and how a person finishes it.
func (m Merged) Blocked() *Error {
	waits := Errorf(Conflict, "%s was not moved, and the result waits on %s", m.Into, m.WaitsOn).About(m.WaitsOn)
	switch result := Quote(m.WaitsOn); m.Obstacle {
	case SessionInTheWay: // git must not be run in an agent's worktree
		return waits.Next("that branch is a Session's, so run: maia session update %s --from %s", Quote(m.Into), result)
	case RebaseInTheWay:
		return waits.Next("finish your rebase, then run: git merge %s", result)
	default:
		return waits.Next("commit or stash your changes, then run: git -C %s merge %s", Quote(m.Checkout), result)
	}
}

// Obstacle is what kept a merge from moving its branch.
type Obstacle string

// The obstacles.
const (
	CheckoutInTheWay Obstacle = "checkout" // it has overlapping changes, or an unfinished merge
	RebaseInTheWay   Obstacle = "rebase"
	SessionInTheWay  Obstacle = "session" // the branch is another Session's
)

// SessionUpdateInput is the input of session.update.
type SessionUpdateInput struct {
	SessionTarget
	From string `json:"from,omitzero" jsonschema:"the branch to merge from (default: the one that the Session started from)"`
	Surroundings
}

// Updated is the result of session.update.
type Updated struct {
	ID        string   `json:"id" jsonschema:"the Session"`
	From      string   `json:"from"`
	Commit    string   `json:"commit" jsonschema:"the commit that was merged in"`
	UpToDate  bool     `json:"up_to_date" jsonschema:"whether the worktree had it already"`
	Conflicts []string `json:"conflicts" jsonschema:"the files that are left in conflict"`
}

// SessionRevertInput is the input of session.revert.
type SessionRevertInput struct {
	SessionTarget
	Turn string `json:"turn,omitzero" jsonschema:"the turn's number or ID; 0 is the Session's start"`
	Undo bool   `json:"undo,omitzero" jsonschema:"go back to the files that the last revert found"`
}

func (in SessionRevertInput) validate() error {
	if in.Undo == (in.Turn != "") {
		return Errorf(Invalid, "a revert needs exactly one of a turn and undo").Next("give --turn N, or --undo")
	}
	return nil
}

// Reverted is the result of session.revert.
type Reverted struct {
	ID        string `json:"id" jsonschema:"the Session"`
	Saved     string `json:"saved" jsonschema:"the commit that holds the files as they were"`
	To        string `json:"to" jsonschema:"the commit whose files the worktree has now"`
	Files     int    `json:"files" jsonschema:"how many files changed"`
	PastMerge bool   `json:"past_merge,omitzero" jsonschema:"an update or a merge came after that state, so the Session's work may now undo what that brought"`
}

// SessionArchiveInput is the input of session.archive and session.shelve.
type SessionArchiveInput struct {
	SessionTarget
	Surroundings
}

// Kept is the result of session.archive and session.shelve.
type Kept struct {
	ID     string `json:"id" jsonschema:"the Session"`
	Branch string `json:"branch"`
	Commit string `json:"commit,omitzero" jsonschema:"the commit that holds the work"`
	Files  string `json:"files,omitzero" jsonschema:"the worktree, which stays when the repository is gone"`
	Ignored
}

// Ignored is what becomes of a worktree's ignored files when it is removed.
type Ignored struct {
	Saved   Names `json:"saved,omitzero" jsonschema:"changed copies, which come back with the worktree"`
	Dropped Names `json:"dropped,omitzero" jsonschema:"the other ignored files and folders, which are deleted"`
}

// Names is the start of a list of paths.
type Names struct {
	First []string `json:"first"`
	Count int      `json:"count" jsonschema:"the length of the whole list"`
}

// String lists them on one line.
func (n Names) String() string {
	text := strings.Join(n.First, ", ")
	if more := n.Count - len(n.First); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
