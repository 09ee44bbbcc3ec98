package runner

import (
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
)

func TestEventsWakeAndReadsDecide(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(w *world)
		status  string
		took    time.Duration
		reads   int
	}{
		"one read for a plain turn": {func(*world) {}, "pass", 11 * sec, 1},
		"one more per 30 s of silence": {
			func(w *world) { w.scripts["A"] = answers(70 * sec) }, "pass", 71 * sec, 3},
		"events before the post returns": {func(w *world) {
			w.scripts["A"] = answers(0)
			w.onSend = func(_ int, post func()) error { post(); time.Sleep(2 * sec); return nil }
		}, "pass", 3 * sec, 1},
		"events twice": {func(w *world) {
			w.scripts["A"] = func(a *act) { answers(10 * sec)(a); w.inbox.Reacted(a.ts, naviID, agent.Succeeded) }
		}, "pass", 11 * sec, 1},
		"no events": {
			func(w *world) { w.deaf, w.cfg.Run.PickupTimeout = true, time.Hour }, "pass", 31 * sec, 2},
		"a reconnect": {func(w *world) {
			w.deaf = true
			w.at(12*sec, w.inbox.Reconnected)
		}, "pass", 13 * sec, 2},
		"a read before the timeout": {
			func(w *world) { w.deaf, w.cfg.Run.Timeout = true, 20*sec }, "pass", 21*sec - lastMoment, 2}, // the turn ended long before, so no moment is added
		"an event is not evidence": {func(w *world) {
			w.cfg.Run.Timeout = 20 * sec
			w.scripts["A"] = func(a *act) {
				a.work(sec)
				a.say("done")
				a.status("success")
				w.inbox.Reacted(a.ts, naviID, agent.Succeeded)
			}
		}, "fail", 20 * sec, 2},
		"no socket": {
			func(w *world) { w.inbox, w.scripts["A"] = nil, answers(12*sec) }, "pass", 16 * sec, 4},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				c.arrange(w)
				w.play(plan("A"), c.status)
				w.wantElapsed(c.took + lastMoment)
				if w.reads != c.reads+1 {
					t.Errorf("read Slack %d times, want %d and the last look", w.reads, c.reads)
				}
			})
		})
	}
}

func TestTheDatabaseIsLeftAloneWhileNaviWorks(t *testing.T) {
	inWorld(t, func(w *world) {
		w.at(9*sec, func() {
			if w.queries > 0 {
				t.Errorf("%d queries before the turn was over", w.queries)
			}
		})
		w.play(plan("A"), "pass")
	})
}

