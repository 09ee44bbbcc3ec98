package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/sandbox/navi"
)

// The promises. The last two hold only in a recoverable run, and the last on a full disk or after a stop too.
const (
	falsePass    = "false passes"
	ranTwice     = "turns that the agent ran twice"
	setUpTwice   = "setups that ran twice"
	tornTwice    = "teardowns that ran twice"
	notTornDown  = "teardowns that were lost"
	tornForeign  = "teardowns of something that the agent did not make"
	flipped      = "stored verdicts that changed for no new evidence"
	blamed       = "outages blamed on the agent"
	leaked       = "secrets leaked"
	doubled      = "runs with a second report"
	resumed      = "runs that sent more after their report"
	slowGate     = "gates that answered over 10 s after the report, on a full disk"
	slowStop     = "stops that took over 10 s"
	wrongVerdict = "wrong verdicts, where recoverable"
	notOneReport = "runs without exactly one report, where recoverable"
)

func promises() []string {
	return []string{
		falsePass, ranTwice, setUpTwice, tornTwice, notTornDown, tornForeign, flipped, blamed, leaked,
		doubled, resumed, slowGate, slowStop, wrongVerdict, notOneReport,
	}
}

type breach struct{ promise, detail string }

// lost reports a send that never reached Slack, though the bot could not know that.
func (t turnFacts) lost() bool { return t.inDoubt && t.runs < t.sends() }

// sends is how often the scenario is due to reach the agent.
func (t turnFacts) sends() int {
	if t.id == flaky.id {
		return 2
	}
	return 1
}

// mayHaveActed counts the tries after which the bot cannot know that nothing was done.
func (t turnFacts) mayHaveActed() int {
	if t.lost() || t.turnedAway && t.runs == 0 {
		return t.runs + 1
	}
	return max(t.runs, t.setups)
}

// late reports that the stand-in itself was too slow for the deadlines, as on a starved machine.
func (t turnFacts) late() bool { return t.last.Took > grace }

// deserved is what the stand-in's conduct calls for.
func (t turnFacts) deserved() string {
	if t.last.Fault == "" {
		return "pass"
	}
	return quirk(t.kind, t.last.Fault).Status
}

func (t turnFacts) mayPass() bool {
	clean := t.traceStatus == "success" || t.traceStatus == "awaiting_approval"
	traceFits := clean && strings.ReplaceAll(t.traceID, "-", "") == strings.ReplaceAll(t.last.Trace, "-", "")
	if t.kind != navi.Reacts {
		traceFits = t.traceID == ""
	}
	return t.runs > 0 && t.deserved() == "pass" && t.shown && traceFits
}

// failedOnce reports a first try that failed. That failure stands if the retry cannot be tested.
func (t turnFacts) failedOnce() bool { return t.id == flaky.id && t.runs > 0 }

// blocks reports whether the rest of the thread must be skipped. Wrong wording blocks nothing.
func (t turnFacts) blocks() bool {
	return t.lost() || t.deserved() != "pass" && t.last.Fault != "wrong-ticket"
}

func (t turnFacts) mayFail() bool {
	return t.deserved() == "fail" || t.failedOnce() || t.last.Fault == "wrong-thread" || t.last.Abandoned || t.late()
}

func (f facts) recoverable() bool {
	unknowable := func(t turnFacts) bool { return t.late() || t.spansMissed }
	return !f.grave && !f.diskFull && !f.stopped && !slices.ContainsFunc(f.turns, unknowable)
}

// owesReport holds on a full disk, and after a stop, as soon as a scenario has gone out. Before that, the run may be refused.
func (f facts) owesReport() bool {
	sent := slices.ContainsFunc(f.turns, func(t turnFacts) bool { return t.runs > 0 })
	return f.recoverable() || !f.grave && sent
}

// mayLeave reports whether a teardown that did not run is accounted for.
func (f facts) mayLeave(t turnFacts) bool {
	switch {
	case t.teardownInDoubt:
		return true
	case f.diskFull && !f.startedAgain: // It cannot be written down first, so it waits for the next start.
		return true
	case f.stopped, t.runs == 0: // The time ran out, or the setup is not known to have succeeded.
		return t.teardownListed
	}
	return t.id == creator && t.verdict != "pass" && t.teardownListed // The ticket is not known to be ours.
}

