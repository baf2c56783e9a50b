// Package codex drives OpenAI's Codex CLI through `codex app-server`.
package codex

import (
	"context"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

const homeVariable = "CODEX_HOME"

type codex struct{}

// New returns the Codex executor.
func New() executor.Executor { return codex{} }

// Open implements executor.Executor.
func (codex) Open(context.Context, executor.Launch) (executor.Conversation, error) {
	return nil, &op.Failure{Reason: op.LaunchFailed, Message: "this build can find Codex, but cannot start it"}
}
