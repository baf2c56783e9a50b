package main

import (
	"encoding/json/jsontext"
	"fmt"
	"net"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/internal/rig"
)

// agent is a model's end of Maia's tools. It keeps the time of each call, by tool.
type agent struct {
	bench
	*mcp.ClientSession
	took map[string][]float64
}

// timeTools returns, for each tool that an agent has, its time on each home. Each round has a new connection.
func (b bench) timeTools(connect func(*rig.World) mcp.Transport, useOwn func(agent, gjson.Result), homes ...*rig.World) map[string][]float64 {
	agents := make([]agent, len(homes))
	for i := range agents {
		agents[i] = agent{bench: b, took: map[string][]float64{}}
	}
	var offered []*mcp.Tool
	for round := range 15 {
		for i, a := range agents {
			a.connect(connect(homes[i]))
			offered = must(a.ListTools(b.ctx, nil)).Tools
			a.useEveryTool(round, useOwn)
			_ = a.Close() // both ends may close it
		}
	}
	times := map[string][]float64{}
	for _, a := range agents {
		for _, tool := range offered {
			if a.took[tool.Name] == nil {
				panic(tool.Name + " was never called")
			}
			times[tool.Name] = append(times[tool.Name], percentile(a.took[tool.Name], 50))
		}
	}
	return times
}

// timeCoordinator is a person's own agent, on `maia mcp`.
func (b bench) timeCoordinator(homes ...*rig.World) map[string][]float64 {
	for _, w := range homes {
		must(rig.Output(w.Maia("project", "guard", "--coordinator", "both", "--yes")))
	}
	connect := func(w *rig.World) mcp.Transport { return &mcp.CommandTransport{Command: w.Maia("mcp")} }
	return b.timeTools(connect, func(a agent, child gjson.Result) { a.use("merge_session", `{"session":%q}`, child) }, homes...)
}

// timeOrchestrator is a Session, whose plugin serves the tools. They include all of a worker's.
func (b bench) timeOrchestrator(homes ...*rig.World) map[string][]float64 {
	return b.timeTools(newOrchestrator, func(a agent, _ gjson.Result) {
		a.use("read_goal", `{}`)
		a.use("read_inbox", `{}`)
		a.use("report_progress", `{"text":"Halfway"}`)
		a.use("take_lease", `{"name":"database"}`)
		a.use("release_lease", `{"name":"database"}`)
	}, homes...)
}

func newOrchestrator(w *rig.World) mcp.Transport {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	must(rig.Output(w.Maia("run", "--detach", "--role", "orchestrator", "--check", "true", "Lead ;; tools "+listener.Addr().String())))
	plugin := must(listener.Accept())
	return &mcp.IOTransport{Reader: plugin, Writer: plugin}
}

func (a *agent) connect(transport mcp.Transport) {
	a.ClientSession = must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(a.ctx, transport, nil))
}

// awaitChildren counts a parent's calls until it knows that all have finished.
func (b bench) awaitChildren() {
	const children = 8
	w, _, _ := b.scriptedWorld(0)
	defer w.Close()
	parent := agent{bench: b, took: map[string][]float64{}}
	parent.connect(newOrchestrator(w))
	defer parent.Close()
	for i := range children {
		parent.use("start_sessions", `{"sessions":[{"prompt":";; run sleep %d"}]}`, 2*i)
	}
	for finished := 0; finished < children; {
		finished += len(parent.use("await_sessions", `{}`).Get(`sessions.#(state=="completed")#`).Array())
	}
	report("Calls to await 8 children, who take up to 14 s", "calls", float64(len(parent.took["await_sessions"])), "the fewest", 1, atMost(1))
}

func (a agent) useEveryTool(round int, useOwn func(agent, gjson.Result)) {
	id := a.use("start_sessions", `{"sessions":[{"prompt":"Round %d ;; ask Colour? ;; run echo > round%[1]d.txt"}]}`, round).Get("sessions.0")
	await := func() gjson.Result { return a.use("await_sessions", `{"sessions":[%q]}`, id) }
	a.use("answer_question", `{"approval":%q,"answer":"Red"}`, await().Get("sessions.0.question"))
	await()
	a.use("send_prompt", `{"session":%q,"prompt":";; say More"}`, id)
	await()
	a.use("send_message", `{"session":%q,"text":"News"}`, id)
	await()
	a.use("read_diff", `{"session":%q}`, id)
	useOwn(a, id)
	a.use("stop_session", `{"session":%q}`, id)
	run := a.use("start_plan", `{"tasks":[{"name":"only","prompt":";; run false ;; say Done","check":"false","max_turns":1,"retries":0}]}`).Get("run")
	for _, tool := range []string{"await_run", "read_run", "retry_run", "cancel_run"} {
		a.use(tool, `{"run":%q}`, run)
	}
	a.use("propose_routine", `{"name":"leap","cron":"0 0 29 2 *","prompt":"Round %d"}`, round)
	for _, tool := range []string{"list_agents", "list_routines", "list_runs", "list_sessions"} {
		a.use(tool, `{}`)
	}
}

func (a agent) use(tool, format string, values ...any) gjson.Result {
	call := &mcp.CallToolParams{Name: tool, Arguments: jsontext.Value(fmt.Sprintf(format, values...))}
	var result *mcp.CallToolResult
	a.took[tool] = append(a.took[tool], timed(func() { result = must(a.CallTool(a.ctx, call)) }))
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		panic(tool + ": " + text)
	}
	return gjson.Parse(text)
}
