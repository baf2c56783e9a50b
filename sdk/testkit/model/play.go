package model

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The tokens that every response counts.
const inputTokens, cachedTokens, outputTokens, reasoningTokens = 100, 40, 10, 3

// exchange is one request on one vendor's wire, and the means to answer it.
type exchange interface {
	conversation() conversation
	// refuse and refuseOverLimit are whole answers. The other methods stream one.
	refuse(status int, message string)
	refuseOverLimit(resetsAt int64)
	// tellQuota sets headers, so it comes before the stream.
	tellQuota(percent int)
	// begin opens a message, or with think a reasoning summary. Then come more and end.
	begin(kind verb)
	more(text string)
	end()
	callTool(tool step)
	garble()
	overload()
	finish()
}

// conversation is what a script needs to know of a request.
type conversation struct {
	prompt string
	// earlier is every text besides the prompt: instructions, messages and tool results.
	earlier []string
	// results are what tools have returned since the prompt.
	results []string
	// wantsTitle marks a request that an agent makes on the side, and that is no part of any script.
	wantsTitle bool
}

func (c conversation) lastResult() string {
	if len(c.results) == 0 {
		return "No tool has run."
	}
	return c.results[len(c.results)-1]
}

func (c conversation) recollection(text string) string {
	// Both a recall step and its answer have this in them, and neither is evidence.
	asking := string(recall) + " " + text
	if slices.ContainsFunc(c.earlier, func(earlier string) bool {
		return strings.Contains(strings.ReplaceAll(earlier, asking, ""), text)
	}) {
		return "I " + asking
	}
	return "I do not " + asking
}

func (s *Server) play(ctx context.Context, wire exchange, heard conversation) {
	script, err := parseScript(s.scriptFor(heard.prompt))
	if err != nil {
		wire.refuse(http.StatusBadRequest, err.Error())
		return
	}
	steps := s.withoutSpentFailures(heard.prompt, nextResponse(script, len(heard.results)))
	if last := len(steps) - 1; last >= 0 && s.failBeforeStreaming(ctx, wire, steps[last]) {
		return
	}
	if at := slices.IndexFunc(steps, func(next step) bool { return next.verb == quota }); at >= 0 {
		wire.tellQuota(steps[at].amount)
	}
	for _, next := range steps {
		switch next.verb {
		case quota:
		case say, think:
			stream(wire, next.verb, next.text)
		case output:
			stream(wire, say, heard.lastResult())
		case recall:
			stream(wire, say, heard.recollection(next.text))
		case hold:
			wire.begin(say)
			wire.more("Holding " + next.text)
			if !s.hold(ctx, next.text) {
				return
			}
			wire.more(" released")
			wire.end()
		case fail:
			failInStream(wire, next)
			return
		default:
			wire.callTool(next)
		}
	}
	wire.finish()
}

// withoutSpentFailures drops the failures that have happened often enough, and all that follows one that has not.
func (s *Server) withoutSpentFailures(prompt string, steps []step) []step {
	var kept []step
	for _, next := range steps {
		if next.verb != fail {
			kept = append(kept, next)
		} else if next.times == 0 || s.countVisit(prompt, next.place) <= next.times {
			return append(kept, next)
		}
	}
	return kept
}

func (s *Server) failBeforeStreaming(ctx context.Context, wire exchange, last step) (failed bool) {
	switch {
	case last.verb != fail:
		return false
	case last.status() != 0:
		wire.refuse(last.status(), "The script says: "+http.StatusText(last.status()))
	case last.target == limit:
		wire.refuseOverLimit(LimitResetsAt)
	case last.target == limitIn:
		wire.refuseOverLimit(time.Now().Unix() + int64(last.amount) + 1) // rounded up, so that it is never sooner
	case last.target == silent:
		s.silences.Add(1)
		defer s.silences.Add(-1)
		<-ctx.Done()
	default:
		return false
	}
	return true
}

func failInStream(wire exchange, how step) {
	switch how.target {
	case garbage:
		wire.garble()
	case overloaded:
		wire.overload()
	default:
		wire.begin(say)
		wire.more("This is cut sh")
		panic(http.ErrAbortHandler) // how a handler breaks its connection
	}
}

func stream(wire exchange, kind verb, text string) {
	wire.begin(kind)
	for word := range strings.SplitAfterSeq(text, " ") {
		wire.more(word)
	}
	wire.end()
}
