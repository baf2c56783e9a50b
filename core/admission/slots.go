package admission

import (
	"slices"
	"time"
)

// Capacity is what the dispatcher has to give.
type Capacity struct {
	Slots     int
	IdleLimit time.Duration
	// Draining starts nothing, and unloads whatever is idle.
	Draining bool
	// Paused starts nothing, for now.
	Paused bool
}

// Slot is a live activation.
type Slot struct {
	Session   int64
	Working   bool // it has a running turn that does not merely wait for an answer
	Retiring  bool // it must not take another turn
	Unloading bool
	IdleSince time.Time
}

// Grants is one decision of the dispatcher. Each list holds Sessions.
type Grants struct {
	Launch []int64 // take a free slot, and start the next turn
	Start  []int64 // start the next turn in the slot that it has
	Unload []int64
	// Revisit is when an idle activation will reach its limit. It is zero when none will.
	Revisit time.Time
}

// Earlier returns the first of two deadlines. The zero time is no deadline.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Grant finds slots for the Sessions that the scheduler has chosen, which waiting holds in their order.
// slots is in the order that idle ones are best unloaded in.
func Grant(capacity Capacity, slots []Slot, waiting []int64, now time.Time) Grants {
	var grants Grants
	var idle []Slot
	leaving := map[int64]bool{}
	unload := func(session int64) {
		grants.Unload = append(grants.Unload, session)
		leaving[session] = true
	}
	for _, slot := range slots {
		switch {
		case slot.Unloading:
			leaving[slot.Session] = true
		case slot.Working:
		case slot.Retiring || capacity.Draining:
			unload(slot.Session)
		default:
			idle = append(idle, slot)
		}
	}
	if capacity.Draining {
		return grants
	}

	if capacity.Paused {
		waiting = nil
	}

	// Each waiting Session claims a slot, free now or free soon, so that no later one can pass it.
	free := capacity.Slots - len(slots)
	unclaimed := free + len(leaving)
	for i, session := range waiting {
		if own := slices.IndexFunc(idle, func(s Slot) bool { return s.Session == session }); own >= 0 {
			grants.Start = append(grants.Start, session)
			idle = slices.Delete(idle, own, own+1)
			continue
		}
		if unclaimed <= 0 {
			if len(idle) == 0 {
				break
			}
			victim := max(0, slices.IndexFunc(idle, func(s Slot) bool { return !slices.Contains(waiting[i:], s.Session) }))
			unload(idle[victim].Session)
			idle = slices.Delete(idle, victim, victim+1)
			unclaimed++
		}
		unclaimed--
		if free > 0 && !leaving[session] {
			grants.Launch = append(grants.Launch, session)
			free--
		}
	}

	for _, slot := range idle {
		surplus := len(slots)-len(leaving) > capacity.Slots // a parent has had its slot back
		if deadline := slot.IdleSince.Add(capacity.IdleLimit); surplus || !deadline.After(now) {
			unload(slot.Session)
		} else {
			grants.Revisit = Earlier(grants.Revisit, deadline)
		}
	}
	return grants
}
