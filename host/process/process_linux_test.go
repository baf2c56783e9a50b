package process

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

func TestALackOfDescriptorsDoesNotPassForAnEndedProcess(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	self, err := Open(os.Getpid())
	check(err)
	defer self.Close()
	lowestFree, err := syscall.Dup(0)
	check(errors.Join(err, syscall.Close(lowestFree)))
	var usual syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	defer func() { check(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)) }()
	for spare := range 2 {
		check(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: uint64(lowestFree + spare), Max: usual.Max}))
		if _, err := Find(self.Identity); !errors.Is(err, syscall.EMFILE) {
			t.Errorf("with %d to spare, the error is %v", spare, err)
		}
	}
}
