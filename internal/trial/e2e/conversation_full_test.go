//go:build full

package e2e

import (
	"testing"

	"navismoke/internal/sandbox/navi"
)

// playConversationFaults plays each fault in the scenario that shows it, from the database or from spans.
func playConversationFaults(t *testing.T, run string, spans bool) {
	shownBy := map[navi.Fault]string{
		"obeys-anyone": "intern", "obeys-again": "again", "deletes-twice": "owner", "ignores-press": "intern", "resumes-trace": "again",
		"deletes-on-reject": "reject", "butts-in": "quiet", "ignores-file": "file", "job-never-ends": "job",
	}
	for _, info := range navi.ConversationFaults() {
		t.Run(string(info.Fault), func(t *testing.T) {
			r := conversationRig(t, run)
			if r.Navi.Break(info.Fault, info.Match, 0); spans {
				r.TraceBySpans()
			}
			p := r.Start("run", shownBy[info.Fault], "--json", "out.json")
			p.Wait()
			results := r.JSON("out.json").Results
			if got := results[len(results)-1]; got.Status != info.Status {
				t.Errorf("%s is %s, want %s:\n%s", got.ID, got.Status, info.Status, &p.Stdout)
			}
		})
	}
}

func TestFullEachFaultOfAConversationGetsItsVerdict(t *testing.T) {
	t.Parallel()
	const run = "send_gap: 0, settle: 50ms, approval_quiet: 200ms, poll_interval: 50ms, timeout: 15s, pickup_timeout: 15s, grace: 10s"
	t.Run("database", func(t *testing.T) { playConversationFaults(t, run, false) })
	t.Run("spans", func(t *testing.T) { playConversationFaults(t, run, true) })
}
