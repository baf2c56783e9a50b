package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/maiaos/maia/sdk/socket"
)

// A listener stays in the network namespace that made it. So a helper makes them inside, passes them out, and becomes
// the command. Its connection stays open in the sandbox's first process, and tells the opener when that has ended.

const (
	helperInside = "/run/maia/helper"
	socketInside = "/run/maia/exits"
)

func helperArgv(program, socket string, doors []door) []string {
	var ports []string
	for _, d := range doors {
		ports = append(ports, strconv.Itoa(*d.port))
	}
	return []string{program, helperArg, socket, strings.Join(ports, ",")}
}

// becomeCommand returns only when it has failed.
func becomeCommand(socket, ports string, argv []string) error {
	if err := passListeners(socket, strings.Split(ports, ",")); err != nil {
		return err
	}
	return syscall.Exec(argv[0], argv, os.Environ())
}

func passListeners(path string, ports []string) error {
	var descriptors []int
	for _, number := range ports {
		port, err := strconv.Atoi(number)
		if err != nil {
			return err
		}
		listener, err := listenOnLoopback(port)
		if err != nil {
			return fmt.Errorf("listening on port %d: %w", port, err)
		}
		descriptors = append(descriptors, listener)
	}
	conn, err := socket.Dial(context.Background(), path)
	if err != nil {
		return fmt.Errorf("its exits are closed: %w", err)
	}
	defer conn.Close()
	file, err := conn.(*net.UnixConn).File()
	if err != nil {
		return err
	}
	defer file.Close()
	inherited, err := unix.Dup(int(file.Fd()))
	if err != nil {
		return err
	}
	return unix.Sendmsg(inherited, []byte{0}, unix.UnixRights(descriptors...), nil, 0)
}

func listenOnLoopback(port int) (int, error) {
	listener, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err := unix.Bind(listener, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return 0, err
	}
	return listener, unix.Listen(listener, unix.SOMAXCONN)
}

// awaitListeners serves the doors of every helper that calls. It returns the helper's program, and where it calls.
func (b *Box) awaitListeners(doors []door) (program, path string, err error) {
	if !canHelp.Load() {
		return "", "", errors.New("a sandbox with exits needs a call of sandbox.Enter at the start of main or TestMain")
	}
	if program, err = os.Executable(); err != nil {
		return "", "", err
	}
	if b.folder, err = os.MkdirTemp("", "maia-exits"); err != nil {
		return "", "", err
	}
	path = filepath.Join(b.folder, "socket")
	listener, err := socket.Listen(path)
	if err != nil {
		return "", "", err
	}
	go acceptUntil(b.open, listener, func(helper net.Conn) {
		running, ended := context.WithCancel(b.open)
		defer ended()
		for i, file := range receiveFiles(helper.(*net.UnixConn), len(doors)) {
			if inside, err := net.FileListener(file); err == nil && i < len(doors) {
				go doors[i].serveUntil(running, inside)
			} else if err == nil {
				inside.Close()
			}
			file.Close()
		}
		_, _ = io.Copy(io.Discard, helper) // however it ends, the sandbox has
	})
	return program, path, nil
}

// receiveFiles returns what it can. A command may call too, and gains only the exits that it has.
func receiveFiles(conn *net.UnixConn, count int) (files []*os.File) {
	control := make([]byte, unix.CmsgSpace(4*count))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size])
	for _, message := range messages {
		descriptors, _ := unix.ParseUnixRights(&message)
		for _, descriptor := range descriptors {
			files = append(files, os.NewFile(uintptr(descriptor), "listener"))
		}
	}
	return files
}
