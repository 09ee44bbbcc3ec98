package runner

import (
	"context"
	"slices"
	"testing"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// crash plays steps until a moment, and stays away for a while. It then continues
// the run from a journal that lacks the events that lost picks.
func (w *world) crash(steps []scenario.Step, at, away time.Duration, lost func(record.Event) bool, want string) *record.Run {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), at)
	defer cancel()
	_, journal := w.begin(steps)
	if w.runner().Run(ctx, journal) == nil {
		w.t.Fatal("the run ended before the crash")
	}
	time.Sleep(away)
	run := &record.Run{}
	for _, e := range slices.DeleteFunc(w.journalled, lost) {
		run.Apply(e)
	}
	if err := w.runner().Run(w.t.Context(), w.journal(run)); err != nil {
		w.t.Fatal(err)
	}
	w.wantStatuses(run, want)
	return run
}

func nothing(record.Event) bool { return false }

func TestAResumedParentIsNotCreditedWithItsChildsReply(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["B"] = func(a *act) { a.say("391"); answers(10 * sec)(a) }
		steps := plan("A", "B<A")
		steps[0].Scenario.ReplyContains = []string{"391"}
		w.crash(steps, 12*sec, time.Minute, func(e record.Event) bool {
			return e.Kind == record.TurnJudged || e.Kind == record.TurnSent && e.Turn == 1
		}, "fail pass")
		w.wantSends("A@0s B@11s")
	})
}

func TestOurAbsenceNeitherExcusesNorSlowsATurn(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["B"] = answers(200 * sec)
		run := w.crash(plan("A", "B"), 5*sec, 10*time.Minute, nothing, "pass fail")
		if took := run.Turns[0].Took().Truncate(sec); took != 10*sec {
			t.Errorf("took %s, want what Navi took", took)
		}
	})
}

func TestTwoTracesStayAnErrorAcrossARestart(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["A"] = func(a *act) { answers(0)(a); time.Sleep(sec / 2); a.trace(a.thread) }
		w.crash(plan("A", "B"), 8*sec, sec, nothing, "error pass")
	})
}

func TestAStopLeavesNothingUnstored(t *testing.T) {
	inWorld(t, func(w *world) {
		ctx, cancel := context.WithTimeout(w.t.Context(), time.Millisecond)
		defer cancel()
		_, journal := w.begin(plan("A"))
		_ = w.runner().Run(ctx, journal)
		if last := w.journalled[len(w.journalled)-1]; last.Kind != record.TurnSent {
			t.Errorf("the last stored event is %q", last.Kind)
		}
	})
}

func TestAResumedParentClaimsItsTraceBesideItsChilds(t *testing.T) {
	inWorld(t, func(w *world) {
		run := w.crash(plan("A", "B<A"), 12*sec, time.Minute, func(e record.Event) bool {
			return e.Turn == 0 && (e.Kind == record.TurnJudged || e.Kind == record.TurnClaimed)
		}, "pass pass")
		if got := run.Turns[0].Evidence.Tree.Root().ID; got != "trace-1" {
			t.Errorf("A was judged on %q", got)
		}
	})
}
