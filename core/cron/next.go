package cron

import "time"

// Firing is one time on a schedule.
type Firing struct {
	At time.Time
	// Missing means that the clocks jumped over its local time. At is then the second before the jump.
	Missing bool
}

// searchYears is more than the longest wait for a date to fall on a weekday.
const searchYears = 50

// Next returns the first firing after a time. A local time that comes twice fires the first time.
func (s Schedule) Next(after time.Time) Firing {
	for wall := wallOf(after.In(s.zone)).Truncate(time.Minute); ; {
		if wall = s.nextWall(wall); wall.IsZero() {
			return Firing{}
		} else if firing := s.resolve(wall); firing.At.After(after) {
			return firing
		}
	}
}

// Upcoming lists the next times at which it really fires.
func (s Schedule) Upcoming(after time.Time, count int) (times []time.Time) {
	for firing := s.Next(after); len(times) < count && !firing.At.IsZero(); firing = s.Next(firing.At) {
		if !firing.Missing {
			times = append(times, firing.At)
		}
	}
	return times
}

// wallOf returns what a clock shows, as a time in UTC, where no hour is missing or repeated.
func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

func (s Schedule) nextWall(after time.Time) time.Time {
	has := func(set uint64, value int) bool { return set>>value&1 == 1 }
	for wall := after.Add(time.Minute); wall.Year() < after.Year()+searchYears; {
		day, weekday := has(s.days, wall.Day()), has(s.weekdays, int(wall.Weekday()))
		onDay := day && weekday || s.eitherDay && (day || weekday)
		switch {
		case !has(s.months, int(wall.Month())) || !onDay:
			wall = wall.Truncate(24 * time.Hour).Add(24 * time.Hour)
		case !has(s.hours, wall.Hour()):
			wall = wall.Truncate(time.Hour).Add(time.Hour)
		case !has(s.minutes, wall.Minute()):
			wall = wall.Add(time.Minute)
		default:
			return wall
		}
	}
	return time.Time{}
}

// resolve tries the zone's offset before any change near a local time, and then the one after it.
func (s Schedule) resolve(wall time.Time) Firing {
	var at time.Time
	for _, side := range []time.Duration{-36 * time.Hour, 36 * time.Hour} {
		_, offset := wall.Add(side).In(s.zone).Zone()
		if at = wall.Add(-time.Duration(offset) * time.Second).In(s.zone); wallOf(at).Equal(wall) {
			return Firing{At: at}
		}
	}
	_, jump := at.ZoneBounds()
	return Firing{jump.Add(-time.Second), true}
}
