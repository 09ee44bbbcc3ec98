package runner

import (
	"context"
	"strings"
	"testing"
	"time"

	"navismoke/internal/pace"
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

// slowModel takes 10 s over a verdict. Cut off, it gives what the rules found.
type slowModel struct{ *judge.Judge }

func (j slowModel) Verdict(ctx context.Context, c judge.Case) record.Verdict {
	verdict := j.Rules(c)
	verdict.Incomplete = pace.Sleep(ctx, 10*sec) != nil
	return verdict
}

func TestAStopWhileTheModelJudgesAFirstTryLeavesItsRetry(t *testing.T) {
	inWorld(t, func(w *world) {
		w.judge, w.scripts["A"] = slowModel{w.rules()}, inTurn(func(a *act) { a.answer("Traceback") }, answers(sec))
		steps := plan("A")
		steps[0].Scenario.Retries, steps[0].Scenario.ReplyExcludes = 1, []string{"Traceback"}
		w.playAcrossRestart(steps, 6*sec, sec, "fail pass")
	})
}
