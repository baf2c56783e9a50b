package codex

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/model"
)

func (s *session) failsInTime(prompt string, reason op.Reason) op.Failure {
	s.Helper()
	s.open()
	ctx, cancel := context.WithTimeout(s.ctx, 30*time.Second)
	defer cancel()
	return s.wantFailure(s.try(ctx, prompt, &recorder{}), reason)
}

func (s *session) wantHint(failure op.Failure, command string) {
	s.Helper()
	if !strings.Contains(failure.Hint, command) {
		s.Errorf("the hint is %q, want %s", failure.Hint, command)
	}
}

func TestEndpointFailures(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*session){
		"wrong key": func(s *session) {
			s.model.RequireKey("another")
			s.wantHint(s.failsInTime("Hello", op.AuthRefused), "--key-stdin")
		},
		"expired login": func(s *session) {
			s.ownLogin("", "")
			s.wantHint(s.failsInTime(";; fail 401", op.AuthRefused), "codex login")
		},
		"usage limit": func(s *session) {
			if got := s.failsInTime(";; run true ;; fail limit", op.UsageLimit).ResetsAt; got.Unix() != model.LimitResetsAt {
				s.Errorf("the limit resets at %v", got)
			}
			s.wantCleanTurn()
		},
		"429":        func(s *session) { s.failsInTime(";; fail 429", op.RateLimited) },
		"500":        func(s *session) { s.failsInTime(";; fail 500", op.ModelError) },
		"cut":        func(s *session) { s.failsInTime(";; fail cut", op.Unreachable) },
		"503":        func(s *session) { s.failsInTime(";; fail 503", op.Overloaded) },
		"529":        func(s *session) { s.failsInTime(";; fail 529", op.Overloaded) },
		"overloaded": func(s *session) { s.failsInTime(";; fail overloaded", op.Overloaded) },
		"garbage":    func(s *session) { s.failsInTime(";; fail garbage", op.ModelError) },
		"silent":     func(s *session) { s.failsInTime(";; fail silent", op.Unreachable) },
		"refused": func(s *session) {
			s.Gateway.URL = s.refusingURL()
			s.failsInTime("Hello", op.Unreachable)
		},
		"refused with a login": func(s *session) {
			s.Gateway.URL = s.refusingURL()
			s.ownLogin("", "")
			s.failsInTime("Hello", op.Unreachable)
		},
		"blips": func(s *session) {
			r := s.run(";; fail 500 2 ;; run true ;; fail cut 2 ;; say Through")
			if said := r.texts(op.MessageItem); len(said) != 1 || said[0] != "Through" || len(r.of(op.ErrorItem)) == 0 || r.usage() != responses(2) {
				s.Errorf("got %+v", r.items)
			}
		},
	}, func(s *session, test func(*session)) { test(s) })
}

// refusingURL has a port that nothing listens on, and that no other test can take: a connection's near end holds it.
func (s *session) refusingURL() string {
	held, err := net.Dial("tcp", strings.TrimPrefix(s.model.URL, "http://"))
	check(s.T, err)
	s.Cleanup(func() { held.Close() })
	return "http://" + held.LocalAddr().String()
}

func TestTheProbeSparesASlowModel(t *testing.T) {
	s := newSession(t)
	for _, failing := range []bool{false, true} {
		if failure := <-agentio.ProbeGateway(s.ctx, s.Launch, failing); failure != nil {
			t.Errorf("a live gateway: %v", failure)
		}
	}
	s.Gateway.URL = s.refusingURL()
	if failure := <-agentio.ProbeGateway(s.ctx, s.Launch, false); failure != nil {
		t.Errorf("a gateway that only takes no new connection: %v", failure)
	}
}

func TestLaunchFailures(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*session){
		"no such file":     func(s *session) { s.AgentProgram += "-missing" },
		"config.toml":      func(s *session) { s.write(s.VendorHome, "config.toml", "[broken") },
		"no rollout found": func(s *session) { s.Thread = "01a2d6b5-6794-71e1-a9d9-59304c63656a" },
	}, func(s *session, spoil func(*session)) {
		spoil(s)
		_, err := New().Open(s.ctx, s.Launch)
		_, cause, _ := strings.Cut(strings.ReplaceAll(s.Name(), "_", " "), "/")
		if failure := s.wantFailure(err, op.LaunchFailed); !strings.Contains(failure.Message, cause) {
			s.Errorf("the message is %q", failure.Message)
		}
	})
}

