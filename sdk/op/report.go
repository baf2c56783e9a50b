package op

// Report is one thing that an executor tells its Node. Besides the first three, exactly one field is set.
//
// A durable report has a number, counted from 1 within its epoch, and is kept until the Node acknowledges it.
// Began and Delta are for viewers only, and have none.
type Report struct {
	Epoch  int64  `json:"epoch"`
	Number int64  `json:"number,omitzero"`
	Turn   string `json:"turn"`

	// Sent is written before the prompt goes to the agent.
	Sent   bool     `json:"sent,omitzero"`
	Thread string   `json:"thread,omitzero"`
	Item   *Item    `json:"item,omitzero"`
	Ended  *TurnEnd `json:"ended,omitzero"`
	// Steered is the ID of a steer that the agent took.
	Steered string `json:"steered,omitzero"`
	// Asked is known from then on by this report's number, which Withdrawn names.
	Asked     *Request `json:"asked,omitzero"`
	Withdrawn int64    `json:"withdrawn,omitzero"`
	Began     *Item    `json:"began,omitzero"`
	Delta     *Delta   `json:"delta,omitzero"`
}

// TurnEnd is how a turn ended: completed, interrupted, failed or with its outcome unknown.
type TurnEnd struct {
	State   TurnState `json:"state"`
	Failure *Failure  `json:"failure,omitzero"`
}
