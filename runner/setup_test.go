package runner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"navismoke/internal/command"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// seededFamily has A's setup make a ticket, which A and B speak of, and which A's teardown deletes.
func seededFamily(w *world, printed string) (*outside, []scenario.Step) {
	o := &outside{world: w, exit: map[string]int{}, prints: printed}
	w.commands = o
	steps := plan("A", "B<A")
	a, b := &steps[0].Scenario, &steps[1].Scenario
	a.Setup, a.Teardown = []string{"jira", "seed"}, []string{"jira", "delete", "{setup}"}
	a.Message, a.Needs = "read {setup}", []string{"setup"}
	b.Message, b.Needs = "close {setup}", []string{"setup"}
	return o, steps
}

func (w *world) wantSent(want ...string) {
	w.t.Helper()
	var texts []string
	for _, s := range w.sends {
		texts = append(texts, s.text)
	}
	if !slices.Equal(texts, want) {
		w.t.Errorf("sent %q, want %q", texts, want)
	}
}

func TestWhatASetupPrintsReachesItsFamily(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := seededFamily(w, " SBX-7\r\n")
		steps[0].Scenario.Setup = []string{"jira", "seed", "probe {run_id}"}
		run, journal := w.begin(steps)
		run.ID = "r1"
		if err := w.runner().Run(w.t.Context(), journal); err != nil {
			t.Fatal(err)
		}
		w.wantStatuses(run, "pass pass")
		w.wantSent("read SBX-7", "close SBX-7")
		o.wantRan("jira seed probe r1", "jira delete SBX-7")
	})
}

func TestASetupThatFailsIsAnErrorAndIsNotTornDown(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := seededFamily(w, "SBX-7")
		o.exit["seed"] = 1
		run := w.play(steps, "error skip")
		w.wantSent()
		o.wantRan("jira seed")
		w.wantText(run.Turns[0].Verdict.Diverged, "not sent: the setup jira seed exited with 1")
		w.wantText(strings.Join(run.Turns[0].Cleanup(), ""), "jira delete {setup} was not run")
	})
}

func TestASetupWithNoUsableOutputFillsNothing(t *testing.T) {
	for _, printed := range []string{"\n", "key hush"} {
		inWorld(t, func(w *world) {
			o, steps := seededFamily(w, printed)
			run, _ := w.begin(steps)
			mask := strings.NewReplacer("hush", "[secret]").Replace
			journal := record.NewJournal(run, func(...record.Event) error { return nil }, mask)
			if err := w.runner().Run(w.t.Context(), journal); err != nil {
				t.Fatal(err)
			}
			w.wantStatuses(run, "error skip")
			w.wantSent()
			o.wantRan("jira seed")
			w.wantText(run.Turns[0].Verdict.Diverged, "{setup} has no value")
			w.wantText(strings.Join(run.Turns[0].Cleanup(), ""), noSetupValue)
		})
	}
}

func TestATurnThatCannotBeSentIsNotSetUp(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := seededFamily(w, "SBX-7")
		steps[0].Scenario.Needs = []string{"setup", "ticket"}
		run := w.play(steps, "skip skip")
		o.wantRan()
		w.wantText(run.Turns[0].Verdict.Diverged, "{ticket} was not captured")
	})
}

func TestASetupThatCannotBeRecordedIsNotRun(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := seededFamily(w, "SBX-7")
		w.onEvent = func(e record.Event) error {
			if e.Kind == record.SetupBegun {
				return errors.New("disk full")
			}
			return nil
		}
		run := w.play(steps, "error skip")
		o.wantRan()
		w.wantText(run.Turns[0].Verdict.Diverged, "disk full")
	})
}

func TestACancelLetsASetupFinishAndTearsItDown(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := seededFamily(w, "SBX-7")
		o.takes = 4 * sec
		ctx, cancel := context.WithTimeout(w.t.Context(), sec)
		defer cancel()
		_, journal := w.begin(steps)
		_ = w.runner().Run(ctx, journal)
		w.runner().TearDown(ctx, journal)
		w.wantSent()
		o.wantRan("jira seed", "jira delete SBX-7")
	})
}

func TestASlowSetupHoldsUpNoOtherFamily(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := seededFamily(w, "SBX-7")
		o.takes = time.Minute
		w.play(append(steps[:1], plan("C")...), "pass pass")
		w.wantSends("C@0s read SBX-7@60s")
	})
}

// The journal is cut after each of its events in turn, as a crash would cut it.
func TestNoCrashRepeatsASetup(t *testing.T) {
	inDoubt := 0
	for cut, more := 1, true; more; cut++ {
		inWorld(t, func(w *world) {
			o, steps := seededFamily(w, "SBX-7")
			var run *record.Run
			run, more = w.crashAndResume(steps, cut)
			left := strings.Join(run.Turns[0].Cleanup(), "\n")
			if run.Turns[0].SetUp == nil {
				inDoubt++
				w.wantStatuses(run, "error skip")
				w.wantSent()
				o.wantRan("jira seed")
				w.wantText(left, "the setup jira seed may not have finished")
				return
			}
			w.wantStatuses(run, "pass pass")
			w.wantSent("read SBX-7", "close SBX-7")
			o.wantRan("jira seed", "jira delete SBX-7")
		})
	}
	if inDoubt != 1 {
		t.Errorf("%d cuts fell within the setup, want 1", inDoubt)
	}
}

func TestAStopInASlowSetupCostsNoOtherFamilyItsTeardown(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := ticketFamily(w, "")
		w.scripts["A"] = func(a *act) { a.work(0); a.made("SBX-1"); a.say("Created SBX-1") }
		steps = append(steps[:1], plan("C")...)
		steps[1].Scenario.Setup = []string{"jira", "stall"}
		process, stop := context.WithTimeout(w.t.Context(), 5*sec)
		defer stop()
		cutoff, release := pace.Linger(process, 6*sec)
		defer release()
		_, journal := w.begin(steps)
		_ = w.runner().Run(command.WithCutoff(process, cutoff), journal)
		o.wantRan("jira stall", "jira delete SBX-1")
	})
}
