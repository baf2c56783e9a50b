package op

// The limits of command.run.
const (
	MaxCommandSeconds     = 30
	MaxCommandInputBytes  = 64 << 10
	MaxCommandOutputBytes = 8 << 10
)

// CommandRun is an extension's one way to a program outside its cell. The operator chooses the program and its arguments.
var CommandRun = declare[CommandRunInput, CommandResult](Spec{
	Name: "command.run", Summary: "Run a command that the operator has set for it", Kind: Effect, Risk: Reversible, Callers: extensions, OnlyCallers: true,
	Example: `{"setting":"command","input":"SGVsbG8K"}`,
})

// CommandRunInput is the input of command.run.
type CommandRunInput struct {
	Setting string `json:"setting" jsonschema:"one of the manifest's command_settings"`
	Input   []byte `json:"input,omitzero" jsonschema:"the command's standard input"`
}

func (in CommandRunInput) validate() error {
	if len(in.Input) > MaxCommandInputBytes {
		return Errorf(TooLarge, "a command's input is at most 64 KiB").Next("send less")
	}
	return nil
}

// CommandResult is how a command exited.
type CommandResult struct {
	Status int    `json:"status"`
	Output string `json:"output,omitzero" jsonschema:"the start and the end of both its streams, with secrets masked"`
}
