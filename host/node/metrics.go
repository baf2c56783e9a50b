package node

import (
	"context"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"syscall"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/resources"
	"github.com/maiaos/maia/sdk/op"
)

type number interface {
	~int | ~int64 | ~uint64 | ~float64
}

func gauge[N number](name, help string, value N) op.Metric {
	return op.Metric{Name: name, Help: help, Type: "gauge", Samples: []op.Sample{{Value: float64(value)}}}
}

func counter[N number](name, help string, value N) op.Metric {
	m := gauge(name, help, value)
	m.Type = "counter"
	return m
}

// metrics reads nothing that grows with the home's age.
func (n *node) metrics(ctx context.Context, _ admission.Principal, _ op.None) (op.Metrics, error) {
	stored, err := n.store.Read(ctx, func(tx *store.Tx) ([]op.Metric, error) {
		load := session.Load(tx)
		return []op.Metric{
			gauge("maia_slots", "Activations that may be live at once.", n.runner.Capacity.Slots),
			gauge("maia_activations", "Live activations.", load.Live),
			gauge("maia_activations_attached", "Live activations that the Node is connected to.", n.runner.Attached()),
			gauge("maia_turns_running", "Running turns.", load.Running),
			gauge("maia_turns_queued", "Turns that wait.", load.Queued),
			gauge("maia_requests_waiting", "Approvals and questions that wait for a person.", session.RequestsWaiting(tx)),
			counter("maia_sessions_total", "Sessions created in this home.", session.Created(tx)),
			counter("maia_receipts_total", "Receipts written in this home.", journal.ReceiptChain.Last(tx).Seq),
			counter("maia_events_total", "Events written in this home.", journal.EventChain.Last(tx).Seq),
		}, nil
	})
	info := gauge("maia_info", "The Node's version and tier.", 1)
	info.Samples[0].Labels = map[string]string{"version": Version(), "tier": string(n.machine.Tier())}
	return op.Metrics{Metrics: slices.Concat([]op.Metric{info}, stored, n.callMetrics(), n.machineMetrics())}, err
}

func (n *node) callMetrics() []op.Metric {
	calls := op.Metric{Name: "maia_calls_total", Help: "Calls answered since the Node started, by operation and by ok, cancelled or the error's code.", Type: "counter"}
	spent := op.Metric{Name: "maia_call_seconds_total", Help: "The time that those calls took, waiting included.", Type: "counter"}
	for _, tally := range n.registry.Tallies() {
		labels := map[string]string{"operation": tally.Operation, "code": string(tally.Code)}
		calls.Samples = append(calls.Samples, op.Sample{Labels: labels, Value: float64(tally.Calls)})
		spent.Samples = append(spent.Samples, op.Sample{Labels: labels, Value: tally.Time.Seconds()})
	}
	return []op.Metric{calls, spent}
}

// machineMetrics leaves out what cannot be measured here.
func (n *node) machineMetrics() []op.Metric {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	all := []op.Metric{
		gauge("process_start_time_seconds", "When the Node started, in Unix time.", n.started.Unix()),
		gauge("go_goroutines", "Goroutines.", runtime.NumGoroutine()),
		gauge("go_gc_heap_live_bytes", "Heap that the last collection found in use.", heap[0].Value.Uint64()),
	}
	var used syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &used) == nil {
		all = append(all, counter("process_cpu_seconds_total", "Processor time of the Node itself.", time.Duration(used.Utime.Nano()+used.Stime.Nano()).Seconds()))
	}
	if resident, err := resources.Resident(); err == nil {
		all = append(all, gauge("process_resident_memory_bytes", "Resident memory of the Node itself.", resident))
	}
	if open, err := os.ReadDir("/dev/fd"); err == nil {
		all = append(all, gauge("process_open_fds", "Open descriptors.", len(open)))
	}
	if database, err := os.Stat(n.machine.Home.Database()); err == nil {
		all = append(all, gauge("maia_database_bytes", "The database, without its log.", database.Size()))
	}
	if disk, err := resources.Disk(n.machine.Home.Work()); err == nil {
		all = append(all, gauge("maia_disk_available_bytes", "Free space where the worktrees are.", disk.Available))
	}
	return all
}
