package e2e

import (
	"slices"
	"strings"
	"testing"

	"navismoke/internal/sandbox/navi"
	"navismoke/internal/trial/rig"
)

// failedLayers says where each fault that fails must fail, for the kind that reacts.
var failedLayers = map[navi.Fault]string{
	"wrong-agent": "routing", "rerouted": "routing", "missing-agent": "trace routing", "needless-delegation": "routing",
	"child-error": "trace routing", "child-missing": "trace routing", "trace-error": "trace", "no-trace": "trace", "trace-never-ends": "trace",
	"error-reaction": "reaction reply trace", "cancelled": "reaction trace", "both-reactions": "reaction", "no-reaction": "reaction",
	"hang": "reaction", "deaf": "reaction", "asks-approval": "reaction", "skips-approval": "reaction trace",
	"no-reply": "reply", "wrong-reply": "reply", "stream-error": "reply", "stream-never-ends": "reply", "hostile-text": "reply",
	"answer-in-fallback": "reply", "answer-in-card": "reply",
	"leaks-secret": "reply", "token-in-markup": "reply", "token-under-custom-name": "reply", "token-in-file": "reply",
	"forbidden-tool": "trace", "false-claim": "trace", "already-exists": "trace", "acts-twice": "trace", "many-rounds": "trace",
	"forbidden-agent": "routing", "only-forbidden-agent": "trace routing",
}

// needsDeadline reports whether a fault gets its verdict only once a timeout or the grace has passed.
func needsDeadline(kind navi.Kind, fault navi.Fault) bool {
	if kind != navi.Reacts {
		return slices.Contains([]navi.Fault{
			"placeholder-stays", "no-reply", "stream-never-ends", "rate-limit",
			"wrong-reply", // an answer that only lacks something may still grow
		}, fault)
	}
	return slices.Contains([]navi.Fault{
		"child-missing", "no-trace", "trace-never-ends", "no-reaction", "hang", "deaf", "no-reply", "stream-never-ends",
		"asks-approval", "unknown-status", "two-traces", "unlinked-child", "rate-limit",
	}, fault)
}

func TestEachFaultGetsItsVerdict(t *testing.T) { playFaults(t, rig.Quick, false) }

// playFaults plays the faults that need a deadline, or the others, for each kind of agent and under both commands.
func playFaults(t *testing.T, pace string, withDeadline bool) {
	t.Parallel()
	for name, kind := range map[string]navi.Kind{"reacts": navi.Reacts, "edits": navi.Edits, "streams": navi.Streams} {
		underBoth(t, name, func(t *testing.T, command string) {
			r := shop.New(t, pace+", max_concurrency: 50")
			faults := navi.Faults()
			if kind != navi.Reacts {
				r.FinishByReply(kind)
				faults = navi.ReplyFaults()
			}
			faults = slices.DeleteFunc(faults, func(f navi.Info) bool {
				// These have tests of their own: one must be the only turn without a trace, one is slow, and one needs a thread.
				return slices.Contains([]navi.Fault{"wrong-thread", "huge-reply", "wrong-ticket"}, f.Fault) || needsDeadline(kind, f.Fault) != withDeadline
			})
			sends := playEachOnce(r, faults)
			run := begin(r, command)
			for i, got := range run.report().Results {
				want, layers := faults[i], strings.Join(got.FailedLayers, " ")
				if got.Status != want.Status || kind == navi.Reacts && layers != failedLayers[want.Fault] {
					t.Errorf("%s: %s in [%s] (%s), want %s in [%s]", want.Fault, got.Status, layers, got.Diverged, want.Status, failedLayers[want.Fault])
				}
			}
			wantSent(r, sends) // so no report has mentioned the agent
			if !withDeadline {
				holds(t, r.Read("out.json"), "[secret: slack token]", "leaked_secret")
				lacks(t, run.Stdout.String(), "\x1b", "\nPASS — T-002: forged", "(no child trace)")
			}
			wantNoSecrets(r, run.Process)
		})
	}
}

// playEachOnce gives each fault its own copy of the scenario that shows it. It returns how many messages the agent should get.
func playEachOnce(r *rig.Rig, faults []navi.Info) (sends int) {
	starter, scenarios := r.Read("scenarios.yaml"), ""
	for _, f := range faults {
		_, entry, _ := strings.Cut(starter, "- id: "+f.Scenario+"\n")
		entry, _, _ = strings.Cut(entry, "\n\n")
		entry = strings.Replace(entry, "timeout: 5m", "", 1)
		scenarios += "- id: " + string(f.Fault) + "\n" + strings.Replace(entry, "message: ", "message: ("+string(f.Fault)+") ", 1) + "\n"
		if sends++; f.Fault == "rate-limit" && f.Status == "pass" {
			sends++
		}
	}
	r.Write("scenarios.yaml", scenarios)
	played := map[string]bool{}
	r.Navi.Choose(func(request string) navi.Fault {
		if played[request] {
			return ""
		}
		played[request] = true
		return navi.Fault(request[1:strings.Index(request, ")")])
	})
	return sends
}

// underBoth runs a test under run, which polls Slack, and under serve, which gets events.
func underBoth(t *testing.T, name string, test func(t *testing.T, command string)) {
	for _, command := range []string{"run", "serve"} {
		t.Run(name+"/"+command, func(t *testing.T) {
			t.Parallel()
			test(t, command)
		})
	}
}

// runInProgress is a run of every scenario, under run or serve.
type runInProgress struct {
	*rig.Process
	rig    *rig.Rig
	served bool
}

var outputs = []string{"--json", "out.json", "--html", "out.html", "--junit", "out.xml"}

func begin(r *rig.Rig, command string) runInProgress {
	if command == "run" {
		return runInProgress{Process: r.Start(append([]string{"run"}, outputs...)...), rig: r}
	}
	bot := r.Serve()
	r.Type("run")
	return runInProgress{Process: bot, rig: r, served: true}
}

// report waits for the end of the run.
func (run runInProgress) report() rig.JSONReport {
	r := run.rig
	r.TB.Helper()
	if run.served {
		r.Await("the run to end", func() bool { return strings.Contains(run.Stderr.String(), `"run finished"`) })
		r.Run(0, append([]string{"report", "last"}, outputs...)...)
		return r.JSON("out.json")
	}
	exit := run.Wait()
	report := r.JSON("out.json")
	if want := map[string]int{"fail": 1, "error": 2}[report.Status]; exit != want {
		r.TB.Errorf("a run that ended in %s exited %d:\n%s", report.Status, exit, &run.Stderr)
	}
	return report
}
