package runner

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

func (a *act) post(text string) evidence.TS {
	return a.write(evidence.Message{User: naviID, Text: text})
}

// A must say 391 and never Traceback. B keeps the run open for 60 s.
func TestAnAgentThatFinishesByReply(t *testing.T) {
	then := func(first string, pause time.Duration, second string) func(*act) {
		return func(a *act) { a.say(first); time.Sleep(pause); a.say(second) }
	}
	edits := func(first string, pause time.Duration, second string) func(*act) {
		return func(a *act) { ts := a.post(first); time.Sleep(pause); a.edit(ts, second) }
	}
	for name, c := range map[string]struct {
		script func(*act)
		status string
	}{
		"answers":                             {func(a *act) { a.say("391") }, "pass"},
		"answers wrongly":                     {func(a *act) { a.say("400") }, "fail"},
		"its reactions decide nothing":        {func(a *act) { a.react(naviID, agent.Failed); a.say("391") }, "pass"},
		"a reaction is no answer":             {func(a *act) { a.react(naviID, agent.Succeeded) }, "fail"},
		"edits its placeholder":               {edits("is thinking...", 20*sec, "391"), "pass"},
		"hangs on its placeholder":            {func(a *act) { a.say("Working out 391…") }, "fail"},
		"speaks, then hangs on a placeholder": {then("I will look up 391.", sec, "Searching…"), "fail"},
		"answers below a late placeholder":    {func(a *act) { then("On it.", sec, "Searching…")(a); time.Sleep(35 * sec); a.say("391") }, "pass"},
		"its last line is an error":           {func(a *act) { a.say("It is 391, and\n:warning: *Something went wrong!*") }, "fail"},
		"tells of an error":                   {func(a *act) { a.say("391\nThe log says that an error occurred.") }, "pass"},
		"quotes the rate limiter":             {func(a *act) { a.say(`Filed 391: "You are sending messages too fast"`) }, "pass"},
		"may answer a colleague": {func(a *act) {
			a.say("No idea.")
			a.with(func() { a.put(evidence.Message{User: "UKIM", ThreadTS: a.thread, Text: "And 17 times 23?"}) })
			a.say("391")
		}, "error"},
		"says that something went wrong":  {func(a *act) { a.say(":warning: Something went wrong! (391)") }, "fail"},
		"streams":                         {func(a *act) { a.say("391"); a.stream(20*sec, evidence.StreamCompleted) }, "pass"},
		"its stream errors":               {func(a *act) { a.say("391"); a.stream(sec, evidence.StreamErrored) }, "fail"},
		"its stream outlasts the timeout": {func(a *act) { a.say("391"); a.stream(50*sec, evidence.StreamCompleted) }, "fail"},
		"its card stays in progress": {func(a *act) {
			a.write(evidence.Message{User: naviID, Text: "391", Cards: []evidence.Card{{Title: "Searching", Status: evidence.CardInProgress}}})
		}, "fail"},
		"pauses within quiet":               {then("One moment.", 4*sec, "391"), "pass"},
		"grows into a pass in time":         {then("One moment.", 20*sec, "391"), "pass"},
		"grows into a pass too late":        {then("One moment.", 45*sec, "391"), "fail"},
		"grows into a failure":              {then("391", 20*sec, "Traceback"), "fail"},
		"takes an excluded word back":       {edits("391 Traceback", 20*sec, "391"), "fail"},
		"stops for approval, unasked":       {func(a *act) { a.say("391"); a.ask() }, "fail"},
		"a colleague gets the right answer": {func(a *act) { a.say("400"); time.Sleep(9 * sec); a.colleagueAsks(); a.say("391") }, "fail"},
		"never stops posting": {func(a *act) {
			for ; time.Since(a.start) < 100*sec; time.Sleep(sec) {
				a.say("391")
			}
		}, "fail"},
	} {
		bothWays(t, name, func(w *world) {
			w.cfg.Agent.Finishes, w.cfg.Trace.Source, w.dbErr = agent.ByReply, config.SourceNone, errOutage
			w.scripts["A"], w.scripts["B"] = c.script, edits("Thinking…", 60*sec, "done")
			steps := plan("A", "B")
			s := &steps[0].Scenario
			s.ReplyContains, s.ReplyExcludes, s.Timeout = []string{"391"}, []string{"Traceback"}, 40*sec
			if w.play(steps, c.status+" pass"); w.queries > 0 {
				t.Errorf("%d queries with no traces", w.queries)
			}
		})
	}
}

func TestAnAgentThatFinishesByReplyIsDoneWhenItsTraceStops(t *testing.T) {
	for name, c := range map[string]struct {
		script func(*act)
		ends   scenario.Ending
		want   string
	}{
		"a first word, and the answer much later": {func(a *act) {
			a.trace(a.thread)
			a.say("On it.")
			time.Sleep(100 * sec)
			a.say("391")
			a.status("ok")
		}, scenario.EndSuccess, "pass pass"},
		"a first word, and the trace only at the end": {func(a *act) {
			a.say("On it.")
			time.Sleep(100 * sec)
			a.say("391")
			a.trace(a.thread)
			a.status("ok")
		}, scenario.EndSuccess, "pass pass"},
		"a trace that stops long after the answer": {func(a *act) { a.trace(a.thread); a.say("391"); time.Sleep(100 * sec); a.status("ok") }, scenario.EndSuccess, "pass pass"},
		"a trace that never stops":                 {func(a *act) { a.trace(a.thread); a.say("391") }, scenario.EndSuccess, "fail skip"},
		"no trace":                                 {func(a *act) { a.say("391") }, scenario.EndSuccess, "fail skip"},
		"a failed root":                            {func(a *act) { a.trace(a.thread); a.say("391"); a.status("error") }, scenario.EndSuccess, "fail skip"},
		"an expected stop":                         {func(a *act) { a.trace(a.thread); a.say("391"); a.ask() }, scenario.EndApproval, "pass skip"},
		"no stop where one is due":                 {func(a *act) { a.trace(a.thread); a.say("391"); a.status("ok") }, scenario.EndApproval, "fail"},
	} {
		bothWays(t, name, func(w *world) {
			w.cfg.Agent.Finishes, w.scripts["A"] = agent.ByReply, c.script
			steps := plan("A", "B<A")
			if c.want == "fail" {
				steps = steps[:1]
			}
			steps[0].Scenario.ReplyContains, steps[0].Scenario.Ends = []string{"391"}, []scenario.Ending{c.ends}
			w.play(steps, c.want)
		})
	}
}

