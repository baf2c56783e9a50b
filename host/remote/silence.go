package remote

import (
	"os"
	"time"

	"github.com/maiaos/maia/host/durable"
)

// Silence is a file that tells later commands that a Host has kept one waiting in vain. The zero value remembers nothing.
type Silence string

// Silence returns that of one Host.
func (r Registry) Silence(name string) Silence { return Silence(r.Home.Path("state", "silent", name)) }

// Note records how the last wait ended. If that fails, the next command only waits again.
func (s Silence) Note(silent bool) {
	if s != "" && silent {
		_ = durable.WriteFile(string(s), nil)
	} else if s != "" {
		_ = os.Remove(string(s))
	}
}

// IsRecent is true for an hour, so that a Host which is back, but slow, gets a full wait again.
func (s Silence) IsRecent() bool {
	info, err := os.Stat(string(s))
	return err == nil && time.Since(info.ModTime()) < time.Hour
}
