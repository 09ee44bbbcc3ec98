//go:build full

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trial/rig"
)

// The tests in this file wait out a deadline in real time, or are slow for another reason.

func TestFullEachFaultGetsItsVerdictAtItsDeadline(t *testing.T) {
	playFaults(t, "send_gap: 0, settle: 100ms, approval_quiet: 200ms, poll_interval: 200ms, timeout: 12s, grace: 8s, pickup_timeout: 60s", true)
}

func TestFullEvidenceInDoubtAfterTheGraceIsNoPass(t *testing.T) {
	const grace = 4 * time.Second
	playOddTurns(t, "send_gap: 0, settle: 1s, poll_interval: 200ms, grace: "+grace.String(), map[string]oddTurn{
		"another bot posts, then a second trace comes": {fault: "late-second-trace", status: "error", says: "root traces", meanwhile: func(r *rig.Rig, ts string) {
			other := r.Slack.Install(slacksim.App{Name: "Reminders", BotScopes: []string{"chat:write"}})
			r.Slack.Join(r.Channel, other.BotUserID)
			r.Slack.PostAsBot(other.AppID, r.Channel, slacksim.Message{ThreadTS: ts, Text: "Stand-up in five minutes."})
		}},
		"our message is deleted": {status: "error", says: "deleted", afterwards: func(r *rig.Rig, ts string) {
			r.Slack.Delete(r.Channel, ts)
			r.Slack.React(r.Agent.BotUserID, r.Channel, ts, "x")
		}},
		"the limiter acts on what it turned away": {fault: "queued", status: "error", says: "twice"},
		"the reply never stops growing":           {fault: "endless-reply", status: "fail"},
		"a failed last look hides a late error": {status: "error", says: "503", afterwards: func(r *rig.Rig, ts string) {
			r.Slack.FailCalls(r.Bot.AppID, "conversations.replies", 0, slacksim.CallFault{Status: http.StatusServiceUnavailable})
			r.Slack.FailEvents(r.Bot.AppID, "reaction_added", 1, slacksim.EventFault{Lost: true})
			r.Slack.React(r.Agent.BotUserID, r.Channel, ts, "x")
		}},
		"the database is down at the last look": {status: "error", says: "not granted", afterwards: func(r *rig.Rig, _ string) {
			r.SQL("REVOKE SELECT ON agent_traces FROM smoke_reader")
		}},
		"a slow query gives a late reply no more time": {fault: "no-reply", status: "fail", meanwhile: func(r *rig.Rig, ts string) {
			release := r.HoldReads()
			r.Await("the success reaction", func() bool {
				return slices.ContainsFunc(r.Slack.Thread(r.Channel, ts)[0].Reactions, func(x slacksim.Reaction) bool { return x.Name == "white_check_mark" })
			})
			time.Sleep(grace + 2*time.Second)
			r.Slack.PostAsBot(r.Agent.AppID, r.Channel, slacksim.Message{ThreadTS: ts, Text: "That is 391."})
			release()
		}},
	})
}

func TestFullAHugeReplyIsBoundedAndMarked(t *testing.T) {
	r := quick(t)
	breakWith(r, "huge-reply", 0)
	run := r.Run(0, "run", "T-012", "--json", "out.json", "--html", "out.html")
	holds(t, run.Stdout.String(), "was cut")
	holds(t, r.JSON("out.json").Results[0].Reply, "[cut]")
	for _, name := range []string{"out.json", "out.html", ".navi-smoke/history.db"} {
		if size := len(r.Read(name)); size > 1<<20 {
			t.Errorf("%s has %d bytes", name, size)
		}
	}
}

func TestFullATraceUnderAnotherThreadIsFoundBySender(t *testing.T) {
	t.Parallel()
	r := shop.New(t, rig.Quick+", grace: 3s")
	breakWith(r, "wrong-thread", 0)
	holds(t, r.Run(0, "run", "T-012").Stdout.String(), "matched by its sender")
}

func TestFullARedeployOfTheAgentIsOneIncident(t *testing.T) {
	t.Parallel()
	r := shop.New(t, "send_gap: 0, settle: 50ms, poll_interval: 500ms, timeout: 5s")
	r.Write("scenarios.yaml", "- {id: A, title: A, message: take 60s, ends: success}\n- {id: B, title: B, message: take 61s, ends: success}\n")
	run := r.Start("run")
	r.Await("both to be taken up", func() bool { return r.Slack.CallCount(r.Agent.AppID, "reactions.add") == 2 })
	r.Navi.Redeploy()
	run.Expect(1)
	holds(t, r.Report(1).Text, "1. A, B — unclassified: one likely incident")
	lacks(t, r.Report(1).Text, "\n2. ", "real bug")

	// Each edit of the progress message but the last comes 2 s or more after the one before.
	edits := slices.DeleteFunc(r.Slack.Calls(), func(c slacksim.Call) bool { return c.Method != "chat.update" })
	for i := 1; i < len(edits)-1; i++ {
		if gap := edits[i].Time.Sub(edits[i-1].Time); gap < 2*time.Second {
			t.Errorf("edit %d came %s after the last", i, gap)
		}
	}
}

func TestFullAReportSitsOutABlip(t *testing.T) {
	r := quick(t)
	failures := 0
	r.Slack.OnCall(r.Bot.AppID, func(c slacksim.Call) (fault slacksim.CallFault) {
		if strings.Contains(c.Text, "Navi smoke test") && failures == 0 || failures > 0 && failures < 12 {
			failures++
			fault.Status = 503
		}
		return fault
	})
	lacks(t, r.Run(0, "run", "T-002").Stdout.String(), "could not be posted")
	if n := len(r.Reports()); n != 1 {
		t.Errorf("%d reports", n)
	}
}