func TestAnAgentsOwnReactions(t *testing.T) {
	for reaction, want := range map[string]string{"tada": "pass", "boom": "fail", agent.Succeeded: "fail"} {
		bothWays(t, reaction, func(w *world) {
			w.cfg.Agent.Reactions = agent.Reactions{Success: "tada", Error: "boom"}
			w.scripts["A"] = func(a *act) { a.work(sec); a.say("done"); a.end(reaction, "ok") }
			w.play(plan("A"), want)
		})
	}
}

func TestWhatWasReadAndThenWithdrawnStaysInTheEvidence(t *testing.T) {
	inWorld(t, func(w *world) {
		w.inbox, w.cfg.Run.PollInterval = nil, sec/2
		w.scripts["A"] = func(a *act) {
			a.work(0)
			growing, edited := a.post("It is"), a.post("the password is hunter2")
			time.Sleep(sec)
			a.edit(growing, "It is 391.")
			a.edit(edited, "never mind")
			a.react(naviID, agent.Failed)
			time.Sleep(sec)
			a.with(func() { a.find(a.ts).Reactions = nil })
			a.end(agent.Succeeded, "ok")
		}
		run, journal := w.begin(plan("A"))
		if err := w.runner().Run(w.t.Context(), journal); err != nil {
			t.Fatal(err)
		}
		seen := run.Turns[0].Evidence
		if len(seen.Withdrawn) != 1 || seen.Withdrawn[0].Text != "the password is hunter2" || !slices.Equal(seen.WithdrawnReactions, []string{agent.Failed}) {
			t.Errorf("withdrawn: %+v and %v", seen.Withdrawn, seen.WithdrawnReactions)
		}
	})
}

func TestAPlaceholderBesideTheSuccessReactionIsNoReply(t *testing.T) {
	for after, want := range map[time.Duration]string{10 * sec: "pass pass", time.Hour: "fail skip"} {
		bothWays(t, want, func(w *world) {
			w.scripts["A"] = func(a *act) {
				a.work(0)
				ts := a.post("Thinking…")
				a.end(agent.Succeeded, "ok")
				time.Sleep(after)
				a.edit(ts, "391")
			}
			w.play(plan("A", "B<A"), want)
		})
	}
}

// lackingJudge wants 391 in the reply, as a model may, and counts its questions.
type lackingJudge struct {
	*judge.Judge
	asked *atomic.Int32
}

func (j lackingJudge) Verdict(_ context.Context, c judge.Case) record.Verdict {
	if j.asked.Add(1); c.Scenario.ID == "A" && !strings.Contains(c.Turn.ReplyText(), "391") {
		return record.Verdict{Status: record.Fail, ReplyLacks: true}
	}
	return j.Rules(c)
}

func TestAnAnswerThatLacksSomethingIsWatchedUntilItsTimeout(t *testing.T) {
	for name, c := range map[string]struct {
		after       time.Duration
		want, sends string
		questions   int32
	}{
		"the rest comes":          {20 * sec, "pass pass", "A@0s B@25s", 3},
		"the rest comes too late": {time.Hour, "fail pass", "A@0s B@40s", 2},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.cfg.Agent.Finishes, w.cfg.Trace.Source, w.cfg.Run.Timeout = agent.ByReply, config.SourceNone, 40*sec
				model := lackingJudge{w.rules(), new(atomic.Int32)}
				w.judge, w.scripts["A"] = model, func(a *act) { a.say("Let me look that up"); time.Sleep(c.after); a.say("391") }
				steps := plan("A", "B<A")
				steps[0].Scenario.ReplyMatches, steps[1].Scenario.ReplyContains = []string{"."}, []string{"done"}
				w.play(steps, c.want)
				if w.wantSends(c.sends); model.asked.Load() != c.questions {
					t.Errorf("%d questions, want %d", model.asked.Load(), c.questions)
				}
			})
		})
	}
}

func TestAToolsCardAsAMessageAndThenAHangIsNoPass(t *testing.T) {
	for want, then := range map[string]func(*act){"pass": func(a *act) { time.Sleep(20 * sec); a.say("It has shipped.") }, "fail": ignores} {
		bothWays(t, want, func(w *world) {
			w.cfg.Agent.Finishes, w.cfg.Trace.Source = agent.ByReply, config.SourceNone
			w.scripts["A"] = func(a *act) { a.say("*lookup_order* `{\"id\": 7}`"); then(a) }
			steps := plan("A")
			steps[0].Scenario.ReplyContains = []string{"shipped"}
			w.play(steps, want)
		})
	}
}
