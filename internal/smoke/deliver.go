package smoke

import (
	"context"
	"fmt"
	"slices"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/report"
)

// RerunReaction, on a report, runs what did not pass again.
const RerunReaction = "repeat"

// deliver posts a finished run's report and its thread. If the run is resumed,
// some of that may be in Slack already. A failure is left for the next start if
// willResume says that there is one.
func (x *execution) deliver(ctx context.Context, resumed bool, willResume func() bool) {
	if err := x.preventResume(); err != nil {
		// A restart would play the run on and report it, so this report would be one of two.
		why := "held back, because the state folder cannot record that the run is over: " + err.Error()
		x.journal.Record(record.Event{Kind: record.RunReported, Text: why})
		return
	}
	// Slack's limiter may hold a report back for as long as it may a turn.
	ctx, cancel := context.WithTimeout(ctx, max(x.target.Config.Run.Timeout, 10*time.Second))
	defer cancel()

	x.reporting.Lock()
	post, err := x.postReport(ctx, resumed)
	if err == nil {
		x.journal.Record(record.Event{Kind: record.RunReported, Post: post})
	} else if !willResume() {
		x.journal.Record(record.Event{Kind: record.RunReported, Post: post, Text: err.Error()})
	}
	x.reporting.Unlock()

	if x.run.Report.TS == "" || len(x.run.Unresolved()) == 0 {
		return
	}
	if err := x.Bot.React(ctx, post, RerunReaction); err != nil {
		x.Log.Warn().Err(err).Msg("no re-run hint on the report")
	}
	if err := x.Bot.Attach(ctx, post, "report-"+x.run.ID+".html", report.ChannelHTML(x.run)); err != nil {
		x.Log.Warn().Err(err).Msg("no HTML report in the thread")
	}
}

func (x *execution) postReport(ctx context.Context, resumed bool) (post record.Post, err error) {
	text, thread := report.Slack(x.run)
	top := x.message(x.target.reportDestination(x.run), text)
	if resumed {
		if post, err = top.find(ctx); err != nil && !absent(err) && !unreadable(err) {
			return post, fmt.Errorf("look for the report from before the restart: %w", err)
		}
	}
	if post.TS == "" {
		if post, err = top.post(ctx); err != nil {
			return post, fmt.Errorf("post the report: %w", err)
		}
	} else if posted, err := x.Bot.Thread(ctx, post.Channel, post.TS); err == nil {
		thread = slices.DeleteFunc(thread, func(text string) bool {
			return slices.ContainsFunc(posted, func(m evidence.Message) bool { return m.Carries(text) })
		})
	}
	to := destination{channel: post.Channel, thread: post.TS, after: post.TS}
	for i, text := range thread {
		part, err := x.message(to, text).post(ctx)
		if err != nil {
			return post, fmt.Errorf("post part %d of %d of the report's thread: %w", i+1, len(thread), err)
		}
		to.after = part.TS
	}
	return post, nil
}
