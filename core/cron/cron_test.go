package cron

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// The oracle walks a year minute by minute, and asks plain Go whether each local time matches.
func TestAYearAgainstAnOracle(t *testing.T) {
	rules := map[string]func(time.Time) bool{
		"30 2 * * *":        func(t time.Time) bool { return t.Minute() == 30 && t.Hour() == 2 },
		"*/15 0-3 * * *":    func(t time.Time) bool { return t.Minute()%15 == 0 && t.Hour() <= 3 },
		"@daily":            func(t time.Time) bool { return t.Minute() == 0 && t.Hour() == 0 },
		" 0  8 * * mon-FRI": func(t time.Time) bool { return t.Minute() == 0 && t.Hour() == 8 && t.Weekday()%6 != 0 },
		"45 1,23 * * 6-7":   func(t time.Time) bool { return t.Minute() == 45 && t.Hour()%22 == 1 && t.Weekday()%6 == 0 },
		"0 2 13 mar-oct 7": func(t time.Time) bool {
			return t.Minute() == 0 && t.Hour() == 2 && t.Month() >= 3 && t.Month() <= 10 && (t.Day() == 13 || t.Weekday() == 0)
		},
	}
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	end, missing := start.AddDate(1, 0, 0), 0
	for _, name := range []string{
		"UTC", "Europe/Paris", "Europe/Dublin", "America/New_York", "America/Santiago", "America/Havana",
		"Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Chatham", "Africa/Casablanca",
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for line, matches := range rules {
			var want, got []int64
			shown := map[string]bool{}
			for at := start.Add(time.Minute); at.Before(end); at = at.Add(time.Minute) {
				if local := at.In(zone); matches(local) && !shown[local.Format(time.DateTime)] {
					want, shown[local.Format(time.DateTime)] = append(want, at.Unix()), true
				}
			}
			s, err := Parse(line, strings.ToLower(name))
			if err != nil {
				t.Fatal(err)
			}
			for firing := s.Next(start); firing.At.Before(end); firing = s.Next(firing.At) {
				if firing.Missing {
					missing++
				} else {
					got = append(got, firing.At.Unix())
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q in %s fires %d times, and the oracle %d, or at other times", line, name, len(got), len(want))
			}
		}
	}
	if missing < 10 {
		t.Errorf("only %d times were missing", missing)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for line, cause := range map[string]string{
		"0 0 8 * * *": "six fields", "0 0 30 feb *": "never comes", "60 * * * *": "minute", "* * * * 8": "weekday", "* * 5-1 * *": "day of the month",
		"*/0 * * * *": "minute", "@reboot": "five fields", "": "five fields", "TZ=UTC 0 8 * * *": "time zone", "* * * ja *": "month", "1, * * * *": "minute",
	} {
		if _, err := Parse(line, "UTC"); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v", line, err)
		}
	}
	if _, err := Parse("@daily", "../etc/passwd"); !op.Is(err, op.Invalid) {
		t.Errorf("a path passed for a zone: %v", err)
	}
}
