package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// maxPatchBytes bounds the patch that is shown.
const maxPatchBytes = 16 << 20

// Diff is a Session's unmerged work.
type Diff struct {
	Summary string `json:"summary"`
	Files   []File `json:"files"`
	// Cut means that the patch was too large, so that the last files have no lines.
	Cut bool `json:"cut,omitzero"`
}

// File is the change to one.
type File struct {
	op.FileChange
	Lines []Line `json:"lines"`
}

// Line is one of a patch. Its numbers are zero on the side that lacks it.
type Line struct {
	// Mark is +, -, a space, or @ for the heading of a hunk or a change of mode.
	Mark string `json:"mark"`
	Old  int    `json:"old,omitzero"`
	New  int    `json:"new,omitzero"`
	Text string `json:"text"`
}

// Diff reads a Session's.
func (f Fleet) Diff(ctx context.Context, session string) (Diff, error) {
	in := op.SessionDiffInput{Session: session}
	reading, enough := context.WithCancel(ctx)
	defer enough()
	var patch strings.Builder
	err := stream(reading, f, op.SessionPatch, op.SessionPatchInput{SessionDiffInput: in, SkipBinary: true}, func(chunk op.Chunk) {
		if patch.Write(chunk.Data); patch.Len() > maxPatchBytes {
			enough()
		}
	})
	diff := Diff{Cut: patch.Len() > maxPatchBytes}
	if err != nil && !diff.Cut {
		return diff, err
	}
	listed, err := f.Ask(ctx, op.SessionDiff, in)
	lines := parsePatch(patch.String())
	for _, change := range listed.Files {
		diff.Files = append(diff.Files, File{change, lines[change.Path]})
	}
	diff.Summary = listed.Summary()
	return diff, err
}

// modeChanges words the two modes between which git sees a change.
var modeChanges = map[string]string{"100755": "It is now executable", "100644": "It is no longer executable"}

// parsePatch returns the lines of each file, by its path.
func parsePatch(patch string) map[string][]Line {
	files := map[string][]Line{}
	var path, mode string
	var next Line
	inHunk := false
	for text := range strings.Lines(patch) {
		text = strings.TrimSuffix(text, "\n")
		line := Line{Mark: text[:min(1, len(text))], Text: strings.ToValidUTF8(strings.TrimSuffix(text[min(1, len(text)):], "\r"), "\uFFFD")}
		switch {
		case strings.HasPrefix(text, "diff --git "):
			names := text[len("diff --git "):] // two of one length, unless a rename follows
			inHunk, path, mode = false, pathIn(names[:len(names)/2]), ""
			continue
		case !inHunk && strings.HasPrefix(text, "new mode "):
			mode = modeChanges[text[len("new mode "):]]
			files[path] = append(files[path], Line{Mark: "@", Text: mode})
			continue
		case !inHunk && mode != "" && strings.HasPrefix(text, "rename to "):
			files[path] = files[path][:len(files[path])-1]
			path = unquoted(text[len("rename to "):])
			files[path] = append(files[path], Line{Mark: "@", Text: mode})
			continue
		case strings.HasPrefix(text, "@@ "):
			ranges := strings.Fields(text)
			_, _ = fmt.Sscanf(ranges[min(1, len(ranges)-1)], "-%d", &next.Old) // only a cut patch lacks them
			_, _ = fmt.Sscanf(ranges[min(2, len(ranges)-1)], "+%d", &next.New)
			inHunk, line.Text = true, "@"+line.Text
		case !inHunk && (strings.HasPrefix(text, "--- ") || strings.HasPrefix(text, "+++ ")):
			path = cmp.Or(pathIn(text[len("--- "):]), path)
			continue
		case !inHunk || line.Mark == `\`:
			continue
		}
		if line.Mark == " " || line.Mark == "-" {
			line.Old, next.Old = next.Old, next.Old+1
		}
		if line.Mark == " " || line.Mark == "+" {
			line.New, next.New = next.New, next.New+1
		}
		files[path] = append(files[path], line)
	}
	return files
}

// pathIn reads a/PATH or b/PATH. It is empty for /dev/null.
func pathIn(name string) string {
	if name = unquoted(strings.TrimSuffix(name, "\t")); name == os.DevNull {
		return ""
	}
	return name[min(len(name), len("a/")):]
}

// unquoted reads a path, which git quotes as Go does.
func unquoted(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// Comment is the prompt that gives an agent a person's words on one line of its diff.
func Comment(path string, line Line, words string) string {
	place := fmt.Sprintf("line %d", line.New)
	if line.New == 0 {
		place = fmt.Sprintf("the removed line %d", line.Old)
	}
	return fmt.Sprintf("About %s, %s:\n> %.400s\n\n%s", path, place, line.Text, words)
}
