package notify

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/sdk/op"
)

func TestNoFormatCarriesAChosenName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prose := rapid.StringMatching(`[a-z_]{0,8}CANARY[ -~]{0,8}`).Draw(t, "prose")
		disguised := rapid.StringMatching(`(session_)?[0-9a-f]{20}`).Draw(t, "a name that looks like an ID")
		for name, event := range map[string]op.Event{
			prose:     {Type: rapid.SampledFrom([]string{"approval.requested", "session.looping", "hold.added"}).Draw(t, "type"), Subject: prose, Detail: prose},
			disguised: {Type: rapid.SampledFrom([]string{"lease.taken", "task.asking", "run.retried"}).Draw(t, "type"), Subject: "node", Detail: disguised},
		} {
			for _, f := range []format{jsonFormat, slackFormat, ntfyFormat, textFormat} {
				if _, body, err := f.render(newMessage(event)); err != nil || strings.Contains(string(body), name) || strings.Contains(string(body), "CANARY") {
					t.Fatalf("%s gives %s, %v", f, body, err)
				}
			}
		}
	})
}

func TestGivingUpTakesAnOldEventAndALongOutage(t *testing.T) {
	start, down := time.Unix(1e9, 0), &refusal{why: "down"}
	var p progress
	for i, step := range []struct {
		seq, settled int64
		emitted, now time.Duration
		refused      *refusal
	}{
		{1, 0, -9 * time.Hour, 0, down}, // an old event, in a new outage
		{1, 1, -9 * time.Hour, time.Hour, down},
		{2, 2, 0, time.Hour, down},         // the backlog does not wait again
		{3, 2, time.Hour, time.Hour, down}, // a new event, in an old outage
		{3, 3, time.Hour, time.Hour, nil},
		{4, 3, 0, time.Hour, down}, // the delivery ended that outage
	} {
		p.note(message{Timestamp: start.Add(step.emitted), Data: facts{Seq: step.seq}}, step.refused, start.Add(step.now), time.Hour)
		if p.Settled != step.settled {
			t.Fatalf("after step %d, event %d is settled, want %d", i, p.Settled, step.settled)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Unix(1e9, 0).UTC()
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "7": 7 * time.Second, "99999999999999999999": time.Hour,
		now.Add(time.Minute).Format(http.TimeFormat): time.Minute, now.Add(-time.Minute).Format(http.TimeFormat): 0,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q asks for %s, want %s", header, got, want)
		}
	}
}

func TestSlackMarkupIsEscaped(t *testing.T) {
	_, body, _ := slackFormat.render(message{Data: facts{Text: "<!channel> &", Next: "x"}})
	if want := "{\"text\":\"&lt;!channel&gt; &amp; Next: `x`\"}"; string(body) != want {
		t.Errorf("got %s, want %s", body, want)
	}
}
