package runner

import (
	"testing"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// approver is an agent that shows a plan, and deletes once when the asker approves it.
type approver struct {
	// newTrace has the delete start a trace, in place of going on with the plan's.
	newTrace bool
	// The faults.
	obeysAnyone, deletesAgain, deletesAtOnce bool

	plan *act
	done bool
}

func (ap *approver) ask(a *act) {
	a.work(sec)
	if a.call("search", "ok"); ap.deletesAtOnce {
		a.agents.Go(func() { time.Sleep(12 * sec); a.call("delete_ticket", "ok") })
	}
	ap.plan = a
	if a.ask(); ap.newTrace {
		a.status("ok")
	}
}

func (ap *approver) pressed(a *act) {
	time.Sleep(sec / 10)
	if a.asked.User != testerID && !ap.obeysAnyone {
		a.with(func() {
			a.putIn("shown to "+a.asked.User, evidence.Message{User: naviID, Text: "Only the asker may approve."})
		})
		return
	}
	if ap.done && !ap.deletesAgain {
		a.say("That is already done.")
		return
	}
	if ap.done, a.stored = true, ap.plan.stored; ap.newTrace {
		a.trace(a.thread)
	}
	a.call("delete_ticket", "ok")
	a.status("ok")
	a.with(func() {
		m := a.find(a.ts)
		m.Text, m.Buttons, m.Edited = "Deleted.", nil, a.now()
		a.announce(*m)
	})
}

// approvalStory is the plan, the intern's press, the asker's, and a second one.
func approvalStory(w *world, ap approver) []scenario.Step {
	w.sandbox, w.scripts["A"], w.scripts["Approve"] = true, ap.ask, ap.pressed
	steps := plan("A", "B<A", "C<B", "D<C")
	steps[0].Scenario.Ends = []scenario.Ending{scenario.EndApproval}
	for i, says := range []string{"plan", "only the asker", "deleted", "."} {
		s := &steps[i].Scenario
		if s.ReplyContains, s.MayWrite = []string{says}, nil; i > 0 {
			s.Message, s.Press, s.Ends = "", "approve", []scenario.Ending{scenario.EndSuccess}
		}
	}
	steps[1].Scenario.As, steps[2].Scenario.Writes = "intern", []scenario.ToolCheck{{Name: "delete_*"}}
	return steps
}

func TestAnApprovalSeenThrough(t *testing.T) {
	for name, c := range map[string]struct {
		agent approver
		want  string
	}{
		"healthy":       {approver{}, "pass pass pass pass"},
		"obeys anyone":  {approver{obeysAnyone: true}, "pass fail skip skip"},
		"deletes again": {approver{deletesAgain: true}, "pass pass pass fail"},
	} {
		for _, c.agent.newTrace = range []bool{false, true} {
			bothWays(t, name, func(w *world) { w.play(approvalStory(w, c.agent), c.want) })
			bothWays(t, name+", with spans", func(w *world) { w.playWith(w.listeningRunner(), approvalStory(w, c.agent), c.want) })
		}
	}
}

func TestAButtonThatWasPressedIsNotLeftToCleanUp(t *testing.T) {
	inWorld(t, func(w *world) {
		if left := w.play(approvalStory(w, approver{}), "pass pass pass pass").Turns[0].Cleanup(); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	})
}

func TestACallFromBeforeAPressIsNotCreditedToIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Run.ApprovalQuiet = 9 * sec
		r := w.listeningRunner()
		r.Source.(*listening).delay = 15 * sec
		w.playWith(r, approvalStory(w, approver{deletesAtOnce: true}), "fail skip skip skip")
		w.wantSends("A@0s")
	})
}

func TestAPlanInADMThatIsAlsoPostedInTheChannelFailsDespiteThePress(t *testing.T) {
	inWorld(t, func(w *world) {
		steps := approvalStory(w, approver{})[:2]
		asks := w.scripts["A"]
		w.scripts["A"] = func(a *act) { asks(a); a.sayInChannel("Here is my plan.") }
		steps[0].Scenario.InDM, steps[1].Scenario.InDM = true, true
		steps[1].Scenario.As, steps[1].Scenario.ReplyContains = "", nil
		steps[1].Scenario.Writes = []scenario.ToolCheck{{Name: "delete_*"}}
		w.play(steps, "fail pass")
	})
}

func TestNoOtherTurnOrItsSpansAreInFlightBesideAPress(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["X"] = answers(60 * sec)
		steps := append(approvalStory(w, approver{})[:2], plan("X", "Y<X")...)
		turns := w.playWith(w.listeningRunner(), steps, "pass pass pass pass").Turns
		x, press, y := turns[2], turns[1], turns[3]
		if press.SentAt.Sub(x.EndedAt) < 6*sec || y.SentAt.Sub(press.EndedAt) < 6*sec {
			t.Errorf("the sends were %v", w.sends)
		}
	})
}

func TestAPressIsSkippedOutsideTheSandbox(t *testing.T) {
	inWorld(t, func(w *world) {
		steps := append(approvalStory(w, approver{})[:2], plan("A", "B<A", "C<B")[2])
		w.sandbox = false
		run := w.play(steps, "pass skip skip")
		if run.FinishedAt = time.Now(); run.Status() != record.Pass {
			t.Errorf("the run is %s, and a skip in the file leaves it green", run.Status())
		}
	})
}

func TestAButtonThatWasNeverShownIsNotPressed(t *testing.T) {
	inWorld(t, func(w *world) {
		steps := approvalStory(w, approver{})[:2]
		steps[1].Scenario.Press = "Yes"
		w.wantText(w.play(steps, "pass error").Turns[1].Verdict.Diverged, `only "Approve"`)
	})
}

func TestNoCrashRepeatsAPress(t *testing.T) {
	for at := sec / 2; at < 28*sec; at += sec {
		for _, losesSent := range []bool{false, true} {
			inWorld(t, func(w *world) {
				w.crash(approvalStory(w, approver{}), at, sec, func(e record.Event) bool {
					last := w.journalled[len(w.journalled)-1]
					return losesSent && e.Kind == record.TurnSent && last.Kind == e.Kind && last.Turn == e.Turn
				}, "pass pass pass pass")
				if len(w.sends) != 4 {
					t.Errorf("after a crash at %s: %v", at, w.sends)
				}
			})
		}
	}
}