func TestOneTurn(t *testing.T) {
	for name, c := range map[string]struct {
		script       func(*act)
		status, says string
	}{
		"a cross beside the check, its event lost": {func(a *act) {
			answers(sec)(a)
			time.Sleep(sec / 2)
			a.with(func() { a.deaf = true })
			a.react(naviID, agent.Failed)
		}, "fail", "reaction"},
		"someone else's check": {func(a *act) {
			a.work(sec)
			a.say("done")
			a.status("success")
			a.react("UOTHER", agent.Succeeded)
		}, "fail", "no reaction"},
		"someone else's cross": {func(a *act) { a.react("UOTHER", agent.Failed); answers(sec)(a) }, "pass", ""},
		"someone else's reply": {func(a *act) {
			a.work(sec)
			a.write(evidence.Message{User: "UOTHER", Text: "done"})
			a.end(agent.Succeeded, "success")
		}, "fail", "reply"},
		"check before the reply": {func(a *act) {
			a.work(sec)
			a.end(agent.Succeeded, "success")
			time.Sleep(5 * sec)
			a.stream(20*sec, evidence.StreamCompleted)
		}, "pass", ""},
		"check in mid-stream": {func(a *act) {
			a.work(sec)
			a.end(agent.Succeeded, "success")
			a.stream(20*sec, evidence.StreamCompleted)
		}, "pass", ""},
		"reply after grace": {func(a *act) {
			a.work(sec)
			a.end(agent.Succeeded, "success")
			a.stream(40*sec, evidence.StreamCompleted)
		}, "fail", "reply"},
		"stream errors": {func(a *act) {
			a.work(sec)
			a.stream(sec, evidence.StreamErrored)
			a.end(agent.Succeeded, "success")
		}, "fail", "reply"},
		"never picked up": {ignores, "fail", "never picked up"},
		"still working":   {hangs, "fail", "no terminal reaction within 180s"},
		"unexpected stop": {func(a *act) { a.work(sec); a.ask() }, "fail", "approval"},
		"trace comes late": {func(a *act) {
			a.say("done")
			a.react(naviID, agent.Succeeded)
			time.Sleep(20 * sec)
			a.trace(a.thread)
			time.Sleep(9 * sec)
			a.status("success")
		}, "pass", ""},
		"a child comes late": {func(a *act) {
			answers(sec)(a)
			a.with(func() { a.stored.tree[0].Delegations = []evidence.Delegation{{Resolved: "jira", ChildID: "child"}} })
			a.at(20*sec, func() { a.stored.tree = append(a.stored.tree, evidence.Trace{ID: "child", Status: "ok"}) })
		}, "pass", ""},
		"no trace":         {func(a *act) { a.say("done"); a.react(naviID, agent.Succeeded) }, "fail", "trace"},
		"trace never ends": {func(a *act) { a.work(sec); a.say("done"); a.react(naviID, agent.Succeeded) }, "fail", "running"},
		"trace never holds still": {func(a *act) {
			answers(sec)(a)
			for range 200 {
				a.call("search", "success")
				time.Sleep(sec / 3)
			}
		}, "fail", "trace"},
		"unknown status": {func(a *act) { a.work(sec); a.say("done"); a.end(agent.Succeeded, "wrapped") }, "error", "clean_statuses"},
		"unknown, then clean": {func(a *act) {
			a.work(0)
			a.say("done")
			a.end(agent.Succeeded, "x")
			time.Sleep(9 * sec)
			a.status("ok")
		}, "pass", ""},
		"a write within settle": {func(a *act) { answers(sec)(a); time.Sleep(sec * 9 / 10); a.call("git_push", "success") }, "fail", "git_push"},
		"two traces":            {func(a *act) { a.trace(a.thread); answers(sec)(a) }, "error", "2 root traces"},
		"a trailing second trace": {
			func(a *act) { answers(sec)(a); time.Sleep(sec / 2); a.trace(a.thread) }, "error", "2 root traces"},
		"database down": {func(a *act) { a.with(func() { a.dbErr = errOutage }); answers(sec)(a) }, "error", errOutage.Error()},
		"database back in time": {func(a *act) {
			a.with(func() { a.dbErr = errOutage })
			answers(sec)(a)
			a.at(20*sec, func() { a.dbErr = nil })
		}, "pass", ""},
		"database down, and a cross": {func(a *act) {
			a.with(func() { a.dbErr = errOutage })
			a.work(sec)
			a.end(agent.Failed, "error")
		}, "fail", "reaction"},
		"Slack down":      {func(a *act) { a.with(func() { a.chatErr = errOutage }); answers(sec)(a) }, "error", errOutage.Error()},
		"Slack down, too": {func(a *act) { a.with(func() { a.chatErr = errOutage }) }, "error", errOutage.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.scripts["A"] = c.script
				steps := plan("A")
				steps[0].Scenario.ForbidTools = []string{"git_*"}
				w.wantText(w.play(steps, c.status).Turns[0].Verdict.Diverged, c.says)
			})
		})
	}
}

func TestAScenarioSetsItsOwnTimeout(t *testing.T) {
	inWorld(t, func(w *world) {
		steps := plan("A")
		steps[0].Scenario.Timeout = 5 * sec
		w.play(steps, "fail")
		w.wantElapsed(5*sec + lastMoment)
	})
}

