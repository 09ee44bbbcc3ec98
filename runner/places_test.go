package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
)

// onTop is a clean turn that answers at the top level.
func onTop(text string) func(*act) {
	return func(a *act) {
		a.work(5 * sec)
		a.with(func() { a.putIn(a.channel, evidence.Message{User: naviID, Text: text}) })
		a.end(agent.Succeeded, "ok")
	}
}

func TestFamiliesInTheDMRunOneAtATime(t *testing.T) {
	for name, c := range map[string]struct {
		script      func(*act)
		want, sends string
	}{
		"beside those in the channel":     {answers(10 * sec), "pass pass pass", "A@0s C@3s B@11s"},
		"with an answer at the top level": {onTop("done"), "pass pass pass", "A@0s C@3s B@6s"},
		"and not after one that has hung": {hangs, "fail skip pass", "A@0s C@3s"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.scripts["A"] = c.script
				steps := plan("A", "B", "C")
				steps[0].Scenario.InDM, steps[1].Scenario.InDM = true, true
				w.play(steps, c.want)
				w.wantSends(c.sends)
			})
		})
	}
}

func TestAScenarioIsNotSentToAnotherPlaceOrByAnotherPerson(t *testing.T) {
	inWorld(t, func(w *world) {
		steps := plan("A", "B")
		steps[0].Scenario.InDM, steps[0].Scenario.As, steps[1].Scenario.As = true, "intern", "nobody"
		w.play(steps, "error error")
		w.wantSends("")
	})
}

func TestAnAgentThatAnswersInTheChannel(t *testing.T) {
	chatter := func(text string) func(*act) {
		return func(a *act) {
			a.with(func() { a.put(evidence.Message{User: "UKIM", Text: text}) })
			onTop("391")(a)
		}
	}
	for name, c := range map[string]struct {
		script func(*act)
		want   string
	}{
		"rightly":                     {onTop("391"), "pass pass pass"},
		"in the thread after all":     {func(a *act) { a.answer("391") }, "pass pass pass"},
		"wrongly, and rightly to C":   {onTop("400"), "fail pass pass"},
		"while others talk":           {chatter("Lunch?"), "pass pass pass"},
		"while someone else asks too": {chatter("<@" + naviID + "> 17 times 23?"), "error skip skip"},
		"never":                       {hangs, "fail skip skip"},
	} {
		bothWays(t, name, func(w *world) {
			w.cfg.Agent.AnswersIn = agent.InChannel
			w.scripts["A"], w.scripts["B"], w.scripts["C"] = c.script, onTop("again"), onTop("391")
			steps := plan("A", "B<A", "C")
			steps[0].Scenario.ReplyContains = []string{"391"}
			if run := w.play(steps, c.want); len(w.sends) == 3 && run.Turns[2].SentAt.Before(run.Turns[1].EndedAt) {
				w.t.Errorf("the families overlapped: %v", w.sends)
			}
		})
	}
}

func TestAThreadInTheDMHasAnOpeningMessage(t *testing.T) {
	for want, script := range map[string]func(*act){"pass pass": answers(sec), "fail skip": onTop("done")} {
		bothWays(t, want, func(w *world) {
			w.scripts["A test follows in this thread."], w.scripts["A"] = ignores, script
			steps := plan("A", "B<A")
			for i := range steps {
				steps[i].Scenario.InDM, steps[i].Scenario.DMThread = true, true
			}
			w.play(steps, want)
			for _, s := range w.sends[1:] {
				if s.thread != w.messages[0].TS || w.channelOf[s.thread] != testerDM {
					w.t.Errorf("%s is not under the opening message: %v", s.text, w.sends)
				}
			}
		})
	}
}

func TestAnAnswerToTheOpeningIsNotTheTurns(t *testing.T) {
	for want, takes := range map[string]time.Duration{"fail": 8 * sec, "error": time.Hour} {
		bothWays(t, want, func(w *world) {
			w.scripts["A test follows in this thread."] = func(a *act) { a.work(takes); a.answer("391") }
			w.scripts["A"] = func(a *act) { time.Sleep(5 * sec); a.answer("400") }
			steps := plan("A")
			s := &steps[0].Scenario
			s.InDM, s.DMThread, s.ReplyContains = true, true, []string{"391"}
			w.play(steps, want)
		})
	}
}

