package runner

import (
	"context"
	"fmt"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
)

// playAcrossRestart stops the runner at a moment, and starts another after a pause.
func (w *world) playAcrossRestart(steps []scenario.Step, at, pause time.Duration, want string) {
	w.t.Helper()
	run, journal := w.begin(steps)
	ctx, cancel := context.WithTimeout(w.t.Context(), at)
	defer cancel()
	if err := w.runner().Run(ctx, journal); err == nil {
		w.t.Fatal("the run ended before the restart")
	}
	time.Sleep(pause)
	if err := w.runner().Run(w.t.Context(), journal); err != nil {
		w.t.Fatal(err)
	}
	w.wantStatuses(run, want)
}

func TestAnApprovalStopFirstSeenAfterTheTimeoutPasses(t *testing.T) {
	inWorld(t, func(w *world) {
		steps := plan("A")
		steps[0].Scenario.Ends = []scenario.Ending{scenario.EndApproval}
		w.scripts["A"] = func(a *act) { a.work(10 * sec); a.ask() }
		w.playAcrossRestart(steps, 5*sec, 5*time.Minute, "pass")
	})
}

func TestTheSenderFallbackSurvivesARestart(t *testing.T) {
	for want, script := range map[string]func(*act){
		"pass": func(a *act) { a.trace("1.000001"); a.say("done"); a.end(agent.Succeeded, "ok") },
		"fail": func(a *act) { a.say("done"); a.react(naviID, agent.Succeeded) },
	} {
		inWorld(t, func(w *world) {
			w.traces = []*storedTrace{{"0.000001", evidence.Tree{{ID: "stale", Status: "ok"}}}}
			w.cfg.Trace.SenderEmail, w.scripts["A"] = "qa@example.com", script
			w.playAcrossRestart(plan("A"), 5*sec, sec, want)
		})
	}
}

func TestSlackBeingUnreadableAtTheTimeoutIsNotNavisFailure(t *testing.T) {
	for name, c := range map[string]struct {
		until time.Duration
		a     func(*act)
		want  string
	}{
		"for a moment":          {185 * sec, answers(10 * sec), "pass pass pass"},
		"beyond the grace":      {250 * sec, answers(10 * sec), "pass skip pass"},
		"over a turn that hung": {250 * sec, hangs, "fail skip pass"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				steps := plan("A", "B<A", "C")
				steps[2].Scenario.Timeout = time.Hour
				w.scripts["A"], w.scripts["C"] = c.a, answers(300*sec)
				w.at(5*sec, func() { w.deaf, w.chatErr = true, errOutage })
				w.at(c.until, func() { w.deaf, w.chatErr = false, nil })
				w.play(steps, c.want)
			})
		})
	}
}

// slowTraces holds up every read of a tree until a moment.
type slowTraces struct {
	*world
	until time.Time
}

func (s slowTraces) Tree(ctx context.Context, id string) (evidence.Tree, error) {
	time.Sleep(time.Until(s.until))
	return s.world.Tree(ctx, id)
}

func TestASlowQueryDoesNotUseUpNavisGrace(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Run.Grace = 5 * sec
		r := w.runner()
		r.Source = slowTraces{w, w.start.Add(19 * sec)}
		w.playWith(r, plan("A", "B<A"), "pass pass")
	})
}

// laggingTraces takes lag over each read from a moment on, and answers as of its start or of its end.
type laggingTraces struct {
	*world
	from, lag time.Duration
	asOfStart bool
}

func (l laggingTraces) Tree(ctx context.Context, id string) (evidence.Tree, error) {
	switch {
	case time.Since(l.start) < l.from:
	case l.asOfStart:
		defer time.Sleep(l.lag)
	default:
		time.Sleep(l.lag)
	}
	return l.world.Tree(ctx, id)
}

func TestASlowDatabaseNeitherFailsATraceNorExcusesIt(t *testing.T) {
	stopsAfter := func(d time.Duration) func(*act) {
		return func(a *act) { time.Sleep(d); a.status("success") }
	}
	for name, c := range map[string]struct {
		afterReaction func(*act)
		want          string
	}{
		"stops a second inside grace": {stopsAfter(29 * sec), "pass"},
		"stops well inside grace":     {stopsAfter(25 * sec), "pass"},
		"stops long after grace":      {stopsAfter(60 * sec), "fail"},
		"never holds still": {func(a *act) {
			for a.status("success"); time.Since(a.start) < 200*sec; time.Sleep(sec / 2) {
				a.call("search", "success")
			}
		}, "fail"},
	} {
		for lag := sec; lag < 10*sec; lag += sec {
			for _, asOfStart := range []bool{false, true} {
				t.Run(fmt.Sprint(name, " ", lag, " ", asOfStart), func(t *testing.T) {
					inWorld(t, func(w *world) {
						w.scripts["A"] = func(a *act) {
							a.work(10 * sec)
							a.say("done")
							a.end(agent.Succeeded, "running")
							c.afterReaction(a)
						}
						r := w.runner()
						r.Source = laggingTraces{w, 15*sec + sec/10, lag, asOfStart}
						w.playWith(r, plan("A"), c.want)
					})
				})
			}
		}
	}
}

// The grace ends at 41 s, and the slow query that begins then shows the trace running.
func TestATraceSeenRunningAfterGraceFails(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["A"] = func(a *act) {
			a.work(10 * sec)
			a.say("done")
			a.end(agent.Succeeded, "running")
			time.Sleep(39 * sec)
			a.status("success")
		}
		r := w.runner()
		r.Source = laggingTraces{w, 41 * sec, 9 * sec, true}
		w.playWith(r, plan("A"), "fail")
	})
}
