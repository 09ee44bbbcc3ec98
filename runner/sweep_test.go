package runner

import (
	"strings"
	"testing"
	"time"

	"navismoke/internal/evidence"
)

// In each case A is judged at 2 s and goes wrong at 60 s, with no event. C ends the run later.
func TestWhatCameUnheardIsFoundBeforeTheReport(t *testing.T) {
	for name, late := range map[string]func(*act){
		"a cross": func(a *act) { a.react(naviID, evidence.Failed) },
		"a reply": func(a *act) { a.say("Traceback") },
	} {
		for mode, c := range map[string]struct {
			socket bool
			specs  []string
			want   string
		}{
			"with no socket":              {false, []string{"A", "C"}, "fail pass"},
			"with no socket, in a family": {false, []string{"B", "A<B", "C"}, "pass fail pass"},
			"in a reconnect":              {true, []string{"A", "C"}, "fail pass"},
			"in a reconnect, in a family": {true, []string{"B", "A<B", "C"}, "pass fail pass"},
		} {
			t.Run(name+" "+mode, func(t *testing.T) {
				inWorld(t, func(w *world) {
					if !c.socket {
						w.inbox = nil
					}
					w.scripts["C"] = answers(100 * sec)
					w.scripts["A"] = func(a *act) {
						answers(sec)(a)
						time.Sleep(60 * sec)
						a.with(func() { w.deaf = true })
						late(a)
						if a.with(func() { w.deaf = false }); c.socket {
							w.inbox.Reconnected()
						}
					}
					steps := plan(c.specs...)
					steps[len(steps)-2].Scenario.ReplyExcludes = []string{"Traceback"}
					w.play(steps, c.want)
				})
			})
		}
	}
}

func TestASweepReadsEachFamilyOnceAndNoSingleTurn(t *testing.T) {
	reads := func(reconnect bool) (n int) {
		inWorld(t, func(w *world) {
			w.scripts["Z"] = answers(100 * sec)
			if reconnect {
				w.at(90*sec, w.inbox.Reconnected)
			}
			w.play(plan("A", "B<A", "C<A", "D", "E", "Z"), "pass pass pass pass pass pass")
			n = w.reads
		})
		return n
	}
	// Z is read at the reconnect, which puts off its next read on a timer.
	if calm, swept := reads(false), reads(true); swept != calm+1 {
		t.Errorf("%d reads, against %d with no reconnect", swept, calm)
	}
}

func TestASweepThatFailsIsNoted(t *testing.T) {
	inWorld(t, func(w *world) {
		w.inbox = nil
		w.judge = slowJudge{w.rules()}
		w.at(30*sec, func() { w.chatErr = errOutage })
		run := w.play(plan("A"), "pass")
		w.wantText(strings.Join(run.Notes, ""), "may have gone unseen")
	})
}
