package runner

import (
	"context"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

// bothWays plays a test with events, as serve does, and without, as run does.
func bothWays(t *testing.T, name string, test func(w *world)) {
	t.Run(name+" with events", func(t *testing.T) { inWorld(t, test) })
	t.Run(name+" by polling", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.inbox, w.cfg.Run.PollInterval = nil, sec/2
			test(w)
		})
	})
}

func (a *act) edit(ts evidence.TS, text string) {
	a.with(func() {
		m := a.find(ts)
		m.Text = text
		a.announce(*m)
	})
}

func (a *act) colleagueAsks() {
	a.write(evidence.Message{User: "UOTHER", Text: "<@" + naviID + "> and for me?"})
}

func (a *act) answer(text string) evidence.TS {
	a.work(sec)
	ts := a.write(evidence.Message{User: naviID, Text: text})
	a.end(agent.Succeeded, "success")
	return ts
}

// A must say 391 and never Traceback. B keeps the run open for 60 s.
func TestWhoseEvidenceItIs(t *testing.T) {
	colleagueGets := func(ours string, after time.Duration, theirs string) func(*act) {
		return func(a *act) {
			a.answer(ours)
			time.Sleep(after)
			a.colleagueAsks()
			a.trace(a.thread)
			a.say(theirs)
		}
	}
	for name, c := range map[string]struct {
		script       func(*act)
		status, says string
	}{
		"a colleague gets the right answer":     {colleagueGets("400", 5*sec, "391"), "fail", "lacks"},
		"a colleague gets it within settle":     {colleagueGets("400", sec/10, "391"), "fail", "lacks"},
		"a colleague gets an excluded word":     {colleagueGets("391", 5*sec, "Traceback"), "pass", ""},
		"a colleague gets that within settle":   {colleagueGets("391", sec/10, "Traceback"), "pass", ""},
		"a colleague asks before we have ended": {func(a *act) { a.colleagueAsks(); a.answer("391") }, "error", "UOTHER addressed Navi"},
		"a colleague asks in mid-answer": {func(a *act) {
			a.say("391")
			a.colleagueAsks()
			a.answer("and the rest")
		}, "error", "UOTHER addressed Navi"},
		"only the colleague's turn has a trace": {func(a *act) {
			a.say("391")
			a.react(naviID, agent.Succeeded)
			time.Sleep(sec / 10)
			a.colleagueAsks()
			a.trace(a.thread)
			a.say("yours")
			a.status("success")
		}, "error", "not for ours"},
		"another bot explains no second trace": {func(a *act) {
			a.answer("391")
			a.write(evidence.Message{BotID: "BOTHER", Text: "linked to OPS-1"})
			time.Sleep(4 * sec)
			a.trace(a.thread)
			a.call("git_push", "ok")
		}, "error", "2 root traces"},
		"a trace that is linked to nothing": {func(a *act) {
			a.trace(a.thread)
			a.with(func() { a.stored.tree[0].Unlinked = true })
			a.say("391")
			a.end(agent.Succeeded, "success")
		}, "error", "linked to nothing"},
		"posts without end": {func(a *act) {
			for a.answer("391"); time.Since(a.start) < 200*sec; time.Sleep(sec / 5) {
				a.say("more")
			}
		}, "fail", "reply"},
		"an edit after the turn": {func(a *act) {
			ts := a.answer("391")
			time.Sleep(2 * sec)
			a.edit(ts, "391 Traceback")
		}, "fail", "Traceback"},
		"our message is deleted": {func(a *act) {
			a.answer("391")
			a.at(2*sec, func() { a.find(a.ts).TS = "1.000001" })
		}, "error", "deleted"},
		"a placeholder that is edited into the answer": {func(a *act) {
			ts := a.answer("Thinking…")
			time.Sleep(4 * sec)
			a.edit(ts, "391")
		}, "pass", ""},
		"a post under a custom name": {func(a *act) {
			a.write(evidence.Message{BotID: naviBotID, Text: "Traceback"})
			a.answer("391")
		}, "fail", "Traceback"},
	} {
		bothWays(t, name, func(w *world) {
			w.scripts["A"], w.scripts["B"] = c.script, answers(60*sec)
			steps := plan("A", "B")
			steps[0].Scenario.ReplyContains, steps[0].Scenario.ReplyExcludes = []string{"391"}, []string{"Traceback"}
			w.wantText(w.play(steps, c.status+" pass").Turns[0].Verdict.Diverged, c.says)
		})
	}
}

func TestAFollowUpIsNotSentWhileAColleagueWaitsForAnAnswer(t *testing.T) {
	bothWays(t, "", func(w *world) {
		w.scripts["A"] = func(a *act) { a.answer("391"); time.Sleep(sec / 10); a.colleagueAsks() }
		w.play(plan("A", "B<A"), "pass skip")
	})
}

