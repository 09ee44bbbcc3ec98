package doctor

import (
	"context"
	"slices"
	"strings"

	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/slackchat"
	"navismoke/internal/trace"
)

const (
	harmless = "This is a connection check. Answer with one short sentence, and use no tools."
	tryAgain = "see to that, and run doctor --live again"
)

// Probe sends the agent one harmless message and watches the turn, to learn how
// this agent ends one. It posts no report and stores no run.
type Probe struct {
	Config  config.Config
	Secrets config.Secrets
	// Spans is the source, if it is one of spans. It is nil if none could be opened.
	Spans trace.Listener
	// Mask removes secrets from what the agent wrote.
	Mask func(string) string
	// Waiting is called if a run holds the state folder, and the probe has to wait.
	Waiting func(holder string)
}

// Run adds to a report what the turn showed, and the settings that would fit it.
func (p Probe) Run(ctx context.Context, report Report) Report {
	seen, err := p.watchOneTurn(ctx)
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		detail, _, _ := strings.Cut(first, "; ")
		report.Checks = append(slices.Clip(report.Checks), fail("live message", "not followed through: "+detail, tryAgain))
		return report
	}
	checks, settings := diagnose(p.Config, seen)
	report.Checks, report.Settings = slices.Concat(report.Checks, checks), settings.String()
	return report
}

// watchOneTurn needs only Slack and the state folder to be in order.
func (p Probe) watchOneTurn(ctx context.Context) (observation, error) {
	cfg := p.Config
	cfg.Slack.ReportChannel = cfg.Slack.TestChannel
	if err := cfg.Require(); err != nil {
		return observation{}, err
	}
	bot, tester := slackchat.New(cfg.Slack.APIURL, p.Secrets.BotToken), slackchat.New(cfg.Slack.APIURL, p.Secrets.UserToken)
	defer bot.Close()
	defer tester.Close()
	workspace := survey(ctx, Target{Config: cfg, Secrets: p.Secrets, Bot: bot, Tester: tester})
	if err := (Report{Checks: workspace.checks()}).Err(); err != nil {
		return observation{}, err
	}

	store, err := history.Open(cfg.StateDir, cfg.KeepRuns)
	if err != nil {
		return observation{}, err
	}
	defer store.Close()
	unlock, err := store.Lock(ctx, "doctor --live", p.Waiting)
	if err != nil {
		return observation{}, err
	}
	defer unlock()

	chat := slackchat.Conversation{ID: cfg.Slack.TestChannel, Writer: tester, Reader: bot}
	w := watcher{cfg: cfg, setup: workspace.setup(), chat: chat, mask: p.Mask}
	if readsDatabase(cfg) && strings.TrimSpace(p.Secrets.DatabaseURL) != "" {
		source, err := OpenDatabase(cfg, p.Secrets)
		if err == nil {
			defer source.Close()
			err = source.Check(ctx)
		}
		if w.seen.databaseDown = err != nil; err == nil {
			w.traces = source
			w.noteSenderRoots(ctx)
		}
	}
	w.ref = trace.Ref{Key: "doctor", Text: "<@" + w.setup.AgentID + "> " + harmless}
	if p.Spans != nil {
		w.traces = p.Spans
		p.Spans.Begin(w.ref)
		defer p.Spans.Forget()
	}
	if w.ref.Thread, err = send(ctx, chat, w.ref.Text, w.setup, cfg.Run); err != nil {
		return observation{}, err
	}
	if w.ref.Message = w.ref.Thread; p.Spans != nil {
		p.Spans.Sent(w.ref)
	}
	return w.watch(ctx)
}

// send posts the harmless message, and never posts it again.
func send(ctx context.Context, chat slackchat.Conversation, text string, setup record.Setup, run config.Run) (evidence.TS, error) {
	newest, err := chat.Newest(ctx)
	if err != nil {
		return "", err
	}
	return slackchat.Once{
		Place: chat, Text: text, After: newest, Look: run.Grace, Pause: min(run.PollInterval, readEvery),
		Ours: func(m evidence.Message) bool { return m.User == setup.TesterID },
	}.Post(ctx)
}
