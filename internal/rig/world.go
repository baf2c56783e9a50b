package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/testkit/model"
)

// World is a throw-away user: an empty environment, a home, one repository, and the scripted model.
type World struct {
	Dir   string
	Repo  string
	Home  home.Dir
	Env   []string
	Model *model.Server
	// User, when set, is who commands run as.
	User *syscall.Credential
	maia string
}

// NewWorld makes a repository of these files. maiaFolder holds the binary, and agentFolders the pinned agent CLIs.
func NewWorld(files map[string]string, maiaFolder string, agentFolders ...string) (*World, error) {
	dir, err := os.MkdirTemp("", "maia-")
	if err != nil {
		return nil, err
	}
	w := &World{Dir: dir, Repo: filepath.Join(dir, "shop"), Home: home.Dir(filepath.Join(dir, "home")), maia: filepath.Join(maiaFolder, "maia")}
	w.Env = []string{
		"HOME=" + filepath.Join(dir, "user"), "MAIA_HOME=" + string(w.Home), "GIT_CONFIG_NOSYSTEM=1", "TERM=" + os.Getenv("TERM"),
		"PATH=" + strings.Join(append(agentFolders, maiaFolder, SystemPath), ":"),
	}
	err = w.Write("user/.gitconfig", GitConfig)
	for name, content := range files {
		err = errors.Join(err, w.Write("shop/"+name, content))
	}
	if err == nil {
		_, err = Output(w.Command("/bin/sh", "-c", "git init -q && git add -A && git commit -qm Start"))
	}
	if err == nil {
		w.Model, err = model.Start()
	}
	return w, err
}

// Write makes a file within the world.
func (w *World) Write(name, content string) error {
	path := filepath.Join(w.Dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
}

// Command prepares a program to run in the repository.
func (w *World) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.Repo, w.Env, &syscall.SysProcAttr{Credential: w.User}
	return cmd
}

// Maia prepares a maia command.
func (w *World) Maia(args ...string) *exec.Cmd { return w.Command(w.maia, args...) }

// Client returns the operator's client.
func (w *World) Client() (*client.Client, error) { return client.Open(w.Home) }

// Close stops the Node and the model, and removes everything.
func (w *World) Close() error {
	_, err := Output(w.Maia("node", "stop", "--now"))
	return errors.Join(err, Races(string(w.Home)), w.Model.Close(), durable.RemoveAll(w.Dir))
}

// Output runs a command, and puts what it printed in its error.
func Output(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), err
}
