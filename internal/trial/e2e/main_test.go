// Package e2e tests the real binary from outside, against the sandbox.
package e2e

import (
	"os"
	"strings"
	"testing"

	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trial/rig"
)

var shop rig.Shop

func TestMain(m *testing.M) { os.Exit(shop.Main(m)) }

// quick starts a rig for a test that runs beside the others.
func quick(t *testing.T) *rig.Rig {
	t.Helper()
	t.Parallel()
	return shop.New(t, rig.Quick)
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.6000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%.6000s", part, text)
		}
	}
}

// wantSent checks how many messages have reached Navi.
func wantSent(r *rig.Rig, want int) {
	r.TB.Helper()
	if got := r.Navi.Turns(); len(got) != want {
		r.TB.Errorf("Navi got %d messages, want %d: %v", len(got), want, got)
	}
}

func awaitSent(r *rig.Rig, n int) {
	r.Await("Navi to be sent to", func() bool { return len(r.Navi.Turns()) >= n })
}

// awaitText waits for a message in the test channel.
func awaitText(r *rig.Rig, part string) (found slacksim.Message) {
	r.TB.Helper()
	r.Await(part, func() bool {
		for _, found = range r.Slack.Messages(r.Channel) {
			if strings.Contains(found.Text, part) {
				return true
			}
		}
		return false
	})
	return found
}

// holdNavi keeps the stand-in from finishing any reply until the returned function is called.
func holdNavi(r *rig.Rig) (release func()) {
	held := make(chan struct{})
	r.Slack.FailCalls(r.Agent.AppID, "chat.stopStream", 0, slacksim.CallFault{Hold: held})
	return func() { close(held) }
}

func breakWith(r *rig.Rig, fault navi.Fault, times int) {
	for _, info := range navi.Faults() {
		if info.Fault == fault {
			r.Navi.Break(fault, info.Match, times)
			return
		}
	}
	r.TB.Fatalf("no fault %s", fault)
}

func rerun(r *rig.Rig, user string, report slacksim.Message) {
	r.Slack.Unreact(user, r.Channel, report.TS, "repeat")
	r.Slack.React(user, r.Channel, report.TS, "repeat")
}

// settle returns once the bot has taken in every event so far and has nothing in hand.
func settle(r *rig.Rig) {
	r.Await("the bot to be idle", func() bool {
		return r.Slack.Unacked(r.Bot.AppID) == 0 && r.Type("status") == "No run is in progress."
	})
}