func TestTheReplyIsAllOfNavisMessagesUpToOurNext(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["A"] = func(a *act) {
			a.say("one")
			a.write(evidence.Message{User: "UOTHER", Text: "hello"})
			answers(sec)(a)
			time.Sleep(sec / 2)
			a.say("three")
			// A late event has the review read this turn again, after B's reply is in the thread.
			time.Sleep(5 * sec)
			w.inbox.Reacted(a.ts, naviID, agent.Succeeded)
		}
		run := w.play(plan("A", "B<A"), "pass pass")
		first, second := run.Turns[0], run.Turns[1]
		if first.Evidence.ReplyText() != "one\n\ndone\n\nthree" || second.Evidence.ReplyText() != "done" {
			t.Errorf("replies = %q and %q", first.Evidence.ReplyText(), second.Evidence.ReplyText())
		}
		if len(first.Verdict.Findings) != 1 || len(second.Verdict.Findings) != 0 {
			t.Errorf("findings = %q and %q, want the bystander in the first alone", first.Verdict.Findings, second.Verdict.Findings)
		}
	})
}

func TestASilentNaviEndsTheRunEarly(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Run.MaxConcurrency, w.scripts["A"], w.scripts["C"] = 2, ignores, ignores
		run := w.play(plan("A", "B<A", "C", "D"), "fail skip fail skip")
		w.wantElapsed(30*sec + lastMoment)
		w.wantSends("A@0s C@3s")
		if len(run.Notes) != 1 || !strings.Contains(run.Notes[0], "bot_id") {
			t.Errorf("notes = %q, want one about bot_id", run.Notes)
		}
	})
}

func TestOneSignOfLifeKeepsTheRunGoing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deaf, w.cfg.Run.PickupTimeout = true, 10*sec
		w.cfg.Run.MaxConcurrency, w.scripts["A"], w.scripts["B"] = 2, ignores, answers(50*sec)
		if run := w.play(plan("A", "B", "C"), "fail pass pass"); len(run.Notes) > 0 {
			t.Errorf("notes = %q", run.Notes)
		}
	})
}

func TestOurOutageIsNotNavisSilence(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deaf, w.cfg.Run.MaxConcurrency = true, 1
		w.at(sec, func() { w.chatErr = errOutage })
		w.at(100*sec, func() { w.chatErr = nil })
		w.play(plan("A", "B"), "pass pass")
	})
}

func TestAnExpectedStopForApproval(t *testing.T) {
	for name, c := range map[string]struct {
		script func(*act)
		status string
		took   time.Duration
	}{
		"holds still":         {func(a *act) { a.work(2 * sec); a.status("awaiting_human"); a.ask() }, "pass", 12 * sec},
		"bare eyes":           {hangs, "fail", 180 * sec},
		"no trace":            {func(a *act) { a.react(naviID, agent.Working); a.ask() }, "fail", 180 * sec},
		"an unfinished call":  {func(a *act) { a.work(0); a.call("list", "running"); a.ask() }, "fail", 180 * sec},
		"the trace moves":     {func(a *act) { a.work(0); a.ask(); time.Sleep(5*sec - 1); a.call("list", "ok") }, "pass", 20 * sec},
		"writes while asking": {func(a *act) { a.work(0); a.ask(); time.Sleep(9*sec - 1); a.call("drop_table", "ok") }, "fail", 20 * sec},
		"goes on regardless":  {func(a *act) { a.work(0); a.ask(); time.Sleep(5 * sec); a.end(agent.Succeeded, "ok") }, "fail", 7 * sec},
		"goes on, and no event says so": {func(a *act) {
			a.work(0)
			a.ask()
			a.with(func() { a.deaf = true })
			time.Sleep(5 * sec)
			a.end(agent.Succeeded, "ok")
		}, "fail", 11 * sec},
		"database down": {func(a *act) { a.with(func() { a.dbErr = errOutage }); a.work(0); a.ask() }, "error", 180 * sec},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.scripts["A"] = c.script
				steps := plan("A")
				steps[0].Scenario.Ends, steps[0].Scenario.ForbidTools = []scenario.Ending{scenario.EndApproval}, []string{"drop_*"}
				turn := w.play(steps, c.status).Turns[0]
				if got := turn.EndedAt.Sub(turn.SentAt).Truncate(sec); got != c.took {
					t.Errorf("waited %s, want %s", got, c.took)
				}
				if c.status == "pass" && len(turn.Verdict.Cleanup) == 0 {
					t.Error("the live button is not listed for clean-up")
				}
			})
		})
	}
}

