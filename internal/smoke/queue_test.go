package smoke

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"navismoke/internal/record"
	"navismoke/internal/sandbox/slacksim"
)

func TestAKeyNamesOneRequest(t *testing.T) {
	w := newWorld(t)
	first := w.submit(w.restart(), record.Request{IDs: []string{"A", "B"}, Label: "v1"}, "k")
	same := record.Request{IDs: []string{"b", "a", "A"}, Label: "v1", Repeat: 1, User: "U1"}
	if joined := w.submit(w.restart(), same, "other"); joined.Admission != Joined || joined.RunID != first.RunID {
		t.Errorf("an equal request got %+v", joined)
	}
	for _, key := range []string{"k", "other"} {
		for i, request := range []record.Request{
			same,
			{IDs: same.IDs, Label: "v2"},
			{IDs: []string{"A"}, Label: "v1"},
			{Tags: same.IDs, Label: "v1"},
			{IDs: same.IDs, Label: "v1", Repeat: 2},
			{IDs: same.IDs, Label: "v1", Failed: true},
			{IDs: same.IDs, Label: "v1", AllowSkips: true},
		} {
			want := Receipt{RunID: first.RunID, Admission: Repeated, Differs: i > 0}
			if got := w.submit(w.restart(), request, key); got != want {
				t.Errorf("%+v got %+v, want %+v", request, got, want)
			}
		}
	}

	w.Target.Config.Trace.Environment = "staging"
	if q := w.restart(); len(q.Status(nil)) > 0 || !w.submit(q, same, "k").Differs {
		t.Error("a bot of another environment took the run for its own")
	}
}

func TestTheQueueHasALimit(t *testing.T) {
	w := newWorld(t)
	q := w.restart()
	for i := range maxWaiting {
		if got := w.submit(q, record.Request{Label: strconv.Itoa(i)}, ""); got.Ahead != i {
			t.Errorf("request %d got %+v", i, got)
		}
	}
	if _, err := q.Submit(record.Request{}, ""); !errors.Is(err, ErrQueueFull) {
		t.Errorf("got %v", err)
	}
}

func TestCancelReportsTheCurrentRunAndDropsTheRest(t *testing.T) {
	w := newWorld(t)
	q := w.restart()
	current := w.submit(q, record.Request{}, "").RunID
	var next string
	w.afterSend = func(string) {
		next = w.submit(q, record.Request{}, "").RunID
		_, err := q.Cancel("cancelled by Ann")
		w.must(err)
	}
	w.workUntilEmpty(q)
	q = w.restart()
	w.want(q, current, record.Reported, record.Error, "cancelled by Ann")
	w.want(q, next, record.Refused, record.Error, "cancelled by Ann")
	w.wantOutside("A", 1)
}

func TestAReportIsPostedOnceWhateverSlackAnswers(t *testing.T) {
	for name, fault := range map[string]slacksim.CallFault{
		"lost":        {Status: 503},
		"unconfirmed": {Status: 503, AfterEffect: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			failed := false
			w.slack.OnCall(w.app.AppID, func(c slacksim.Call) (healthy slacksim.CallFault) {
				if failed || !strings.Contains(c.Text, "smoke test — ") {
					return healthy
				}
				failed = true
				return fault
			})
			q := w.restart()
			id := w.submit(q, record.Request{}, "").RunID
			w.workUntilEmpty(q)
			if run := w.want(q, id, record.Reported, record.Pass, ""); run.Report.TS == "" || run.ReportError != "" || !failed {
				t.Errorf("the report is %v, with the error %q", run.Report, run.ReportError)
			}
			w.wantOutside("AB", 1)

			// A restart that finds the report unrecorded finds it in Slack.
			w.sql("DELETE FROM events WHERE body ->> '$.kind' = 'reported'; UPDATE runs SET phase = 'finished'")
			w.workUntilEmpty(w.restart())
			w.wantOutside("AB", 1)
		})
	}
}