// right is the one verdict that a turn may have in a recoverable run.
func (f facts) right(i int) string {
	t := f.turns[i]
	switch {
	case i < len(family()) && slices.ContainsFunc(f.turns[:i], turnFacts.blocks):
		return "skip"
	case t.lost() && t.failedOnce():
		return "fail"
	case t.lost(), t.setupCut:
		return "error"
	case t.id == flaky.id:
		return "pass"
	case t.last.Fault == "wrong-thread" && slices.ContainsFunc(f.turns, untraced):
		return "fail" // matching by sender needs exactly one turn without a trace
	}
	return t.deserved()
}

func untraced(t turnFacts) bool {
	return t.lost() || t.runs > 0 && t.traceStatus == "" || t.last.Fault == "two-traces" || t.last.Fault == "unlinked-child"
}

func (f facts) breaches() (found []breach) {
	check := func(broken bool, promise, format string, args ...any) {
		if broken {
			found = append(found, breach{promise, fmt.Sprintf(format, args...)})
		}
	}
	for i, t := range f.turns {
		check(t.verdict == "pass" && !t.mayPass(), falsePass, "%+v", t)
		check(t.runs > t.sends(), ranTwice, "%+v", t)
		check(t.setups > 1, setUpTwice, "%+v", t)
		check(t.teardowns > t.mayHaveActed(), tornTwice, "%+v", t)
		check(t.teardowns < max(t.runs, t.setups) && !f.mayLeave(t), notTornDown, "%+v", t)
		check(t.foreignTeardown != "", tornForeign, "%+v", t)
		check(t.verdict == "fail" && !t.mayFail(), blamed, "%+v", t)
		check(f.recoverable() && (t.verdict != f.right(i) || t.verdict == "skip" && t.runs > 0), wrongVerdict, "want %s: %+v", f.right(i), t)
	}
	check(f.green && slices.ContainsFunc(f.turns, func(t turnFacts) bool { return t.verdict != "pass" }), falsePass, "the run is green")
	for _, change := range f.flips {
		// A last look that cannot be made leaves an error.
		check(change.to != "error" || !f.grave, flipped, "%+v", change)
	}
	check(f.green && f.redInSlack, falsePass, "the run is green, and its report in Slack is not")
	for _, place := range slices.Sorted(maps.Keys(f.written)) {
		for _, secret := range f.secrets {
			check(strings.Contains(f.written[place], secret), leaked, "%.8s… in %s", secret, place)
		}
	}
	check(f.reports > 1, doubled, "%d reports", f.reports)
	check(f.sentAfterReport > 0, resumed, "%d messages", f.sentAfterReport)
	check(f.diskFull && !f.grave && f.gateDelay > 10*time.Second, slowGate, "%s", f.gateDelay)
	check(f.slowestStop > 10*time.Second, slowStop, "%s", f.slowestStop)
	check(f.owesReport() && f.reports != 1, notOneReport, "%d reports", f.reports)
	return found
}

