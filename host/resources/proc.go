package resources

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/maiaos/maia/host/process"
	"github.com/maiaos/maia/sdk/op"
)

// ticksPerSecond is what Linux shows to programs on every architecture, whatever its own clock does.
const ticksPerSecond = 100

// LoadAverage returns the load over 1, 5 and 15 minutes.
func LoadAverage() ([]float64, error) {
	text, err := os.ReadFile("/proc/loadavg")
	load := make([]float64, 3)
	if err == nil {
		_, err = fmt.Sscan(string(text), &load[0], &load[1], &load[2])
	}
	if err != nil {
		return nil, err
	}
	return load, nil
}

// Memory returns the machine's.
func Memory() (*op.Space, error) {
	total, totalErr := sizeIn("/proc/meminfo", "MemTotal")
	available, availableErr := sizeIn("/proc/meminfo", "MemAvailable")
	if totalErr != nil || availableErr != nil {
		return nil, cmp.Or(totalErr, availableErr)
	}
	return &op.Space{Total: total, Available: available}, nil
}

// Resident returns this process's memory.
func Resident() (uint64, error) { return sizeIn("/proc/self/status", "VmRSS") }

func sizeIn(file, field string) (bytes uint64, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut("\n"+string(text), "\n"+field+":")
	if _, err := fmt.Sscan(rest, &bytes); err != nil {
		return 0, fmt.Errorf("%s has no %s", file, field)
	}
	return bytes << 10, nil
}

// Table is one look at every process.
type Table struct {
	children map[int][]int
	ticks    map[int]uint64
}

// Processes reads the table.
func Processes() (Table, error) {
	table := Table{map[int][]int{}, map[int]uint64{}}
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		fields, gone := process.StatFields(pid)
		if gone != nil {
			continue
		}
		parent, _ := strconv.Atoi(fields[process.ParentField])
		table.children[parent] = append(table.children[parent], pid)
		for _, field := range fields[process.TimesField:][:4] { // its own, and those of the children that it has reaped
			ticks, _ := strconv.ParseUint(field, 10, 64)
			table.ticks[pid] += ticks
		}
	}
	return table, err
}

// Tree sums a process and all below it.
func (t Table) Tree(first process.Identity) (*op.ProcessUse, error) {
	alive, err := process.Find(first)
	if err != nil {
		return nil, err
	}
	alive.Close()
	use := new(op.ProcessUse)
	for pending := []int{first.PID}; len(pending) > 0; pending = append(pending[1:], t.children[pending[0]]...) {
		size, err := sizeIn(fmt.Sprintf("/proc/%d/smaps_rollup", pending[0]), "Pss")
		if errors.Is(err, os.ErrPermission) { // a sum without it would be wrong
			return nil, err
		}
		use.Processes++
		use.MemoryBytes += size // one that has ended meanwhile holds none
		use.CPUSeconds += float64(t.ticks[pending[0]]) / ticksPerSecond
	}
	return use, nil
}