// beforeRelay gives the Session Maia's tools, and has Codex run a script first when it starts the relay to them.
func (s *session) beforeRelay(script string) {
	s.Token, s.Role = "token", op.Worker
	wrapper := s.write(s.TempDir(), "relay", "#!/bin/sh\n"+script+"\nexec \"$@\"")
	rewrite := `s|"command":\("[^"]*"\),"args":\[|"command":"` + wrapper + `","args":[\1,|`
	s.wrap(`exec bash -c 'exec "$@" < <(sed -u "$0")' ` + shellQuote(rewrite, s.AgentProgram) + ` "$@"`)
}

func TestTheModelIsAskedOnlyOnceItHasMaiasTools(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.beforeRelay("sleep 4") // by default, Codex gives up after one second
	s.says("Hello", "OK.")
	if !strings.Contains(s.model.Requests()[0].Body, `"name":"mcp__maia"`) {
		t.Error("the first request lacks the tools")
	}
}

func TestATurnFailsWhenMaiasToolsDoNotStart(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.beforeRelay("exit 1")
	if failure := s.wantFailure(s.try(s.ctx, "Hello", &recorder{}), op.LaunchFailed); !strings.Contains(failure.Message, "maia") {
		t.Errorf("the message is %q", failure.Message)
	}
	<-s.agent.Done()
}

// fake stands in for a Codex that misbehaves once it has been given a prompt.
func (s *session) fake(script string) {
	s.wrap(`read -r _; echo '{"id":1,"result":{}}'; read -r _; read -r request
case $request in *config/read*) echo '{"id":2,"result":{}}'; read -r _; n=3;; *) n=2;; esac
echo '{"id":'$n',"result":{"thread":{"id":"T"},"approvalPolicy":"on-request","approvalsReviewer":"user","activePermissionProfile":{"id":"` + profileName(s.Launch) + `"}}}'
read -r _; reply() { echo '{"id":'$((n+1))',"result":'$1'}'; }
` + script + "\nwhile read -r _; do :; done")
}

func TestMalformedFrames(t *testing.T) {
	t.Parallel()
	together(t, map[string]string{
		"not JSON":       `echo '{"method":'`,
		"duplicate key":  `echo '{"method":"a","method":"b"}'`,
		"no turn ID":     `reply '{}'`,
		"unknown status": `reply '{"turn":{"id":"U"}}'; echo '{"method":"turn/completed","params":{"turn":{"id":"U"}}}'; exit`,
	}, func(s *session, script string) {
		s.fake(script)
		s.failsInTime("Hello", op.ProtocolError)
		<-s.agent.Done()
	})
}

func TestRequestsFromCodexAreDeclined(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.fake(`for method in item/commandExecution/requestApproval new/method; do
	echo '{"id":3,"method":"'$method'"}'; read -r answer; echo "$answer" >> answers
done
echo '{"method":"turn/completed","params":{"turn":{"id":"U","status":"completed"}}}'; reply '{"turn":{"id":"U"}}'`)
	s.run("Hello")
	if got := read(s.Worktree, "answers"); !strings.HasPrefix(got, `{"id":3,"result":{"decision":"decline"}}`+"\n"+`{"id":3,"error":`) {
		t.Errorf("the answers are %s", got)
	}
}

func TestACodexThatIgnoresAnInterruptIsKilled(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.fake(`reply '{"turn":{"id":"U"}}'; echo '{"method":"item/agentMessage/delta","params":{"turnId":"U","delta":"deaf"}}'`)
	s.interruptWhen("Hello", "deaf")
	select {
	case <-s.agent.Done():
	default:
		t.Error("it is still running")
	}
}

func TestCancellingTheStart(t *testing.T) {
	s := newSession(t)
	ctx, cancel := context.WithCancel(s.ctx)
	cancel()
	if _, err := New().Open(ctx, s.Launch); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
