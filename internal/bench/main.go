// Bench measures Maia beside its references, in one run, through the interfaces that users call.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/sandbox"
)

// bench is what every measurement needs. A measurement that cannot go on panics, so that its deferred clean-ups run.
type bench struct {
	rig.Binaries
	ctx   context.Context
	tools string
}

var measurements = []struct {
	name string
	run  func(bench)
}{
	{"list", bench.list}, {"start", bench.start}, {"commands", bench.commands}, {"turns", bench.turns}, {"deltas", bench.deltas},
	{"memory", bench.memory}, {"adopt", bench.adopt}, {"gate", bench.gate}, {"ingest", bench.ingest},
	{"message", bench.message}, {"await", bench.awaitChildren}, {"plan", bench.plan}, {"schedule", bench.schedule}, {"routines", bench.routines},
	{"idle", bench.idleRoutines}, {"webhooks", bench.webhooks}, {"workers", bench.workers},
	{"bridge", bench.bridge},
	{"large", bench.large}, {"repository", bench.largeRepository}, {"cockpit", bench.cockpit},
	{"dashboard", bench.dashboard},
}

func main() {
	sandbox.Enter()
	log.SetFlags(0)
	b := bench{ctx: context.Background(), tools: must(filepath.Abs(".tools"))}
	wanted := map[string]bool{}
	for _, name := range os.Args[1:] {
		wanted[name] = true
	}
	var chosen []func(bench)
	var names []string
	for _, m := range measurements {
		if names = append(names, m.name); len(os.Args) == 1 || wanted[m.name] {
			chosen = append(chosen, m.run)
		}
		delete(wanted, m.name)
	}
	if len(wanted) > 0 {
		log.Fatalf("there is no measurement %v; choose from %v", slices.Sorted(maps.Keys(wanted)), names)
	}
	b.Binaries = must(rig.Build(filepath.Join(b.tools, "maia")))
	fmt.Printf("%s/%s, %d cores, %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	fmt.Println("| Figure | Maia | Reference | Ratio | Goal | Met |\n|---|---|---|---|---|---|")
	for _, run := range chosen {
		run(b)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
