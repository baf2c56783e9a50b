package rig

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// Terminal is one pane of a tmux of its own, driven in control mode, which says when the pane has been written to.
type Terminal struct {
	tmux    *exec.Cmd
	dir     string
	in      io.WriteCloser
	replies chan reply
	written chan struct{}
}

type reply struct {
	text   string
	failed bool
}

// NewTerminal opens an empty window. Its programs run in this folder, with this environment.
func NewTerminal(folder string, env []string, columns, rows int) (*Terminal, error) {
	dir, err := os.MkdirTemp("", "tmux")
	if err != nil {
		return nil, err
	}
	t := &Terminal{dir: dir, replies: make(chan reply, 1), written: make(chan struct{}, 1)}
	t.tmux = exec.Command("tmux", "-S", filepath.Join(dir, "socket"), "-f", os.DevNull, "-u", "-C", "new-session", "cat")
	t.tmux.Dir, t.tmux.Env = folder, append([]string{"LANG=C.UTF-8", "SHELL=/bin/sh"}, env...)
	out, noOutput := t.tmux.StdoutPipe()
	t.in, err = t.tmux.StdinPipe()
	if err := errors.Join(noOutput, err, t.tmux.Start()); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	go t.read(out)
	<-t.replies // that of new-session
	_, err = t.Tmux("set", "-g", "remain-on-exit", "on")
	_, unset := t.Tmux("set", "-g", "destroy-unattached", "on")
	return t, errors.Join(err, unset, t.Resize(columns, rows))
}

func (t *Terminal) read(out io.Reader) {
	defer close(t.replies)
	var text strings.Builder
	block := ""
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadString('\n')
		switch word, rest, _ := strings.Cut(line, " "); {
		case err != nil:
			return
		case block == "" && word == "%begin":
			block = rest
		case block == "" && len(t.written) == 0:
			t.written <- struct{}{}
		case block != "" && rest == block:
			t.replies <- reply{text.String(), word == "%error"}
			block = ""
			text.Reset()
		case block != "":
			text.WriteString(line)
		}
	}
}

// Tmux runs one of its commands.
func (t *Terminal) Tmux(words ...string) (string, error) {
	var line []string
	for _, word := range words {
		line = append(line, op.Quote(word))
	}
	_, err := fmt.Fprintln(t.in, strings.Join(line, " "))
	answer, open := <-t.replies
	if err == nil && (answer.failed || !open) {
		err = fmt.Errorf("tmux %s failed: %s", words[0], answer.text)
	}
	return answer.text, err
}

func (t *Terminal) do(words ...string) error {
	_, err := t.Tmux(words...)
	return err
}

// Run replaces what runs in the pane with a shell command.
func (t *Terminal) Run(command string) error { return t.do("respawn-pane", "-k", command) }

// Press sends keys by tmux's names, such as Enter or C-j. Any other word is typed.
func (t *Terminal) Press(keys ...string) error {
	return t.do(append([]string{"send-keys", "--"}, keys...)...)
}

// Resize changes the window.
func (t *Terminal) Resize(columns, rows int) error {
	return t.do("resize-window", "-x", fmt.Sprint(columns), "-y", fmt.Sprint(rows))
}

// Await returns the screen once it matches a pattern, or once it does not.
func (t *Terminal) Await(pattern string, matches bool, patience time.Duration) (string, error) {
	wanted, err := regexp.Compile("(?m)" + pattern)
	for deadline := time.After(patience); err == nil; {
		shown, err := t.Tmux("capture-pane", "-p")
		if err != nil || wanted.MatchString(shown) == matches {
			return shown, err
		}
		select {
		case <-t.written:
		case <-deadline:
			return shown, fmt.Errorf("want a match of %q to be %t, on this screen:\n%s", pattern, matches, shown)
		}
	}
	return "", err
}

// Close ends this tmux, which hangs up on what runs in it.
func (t *Terminal) Close() error {
	return errors.Join(t.in.Close(), t.tmux.Wait(), os.RemoveAll(t.dir))
}
