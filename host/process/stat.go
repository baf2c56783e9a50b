package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// Places in what StatFields returns.
const (
	ParentField = 1
	TimesField  = 11
	startField  = 19
)

// StatFields returns the fields of /proc/PID/stat that follow the name, which may hold spaces and brackets.
func StatFields(pid int) ([]string, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ESRCH) {
		return nil, err // such as a lack of descriptors, which says nothing of the process
	}
	fields := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
	if len(fields) <= startField {
		return nil, ErrGone
	}
	return fields, nil
}
