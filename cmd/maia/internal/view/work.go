package view

import (
	"bytes"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Diffstat lists the changed files and their total.
func Diffstat(s *screen.Screen, diff op.Diff) {
	if len(diff.Files) == 0 {
		s.Line(plain.Of("No changes."))
		return
	}
	s.Line(plain.F("%s changed, ", Count(len(diff.Files), "file")), green.F("+%d", diff.Additions), red.F(" -%d", diff.Deletions))
	s.Columns("  ", fileRows(diff.Files)...)
}

func fileRows(files []op.FileChange) []row {
	rows := make([]row, len(files))
	for i, file := range files {
		rows[i] = row{dim.Of(string(file.Change)), plain.Of(joined(" → ", file.From, file.Path))}
		if file.Binary {
			rows[i] = append(rows[i], dim.Of("binary"))
		} else if file.Additions+file.Deletions > 0 {
			rows[i] = append(rows[i], green.F("+%d", file.Additions), red.F("-%d", file.Deletions))
		}
	}
	return rows
}

// Patch writes a patch as it arrives: its exact bytes for a program, and coloured lines for a terminal.
type Patch struct {
	Screen  *screen.Screen
	partial []byte // the start of a line that the next chunk ends
	inHunk  bool
}

// Add takes the next chunk.
func (p *Patch) Add(chunk op.Chunk) {
	if !p.Screen.Terminal() {
		p.Screen.Exact(string(chunk.Data))
		return
	}
	whole := bytes.LastIndexByte(chunk.Data, '\n') + 1
	if whole > 0 {
		for line := range strings.Lines(string(p.partial) + string(chunk.Data[:whole])) {
			p.Screen.Block("", p.style(line).Of(line))
		}
		p.partial = p.partial[:0]
	}
	p.partial = append(p.partial, chunk.Data[whole:]...)
}

func (p *Patch) style(line string) screen.Style {
	switch {
	case strings.HasPrefix(line, "@@"):
		p.inHunk = true
		return cyan
	case strings.HasPrefix(line, "diff "):
		p.inHunk = false
		return bold
	case !p.inHunk:
		return dim
	case line[0] == '+':
		return green
	case line[0] == '-':
		return red
	}
	return plain
}

// Worktree prints the path alone, for `cd "$(…)"`.
func Worktree(s *screen.Screen, worktree op.Worktree) { s.Exact(worktree.Path + "\n") }

// Merged says where a merge's result is.
func Merged(s *screen.Screen, merged op.Merged) {
	if merged.Queued != nil {
		s.Line(plain.F("%s in the merge queue.", Count(len(merged.Queued), "Session")))
		steps(s, fact("Watch", "maia queue"))
		return
	} else if merged.Landed {
		s.Line(plain.Of("Merged Session "), bold.Of(Short(merged.ID)), plain.F(" into %s as %s.", merged.Into, Short(merged.Commit)))
		steps(s, fact("Tidy up", SessionCommand("archive", merged.ID)))
		return
	}
	s.Line(plain.F("The merged result, %s, waits on the branch %s.", Short(merged.Commit), merged.WaitsOn))
	if len(merged.Overlap) > 0 {
		s.Line(plain.F("It changes files that have uncommitted changes in %s:", merged.Checkout))
		paths(s, merged.Overlap)
	}
}

// Updated says what an update brought, and how to settle its conflicts.
func Updated(s *screen.Screen, updated op.Updated) {
	id := bold.Of(Short(updated.ID))
	if updated.UpToDate {
		s.Line(plain.Of("Session "), id, plain.F(" is up to date with %s.", updated.From))
	} else {
		s.Line(plain.F("Merged %s (%s) into Session ", updated.From, Short(updated.Commit)), id, plain.Of("."))
	}
	if len(updated.Conflicts) > 0 {
		s.Line(yellow.F("Conflicts are left in %s:", Count(len(updated.Conflicts), "file")))
		paths(s, updated.Conflicts)
		prompt := "Resolve the merge conflicts in " + strings.Join(updated.Conflicts, ", ")
		steps(s, fact("Resolve", SessionCommand("send", updated.ID, op.Quote(prompt))))
	}
}

func paths(s *screen.Screen, files []string) {
	for _, file := range files {
		s.Line(plain.Of("  " + file))
	}
}

// Kept says where an archived Session's work is.
func Kept(s *screen.Screen, kept op.Kept) {
	if kept.Files != "" {
		s.Line(plain.F("Archived Session %s. Its files stay in %s.", Short(kept.ID), kept.Files))
		return
	}
	s.Line(plain.Of("Archived Session "), bold.Of(Short(kept.ID)), plain.F(". Its work is on %s, at %s.", kept.Branch, Short(kept.Commit)))
	ignored(s, kept.Ignored)
}

// Shelved says where the work of a Session with no worktree is.
func Shelved(s *screen.Screen, kept op.Kept) {
	s.Line(plain.Of("Removed the worktree of Session "), bold.Of(Short(kept.ID)), plain.F(". Its work is on %s, at %s.", kept.Branch, Short(kept.Commit)))
	ignored(s, kept.Ignored)
}

func ignored(s *screen.Screen, files op.Ignored) {
	facts(s, "  ", fact("Saved copies", files.Saved.String()), fact("Ignored, deleted", files.Dropped.String()))
}

// Reverted says what a revert changed, and how to take it back.
func Reverted(s *screen.Screen, reverted op.Reverted) {
	s.Line(plain.F("Reverted %s in Session ", Count(reverted.Files, "file")), bold.Of(Short(reverted.ID)), plain.Of("."))
	if reverted.Files > 0 {
		s.Line(dim.F("The files as they were are kept in commit %.12s.", reverted.Saved))
	}
	if reverted.PastMerge {
		s.Line(yellow.Of("An update or a merge came after that state, so the Session's work may now undo what that brought."))
	}
	steps(s, fact("Review", SessionCommand("diff", reverted.ID)), fact("Undo", SessionCommand("revert", reverted.ID, "--undo")))
}
