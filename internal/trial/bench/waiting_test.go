//go:build full

package bench

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/trial/rig"
)

// scale is how much faster than real time BenchmarkWallTime runs.
const scale = 4

func BenchmarkWallTime(b *testing.B) {
	const naviNeeds = 150 * time.Second / scale
	served, polled := scaledRig(b), scaledRig(b)
	bot := serve(served)
	began := time.Now()
	bot.start()
	bot.finish()
	byEvents := reportedAt(served).Sub(began)

	began = time.Now()
	polled.Run(0, "run")
	byPolling := reportedAt(polled).Sub(began)

	requireTurns(served, 13)
	requireTurns(polled, 13)
	show(figure{"Wall time of 13 turns, over what Navi needs", "%.3f", 1.05, ms(byEvents) / ms(naviNeeds), ms(byPolling) / ms(naviNeeds)})
}

// scaledRig has eight single turns and, fourth in the file, a family of five.
// Every duration among the default settings is scaled.
func scaledRig(b *testing.B) *rig.Rig {
	defaults := config.Default()
	run := defaults.Run
	r := shop.New(b, fmt.Sprintf(
		"max_concurrency: 4, timeout: %s, pickup_timeout: %s, send_gap: %s, settle: %s, grace: %s, approval_quiet: %s, poll_interval: %s",
		run.Timeout/scale, run.PickupTimeout/scale, run.SendGap/scale, run.Settle/scale, run.Grace/scale,
		run.ApprovalQuiet/scale, run.PollInterval/scale))
	r.Edit("config.yaml", "trace:\n", fmt.Sprintf("trace:\n  poll_interval: %s\n", defaults.Trace.PollInterval/scale))
	var file strings.Builder
	for i, seconds := range []int{10, 45, 15, 40, 25, 30, 20, 35, 60, 20, 35, 30, 40} {
		file.WriteString(scenario(i, time.Duration(seconds)*time.Second/scale))
		if i > 3 && i < 8 {
			file.WriteString("  in_thread_of: B-3\n")
		}
	}
	r.Write("scenarios.yaml", file.String())
	return r
}

// reportedAt is when the report reached Slack.
func reportedAt(r *rig.Rig) time.Time {
	for _, call := range r.Slack.Calls() {
		if call.Method == "chat.postMessage" && strings.HasPrefix(call.Text, "*Navi smoke test — ") {
			return call.Time
		}
	}
	r.TB.Fatal("no report was posted")
	return time.Time{}
}

// BenchmarkWaiting runs in real time, since the 30 s of silence is no setting.
// Both processes mostly sleep, so they run side by side.
func BenchmarkWaiting(b *testing.B) {
	const turns, step, settings = 60, 590 * time.Millisecond, "send_gap: 50ms, max_concurrency: 60"
	served, polled := shop.New(b, settings), shop.New(b, settings)
	served.Write("scenarios.yaml", singles(turns, step))
	polled.Write("scenarios.yaml", singles(turns, step))
	bot, poller := serve(served), polled.Start("run")
	bot.start()
	bot.finish()
	poller.Expect(0)
	requireTurns(served, turns)
	requireTurns(polled, turns)

	var silences time.Duration
	for i := range turns {
		silences += time.Duration(i) * step / (30 * time.Second)
	}
	show(
		figure{"Slack reads per turn", "%.2f", 2 + float64(silences)/turns, reads(served) / turns, reads(polled) / turns},
		figure{"Slack reads of the worst turn, less one per 30 s of silence", "%.0f", 2, worstReads(served), worstReads(polled)},
		figure{"Last evidence to verdict, beyond `settle`, p95", "%.0f ms", 100, percentile(95, delays(served)), percentile(95, delays(polled))},
	)
}

// reads counts every call that fetched messages or reactions.
func reads(r *rig.Rig) (n float64) {
	for _, method := range []string{"conversations.replies", "conversations.history", "reactions.get"} {
		n += float64(r.Slack.CallCount(r.Bot.AppID, method))
	}
	return n
}

// worstReads is the most reads of one thread, less one for each full 30 s of its turn.
func worstReads(r *rig.Rig) (worst float64) {
	byThread := map[string]float64{}
	for _, call := range r.Slack.Calls() {
		if call.AppID == r.Bot.AppID && call.Method == "conversations.replies" {
			byThread[call.TS]++
		}
	}
	for _, turn := range r.Navi.Turns() {
		silences := turn.EndedAt.Sub(evidence.TS(turn.TS).Time()) / (30 * time.Second)
		worst = max(worst, byThread[turn.TS]-float64(silences))
	}
	return worst
}

// delays has, for each turn, the milliseconds from the stand-in's last write to the verdict, less settle.
func delays(r *rig.Rig) (all []float64) {
	judged := map[evidence.TS]time.Time{}
	for _, e := range storedEvents(r) {
		if e.Kind == record.TurnJudged {
			judged[e.Evidence.TS] = e.At
		}
	}
	for _, turn := range r.Navi.Turns() {
		at, ok := judged[evidence.TS(turn.TS)]
		if !ok {
			r.TB.Fatalf("the history has no verdict on %q", turn.Request)
		}
		all = append(all, ms(at.Sub(turn.EndedAt)-config.Default().Run.Settle))
	}
	return all
}

// storedEvents reads the journal itself, since a folded run does not say when a turn was judged.
func storedEvents(r *rig.Rig) (events []record.Event) {
	db, err := sql.Open("sqlite", filepath.Join(stateDir(r), "history.db"))
	must(r, err)
	defer db.Close()
	var list []byte
	must(r, db.QueryRow("SELECT json_group_array(json(body) ORDER BY seq) FROM events").Scan(&list))
	must(r, json.Unmarshal(list, &events))
	return events
}

func stateDir(r *rig.Rig) string { return filepath.Join(r.Dir, config.Default().StateDir) }

func must(r *rig.Rig, err error) {
	r.TB.Helper()
	if err != nil {
		r.TB.Fatal(err)
	}
}