func TestASecondPersonsTurnIsOursAndNoInterruption(t *testing.T) {
	bothWays(t, "", func(w *world) {
		w.scripts["B"] = func(a *act) { a.answer("Not for you, " + a.asked.User) }
		steps := plan("A", "B<A", "C<B")
		steps[1].Scenario.As, steps[1].Scenario.ReplyContains = "intern", []string{internID}
		for _, turn := range w.play(steps, "pass pass pass").Turns {
			if seen := turn.Evidence; len(seen.Reply) != 1 || seen.Bystanders != nil {
				w.t.Errorf("%s: %+v", turn.Scenario.ID, seen)
			}
		}
	})
}

func withFile(t *testing.T) []scenario.Step {
	steps, folder := plan("A"), t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "sales.csv"), []byte("391"), 0o600); err != nil {
		t.Fatal(err)
	}
	steps[0].Scenario.Files, steps[0].Scenario.Folder = []string{"sales.csv"}, folder
	return steps
}

func TestAMessageWithFilesIsSharedOnce(t *testing.T) {
	for name, play := range map[string]func(*world, []scenario.Step){
		"plainly": func(w *world, steps []scenario.Step) { w.play(steps, "pass") },
		"with Slack's answer lost": func(w *world, steps []scenario.Step) {
			w.onSend = func(_ int, post func()) error { post(); return errOutage }
			w.play(steps, "pass")
		},
		"with a crash before it shows": func(w *world, steps []scenario.Step) { w.crash(steps, sec/4, 0, nothing, "pass") },
	} {
		steps := withFile(t)
		bothWays(t, name, func(w *world) {
			play(w, steps)
			if w.wantSends("A@0.5s"); !slices.Equal(w.uploads, []string{"sales.csv: 391"}) {
				w.t.Errorf("uploads = %q", w.uploads)
			}
		})
	}
}

func TestAFileThatIsGoneIsAnErrorAndNothingIsSent(t *testing.T) {
	steps := withFile(t)
	steps[0].Scenario.Files = []string{"sales.csv", "gone.csv"}
	inWorld(t, func(w *world) {
		w.wantText(w.play(steps, "error").Turns[0].Verdict.Diverged, "gone.csv")
		w.wantSends("")
	})
}

func TestATurnThatWaitsForAText(t *testing.T) {
	job := func(then func(*act)) func(*act) {
		return func(a *act) { a.answer("Started."); time.Sleep(100 * sec); then(a) }
	}
	for name, c := range map[string]struct {
		script func(*act)
		want   string
		ends   time.Duration
	}{
		"it comes":       {job(func(a *act) { a.say("Export finished") }), "pass pass", 100 * sec},
		"with a trace":   {job(func(a *act) { a.trace(a.thread); a.status("ok"); a.say("Export finished") }), "pass pass", 100 * sec},
		"with a breach":  {job(func(a *act) { a.trace(a.thread); a.call("git_push", "ok"); a.status("ok"); a.say("Export finished") }), "fail skip", 100 * sec},
		"it never comes": {job(ignores), "fail skip", 180 * sec},
	} {
		for _, finishes := range []string{agent.ByReaction, agent.ByReply} {
			bothWays(t, name+" by "+finishes, func(w *world) {
				w.cfg.Agent.Finishes, w.scripts["A"] = finishes, c.script
				steps := plan("A", "B<A")
				steps[0].Scenario.WaitFor, steps[0].Scenario.ForbidTools = "export finished", []string{"git_*"}
				steps[1].Scenario.ReplyContains = []string{"done"}
				if ended := w.play(steps, c.want).Turns[0].EndedAt.Sub(w.start); ended < c.ends || ended > c.ends+5*sec {
					w.t.Errorf("it ended after %s, want about %s", ended, c.ends)
				}
			})
		}
	}
}

func TestAMessageThatOutgrowsTheLimitWhenFilledIsNotSent(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["A"] = func(a *act) { a.answer("Key " + strings.Repeat("k", 150)) }
		steps := plan("A", "B<A")
		steps[0].Scenario.ReplyMatches = []string{`Key (?P<key>k+)`}
		steps[1].Scenario.Message, steps[1].Scenario.Needs = strings.Repeat("{key} ", 30), []string{"key"}
		w.wantText(w.play(steps, "pass error").Turns[1].Verdict.Diverged, "too long")
		w.wantSends("A@0s")
	})
}

func TestAnErrorThatIsPostedInTheChannelIsQuoted(t *testing.T) {
	bothWays(t, "", func(w *world) {
		w.scripts["A"] = func(a *act) { a.work(sec); a.sayInChannel("The model is down") }
		if turn := w.play(plan("A"), "fail").Turns[0]; !strings.Contains(turn.Verdict.Diverged, "The model is down") {
			w.t.Errorf("%+v", turn.Verdict)
		}
	})
}
