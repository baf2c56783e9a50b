package claude

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
)

func (claude) Transcripts() string { return "projects/*/*.jsonl" }

func (claude) Describe(lines iter.Seq[gjson.Result]) (c op.Conversation) {
	for line := range lines {
		if line.Get("type").Str != "user" || line.Get("isSidechain").Bool() {
			continue
		}
		content := line.Get("message.content")
		c.Thread, c.Folder = line.Get("sessionId").Str, cmp.Or(c.Folder, line.Get("cwd").Str)
		// A slash command, and what the CLI adds around one, is in tags.
		if text := cmp.Or(content.Str, content.Get(`#(type=="text").text`).Str); text != "" && !line.Get("isMeta").Bool() && !strings.HasPrefix(text, "<") {
			c.Title = text
			break
		}
	}
	return c
}

// Held reads the note that each running Claude Code keeps. One that was killed leaves its note behind.
func (claude) Held(folder string) (threads []string) {
	notes, _ := fs.Glob(os.DirFS(folder), "sessions/*.json") // the pattern is sound
	for _, name := range notes {
		note, _ := os.ReadFile(filepath.Join(folder, name)) // it may just have ended
		if pid := int(gjson.GetBytes(note, "pid").Int()); pid > 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			threads = append(threads, gjson.GetBytes(note, "sessionId").Str)
		}
	}
	return threads
}

func (claude) ForGateway(transcript []byte) []byte { return transcript }
