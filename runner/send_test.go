package runner

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/judge"
)

func TestFamiliesRunInParallelUpToTheCap(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Run.MaxConcurrency = 2
		run := w.play(plan("A", "B", "C", "D<C", "E<D"), "pass pass pass pass pass")
		// The long family starts first, and takes the pacer ahead of B at 11 s and 22 s.
		w.wantSends("C@0s A@3s D@11s B@14s E@22s")
		root := run.Turns[2].Evidence.TS
		if w.sends[2].thread != root || w.sends[4].thread != root || w.sends[3].thread != "" {
			t.Errorf("sends went to the wrong threads: %v", w.sends)
		}
	})
}

func TestOneAtATimeKeepsFileOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Run.MaxConcurrency = 1
		w.play(plan("A", "B", "C<B"), "pass pass pass")
		w.wantSends("A@0s B@10s C@21s")
	})
}

func TestAWaitingLongFamilyGetsThePacerFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Run.MaxConcurrency = 4
		w.scripts["L"] = answers(4 * sec)
		w.play(plan("A", "B", "C", "L", "M<L"), "pass pass pass pass pass")
		w.wantSends("L@0s A@3s M@6s B@9s C@12s")
	})
}

type slowJudge struct{ *judge.Judge }

func (j slowJudge) Verdict(_ context.Context, c judge.Case) record.Verdict {
	time.Sleep(time.Minute)
	verdict := j.Rules(c)
	verdict.Why = strings.Repeat("x", len(c.Earlier))
	return verdict
}

func TestJudgingRunsBesideTheNextTurns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Run.MaxConcurrency, w.judge = 1, slowJudge{w.rules()}
		run := w.play(plan("A", "B<A", "C", "D", "E"), "pass pass pass pass pass")
		w.wantSends("A@0s B@11s C@21s D@31s E@41s")
		// Four are judged at once, so the fifth waits until 71 s.
		w.wantElapsed(131 * sec)
		if got := run.Turns[1].Verdict.Why; got != "x" {
			t.Errorf("the follow-up was judged with %d earlier turns, want 1", len(got))
		}
	})
}

func TestSkippedAndUnreadableScenariosAreNotSent(t *testing.T) {
	inWorld(t, func(w *world) {
		steps := plan("A", "B", "C<B", "D")
		steps[0].Skip, steps[0].SkipReason = scenario.SkipUnfilled, "jira_project is not set"
		steps[1].Scenario.Expect = "stops for approval"
		run := w.play(steps, "skip error skip pass")
		w.wantSends("D@0s")
		w.wantText(run.Turns[1].Verdict.Diverged, "ends")
	})
}

func limits(times int) func(*act) {
	return func(a *act) {
		if times--; times >= 0 {
			a.say("You're Sending Messages Too Fast. Wait a little.")
			return
		}
		answers(sec)(a)
	}
}

func TestNavisLimiter(t *testing.T) {
	t.Run("a retried root has a new thread", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.scripts["A"] = limits(2)
			run := w.play(plan("A", "B<A"), "pass pass")
			w.wantSends("A@0s A@6s A@18s B@30s")
			if got, want := w.sends[3].thread, run.Turns[0].Evidence.TS; got != want || len(run.Turns[0].Limited) != 2 {
				t.Errorf("the child went to %s, want %s", got, want)
			}
			w.wantText(strings.Join(run.Notes, ""), "rate limiter")
		})
	})
	t.Run("three retries, and 30 s at most", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.cfg.Run.SendGap, w.scripts["B"] = 10*sec, limits(9)
			w.play(plan("A", "B<A", "C<B", "D<A"), "pass error skip pass")
			w.wantSends("A@0s B@11s B@31s B@61s B@91s D@121s")
		})
	})
	t.Run("not if a trace shows that it ran", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.scripts["A"] = func(a *act) {
				a.say("Jira says: sending messages too fast")
				time.Sleep(sec / 2)
				a.trace(a.thread)
			}
			w.play(plan("A"), "fail")
			w.wantSends("A@0s")
		})
	})
	t.Run("not if it drew a reaction", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.scripts["A"] = func(a *act) { a.react(naviID, agent.Working); a.say("sending messages too fast") }
			w.play(plan("A"), "fail")
			w.wantSends("A@0s")
		})
	})
	t.Run("not if the database cannot say", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.dbErr, w.scripts["A"] = errOutage, limits(1)
			w.play(plan("A"), "error")
			w.wantSends("A@0s")
		})
	})
}

func TestSendIsRepeatedOnlyAfterADefiniteRefusal(t *testing.T) {
	const text = "<@" + naviID + "> A"
	for name, c := range map[string]struct {
		first                 func(w *world, post func()) error
		statuses, sends, says string
	}{
		"429": {
			func(*world, func()) error { return refusedFor(7 * sec) }, "pass pass", "A@7s B@18s", ""},
		"429 for a day": {
			func(*world, func()) error { return refusedFor(24 * time.Hour) }, "error skip", "", "not sent"},
		"for good": {
			func(*world, func()) error { return refusedFor(0) }, "error skip", "", "not sent"},
		"posted after all": {
			func(_ *world, post func()) error { post(); return errOutage }, "pass pass", "A@0s B@11s", ""},
		"never shows": {
			func(*world, func()) error { return errOutage }, "error skip", "", "was not repeated"},
		"shows twice": {
			func(_ *world, post func()) error { post(); post(); return errOutage }, "error skip", "A@0s A@0s", "2 new messages"},
		"someone else has the text": {
			func(w *world, _ func()) error {
				w.with(func() { w.put(evidence.Message{User: "UOTHER", Source: text}) })
				return errOutage
			}, "error skip", "", "was not repeated"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.put(evidence.Message{User: testerID, Source: text}) // an earlier run's
				w.onSend = func(n int, post func()) error {
					if n == 1 {
						return c.first(w, post)
					}
					post()
					return nil
				}
				run := w.play(plan("A", "B<A"), c.statuses)
				w.wantSends(c.sends)
				w.wantText(run.Turns[0].Verdict.Diverged, c.says)
			})
		})
	}
}

