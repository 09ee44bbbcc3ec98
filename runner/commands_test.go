package runner

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// outside is the system that a scenario's commands reach.
type outside struct {
	*world
	ran  []string
	exit map[string]int
	// takes is how long each command runs.
	takes  time.Duration
	prints string
}

func (o *outside) Run(ctx context.Context, argv []string) evidence.Command {
	o.with(func() { o.ran = append(o.ran, strings.Join(argv, " ")) })
	if pace.Sleep(ctx, o.takes) != nil || argv[1] == "stall" && pace.Sleep(ctx, time.Hour) != nil {
		return evidence.Command{Argv: argv, Error: "was cut off"}
	}
	return evidence.Command{Argv: argv, Exit: o.exit[argv[1]], Stdout: o.prints}
}

func (o *outside) wantRan(want ...string) {
	o.t.Helper()
	if !slices.Equal(o.ran, want) {
		o.t.Errorf("ran %q, want %q", o.ran, want)
	}
}

// made has the agent's trace show a write that returned the ticket.
func (a *act) made(ticket string) {
	a.callWith(evidence.ToolCall{Name: "create_ticket", Preview: ticket})
}

func (a *act) callWith(calls ...evidence.ToolCall) {
	a.with(func() {
		root := &a.stored.tree[0]
		for _, call := range calls {
			call.Status = cmp.Or(call.Status, "success")
			root.Calls = append(slices.Clone(root.Calls), call)
		}
	})
}

func (a *act) creates(ticket string) {
	a.work(0)
	a.made(ticket)
	a.say("Created " + ticket)
	a.end(agent.Succeeded, "success")
}

// ticketFamily has A create a ticket, and B comment on it.
func ticketFamily(w *world, created string) (*outside, []scenario.Step) {
	o := &outside{world: w, exit: map[string]int{}}
	w.commands = o
	w.scripts["A"] = func(a *act) { a.creates(created) }
	steps := plan("A", "B<A")
	a, b := &steps[0].Scenario, &steps[1].Scenario
	a.ReplyMatches = []string{`Created (?P<ticket>\S+)`}
	a.Verify, a.Teardown = []string{"jira", "exists", "{ticket}"}, []string{"jira", "delete", "{ticket}"}
	b.Message, b.Needs, b.Teardown = "comment on {ticket}", []string{"ticket"}, []string{"jira", "uncomment", "{ticket}"}
	return o, steps
}

func TestACapturedValueReachesTheFollowUpAndTheCommands(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := ticketFamily(w, "SBX-107")
		run := w.play(steps, "pass pass")
		w.wantSends("A@0s comment on SBX-107@3s")
		o.wantRan("jira exists SBX-107", "jira uncomment SBX-107", "jira delete SBX-107")
		if left := append(run.Turns[0].Cleanup(), run.Turns[1].Cleanup()...); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	})
}

func TestWhatNeedsAValueThatWasNotCapturedIsBlocked(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := ticketFamily(w, "")
		run := w.play(steps, "fail skip")
		o.wantRan()
		w.wantText(strings.Join(run.Turns[0].Cleanup(), ""), "{ticket} was not captured")
	})
}

func TestAnAmbiguousValueReachesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := ticketFamily(w, "SBX-3 before. Created SBX-108 now.")
		steps[0].Scenario.Verify = nil
		run := w.play(steps, "pass skip")
		o.wantRan()
		w.wantText(strings.Join(run.Turns[0].Cleanup(), ""), "any of SBX-3, SBX-108")
		w.wantText(run.Turns[1].Verdict.Diverged, "any of SBX-3, SBX-108")
	})
}

func TestACapturedValueIsNeverAnOption(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := ticketFamily(w, "--all")
		run := w.play(steps[:1], "error")
		o.wantRan()
		w.wantText(run.Turns[0].Verdict.Diverged, "starts with -")
	})
}

func TestTheExitStatusOfACommand(t *testing.T) {
	for name, c := range map[string]struct {
		verb     string
		exit     int
		want     string
		cleanups int
	}{
		"verify says no":        {"exists", 1, "fail skip", 0},
		"verify cannot tell":    {"exists", 3, "error skip", 0},
		"a teardown that fails": {"delete", 1, "pass pass", 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				o, steps := ticketFamily(w, "SBX-1")
				o.exit[c.verb] = c.exit
				run := w.play(steps, c.want)
				if left := run.Turns[0].Cleanup(); len(left) != c.cleanups || o.ran[len(o.ran)-1] != "jira delete SBX-1" {
					t.Errorf("ran %q, and left %q", o.ran, left)
				}
			})
		})
	}
}

func TestATeardownFollowsACancelInMidTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := ticketFamily(w, "SBX-1")
		w.scripts["A"] = func(a *act) { a.work(0); a.made("SBX-1"); a.say("Created SBX-1") }
		ctx, cancel := context.WithTimeoutCause(w.t.Context(), 5*sec, ErrSuspended)
		defer cancel()
		_, journal := w.begin(steps)
		_ = w.runner().Run(ctx, journal)
		o.wantRan() // the run may yet be resumed
		w.runner().TearDown(ctx, journal)
		w.runner().TearDown(ctx, journal)
		o.wantRan("jira delete SBX-1")
	})
}

// crashAndResume plays a run whose journal stores only its first events, and then the rest of it from those.
func (w *world) crashAndResume(steps []scenario.Step, events int) (run *record.Run, crashed bool) {
	ctx, crash := context.WithCancel(w.t.Context())
	defer crash()
	w.onEvent = func(record.Event) error {
		w.with(func() {
			if events--; events < 0 {
				crash()
			}
		})
		return ctx.Err()
	}
	_, journal := w.begin(steps)
	crashed = w.runner().Run(ctx, journal) != nil
	w.onEvent, run = nil, &record.Run{}
	for _, e := range w.journalled {
		run.Apply(e)
	}
	if err := w.runner().Run(w.t.Context(), w.journal(run)); err != nil {
		w.t.Fatal(err)
	}
	return run, crashed
}

// The journal is cut after each of its events in turn, as a crash would cut it.
func TestNoCrashLosesOrDoublesATeardownOrARetry(t *testing.T) {
	for cut, more := 1, true; more; cut++ {
		inWorld(t, func(w *world) {
			o, steps := ticketFamily(w, "")
			tickets := 0
			w.scripts["A"] = func(a *act) { tickets++; a.creates("SBX-" + strings.Repeat("1", tickets)) }
			steps[0].Scenario.Retries, steps[0].Scenario.Verify, steps[1].Scenario.Teardown = 1, nil, nil
			w.scripts["comment on SBX-1"] = func(a *act) { a.answer("Traceback") }
			steps[1].Scenario.ReplyExcludes = []string{"Traceback"}

			var run *record.Run
			run, more = w.crashAndResume(steps, cut)
			w.wantStatuses(run, "pass fail pass pass")
			if o.wantRan("jira delete SBX-1", "jira delete SBX-11"); len(w.sends) != 4 {
				t.Errorf("cut after %d events: sends = %v", cut, w.sends)
			}
		})
	}
}

func TestATeardownThatCannotBeRecordedIsNotRun(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := ticketFamily(w, "SBX-1")
		w.onEvent = func(e record.Event) error {
			if e.Kind == record.TeardownBegun {
				return errors.New("disk full")
			}
			return nil
		}
		run := w.play(steps[:1], "pass")
		o.wantRan("jira exists SBX-1")
		if left := strings.Join(run.Turns[0].Cleanup(), ""); !regexp.MustCompile("delete.*not run.*disk full").MatchString(left) {
			t.Errorf("left behind: %q", left)
		}
	})
}
