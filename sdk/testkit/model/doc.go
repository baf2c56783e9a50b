// Package model is a scripted model on loopback, for driving real agent CLIs with no account.
//
// The script is in the prompt, so any number of Sessions share one Server:
//
//	Fix the test ;; run echo hi > a.txt ;; write b.txt hello ;; say Done
//
// Text before the first ";;" is prose, and is ignored. A prompt with no steps is answered with "OK.", unless
// Server.Script has registered steps for it. A script that ends on a tool call closes with "Done.".
//
//	say TEXT         a message, streamed word by word
//	think TEXT       a reasoning summary
//	run COMMAND      a shell command. The agent waits 30 s for it, and then goes on while it runs
//	write PATH TEXT  writes TEXT and a newline with the agent's file tool. Quote a PATH with spaces: "a b.txt"
//	read PATH        reads a file
//	edit PATH OLD NEW      replaces the line OLD. Quote words with spaces. Some agents edit only what they have read
//	search PATTERN PATH    finds lines in a file or a folder
//	ask QUESTION | OPTION | OPTION    asks the person, with two options or more
//	escalate COMMAND       asks to run a command outside the sandbox, and gives Justification as the reason
//	mcp SERVER TOOL JSON   calls a tool of an MCP server
//	call TOOL INPUT  any other tool, with JSON or, for a tool that takes it, plain text
//	output           says what the last tool returned
//	recall TEXT      says "I recall TEXT" or "I do not recall TEXT". It looks at the instructions and the history,
//	                 but not at the current prompt, at recall steps or at the answers to them
//	hold NAME        streams "Holding NAME", waits for Server.Release or for the client to leave, and ends " released"
//	quota PERCENT    its response says that the weekly window, which resets at LimitResetsAt, is so full, and a shorter one 1%
//	fail HOW [N]     fails; with N, only the first N times that the Server gets to this step of this prompt
//
// It speaks OpenAI's Responses API with Codex's tools, and Anthropic's Messages API with the tools that the request
// offers. An agent with no tool for read or search, or on the second wire for write or edit, gets a shell command.
// A request for a title, with no tools, gets one, and is not recorded.
//
// In say, think, write and plain INPUT, \n is a newline. HOW is one of:
//
//	401, 429, 500    that status, or any other from 400 to 599
//	limit            a spent quota, which resets at LimitResetsAt
//	limit-in SECONDS a spent quota, which resets that long after the request, rounded up to a whole second
//	overloaded       status 200, and then the vendor's own error for an overload
//	cut              the connection breaks in the middle of a message
//	garbage          a stream that is not JSON
//	silent           no answer at all. While it lasts the Server seems dead: it answers only other model requests
//
// A model's response runs up to the next tool call. A status or silence replaces the whole of that response.
// Each response counts 100 input tokens, 40 of them cached, and 10 output tokens, 3 of them reasoning where the wire can say so.
// A script that does not parse is answered with status 400 and the reason.
package model
