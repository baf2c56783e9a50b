package op

import "cmp"

// LocalPlacement is the Node's own machine.
const LocalPlacement = "local"

// EnrolmentVariable is where `maia worker` finds its PlacementOrder's Enrolment.
const EnrolmentVariable = "MAIA_ENROLMENT"

// Needs is what an Agent asks of the machine that a placement finds for it.
type Needs struct {
	Megahertz  int      `json:"megahertz,omitzero" jsonschema:"the processor time that a placement reserves for it"`
	Mebibytes  int      `json:"mebibytes,omitzero" jsonschema:"the memory that a placement reserves for it"`
	Constraint []string `json:"constraint,omitzero" jsonschema:"what its machine must have, in the placement's own terms"`
}

func (n Needs) check() (err error) {
	if n.Megahertz < 0 || n.Mebibytes < 0 || len(n.Constraint) > MaxLabels {
		return Errorf(Invalid, "megahertz and mebibytes cannot be negative, and there are at most %d constraints", MaxLabels).Next("correct the value")
	}
	for _, constraint := range n.Constraint {
		err = cmp.Or(err, validateLine("constraint", constraint))
	}
	return err
}

// PlacementAction is what a placement is asked to do.
type PlacementAction string

// The actions.
const (
	StartWorker   PlacementAction = "start"
	ObserveWorker PlacementAction = "observe"
	StopWorker    PlacementAction = "stop"
)

// PlacementOrder is about the one worker of one activation.
type PlacementOrder struct {
	Action PlacementAction `json:"action"`
	// ID is the same in every order for that worker. It has only lower-case letters, digits and dashes.
	ID string `json:"id"`
	// Enrolment and Needs come with StartWorker, which runs `maia worker` once with the first in EnrolmentVariable.
	Enrolment string `json:"enrolment,omitzero"`
	Needs     Needs  `json:"needs,omitzero"`
}

// WorkerState is what a placement knows of a worker.
type WorkerState string

// The states.
const (
	WorkerAbsent   WorkerState = "absent"   // it has no record of one
	WorkerUnplaced WorkerState = "unplaced" // no machine has room, or fits
	WorkerStarted  WorkerState = "started"  // it is on its way, or runs
	WorkerEnded    WorkerState = "ended"    // its process was seen to exit, or never began
	WorkerLost     WorkerState = "lost"     // its machine is out of reach, so it may still run
)

// Values implements Enum.
func (WorkerState) Values() []string {
	return []string{"absent", "unplaced", "started", "ended", "lost"}
}

// Placed answers every PlacementOrder.
type Placed struct {
	State  WorkerState `json:"state"`
	Reason string      `json:"reason,omitzero"`
}