func TestALastLookThatFailsIsAnErrorThatNamesTheOutage(t *testing.T) {
	for name, fail := range map[string]func(w *world){
		"Slack":        func(w *world) { w.chatErr = errOutage },
		"the database": func(w *world) { w.dbErr = errOutage },
	} {
		bothWays(t, name, func(w *world) {
			w.judge = slowJudge{w.rules()}
			w.at(50*sec, func() { fail(w) })
			for _, turn := range w.play(plan("A", "B<A", "C"), "error error error").Turns {
				if w.wantText(turn.Verdict.Diverged, errOutage.Error()); len(turn.Verdict.Findings) > 0 {
					t.Errorf("findings = %q", turn.Verdict.Findings)
				}
			}
			if took := time.Since(w.start); took > 82*sec+w.cfg.Run.Grace+sec {
				t.Errorf("took %s, so the outage was sat through more than once", took)
			}
		})
	}
}

func TestALastLookSitsOutAShortOutage(t *testing.T) {
	bothWays(t, "", func(w *world) {
		w.judge = slowJudge{w.rules()}
		w.at(50*sec, func() { w.chatErr = errOutage })
		w.at(90*sec, func() { w.chatErr = nil })
		w.play(plan("A"), "pass")
	})
}

func TestASlowQueryGivesTheReplyNoMoreTime(t *testing.T) {
	bothWays(t, "", func(w *world) {
		w.cfg.Run.Grace = 4 * sec
		w.scripts["A"] = func(a *act) {
			a.work(sec)
			a.end(agent.Succeeded, "success")
			time.Sleep(6 * sec)
			a.say("done")
		}
		r := w.runner()
		r.Source = slowTraces{w, w.start.Add(9 * sec)}
		w.playWith(r, plan("A"), "fail")
	})
}

func TestAMessageThatTheLimiterQueued(t *testing.T) {
	queues := func(delay time.Duration) func(*act) {
		first := true
		return func(a *act) {
			if first {
				first = false
				a.say("You are sending messages too fast, so I have queued this.")
				time.Sleep(delay)
			}
			answers(sec)(a)
		}
	}
	for name, c := range map[string]struct {
		id    string
		delay time.Duration
		want  string
		sends int
		says  string
	}{
		"runs after the retry":               {"A", 15 * sec, "error pass", 3, "may have acted twice"},
		"runs before the retry":              {"A", 3 * sec, "error skip", 1, "not sent again"},
		"a follow-up, after the retry":       {"B", 15 * sec, "pass error", 3, "may have acted twice"},
		"a follow-up, before it can go back": {"B", 3 * sec, "pass error", 2, "not sent again"},
	} {
		bothWays(t, name, func(w *world) {
			w.scripts[c.id] = queues(c.delay)
			run := w.play(plan("A", "B<A"), c.want)
			w.wantText(run.Turns[0].Verdict.Diverged+run.Turns[1].Verdict.Diverged, c.says)
			if len(w.sends) != c.sends {
				t.Errorf("sends = %v, want %d", w.sends, c.sends)
			}
		})
	}
}

func TestTheFamiliesThatTookLongestStartFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.runner()
		r.Usual = map[string]time.Duration{"a": 5 * sec, "b": 5 * sec, "c": 8 * sec, "e": time.Minute}
		w.playWith(r, plan("A", "B<A", "C", "D", "E"), "pass pass pass pass pass")
		w.wantSends("E@0s D@3s A@6s C@10s B@17s")
	})
}

func TestAWrongSetUpIsNamedAndIsNoRealBug(t *testing.T) {
	for name, c := range map[string]struct {
		script func(*act)
		says   string
	}{
		"never reacts":        {func(a *act) { a.say("done") }, "agent.finishes: reply"},
		"only ever adds eyes": {func(a *act) { a.react(naviID, agent.Working); a.say("done") }, "agent.finishes: reply"},
		"keeps no traces":     {func(a *act) { a.say("done"); a.react(naviID, agent.Succeeded) }, "trace settings"},
	} {
		bothWays(t, name, func(w *world) {
			w.scripts["A"], w.scripts["B"] = c.script, c.script
			run := w.play(plan("A", "B"), "fail fail")
			if len(run.Notes) != 1 || run.Turns[1].Verdict.Triage.Class != record.WrongSetup {
				t.Errorf("notes = %q, triage = %v", run.Notes, run.Turns[1].Verdict.Triage)
			}
			w.wantText(strings.Join(run.Notes, ""), c.says)
		})
	}
}

func TestARunnerWithNoTracesDoesNotSkipThemInSilence(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.runner()
		r.Source = nil
		_, journal := w.begin(plan("A"))
		if r.Run(context.Background(), journal) == nil || len(w.sends) > 0 {
			t.Errorf("the run went ahead, with sends %v", w.sends)
		}
	})
}
