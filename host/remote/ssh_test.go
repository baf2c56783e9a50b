package remote

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Any words pass through the shell that sshd starts, and then through a login shell, as they are.
func TestWordsStayWords(t *testing.T) {
	dir := t.TempDir()
	pieces := rapid.SampledFrom([]string{"'", `"`, `\`, "$(touch made)", "`", "\n", " ", "*", "~", "!", "#", ";", "=", "-", "%", "{a,b}", "é", "a"})
	words := rapid.SliceOfN(rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(parts []string) string { return strings.Join(parts, "") }), 1, 4)
	// This stands for the login shell, without the machine's own profile.
	login := filepath.Join(dir, "login")
	if err := os.WriteFile(login, []byte("#!/bin/sh\nshift\nexec /bin/sh \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for seed := range 50 {
		want := words.Example(seed)
		shell := exec.Command("/bin/sh", "-c", loggedIn(shellLine(append([]string{"printf", `%s\0`}, want...)...)))
		shell.Dir, shell.Env = dir, []string{"SHELL=" + login, "PATH=/usr/bin:/bin"}
		if got, err := shell.Output(); err != nil || string(got) != strings.Join(want, "\x00")+"\x00" {
			t.Errorf("%q came out as %q: %v", want, got, err)
		}
	}
}

func TestTheSharedSocketIsPrivate(t *testing.T) {
	base, err := os.MkdirTemp("/tmp", "maia")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(base)
	t.Setenv("XDG_RUNTIME_DIR", base)
	dir := filepath.Dir(new(Host).controlPath())
	if filepath.Dir(dir) != base {
		t.Fatalf("the socket is in %s", dir)
	}
	if err := os.Chmod(dir, 0o777); err != nil || new(Host).controlPath() != "none" {
		t.Errorf("a folder that others can write gives %s (%v)", new(Host).controlPath(), err)
	}
}

func TestAProgramsPathIsNoVariable(t *testing.T) {
	host := Host{Home: "/a home", Program: filepath.Join(t.TempDir(), "env=test")}
	if err := os.WriteFile(host.Program, []byte("#!/bin/sh\nprintenv \"$1\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got, err := exec.Command("/bin/sh", "-c", host.maia("MAIA_HOME")).Output(); err != nil || string(got) != host.Home+"\n" {
		t.Errorf("the program printed %q: %v", got, err)
	}
}
