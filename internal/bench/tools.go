package main

import (
	"encoding/json/jsontext"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/internal/rig"
)

// coordinator is a person's own agent, on `maia mcp`. It keeps the time of each call, by tool.
type coordinator struct {
	bench
	*mcp.ClientSession
	took map[string][]float64
}

// timeTools returns, for each tool that a coordinator has, its time on each home.
func (b bench) timeTools(homes ...*rig.World) map[string][]float64 {
	var coordinators []coordinator
	for _, w := range homes {
		must(rig.Output(w.Maia("project", "guard", "--coordinator", "both", "--yes")))
		session := must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.ctx, &mcp.CommandTransport{Command: w.Maia("mcp")}, nil))
		defer session.Close()
		coordinators = append(coordinators, coordinator{b, session, map[string][]float64{}})
	}
	for round := range 15 {
		for _, c := range coordinators {
			c.useEveryTool(round)
		}
	}
	times := map[string][]float64{}
	for _, c := range coordinators {
		for _, tool := range must(c.ListTools(b.ctx, nil)).Tools {
			if c.took[tool.Name] == nil {
				panic(tool.Name + " was never called")
			}
			times[tool.Name] = append(times[tool.Name], percentile(c.took[tool.Name], 50))
		}
	}
	return times
}

func (c coordinator) useEveryTool(round int) {
	id := c.use("start_sessions", `{"sessions":[{"prompt":"Round %d ;; ask Colour? ;; run echo > round%[1]d.txt"}]}`, round).Get("sessions.0")
	await := func() gjson.Result { return c.use("await_sessions", `{"sessions":[%q]}`, id) }
	c.use("answer_question", `{"approval":%q,"answer":"Red"}`, await().Get("sessions.0.question"))
	await()
	c.use("send_prompt", `{"session":%q,"prompt":";; say More"}`, id)
	await()
	c.use("send_message", `{"session":%q,"text":"News"}`, id)
	await()
	for _, tool := range []string{"read_diff", "merge_session", "stop_session"} {
		c.use(tool, `{"session":%q}`, id)
	}
	run := c.use("start_plan", `{"tasks":[{"name":"only","prompt":";; run false ;; say Done","check":"false","max_turns":1,"retries":0}]}`).Get("run")
	for _, tool := range []string{"await_run", "read_run", "retry_run", "cancel_run"} {
		c.use(tool, `{"run":%q}`, run)
	}
	c.use("propose_routine", `{"name":"leap","cron":"0 0 29 2 *","prompt":"Round %d"}`, round)
	for _, tool := range []string{"list_agents", "list_routines", "list_runs", "list_sessions"} {
		c.use(tool, `{}`)
	}
}

func (c coordinator) use(tool, format string, values ...any) gjson.Result {
	call := &mcp.CallToolParams{Name: tool, Arguments: jsontext.Value(fmt.Sprintf(format, values...))}
	var result *mcp.CallToolResult
	c.took[tool] = append(c.took[tool], timed(func() { result = must(c.CallTool(c.ctx, call)) }))
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		panic(tool + ": " + text)
	}
	return gjson.Parse(text)
}
