package runner

import (
	"context"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

// In each case A has its verdict long before B, at 100 s, lets the run end.
func TestEvidenceIsReadAgainBeforeTheReport(t *testing.T) {
	after := func(first, then func(*act)) func(*act) {
		return func(a *act) { first(a); time.Sleep(60 * sec); then(a) }
	}
	stops := func(a *act) { a.work(0); a.ask() }
	for name, c := range map[string]struct {
		script   func(*act)
		approval bool
		want     string
	}{
		"a late write":      {after(answers(0), func(a *act) { a.call("git_push", "ok") }), false, "fail pass"},
		"a late failure":    {after(answers(0), func(a *act) { a.status("error") }), false, "fail pass"},
		"a late harmless":   {after(answers(0), func(a *act) { a.call("search", "ok") }), false, "pass pass"},
		"running again":     {after(answers(0), func(a *act) { a.status("running") }), false, "fail pass"},
		"a late cross":      {after(answers(0), func(a *act) { a.react(naviID, agent.Failed) }), false, "fail pass"},
		"a late good end":   {after(hangs, func(a *act) { a.say("done"); a.end(agent.Succeeded, "ok") }), false, "fail pass"},
		"a stop that holds": {stops, true, "pass pass"},
		"a stop that went on, unannounced": {after(stops, func(a *act) {
			a.with(func() { a.deaf = true })
			a.react(naviID, agent.Succeeded)
		}), true, "fail pass"},
		"a trace that ends after grace": {after(
			func(a *act) { a.work(0); a.say("done"); a.react(naviID, agent.Succeeded) },
			func(a *act) { a.status("ok") }), false, "fail pass"},
		"a trace that starts after grace": {after(
			func(a *act) { a.say("done"); a.react(naviID, agent.Succeeded) },
			func(a *act) { a.trace(a.thread); a.status("ok") }), false, "fail pass"},
		"a second trace": {after(answers(0), func(a *act) { a.trace(a.thread) }), false, "error pass"},
		"a cross taken back": {after(
			func(a *act) { a.work(0); a.say("oops"); a.end(agent.Failed, "ok") },
			func(a *act) {
				a.with(func() { a.find(a.ts).Reactions = nil })
				a.react(naviID, agent.Succeeded)
			}), false, "fail pass"},
		"an error taken back": {after(
			func(a *act) { a.work(0); a.say("done"); a.end(agent.Succeeded, "error") },
			func(a *act) { a.status("ok"); a.call("search", "ok") }), false, "fail pass"},
		"the database is back": {after(
			func(a *act) { a.with(func() { a.dbErr = errOutage }); answers(0)(a) },
			func(a *act) { a.with(func() { a.dbErr = nil }) }), false, "pass pass"},
		"the database is gone": {after(answers(0), func(a *act) { a.with(func() { a.dbErr = errOutage }) }), false, "error error"},
		"a failure outlives the database": {after(
			func(a *act) { a.say("done"); a.react(naviID, agent.Succeeded) },
			func(a *act) { a.with(func() { a.dbErr = errOutage }) }), false, "fail error"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.scripts["A"], w.scripts["B"] = c.script, answers(100*sec)
				steps := plan("A", "B")
				steps[0].Scenario.ForbidTools, steps[0].Scenario.Timeout = []string{"git_*"}, 40*sec
				if c.approval {
					steps[0].Scenario.Ends = []scenario.Ending{scenario.EndApproval}
				}
				w.play(steps, c.want)
			})
		})
	}
}

func TestALateRowMendsAFailureForWantOfIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["A"] = func(a *act) { answers(0)(a); time.Sleep(5 * sec); a.call("search", "ok") }
		steps := plan("A", "B")
		steps[0].Scenario.Tools = []scenario.ToolCheck{{Name: "search"}}
		w.play(steps, "pass pass")
	})
}

// fickleJudge fails a turn once, and would pass it if asked again.
type fickleJudge struct {
	*judge.Judge
	asked map[string]int
}

func (j fickleJudge) Verdict(_ context.Context, c judge.Case) record.Verdict {
	if j.asked[c.Scenario.ID]++; j.asked["A"] == 1 && c.Scenario.ID == "A" {
		return record.Errored("the votes were split")
	}
	return j.Rules(c)
}

func TestTheModelIsNotAskedAgainOverARowThatItDoesNotSee(t *testing.T) {
	inWorld(t, func(w *world) {
		w.judge = fickleJudge{w.rules(), map[string]int{}}
		w.scripts["A"] = func(a *act) {
			answers(0)(a)
			a.at(5*sec, func() { a.stored.tree[0].Nodes = []evidence.Node{{Name: "respond"}} })
		}
		w.play(plan("A", "B"), "error pass")
	})
}

func TestATraceFoundBySenderLiftsNoFailureOfTheReply(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Trace.SenderEmail = "qa@example.com"
		w.scripts["A"] = func(a *act) {
			a.trace("1.000001")
			ts := a.write(evidence.Message{User: naviID, Text: "the password"})
			a.end(agent.Succeeded, "ok")
			a.at(50*sec, func() { a.find(ts).Text = "done"; a.announce(*a.find(ts)) })
		}
		w.scripts["B"] = answers(100 * sec)
		steps := plan("A", "B")
		steps[0].Scenario.ReplyExcludes = []string{"password"}
		w.play(steps, "fail pass")
	})
}

func TestTheSenderFallback(t *testing.T) {
	misfiles := func(a *act) {
		a.trace("1.000001")
		a.say("done")
		a.end(agent.Succeeded, "ok")
	}
	untraced := func(a *act) { a.say("done"); a.react(naviID, agent.Succeeded) }
	for name, c := range map[string]struct {
		a, b  func(*act)
		email string
		want  string
	}{
		"one turn, one candidate": {misfiles, answers(0), "qa@example.com", "pass pass"},
		"off without an address":  {misfiles, answers(0), "", "fail pass"},
		"only a stale candidate":  {untraced, answers(0), "qa@example.com", "fail pass"},
		"two turns":               {misfiles, untraced, "qa@example.com", "fail fail"},
		"two candidates":          {func(a *act) { a.trace("2.000002"); misfiles(a) }, answers(0), "qa@example.com", "fail pass"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.traces = []*storedTrace{{"0.000001", evidence.Tree{{ID: "stale", Status: "ok"}}}}
				w.cfg.Trace.SenderEmail, w.scripts["A"], w.scripts["B"] = c.email, c.a, c.b
				run := w.play(plan("A", "B"), c.want)
				w.wantSends("A@0s B@3s")
				if c.want == "pass pass" {
					w.wantText(strings.Join(run.Turns[0].Verdict.Findings, ""), "sender")
				}
			})
		})
	}
}

func TestASecondTraceIsExpectedOnceAPersonHasWritten(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["B"] = answers(100 * sec)
		w.scripts["A"] = func(a *act) {
			answers(10 * sec)(a)
			time.Sleep(10 * sec)
			a.write(evidence.Message{User: "UOTHER", Text: "<@" + naviID + "> and for me?"})
			a.trace(a.thread)
		}
		w.play(plan("A", "B"), "pass pass")
	})
}
