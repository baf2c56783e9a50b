package cockpit

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALinkEndsWithUseTimeOrTheNextLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor(1)
		ticket := func() string { return strings.Split(d.Link(), "#")[1] }
		if d.redeem("") {
			t.Error("no ticket was needed before the first link")
		}
		replaced, fresh := ticket(), ticket()
		time.Sleep(linkLife - time.Second)
		if d.redeem(replaced) || !d.redeem(fresh) || d.redeem(fresh) {
			t.Error("the newest link alone must work, and once")
		}
		stale := ticket()
		if time.Sleep(linkLife); d.redeem(stale) {
			t.Error("a link outlived its time")
		}
	})
}
