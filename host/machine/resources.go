package machine

import (
	"cmp"
	"runtime"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/resources"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Resources measures the machine, and the Sessions that are loaded on it.
func (l *Local) Resources(loaded []session.Loaded) op.Resources {
	r := op.Resources{Cores: runtime.NumCPU()}
	measured := func(what string, err error) bool {
		if err != nil {
			r.Absent = append(r.Absent, op.Detail{Label: what, Value: err.Error()})
		}
		return err == nil
	}
	var err error
	r.LoadAverage, err = resources.LoadAverage()
	measured("load_average", err)
	r.Memory, err = resources.Memory()
	measured("memory", err)
	for _, folder := range []string{l.Home.State(), l.Home.Work()} {
		if disk, err := resources.Disk(folder); measured("disk of "+folder, err) {
			r.Disks = append(r.Disks, disk)
		}
	}

	table, tableErr := resources.Processes()
	for _, s := range loaded {
		entry := op.SessionResources{ID: s.ID, Title: s.Title, Containment: s.Containment}
		if h, err := wire.Unmarshal[Handle](s.Handle); measured("use of "+s.ID, cmp.Or(tableErr, err)) && h.Cell.Tier != "" { // or it is on another machine
			entry.Use, err = table.Tree(h.Cell.First)
			measured("use of "+s.ID, err)
		}
		r.Sessions = append(r.Sessions, entry)
	}
	return r
}
