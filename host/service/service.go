// Package service has the user's own service manager start the Node: systemd on Linux, and launchd on macOS.
package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

// Service is the Node of one home, as its manager knows it.
type Service struct {
	Name string `json:"name"`
	File string `json:"file"`
	home home.Dir
}

const darwin = runtime.GOOS == "darwin"

// Of returns a home's. Any but the default home has a digest of its path in the name.
func Of(dir home.Dir) Service {
	user, _ := os.UserHomeDir()     // without one, the file cannot be written
	config, _ := os.UserConfigDir() // likewise
	s := Service{Name: "maia", home: dir}
	if string(dir) != filepath.Join(user, ".maia") {
		s.Name += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(dir)))
	}
	s.File = filepath.Join(config, "systemd", "user", s.Name+".service")
	if darwin {
		s.File = filepath.Join(user, "Library", "LaunchAgents", s.Name+".plist")
	}
	return s
}

// Installed reports whether the manager has it.
func (s Service) Installed() bool {
	_, err := os.Stat(s.File)
	return err == nil
}

// passed are the variables that the Node takes from the shell that installs it.
var passed = []string{"PATH", "LANG", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"}

// Install writes the file, and has the Node start at each boot. It does not start it now.
func (s Service) Install(ctx context.Context, program, log string) error {
	env := []string{"MAIA_HOME=" + string(s.home)}
	for _, name := range passed {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	isNew := !s.Installed()
	argv, text := []string{program, "node", "start", "--foreground", "--service"}, unit
	if darwin {
		text = plist
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(s.File), 0o755), durable.WriteFile(s.File, []byte(text(s.Name, argv, env, log)))); err != nil {
		return op.Errorf(op.Failed, "cannot write %s: %v", s.File, err).Next("make its folder writable")
	} else if darwin {
		return nil
	}
	// Without lingering, the manager and all under it end at a logout, and nothing starts before a login.
	err := manage(ctx, []string{"loginctl", "enable-linger"}, systemctl("daemon-reload"), systemctl("enable", s.Name))
	if err != nil && isNew {
		_ = os.Remove(s.File) // it is not installed
	}
	return err
}

// Start has the manager start the Node.
func (s Service) Start(ctx context.Context) error {
	if !darwin {
		return manage(ctx, systemctl("start", s.Name))
	}
	_ = manage(ctx, []string{"launchctl", "bootstrap", domain(), s.File}) // it may be loaded already
	return manage(ctx, []string{"launchctl", "kickstart", domain() + "/" + s.Name})
}

// Uninstall ends the Node, and not its turns, and removes the file.
func (s Service) Uninstall(ctx context.Context) error {
	if !s.Installed() {
		return op.Errorf(op.NotFound, "there is no service at %s", s.File).Next("install one with `maia node service install`")
	} else if darwin {
		_ = manage(ctx, []string{"launchctl", "bootout", domain() + "/" + s.Name}) // it may not be loaded
		return os.Remove(s.File)
	} else if err := manage(ctx, systemctl("disable", "--now", s.Name)); err != nil {
		return err
	}
	return cmp.Or(os.Remove(s.File), manage(ctx, systemctl("daemon-reload")))
}

// domain is the user's own, which outlasts a logout. The agents of a gui domain end with it.
func domain() string { return "user/" + strconv.Itoa(os.Getuid()) }

func systemctl(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }

func manage(ctx context.Context, commands ...[]string) error {
	for _, argv := range commands {
		if output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
			return op.Errorf(op.Unavailable, "`%s` failed: %v %s", strings.Join(argv, " "), err, bytes.TrimSpace(output)).
				Next("run this in a login session of your own, or have another manager run `maia node start --foreground --service`")
		}
	}
	return nil
}
