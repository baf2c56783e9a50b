package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/internal/rig"
)

// goal is a bound on Maia's figure divided by the reference's.
type goal struct {
	bound   float64
	atLeast bool
}

func atMost(bound float64) goal  { return goal{bound, false} }
func atLeast(bound float64) goal { return goal{bound, true} }

func report(figure, unit string, maia float64, reference string, theirs float64, g goal) {
	ratio, sign, met := maia/theirs, "≤", "no"
	if g.atLeast {
		sign = "≥"
	}
	if ratio == g.bound || ratio > g.bound == g.atLeast {
		met = "yes"
	}
	fmt.Printf("| %s | %s %s | %s: %s %s | %s | %s %s | %s |\n",
		figure, digits(maia), unit, reference, digits(theirs), unit, digits(ratio), sign, digits(g.bound), met)
}

// reportRatio prints a comparison that has no goal.
func reportRatio(figure, unit string, maia float64, reference string, theirs float64) {
	fmt.Printf("| %s | %s %s | %s: %s %s | %s | | |\n", figure, digits(maia), unit, reference, digits(theirs), unit, digits(maia/theirs))
}

// reportCost prints a figure that has no goal.
func reportCost(figure, unit string, cost float64) {
	fmt.Printf("| %s | %s | | | | |\n", figure, strings.TrimSpace(digits(cost)+" "+unit))
}

func digits(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func timed(act func()) float64 {
	began := time.Now()
	act()
	return milliseconds(time.Since(began))
}

func percentile(samples []float64, p int) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100]
}

// medians takes turns between the contenders, so that a change in the machine's load falls on all alike.
// Each returns its own time, and so can leave out its set-up. The first round only warms them up.
func medians(rounds int, contenders ...func() float64) []float64 {
	samples := make([][]float64, len(contenders))
	for round := range rounds + 1 {
		for i, contender := range contenders {
			if took := contender(); round > 0 {
				samples[i] = append(samples[i], took)
			}
		}
	}
	result := make([]float64, len(contenders))
	for i := range samples {
		result[i] = percentile(samples[i], 50)
	}
	return result
}

func timedCommand(prepare func() *exec.Cmd) func() float64 {
	return func() float64 {
		cmd := prepare()
		return timed(func() { must(rig.Output(cmd)) })
	}
}

// procField sums a numeric field over the files in /proc/PID that match a pattern.
func procField(pid int, pattern, field string) (sum float64) {
	for _, file := range must(filepath.Glob(fmt.Sprintf("/proc/%d/%s", pid, pattern))) {
		text, _ := os.ReadFile(file) // a thread may have ended
		if _, rest, found := strings.Cut(string(text), "\n"+field+":"); found {
			sum += must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
		}
	}
	return sum
}

func mebibytes(pid int, field string) float64 { return procField(pid, "smaps_rollup", field) / 1024 }
