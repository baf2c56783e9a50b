package view

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Resources shows the machine, and then each live Session.
func Resources(s *screen.Screen, r op.Resources) {
	host := []op.Detail{fact("Cores", strconv.Itoa(r.Cores))}
	if load := r.LoadAverage; len(load) == 3 {
		host = append(host, fact("Load", fmt.Sprintf("%.2f, %.2f, %.2f", load[0], load[1], load[2])))
	}
	if r.Memory != nil {
		host = append(host, fact("Memory", room(*r.Memory)))
	}
	for _, disk := range r.Disks {
		host = append(host, fact("Disk", room(disk.Space)+" for "+disk.Path))
	}
	facts(s, "", append(host, fact("Slots", fmt.Sprintf("%d of %d free", r.FreeSlots, r.Slots)))...)
	s.Line()
	heading := []string{"ID", "PROCESSES", "CPU", "MEMORY", "TITLE"}
	list(s, op.Page[op.SessionResources]{Items: r.Sessions}, "No Session is loaded.", heading, func(session op.SessionResources) row {
		cells := row{bold.Of(Short(session.ID)), {}, {}, {}, plain.Of(uncontained(session.Containment) + session.Title)}
		if use := session.Use; use != nil {
			cells[1], cells[2], cells[3] = plain.F("%d", use.Processes), plain.F("%.1fs", use.CPUSeconds), plain.Of(humanize.IBytes(use.MemoryBytes))
		}
		return cells
	})
	for _, absent := range r.Absent {
		s.Line(dim.F("Not measured, %s: %s", absent.Label, absent.Value))
	}
}

func room(space op.Space) string {
	return humanize.IBytes(space.Available) + " of " + humanize.IBytes(space.Total) + " available"
}
