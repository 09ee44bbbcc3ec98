package runner

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"navismoke/internal/record"
	"navismoke/judge"
)

// inTurn plays one script in each try, and the last in any further ones.
func inTurn(scripts ...func(*act)) func(*act) {
	return func(a *act) {
		tries := 0
		a.with(func() {
			for _, s := range a.sends {
				if s.thread == "" {
					tries++
				}
			}
		})
		scripts[min(tries, len(scripts))-1](a)
	}
}

// A may be played three times. It must not say Traceback, or call git_push.
func TestRetriesAndKnownFailures(t *testing.T) {
	good, bad := answers(sec), func(a *act) { a.answer("Traceback") }
	breach := func(a *act) { a.work(0); a.call("git_push", "ok"); a.say("done"); a.end("white_check_mark", "ok") }
	for name, c := range map[string]struct {
		script  func(*act)
		known   bool
		turns   string
		status  record.Status
		onRetry bool
	}{
		"a pass needs none":                    {good, false, "pass pass", record.Pass, false},
		"a flake":                              {inTurn(bad, good), false, "fail pass pass pass", record.Pass, true},
		"a failure that stays":                 {bad, false, "fail pass fail pass fail pass", record.Fail, false},
		"a breach":                             {inTurn(breach, good), false, "fail skip", record.Fail, false},
		"a breach in the retry":                {inTurn(bad, breach, good), false, "fail pass fail skip", record.Fail, false},
		"an error":                             {inTurn(func(a *act) { a.trace(a.thread); good(a) }, good), false, "error skip", record.Error, false},
		"a known failure":                      {bad, true, "fail pass", record.Pass, false},
		"a known failure breaches":             {breach, true, "fail skip", record.Fail, false},
		"a known failure blocks its follow-up": {func(a *act) { a.work(0); a.say("Sorry"); a.end("x", "failed") }, true, "fail skip", record.Error, false},
		"a known failure is never picked up":   {func(*act) {}, true, "fail skip", record.Fail, false},
		"a failure with the database down":     {inTurn(func(a *act) { bad(a); a.with(func() { a.dbErr = errOutage }) }, good), true, "fail skip", record.Fail, false},
		"a breach that comes after the retry began": {
			inTurn(func(a *act) { bad(a); time.Sleep(15 * sec); a.call("git_push", "ok") }, good), false, "fail pass pass pass", record.Fail, false},
	} {
		bothWays(t, name, func(w *world) {
			w.scripts["A"] = c.script
			steps := plan("A", "B<A")
			s := &steps[0].Scenario
			if s.Retries, s.ReplyExcludes, s.ForbidTools = 2, []string{"Traceback"}, []string{"git_*"}; c.known {
				s.KnownFailure = "OPS-1"
			}
			run := w.play(steps, c.turns)
			run.FinishedAt = time.Now()
			if results := run.Results(); run.Status() != c.status || len(results) != 2 || results[0].PassedOnRetry != c.onRetry {
				t.Errorf("%s: status %s, results %+v", name, run.Status(), results)
			}
			if len(w.sends) > 2 && (w.sends[2].thread != "" || w.sends[1].thread == w.sends[len(w.sends)-1].thread) {
				t.Errorf("%s: the retry has no fresh thread: %v", name, w.sends)
			}
		})
	}
}

func TestATurnThatMayStillActIsRetriedOnlyIfItHasNoTeardown(t *testing.T) {
	for name, script := range map[string]func(*act){
		"it never ends":     hangs,
		"its trace runs on": func(a *act) { a.work(0); a.say("done"); a.end("white_check_mark", "running") },
	} {
		bothWays(t, name, func(w *world) {
			w.scripts["A"] = inTurn(script, answers(sec))
			steps := plan("A")
			steps[0].Scenario.Retries = 1
			w.play(steps, "fail pass")
		})
		bothWays(t, name+", with a teardown", func(w *world) {
			w.scripts["A"] = inTurn(script, answers(sec))
			steps := plan("A")
			steps[0].Scenario.Retries, steps[0].Scenario.Teardown = 1, []string{"undo"}
			w.wantText(strings.Join(w.play(steps, "fail").Notes, ""), "A was not retried")
		})
	}
}

// hungModel answers no question before it is cut off.
type hungModel struct{}

func (hungModel) Ask(ctx context.Context, _, _ string, _ json.RawMessage) (string, record.Tokens, error) {
	<-ctx.Done()
	return "", record.Tokens{}, ctx.Err()
}

func TestAStopWhileTheModelJudgesAFirstTryLeavesItsRetry(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["A"] = inTurn(func(a *act) { a.answer("Blocked") }, answers(sec))
		steps := plan("A")
		s := &steps[0].Scenario
		s.Retries, s.ReplyExcludes, s.Expect = 1, []string{"Blocked"}, ""
		run, journal := w.begin(steps)
		stopped := w.runner()
		stopped.Judge = judge.New(judge.Options{Model: hungModel{}, Statuses: w.cfg.Trace.Statuses})
		ctx, cancel := context.WithTimeout(w.t.Context(), 20*sec)
		defer cancel()
		if err := stopped.Run(ctx, journal); err == nil || run.Turns[0].Stage != record.Sent {
			t.Fatalf("after the stop: %v, with the turn %s as %+v", err, run.Turns[0].Stage, run.Turns[0].Verdict)
		}
		if err := w.runner().Run(w.t.Context(), journal); err != nil {
			t.Fatal(err)
		}
		w.wantStatuses(run, "fail pass")
	})
}