// The follow-up has the same text as its parent, whose message must not be adopted for it.
func TestAnUnconfirmedFollowUpBlocksItsSiblings(t *testing.T) {
	inWorld(t, func(w *world) {
		w.onSend = func(n int, post func()) error {
			if n == 2 {
				return errOutage
			}
			post()
			return nil
		}
		steps := plan("A", "B<A", "C<A")
		steps[1].Scenario.Message = "A"
		w.wantText(w.play(steps, "pass error skip").Turns[1].Verdict.Diverged, "no such message")
	})
}

func TestALongRefusalIsSatThroughOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.onSend = func(int, func()) error { return refusedFor(sec) }
		w.play(plan("A", "B", "C", "D"), "error error error error")
		w.wantElapsed(w.cfg.Run.Timeout)
	})
}

func TestNothingIsSentThatTheJournalDidNotRecord(t *testing.T) {
	inWorld(t, func(w *world) {
		w.onEvent = func(e record.Event) error {
			if e.Kind == record.TurnSending {
				return errors.New("disk full")
			}
			return nil
		}
		run := w.play(plan("A"), "error")
		w.wantSends("")
		w.wantText(run.Turns[0].Verdict.Diverged, "disk full")
	})
}

func TestInterruptionLeavesNoPass(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Run.MaxConcurrency = 1
		ctx, cancel := context.WithTimeout(w.t.Context(), 15*sec)
		defer cancel()
		run, journal := w.begin(plan("A", "B", "C<B", "D"))
		if err := w.runner().Run(ctx, journal); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("Run = %v, want the context's cause", err)
		}
		w.wantElapsed(15 * sec)
		Abandon(journal, "cancelled")
		w.wantStatuses(run, "pass error skip skip")
		w.wantSends("A@0s B@10s")
	})
}

// The journal is cut after each of its events in turn, as a crash would cut it.
func TestARunContinuesFromAnyPointAndSendsNothingTwice(t *testing.T) {
	for cut, more := 1, true; more; cut++ {
		inWorld(t, func(w *world) {
			ctx, crash := context.WithCancel(w.t.Context())
			defer crash()
			stored := 0
			w.onEvent = func(record.Event) (err error) {
				w.with(func() {
					if stored++; stored > cut {
						crash()
					}
				})
				return ctx.Err()
			}
			_, journal := w.begin(plan("A", "B<A", "C<B", "D"))
			more = w.runner().Run(ctx, journal) != nil

			w.onEvent = nil
			run := &record.Run{}
			for _, e := range w.journalled {
				run.Apply(e)
			}
			time.Sleep(2 * sec)
			if err := w.runner().Run(w.t.Context(), w.journal(run)); err != nil {
				t.Fatal(err)
			}
			w.wantStatuses(run, "pass pass pass pass")
			if len(w.sends) != 4 {
				t.Errorf("cut after %d events: sends = %v", cut, w.sends)
			}
		})
	}
}

func TestAnIntentThatNeverReachedSlackIsNotSentBlindly(t *testing.T) {
	inWorld(t, func(w *world) {
		run, journal := w.begin(plan("A", "B"))
		journal.Record(record.Event{Kind: record.TurnSending, Intent: record.Intent{Text: "<@UNAVI> A"}})
		if err := w.runner().Run(w.t.Context(), journal); err != nil {
			t.Fatal(err)
		}
		w.wantStatuses(run, "error pass")
		w.wantSends("B@33s")
	})
}

func TestAMessageIsSentAgainOnlyIfItWouldHaveShownThatItRan(t *testing.T) {
	const quoted = "I filed SBX-107. Jira says we are sending messages too fast"
	for name, c := range map[string]struct {
		source string
		first  func(*act)
		want   string
		sends  int
	}{
		"with no reactions or traces": {config.SourceNone, func(a *act) { a.say(quoted) }, "error", 1},
		"with a trace that comes late": {config.SourcePostgres, func(a *act) {
			a.say(quoted)
			time.Sleep(20 * sec)
			a.trace(a.thread)
			a.status("ok")
		}, "pass", 1},
		"with no trace in all its time": {config.SourcePostgres, func(a *act) { a.say(quoted) }, "pass", 2},
	} {
		bothWays(t, name, func(w *world) {
			w.cfg.Agent.Finishes, w.cfg.Trace.Source = agent.ByReply, c.source
			w.scripts["A"] = inTurn(c.first, func(a *act) { a.work(sec); a.say("SBX-107"); a.status("ok") })
			steps := plan("A")
			steps[0].Scenario.ReplyContains = []string{"SBX-107"}
			if w.play(steps, c.want); len(w.sends) != c.sends {
				w.t.Errorf("sends = %v, want %d", w.sends, c.sends)
			}
		})
	}
}
