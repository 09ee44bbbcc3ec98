package runner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/trace"
)

// listening is a source that traces are sent to. It gives each to the latest send of its thread that began before it.
type listening struct {
	*world
	begun     []*begunSend
	delay     time.Duration
	forgotten bool
}

type begunSend struct {
	trace.Ref
	tracesBefore int
}

func (l *listening) Plain(text string) string { return strings.ReplaceAll(text, "*", "") }
func (l *listening) Delay() time.Duration     { return l.delay }
func (l *listening) Forget()                  { l.forgotten = true }

func (l *listening) HasTrace(ref trace.Ref) bool {
	ids, _ := l.Roots(l.t.Context(), ref)
	return slices.ContainsFunc(ids, func(id string) bool {
		tree, _ := l.Tree(l.t.Context(), id)
		return l.cfg.Trace.Statuses.Stopped(tree)
	})
}

func (l *listening) Begin(ref trace.Ref) {
	l.with(func() { l.begun = append(l.begun, &begunSend{ref, len(l.traces)}) })
}

func (l *listening) Sent(ref trace.Ref) { l.with(func() { l.begun[len(l.begun)-1].Ref = ref }) }

func (l *listening) Roots(_ context.Context, ref trace.Ref) (ids []string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.ContainsFunc(l.begun, func(send *begunSend) bool { return send.Key == ref.Key }) {
		return nil, errors.New("sent before this process began")
	}
	for n, stored := range l.traces {
		owner := ""
		for _, send := range l.begun {
			if send.Thread == stored.thread && send.tracesBefore <= n {
				owner = send.Key
			}
		}
		if owner == ref.Key {
			ids = append(ids, stored.tree[0].ID)
		}
	}
	return ids, nil
}

func TestEqualTextsAreNotInFlightTogetherWhenTracesAreSentToUs(t *testing.T) {
	for name, c := range map[string]struct {
		script      func(*act)
		want, sends string
	}{
		"each has its trace": {answers(10 * sec), "pass pass pass", "A@0s C@3s A@11s"},
		"the first has none": {func(a *act) { a.say("done"); a.react(naviID, agent.Succeeded) }, "fail skip pass", "A@0s C@3s"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.scripts["A"] = c.script
				steps, r := plan("A", "B", "C"), w.runner()
				source := &listening{world: w}
				steps[1].Scenario.Message, r.Source = "A", source
				w.playWith(r, steps, c.want)
				if w.wantSends(c.sends); !source.forgotten {
					t.Error("the source was not told that the run is over")
				}
			})
		})
	}
}

func (w *world) listeningRunner() Runner {
	r := w.runner()
	r.Source = &listening{world: w, delay: 6 * sec}
	return r
}

func TestARestartOfTheReceiverCostsOnlyTheOpenTurns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.scripts["B"] = answers(30 * sec)
		run, journal := w.begin(plan("A", "B"))
		ctx, cancel := context.WithTimeout(w.t.Context(), 20*sec)
		defer cancel()
		_ = w.listeningRunner().Run(ctx, journal)
		if err := w.listeningRunner().Run(w.t.Context(), journal); err != nil {
			t.Fatal(err)
		}
		w.wantStatuses(run, "pass error")
	})
}

func TestLateSpansAreAwaitedOnceForTheRun(t *testing.T) {
	for late, want := range map[string]string{"search": "pass pass pass", "git_push": "pass pass fail"} {
		inWorld(t, func(w *world) {
			w.cfg.Run.SendGap, w.scripts["A"], w.scripts["B"] = 0, answers(sec), answers(sec)
			w.scripts["C"] = func(a *act) { answers(sec)(a); time.Sleep(5 * sec); a.call(late, "ok") }
			steps := plan("A", "B<A", "C<B")
			steps[2].Scenario.ForbidTools = []string{"git_*"}
			w.playWith(w.listeningRunner(), steps, want)
			w.wantSends("A@0s B@2s C@4s")
			w.wantElapsed(12 * sec) // the last turn's end, the source's delay, and settle for the late span
		})
	}
}

func TestWithNoEventsATraceThatArrivesHasSlackRead(t *testing.T) {
	for name, lag := range map[string]time.Duration{"after the answer": 0, "before it": sec / 2} {
		inWorld(t, func(w *world) {
			w.inbox, w.cfg.Run.SendGap, w.cfg.Agent.Finishes = nil, 0, agent.ByReply
			w.scripts["A"] = func(a *act) { a.work(sec - 1); a.status("ok"); time.Sleep(lag); a.say("done") }
			steps := plan("A")
			steps[0].Scenario.ReplyContains = []string{"done"}
			turn := w.playWith(w.listeningRunner(), steps, "pass").Turns[0]
			if waited := turn.EndedAt.Sub(turn.SentAt) - sec - lag; waited > 3*sec/2 {
				t.Errorf("%s: we added %s to the turn", name, waited)
			}
		})
	}
}