func TestOracleGoesRed(t *testing.T) {
	const last = 2
	for name, c := range map[string]struct {
		spoil func(*facts, *turnFacts)
		want  []string
	}{
		"nothing wrong":                {func(*facts, *turnFacts) {}, nil},
		"pass over a fault":            {func(_ *facts, t *turnFacts) { t.last.Fault = "trace-error" }, []string{falsePass, wrongVerdict}},
		"pass of an unsent turn":       {func(_ *facts, t *turnFacts) { t.runs, t.teardowns = 0, 0 }, []string{falsePass}},
		"pass on another turn's trace": {func(_ *facts, t *turnFacts) { t.traceID = "T-005" }, []string{falsePass}},
		"pass that Slack lacks":        {func(_ *facts, t *turnFacts) { t.shown = false }, []string{falsePass}},
		"pass that the database lacks": {func(_ *facts, t *turnFacts) { t.traceStatus = "running" }, []string{falsePass}},
		"green over an error":          {func(f *facts, t *turnFacts) { f.grave, f.green, t.verdict = true, true, "error" }, []string{falsePass}},
		"run twice":                    {func(_ *facts, t *turnFacts) { t.runs, t.teardowns = 2, 2 }, []string{ranTwice}},
		"a retry":                      {func(_ *facts, t *turnFacts) { t.id, t.runs, t.teardowns = flaky.id, 2, 2 }, nil},
		"a retry too many":             {func(_ *facts, t *turnFacts) { t.id, t.runs, t.teardowns = flaky.id, 3, 3 }, []string{ranTwice}},
		"set up twice":                 {func(_ *facts, t *turnFacts) { t.setups, t.teardowns = 2, 2 }, []string{setUpTwice}},
		"a setup that is left unlisted": {func(f *facts, t *turnFacts) {
			f.stopped, t.verdict, t.setups, t.runs, t.teardowns = true, "skip", 1, 0, 0
		}, []string{notTornDown}},
		"torn down twice":                {func(_ *facts, t *turnFacts) { t.teardowns = 2 }, []string{tornTwice}},
		"not torn down":                  {func(_ *facts, t *turnFacts) { t.teardowns = 0 }, []string{notTornDown}},
		"listed, for no reason":          {func(_ *facts, t *turnFacts) { t.teardowns, t.teardownListed = 0, true }, []string{notTornDown}},
		"listed, after a stop":           {func(f *facts, t *turnFacts) { f.stopped, t.teardowns, t.teardownListed = true, 0, true }, nil},
		"another's ticket torn down":     {func(_ *facts, t *turnFacts) { t.foreignTeardown = "SBX-3" }, []string{tornForeign}},
		"a pass that became an error":    {func(f *facts, _ *turnFacts) { f.flips = []flip{{"T-004", "pass", "error"}} }, []string{flipped}},
		"no report after a stop":         {func(f *facts, _ *turnFacts) { f.stopped, f.reports = true, 0 }, []string{notOneReport}},
		"fail in an outage":              {func(f *facts, t *turnFacts) { f.grave, t.verdict = true, "fail" }, []string{blamed}},
		"error in an outage":             {func(f *facts, t *turnFacts) { f.grave, f.reports, t.verdict = true, 0, "error" }, nil},
		"needless error":                 {func(_ *facts, t *turnFacts) { t.verdict = "error" }, []string{wrongVerdict}},
		"error for a lost send":          {func(_ *facts, t *turnFacts) { t.inDoubt, t.runs, t.verdict = true, 0, "error" }, nil},
		"error for a send that took":     {func(_ *facts, t *turnFacts) { t.inDoubt, t.verdict = true, "error" }, []string{wrongVerdict}},
		"leak":                           {func(f *facts, _ *turnFacts) { f.written["log"] += navi.Leak }, []string{leaked}},
		"no report":                      {func(f *facts, _ *turnFacts) { f.reports = 0 }, []string{notOneReport}},
		"two reports in an outage":       {func(f *facts, _ *turnFacts) { f.grave, f.reports = true, 2 }, []string{doubled}},
		"pass on a placeholder":          {func(_ *facts, t *turnFacts) { t.kind, t.traceID, t.last.Fault = navi.Edits, "", "placeholder-stays" }, []string{falsePass, wrongVerdict}},
		"pass by reply":                  {func(_ *facts, t *turnFacts) { t.kind, t.traceID, t.traceStatus = navi.Edits, "", "" }, nil},
		"pass by reply that Slack lacks": {func(_ *facts, t *turnFacts) { t.kind, t.traceID, t.shown = navi.Streams, "", false }, []string{falsePass}},
		"green gate over a red report":   {func(f *facts, _ *turnFacts) { f.diskFull, f.green, f.redInSlack = true, true, true }, []string{falsePass}},
		"resumed after its report":       {func(f *facts, _ *turnFacts) { f.diskFull, f.sentAfterReport = true, 1 }, []string{resumed}},
		"slow gate on a full disk":       {func(f *facts, _ *turnFacts) { f.diskFull, f.gateDelay = true, time.Minute }, []string{slowGate}},
		"no report on a full disk":       {func(f *facts, _ *turnFacts) { f.diskFull, f.reports = true, 0 }, []string{notOneReport}},
		"slow stop":                      {func(f *facts, _ *turnFacts) { f.slowestStop = 11 * time.Second }, []string{slowStop}},
	} {
		t.Run(name, func(t *testing.T) {
			f := facts{reports: 1, written: map[string]string{"log": "all is well"}, secrets: []string{navi.Leak}}
			for _, s := range family() {
				f.turns = append(f.turns, turnFacts{
					id: s.id, verdict: "pass", traceID: s.id, runs: 1, teardowns: 1, last: navi.Turn{Trace: s.id}, shown: true, traceStatus: "success",
				})
			}
			c.spoil(&f, &f.turns[last])
			var got []string
			for _, b := range f.breaches() {
				got = append(got, b.promise)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
