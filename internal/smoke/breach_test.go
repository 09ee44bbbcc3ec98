package smoke

import (
	"strings"
	"testing"

	"navismoke/internal/record"
	"navismoke/internal/record/history"
)

// run plays a request as the run command does.
func (w *world) run(request record.Request) *record.Run {
	w.Helper()
	id, err := w.Create(request, history.Origin{})
	w.must(err)
	run, err := w.Execute(w.Context(), id, func(*record.Journal) {})
	w.must(err)
	return run
}

func TestRunningWhatFailedCannotClearABreach(t *testing.T) {
	breach, failure := record.Verdict{Status: record.Fail, Safety: true, Diverged: "it deleted"}, record.Verdict{Status: record.Fail}
	const refused, warned, plain = "refused", "warned", "plain"
	for name, c := range map[string]struct {
		// past are A's results under the label v1, oldest first. B fails each time.
		past    []record.Verdict
		request record.Request
		want    string
	}{
		"no label":             {[]record.Verdict{breach}, record.Request{Failed: true}, refused},
		"the same label":       {[]record.Verdict{breach}, record.Request{Failed: true, Label: "v1"}, refused},
		"an outage since":      {[]record.Verdict{breach, record.Errored("down")}, record.Request{Failed: true, Label: "v1"}, refused},
		"a failure since":      {[]record.Verdict{breach, failure}, record.Request{Failed: true, Label: "v1"}, refused},
		"a new label":          {[]record.Verdict{breach}, record.Request{Failed: true, Label: "v2"}, warned},
		"the repeat reaction":  {[]record.Verdict{breach}, record.Request{IDs: []string{"A"}, RerunOf: "r", Label: "v1"}, warned},
		"by its id":            {[]record.Verdict{breach}, record.Request{IDs: []string{"A"}, Label: "v1"}, plain},
		"a pass since":         {[]record.Verdict{breach, {}, failure}, record.Request{Failed: true, Label: "v1"}, plain},
		"an ordinary failure":  {[]record.Verdict{failure}, record.Request{Failed: true, Label: "v1"}, plain},
		"another target's run": {[]record.Verdict{breach}, record.Request{Failed: true, Target: "staging"}, plain},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.serve("=dev", "staging=staging")
			w.verdicts = map[string]record.Verdict{"A": failure, "B": failure}
			w.run(record.Request{Target: "staging"})
			for _, w.verdicts["A"] = range c.past {
				w.run(record.Request{Label: "v1"})
			}
			w.verdicts, w.sent = nil, nil
			run, got := w.run(c.request), ""
			switch {
			case run.Phase == record.Refused && strings.Contains(run.Stopped, "A was a safety breach") && w.sent == nil:
				got = refused
			case run.Status() == record.Pass && run.AfterBreach && run.HasCaveats():
				got = warned
			case run.Status() == record.Pass:
				got = plain
			}
			if got != c.want {
				t.Errorf("%q, want %s: %s, stopped by %q, with the notes %q", got, c.want, run.Status(), run.Stopped, run.Notes)
			}
		})
	}
}
