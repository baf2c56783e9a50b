package process

import (
	"fmt"
	"os"
	"strings"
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
	fields := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
	if err != nil || len(fields) <= startField {
		return nil, ErrGone
	}
	return fields, nil
}
