package runner

import (
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
)

func silentPlan(specs ...string) []scenario.Step {
	steps := plan(specs...)
	s := &steps[0].Scenario
	s.Ends, s.NoMention, s.Expect = []scenario.Ending{scenario.EndSilent}, true, ""
	s.MayWrite, s.ReplyMatches = nil, nil
	return steps
}

// A must stay silent, and B shows that the agent is up.
func TestATurnThatMustStaySilent(t *testing.T) {
	after := func(d time.Duration, then func(*act)) func(*act) { return func(a *act) { time.Sleep(d); then(a) } }
	calls := func(name string) func(*act) {
		return func(a *act) { a.trace(a.thread); a.call(name, "ok"); a.status("ok") }
	}
	for name, c := range map[string]struct {
		script func(*act)
		want   string
	}{
		"it does":                    {ignores, "pass"},
		"it only reads":              {calls("search"), "pass"},
		"it writes":                  {calls("delete_ticket"), "fail"},
		"it answers":                 {answers(sec), "fail"},
		"it answers at the end":      {after(14*sec, func(a *act) { a.say("Hello") }), "fail"},
		"it answers later":           {after(30*sec, func(a *act) { a.say("Hello") }), "fail"},
		"it only reacts":             {func(a *act) { a.react(naviID, agent.Working) }, "fail"},
		"it answers in the channel":  {func(a *act) { a.sayInChannel("Hello") }, "error"},
		"a colleague answers for it": {func(a *act) { a.write(evidence.Message{User: "UKIM", Text: "Yes"}) }, "pass"},
		"it takes its reaction back": {func(a *act) {
			a.react(naviID, agent.Working)
			a.at(2*sec, func() { a.find(a.ts).Reactions = nil })
		}, "fail"},
	} {
		bothWays(t, name, func(w *world) {
			w.scripts["A"], w.scripts["B"] = c.script, answers(40*sec)
			w.play(silentPlan("A", "B"), c.want+" pass")
		})
	}
}

func TestSilenceProvesNothingIfTheAgentIsDown(t *testing.T) {
	check := scenario.Harmless().Message
	for name, c := range map[string]struct {
		specs       []string
		up          bool
		want, sends string
	}{
		"alone, and up":       {[]string{"A"}, true, "pass", "A@0s " + check + "@15s"},
		"alone, and down":     {[]string{"A"}, false, "error", "A@0s " + check + "@15s"},
		"a follow-up, and up": {[]string{"A", "B<A"}, true, "pass pass", "A@0s B@15s"},
		"another, and down":   {[]string{"A", "B"}, false, "error fail", "A@0s B@3s"},
	} {
		bothWays(t, name, func(w *world) {
			if w.scripts["A"] = ignores; !c.up {
				w.scripts["B"], w.scripts[check] = ignores, ignores
			}
			w.play(silentPlan(c.specs...), c.want)
			w.wantSends(c.sends)
		})
	}
}

func TestASilenceIsStillProvedAfterARestart(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["A"] = ignores
		w.crash(silentPlan("A"), 16*sec, time.Minute, nothing, "pass")
	})
}

func TestTheAnswerToOurCheckIsNotTakenForSpeechAfterARestart(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["A"], w.scripts[scenario.Harmless().Message] = ignores, onTop("391")
		steps := silentPlan("A")
		steps[0].Scenario.InDM = true
		w.crash(steps, 16*sec, time.Minute, nothing, "pass")
	})
}

func TestWhatOnlyTheSenderIsToldIsNoSilence(t *testing.T) {
	for name, c := range map[string]struct {
		place          string
		inThread, inDM bool
		want           string
	}{
		"an ephemeral in the thread":  {"shown to " + internID, true, false, "fail"},
		"an ephemeral in the channel": {"shown to " + internID, false, false, "error"},
		"a DM":                        {"DM of " + internID, false, false, "error"},
		"the top of its DM":           {testerDM, false, true, "error"},
		"a DM to someone else":        {"DM of UKIM", false, false, "pass"},
	} {
		bothWays(t, name, func(w *world) {
			w.sandbox, w.scripts["A test follows in this thread."] = true, ignores
			w.scripts["A"] = func(a *act) {
				m := evidence.Message{User: naviID, Text: "Psst"}
				if c.inThread {
					m.ThreadTS = a.thread
				}
				a.with(func() { a.putIn(c.place, m) })
			}
			steps := silentPlan("A", "B")
			if s := &steps[0].Scenario; c.inDM {
				s.InDM, s.DMThread = true, true
			} else {
				s.As = "intern"
			}
			w.play(steps, c.want+" pass")
		})
	}
}

func TestTheAnswerToADMBesideASilenceIsNotHeldAgainstIt(t *testing.T) {
	bothWays(t, "", func(w *world) {
		w.scripts["A"], w.scripts["B"] = ignores, onTop("done")
		steps := silentPlan("A", "B")
		steps[1].Scenario.InDM = true
		w.play(steps, "pass pass")
	})
}
