package view

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Metrics is Prometheus's text format.
func Metrics(s *screen.Screen, all op.Metrics) {
	for _, m := range all.Metrics {
		s.Line(plain.F("# HELP %s %s", m.Name, m.Help))
		s.Line(plain.F("# TYPE %s %s", m.Name, m.Type))
		for _, sample := range m.Samples {
			var labels []string
			for _, name := range slices.Sorted(maps.Keys(sample.Labels)) {
				labels = append(labels, fmt.Sprintf("%s=%q", name, sample.Labels[name]))
			}
			s.Line(plain.F("%s%s %s", m.Name, when(len(labels) > 0, "{"+strings.Join(labels, ",")+"}"), strconv.FormatFloat(sample.Value, 'f', -1, 64)))
		}
	}
}
