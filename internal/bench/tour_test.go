package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheTourTimesEveryCommand(t *testing.T) {
	elsewhere := map[string]string{
		"maia worker":           "the measurement of workers starts it",
		"maia connection login": "it waits for a person and the vendor",
		"maia node service":     "it waits for systemd or launchd",
	}
	var timed []string
	for line := range strings.Lines(tour) {
		if match := timedLine.FindStringSubmatch(line); match != nil {
			timed = append(timed, match[1]+" ")
		}
	}
	reference, err := os.ReadFile("../../docs/reference.md")
	commands := regexp.MustCompile("(?m)^### `(maia(?: [a-z]+)+)").FindAllSubmatch(reference, -1)
	if len(commands) == 0 {
		t.Fatal("the reference lists no command", err)
	}
	for _, match := range commands {
		command := string(match[1])
		if elsewhere[command] == "" && !slices.ContainsFunc(timed, func(line string) bool { return strings.HasPrefix(line, command+" ") }) {
			t.Errorf("tour.sh does not time `%s`", command)
		}
	}
}
