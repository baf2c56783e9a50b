// Package cron reads five-field schedules, and says when they fire in a time zone.
package cron

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata"

	"github.com/maiaos/maia/sdk/op"
)

// a machine may have no zone data of its own

// Schedule is a cron line in a zone. Each set has a bit for every value that matches.
type Schedule struct {
	minutes, hours, days, months, weekdays uint64
	// eitherDay means that the day of the month and the weekday are both restricted, so one of them is enough.
	eitherDay bool
	zone      *time.Location
}

type field struct {
	name        string
	least, most int
	// names are for the values from least on.
	names string
}

var fields = [5]field{
	{"minute", 0, 59, ""}, {"hour", 0, 23, ""}, {"day of the month", 1, 31, ""},
	{"month", 1, 12, "january february march april may june july august september october november december"},
	{"weekday", 0, 7, "sunday monday tuesday wednesday thursday friday saturday"},
}

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

const form = "write minute, hour, day of the month, month and weekday, as in '0 8 * * mon-fri'; or @hourly, @daily, @weekly, @monthly or @yearly"

// Parse reads a line. With no zone it is in the machine's own.
func Parse(line, zone string) (s Schedule, err error) {
	line = strings.ToLower(strings.TrimSpace(line))
	words := strings.Fields(cmp.Or(shorthands[line], line))
	switch {
	case len(words) > 0 && strings.Contains(words[0], "tz="):
		return s, op.Errorf(op.Invalid, "the cron line names a time zone").Next("give that as the timezone")
	case len(words) == 6:
		return s, op.Errorf(op.Invalid, "the cron line has six fields, and there is none for seconds, years or a command").Next(form)
	case len(words) != len(fields):
		return s, op.Errorf(op.Invalid, "the cron line %.80q does not have five fields", line).Next(form)
	}
	for i, set := range []*uint64{&s.minutes, &s.hours, &s.days, &s.months, &s.weekdays} {
		if *set, err = fields[i].parse(words[i]); err != nil {
			return s, err
		}
	}
	s.weekdays |= s.weekdays >> 7
	s.eitherDay = !strings.ContainsAny(words[2][:1]+words[4][:1], "*?")
	if s.zone, err = loadZone(strings.TrimSpace(zone)); err != nil {
		return s, err
	}
	if s.nextWall(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return s, op.Errorf(op.Invalid, "the cron line %.80q names a date that never comes", line).Next("correct the day or the month")
	}
	return s, nil
}

func (f field) parse(text string) (set uint64, err error) {
	for part := range strings.SplitSeq(text, ",") {
		span, stepText, stepped := strings.Cut(part, "/")
		fromText, toText, ranged := strings.Cut(span, "-")
		from, to := f.value(fromText), f.value(toText)
		step, unread := strconv.Atoi(stepText)
		switch {
		case span == "*" || span == "?":
			from, to = f.least, f.most
		case !ranged && stepped:
			to = f.most
		case !ranged:
			to = from
		case f.most == 7 && to == 0 && from > 0: // fri-sun
			to = 7
		}
		if !stepped {
			step, unread = 1, nil
		}
		if from < f.least || to > f.most || from > to || unread != nil || step < 1 || step > f.most+1 {
			return 0, op.Errorf(op.Invalid, "the cron line's %s cannot be %.40q", f.name, part).
				Next("give values from %d to %d, as in 5, 1-5, 1,3 or */2", f.least, f.most)
		}
		for value := from; value <= to; value += step {
			set |= 1 << value
		}
	}
	return set, nil
}

// value is -1 for what is no number and no name.
func (f field) value(text string) int {
	if i := slices.IndexFunc(strings.Fields(f.names), func(name string) bool { return len(text) >= 3 && strings.HasPrefix(name, text) }); i >= 0 {
		return f.least + i
	} else if number, err := strconv.ParseUint(text, 10, 8); err == nil {
		return int(number)
	}
	return -1
}

// zones keeps each zone that was read, by the name that it was asked for under.
var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	if known, found := zones.Load(name); found {
		return known.(*time.Location), nil
	}
	titled := regexp.MustCompile(`[a-z]+`).ReplaceAllStringFunc(strings.ToLower(name), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
	for _, spelling := range []string{cmp.Or(name, "Local"), titled, strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			zones.Store(name, zone)
			return zone, nil
		}
	}
	return nil, op.Errorf(op.Invalid, "there is no time zone %.80q", name).Next("give an IANA name with its own capitals, as in Europe/Paris or UTC")
}
