package nomad

import (
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/maiaos/maia/sdk/op"
)

func TestConstraintsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"meta.gpu = yes": "${meta.gpu}|=|yes", " meta.gpu=yes ": "${meta.gpu}|=|yes", "${node.class} == big iron": "${node.class}|=|big iron",
		"attr.cpu.numcores>=8": "${attr.cpu.numcores}|>=|8", "attr.os.name  regexp  ^deb": "${attr.os.name}|regexp|^deb", "meta.gpu is_set": "${meta.gpu}|is_set|",
		"gpu = yes": "", "meta.gpu": "", "meta.gpu =": "", "meta.gpu has one": "", "meta.gpu is_set yes": "",
	} {
		var got string
		if c, err := parseConstraint(text); err == nil {
			got = c.LTarget + "|" + c.Operand + "|" + c.RTarget
		}
		if got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestOnlyASeenExitIsAnEnd(t *testing.T) {
	for _, c := range []struct {
		status, message string
		want            op.WorkerState
	}{
		{"running", "", op.WorkerStarted}, {"complete", "", op.WorkerEnded}, {"failed", "OOM Killed", op.WorkerEnded},
		{"failed", "executor: error waiting on process: EOF", op.WorkerLost}, {"unknown", "", op.WorkerLost}, {"lost", "", op.WorkerLost},
	} {
		tasks := map[string]*api.TaskState{taskName: {Events: []*api.TaskEvent{{Type: api.TaskTerminated, Message: c.message}}}}
		if got := stateOf(&api.AllocationListStub{ClientStatus: c.status, TaskStates: tasks}).State; got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}
