package rig

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
)

// SSHD is the machine's OpenSSH server.
const SSHD = "/usr/sbin/sshd"

// Server is a real sshd on loopback, with keys, a configuration and a user's home of its own. Its port is held here, and
// each connection gets an `sshd -i`, so that it can be cut off and brought back.
type Server struct {
	// User is the home folder of whoever logs in, and Home that of their Node.
	User, Home, Address string

	dir      string
	listener *net.TCPListener
	serving  sync.WaitGroup
	mu       sync.Mutex
	down     bool
	silent   bool
	open     []*net.TCPConn
}

// The client's configuration is lax about host keys, since Maia must be strict whatever it says.
const (
	serverConfig = `HostKey %[1]s/host
AuthorizedKeysFile %[1]s/key.pub
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
PrintLastLog no
SetEnv HOME=%[1]s/user GIT_CONFIG_NOSYSTEM=1
`
	clientConfig = `Host %[2]s
HostName 127.0.0.1
Port %[3]d
HostKeyAlias %[2]s
IdentityFile %[1]s/key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile %[1]s/known_hosts
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking no
`
)

// StartSSH starts one in dir/name. The ssh in dir/bin knows it by that name, and reads none of the machine's configuration.
func StartSSH(dir, name string) (*Server, error) {
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: filepath.Join(dir, name), User: filepath.Join(dir, name, "user"), Home: filepath.Join(dir, name, "user", ".maia")}
	if s.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err != nil {
		return nil, err
	}
	s.Address, err = s.listener.Addr().String(), os.MkdirAll(s.User, 0o700)
	for _, key := range []string{"host", "key"} {
		_, unmade := Output(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(s.dir, key)))
		err = errors.Join(err, unmade)
	}
	hostKey, unread := os.ReadFile(filepath.Join(s.dir, "host.pub"))
	for path, text := range map[string]string{
		"../bin/ssh": fmt.Sprintf("#!/bin/sh\nexec %s -F %s/config \"$@\"\n", ssh, dir), "../config": fmt.Sprintf("Include %s/*/ssh_config\n", dir),
		"sshd_config": fmt.Sprintf(serverConfig, s.dir), "ssh_config": fmt.Sprintf(clientConfig, s.dir, name, s.listener.Addr().(*net.TCPAddr).Port),
		"known_hosts": name + " " + string(hostKey), "user/.gitconfig": GitConfig, "user/.profile": "PATH=" + SystemPath + "\n",
	} {
		path = filepath.Join(s.dir, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700))
	}
	go s.accept()
	return s, errors.Join(err, unread)
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.AcceptTCP()
		if err != nil {
			return
		}
		s.mu.Lock()
		switch {
		case s.silent:
			go func() {
				_, _ = io.Copy(io.Discard, conn) // until its client gives up
				conn.Close()
			}()
		case s.down:
			conn.Close()
		default:
			s.open = append(s.open, conn)
			s.serving.Go(func() { s.serve(conn) })
		}
		s.mu.Unlock()
	}
}

func (s *Server) serve(conn *net.TCPConn) {
	defer conn.Close()
	socket, err := conn.File()
	if err != nil {
		return
	}
	defer socket.Close()
	argv := []string{SSHD, "-i", "-f", filepath.Join(s.dir, "sshd_config"), "-E", filepath.Join(s.dir, "log")}
	if os.Getuid() == 0 && runtime.GOOS == "linux" { // as root it wants /run/sshd, and the machine's /run is not ours to change
		argv = append([]string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs tmpfs /run && mkdir /run/sshd && exec "$@"`, "sh"}, argv...)
	}
	sshd := exec.Command(argv[0], argv[1:]...)
	sshd.Env, sshd.Stdin, sshd.Stdout = []string{"PATH=" + SystemPath}, socket, socket
	_ = sshd.Run() // its client reports a failure
}

// Connections is how many it has served.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.open)
}

// SetDown ends every connection and refuses new ones, or takes them again.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down, s.silent = down, false; down {
		for _, conn := range s.open {
			_, _ = conn.CloseWrite(), conn.CloseRead() // it may have ended
		}
		s.serving.Wait()
	}
}

// Silence ends every connection, and takes new ones without a word, until the next SetDown.
func (s *Server) Silence() {
	s.SetDown(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silent = true
}

// Close ends it, and its user's Node. maia is any that speaks that Node's protocol.
func (s *Server) Close(maia string) error {
	s.SetDown(true)
	stop := exec.Command(maia, "node", "stop", "--now")
	stop.Env = []string{"HOME=" + s.User, "PATH=" + SystemPath}
	_, err := Output(stop)
	return errors.Join(err, s.listener.Close())
}
