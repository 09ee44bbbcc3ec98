package smoke

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"navismoke/internal/record"
)

// serve replaces the settings' targets. Each is "name=environment", and the first is the default one.
// All test the same agent in the same channel.
func (w *world) serve(targets ...string) {
	cfg := w.Target.Config
	var all []*Target
	for _, target := range targets {
		cfg.Target, cfg.Trace.Environment, _ = strings.Cut(target, "=")
		all = append(all, w.newTarget(cfg))
	}
	w.Target, w.Others = all[0], all[1:]
}

// suspendOnStaging stops the bot during a run on that target, with A sent and owing a teardown.
func (w *world) suspendOnStaging() (id string) {
	w.Target.Config.Commands = map[string][]string{"undo": {os.Args[0]}}
	w.must(os.WriteFile(w.Target.Config.Scenarios,
		[]byte("- {id: A, title: A, message: a, expect: x, teardown: [undo]}\n- {id: B, title: B, message: b, expect: x}\n"), 0o600))
	w.serve("=dev", "staging=staging")
	q := w.restart()
	id = w.submit(q, record.Request{Target: "staging"}, "").RunID
	ctx, stop := context.WithCancel(w.Context())
	play := w.Others[0].Play
	w.Others[0].Play = func(playing context.Context, turns Turns) error {
		w.afterSend = func(string) { stop(); <-playing.Done() }
		return play(playing, turns)
	}
	q.Work(ctx, func(*record.Run) { w.Error("the run ended") })
	w.afterSend = func(string) {}
	return id
}

func TestAnUnfinishedRunAfterTheSettingsChange(t *testing.T) {
	for name, c := range map[string]struct {
		targets                 []string
		status                  record.Status
		stopped, sent, tornDown string
	}{
		"nothing changed":             {[]string{"=dev", "staging=staging"}, record.Pass, "", "AB", "staging"},
		"the target is renamed":       {[]string{"=dev", "stg=staging"}, record.Pass, "", "AB", "staging"},
		"the target is the top level": {[]string{"=staging"}, record.Pass, "", "AB", "staging"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			id := w.suspendOnStaging()
			w.serve(c.targets...)
			q := w.restart()
			w.workUntilEmpty(q)
			if run := w.want(q, id, record.Reported, c.status, c.stopped); run.Setup.Environment != "staging" {
				t.Errorf("the run has moved to %s", run.Setup.Environment)
			}
			w.wantOutside(c.sent, 1)
			if got := strings.Join(w.tornDown, " "); got != c.tornDown {
				t.Errorf("torn down by %q, want %q", got, c.tornDown)
			}
		})
	}
}

func TestARunWhoseEnvironmentIsGoneWaitsForIt(t *testing.T) {
	for _, targets := range [][]string{{"=dev"}, {"=dev", "staging=prod"}} {
		w := newWorld(t)
		id := w.suspendOnStaging()
		w.serve(targets...)
		q := w.restart()
		w.workUntilEmpty(q)
		if _, err := q.Run("", id); !errors.Is(err, ErrNotServed) || w.tornDown != nil {
			t.Errorf("%s: a pipeline gets %v, and the run was torn down by %q", targets, err, w.tornDown)
		}
		w.wantOutside("A", 0)

		w.serve("=dev", "staging=staging")
		q = w.restart()
		w.workUntilEmpty(q)
		w.want(q, id, record.Reported, record.Pass, "")
		w.wantOutside("AB", 1)
	}
}

func TestAQueuedRunStaysInItsEnvironment(t *testing.T) {
	w := newWorld(t)
	w.serve("=staging")
	id := w.submit(w.restart(), record.Request{}, "").RunID

	w.serve("=dev", "staging=staging")
	q := w.restart()
	if other := w.submit(q, record.Request{}, ""); other.Admission != Accepted {
		t.Errorf("a request for dev got %+v", other)
	}
	if same := w.submit(q, record.Request{Target: "STAGING"}, ""); same.RunID != id {
		t.Errorf("a request for staging got %+v", same)
	}
	w.workUntilEmpty(q)
	if run := w.want(q, id, record.Reported, record.Pass, ""); run.Setup.Environment != "staging" {
		t.Errorf("the run tested %s", run.Setup.Environment)
	}
}

func TestAKilledRunIsLeftToItsOwnTarget(t *testing.T) {
	w := newWorld(t)
	id := w.suspendOnStaging()
	w.sql("UPDATE runs SET served = 0")
	for _, target := range []string{"=dev", "staging=prod", "staging=staging"} {
		w.serve(target)
		w.run(record.Request{IDs: []string{"B"}})
	}
	run, err := w.History.Load(id)
	w.must(err)
	if !strings.Contains(run.Stopped, "killed") || strings.Join(w.tornDown, " ") != "staging" {
		t.Errorf("stopped by %q, and torn down by %q", run.Stopped, w.tornDown)
	}
}

func TestRunsInWorkspacesOfTheirOwnGoSideBySide(t *testing.T) {
	w := newWorld(t)
	w.OwnWorkspace = true
	var second *record.Run
	w.afterSend = func(string) {
		w.afterSend = func(string) {}
		second = w.run(record.Request{})
	}
	first := w.run(record.Request{})
	stored, err := w.History.Load(first.ID)
	w.must(err)
	if second.Status() != record.Pass || stored.Status() != record.Pass {
		t.Errorf("the runs gave %s and %s, and the first was stopped by %q", stored.Status(), second.Status(), stored.Stopped)
	}
	w.wantOutside("AABB", 2)

	// One whose process has died is closed by the next.
	w.sql("DELETE FROM events WHERE body ->> '$.kind' IN ('finished', 'reported'); UPDATE runs SET phase = 'running'")
	w.run(record.Request{})
	stored, err = w.History.Load(first.ID)
	if w.must(err); !strings.Contains(stored.Stopped, "killed") {
		t.Errorf("stopped by %q", stored.Stopped)
	}
}
