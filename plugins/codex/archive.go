package codex

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
)

func (codex) Transcripts() string { return "sessions/*/*/*/rollout-*.jsonl" }

func (codex) Describe(lines iter.Seq[gjson.Result]) (c op.Conversation) {
	for line := range lines {
		switch payload := line.Get("payload"); {
		case line.Get("type").Str == "session_meta" && c.Thread == "":
			if payload.Get("source").IsObject() { // another thread's subagent
				return c
			}
			c.Thread, c.Folder = payload.Get("id").Str, payload.Get("cwd").Str
		case payload.Get("item.type").Str == "UserMessage", payload.Get("type").Str == "user_message":
			c.Title = cmp.Or(payload.Get(`item.content.#(type=="text").text`).Str, payload.Get("message").Str)
			return c
		}
	}
	return op.Conversation{} // with no turn, it cannot be resumed
}

// Held tries the lock that Codex keeps on each thread that it has loaded.
func (codex) Held(folder string) (threads []string) {
	locks, _ := fs.Glob(os.DirFS(folder), "thread-writer-locks/[^.]*.lock") // the pattern is sound
	for _, name := range locks {
		lock := flock.New(filepath.Join(folder, name), flock.SetFlag(os.O_RDONLY))
		if free, err := lock.TryRLock(); !free && !errors.Is(err, fs.ErrNotExist) {
			threads = append(threads, strings.TrimSuffix(filepath.Base(name), ".lock"))
		}
		_ = lock.Close() // the process ends soon
	}
	return threads
}

// ForGateway renames the provider, since Codex resumes a thread only while it knows the one that the thread names.
func (codex) ForGateway(transcript []byte) []byte {
	return regexp.MustCompile(`("model_provider(?:_id)?":)"[^"]*"`).ReplaceAll(transcript, []byte(`$1"`+gatewayProvider+`"`))
}