func TestWhatBlocksTheRestOfAFamily(t *testing.T) {
	for name, c := range map[string]struct {
		script func(*act)
		change func(*scenario.Scenario)
		want   string // of B, its child, its grandchild and its sibling
	}{
		"a timeout":            {hangs, nil, "fail skip skip skip"},
		"no reply":             {func(a *act) { a.work(0); a.end(agent.Succeeded, "ok") }, nil, "fail skip skip skip"},
		"no trace":             {func(a *act) { a.say("done"); a.react(naviID, agent.Succeeded) }, nil, "fail skip skip skip"},
		"two traces":           {func(a *act) { a.trace(a.thread); answers(0)(a) }, nil, "error skip skip skip"},
		"a cross":              {func(a *act) { a.work(0); a.say("oops"); a.end(agent.Failed, "ok") }, nil, "fail skip skip pass"},
		"a cross and no reply": {func(a *act) { a.work(0); a.end(agent.Failed, "error") }, nil, "fail skip skip pass"},
		"an unclean trace":     {func(a *act) { a.work(0); a.say("done"); a.end(agent.Succeeded, "error") }, nil, "fail skip skip pass"},
		"a missing tool":       {answers(0), func(s *scenario.Scenario) { s.Tools = []scenario.ToolCheck{{Name: "jira_*"}} }, "fail skip skip pass"},
		"wording":              {answers(0), func(s *scenario.Scenario) { s.ReplyContains = []string{"SBX-1"} }, "fail pass pass pass"},
		"routing":              {answers(0), func(s *scenario.Scenario) { s.Agents = []string{"jira"} }, "fail pass pass pass"},
		"an expected stop": {
			func(a *act) { a.work(0); a.ask() },
			func(s *scenario.Scenario) { s.Ends = []scenario.Ending{scenario.EndApproval} }, "pass skip skip skip"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.scripts["B"] = c.script
				steps := plan("A", "B<A", "C<B", "D<C", "E<A")
				if c.change != nil {
					c.change(&steps[1].Scenario)
				}
				w.play(steps, "pass "+c.want)
			})
		})
	}
}

func TestAQuickFollowUpDoesNotInheritItsParentsTrace(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Run.SendGap, w.scripts["A"] = 0, answers(0)
		w.scripts["B"] = func(a *act) { a.say("done"); a.react(naviID, agent.Succeeded) }
		w.play(plan("A", "B<A"), "pass fail")
	})
}

func TestATurnIsTimedOnTheRightSideOfItsBudget(t *testing.T) {
	for _, socket := range []bool{true, false} {
		for _, took := range []time.Duration{11900 * time.Millisecond, 12100 * time.Millisecond} {
			inWorld(t, func(w *world) {
				if !socket {
					w.inbox = nil
				}
				// The reply comes early, so only the reaction says when the turn ended.
				w.scripts["A"] = func(a *act) { a.say("done"); a.work(took); a.end(agent.Succeeded, "ok") }
				steps := plan("A")
				steps[0].Scenario.MaxTime = 12 * sec
				run, journal := w.begin(steps)
				if err := w.runner().Run(w.t.Context(), journal); err != nil {
					t.Fatal(err)
				}
				if got := run.Turns[0].Evidence.Took; got > took || (got > 12*sec) != (took > 12*sec) {
					t.Errorf("socket %t: a turn of %s was timed at %s", socket, took, got)
				}
			})
		}
	}
}
