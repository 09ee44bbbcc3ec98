package doctor

import (
	"context"
	"errors"
	"slices"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/conversation"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
	"navismoke/internal/trace"
	"navismoke/judge"
	"navismoke/runner"
)

const (
	tryAgain = "see to that, and run doctor --live again"
	// readEvery is often enough to see most placeholders, and under Slack's 50 reads a minute.
	readEvery = 1250 * time.Millisecond
	// quietPeriods is how many times agent.quiet an answer is watched, to see whether that is too short.
	quietPeriods = 3
)

// Probe has the runner play a turn in each place, to learn how this agent answers. It posts no report and stores no run.
type Probe struct {
	Config      config.Config
	Secrets     config.Secrets
	Bot, Tester *slackchat.Client
	Chats       conversation.Chats
	// Source is nil if there are no traces to read. SourceErr then says why, unless the settings ask for none.
	Source    trace.Source
	SourceErr error
	// Message is sent once in place of the harmless one, whose answer alone can be checked.
	Message string
	// Rules returns a judge that asks no model.
	Rules func(config.Config) *judge.Judge
	// Mask removes secrets from what the agent wrote.
	Mask func(string) string
	// Lock keeps runs from sending meanwhile.
	Lock func(context.Context) (unlock func(), err error)

	// DropsBotID and SawSpans are what only a sandbox can tell, and are nil elsewhere.
	// The first returns the remedy if a channel or DM that was silent answers a typed message.
	DropsBotID func(ctx context.Context, channel string) string
	SawSpans   func() bool
}

// Run adds to a report what the turn showed, and the lines that would fit it. It needs only Slack and the state folder to be in order.
func (p Probe) Run(ctx context.Context, report Report) Report {
	notSent := func(why string) Report {
		report.Checks = append(slices.Clip(report.Checks), fail(liveMessage, "not sent: "+why, tryAgain))
		return report
	}
	cfg := p.Config
	if cfg.Slack.ReportChannel = cfg.Slack.TestChannel; cfg.Slack.TestChannel == "" || cfg.Unfilled != nil {
		return notSent("the settings are not filled in")
	}
	workspace := survey(ctx, Target{Config: cfg, Secrets: p.Secrets, Bot: p.Bot, Tester: p.Tester})
	for _, check := range workspace.checks() {
		if check.Status == Fail {
			return notSent(check.Name + ": " + check.Detail)
		}
	}
	unlock, err := p.Lock(ctx)
	if err != nil {
		return notSent(err.Error())
	}
	defer unlock()
	if service, ok := p.Source.(Checker); ok {
		if p.SourceErr = service.Check(ctx); p.SourceErr != nil {
			p.Source = nil
		}
	}
	setup := workspace.setup()
	if p.Message == "" && checkScopes(dmName, workspace.tester.Scopes, dmScopes()).Status == OK {
		if setup.DMChannel, err = p.Tester.OpenDM(ctx, setup.AgentID); err != nil {
			report.Checks = append(slices.Clip(report.Checks), Check{Name: liveDM, Status: Warn, Detail: "could not be opened: " + err.Error()})
		}
	}
	d := p.diagnose(ctx, setup, report.plan)
	report.Checks, report.Settings, report.Lines = slices.Concat(report.Checks, d.checks), d.change.String(), d.lines
	return report
}

func (p Probe) dropsBotID(ctx context.Context, channel string) (remedy string) {
	if p.DropsBotID == nil {
		return ""
	}
	return p.DropsBotID(ctx, channel)
}

// scenario is the turn to play. Of a message that is not ours, nothing is asked but that the agent answers it.
func (p Probe) scenario() scenario.Scenario {
	if p.Message == "" {
		return scenario.Harmless()
	}
	return scenario.Scenario{
		ID: "doctor", Title: "The message of doctor --live", Message: p.Message,
		Ends: []scenario.Ending{scenario.EndSuccess, scenario.EndApproval}, ReplyMatches: []string{"(?s).*"},
	}
}

// observation is all that was seen of one turn.
type observation struct {
	record.Turn
	// views has one for each change. It is empty if the agent did nothing.
	views []view
	// watched is the time from the send to the last read.
	watched time.Duration
}

// play sends one message. Unlike a run, it does not trust the settings to say how a turn ends:
// an answer that holds still for quiet ends it too.
func (p Probe) play(ctx context.Context, cfg config.Config, setup record.Setup, s scenario.Scenario, quiet time.Duration) (observation, error) {
	if cfg.Run.PollInterval = min(cfg.Run.PollInterval, readEvery); p.Source == nil {
		cfg.Trace.Source, setup.Untraced = config.SourceNone, true
	}
	journal := record.NewJournal(&record.Run{ID: "doctor"}, func(...record.Event) error { return nil }, p.Mask)
	plan := scenario.Plan{Steps: []scenario.Step{{Scenario: s, Family: s.ID}}, InFile: 1}
	journal.Record(record.Event{Kind: record.RunStarted, Setup: setup, Plan: plan})

	var seen observation
	r := runner.Runner{Config: cfg, Chats: p.Chats, Source: p.Source, Judge: p.Rules(cfg)}
	r.Unmasked = map[string]scenario.Scenario{s.ID: s}
	r.Learn = &runner.Learn{Quiet: quiet, OnRead: func(part evidence.Part) {
		seen.add(time.Since(journal.Turn(0).SentAt), evidence.Turn{Reactions: part.Reactions, Reply: part.Reply}.Redact(p.Mask))
	}}
	err := r.Run(ctx, journal)
	switch seen.Turn = journal.Turn(0); {
	case err != nil:
		return seen, err
	case seen.Evidence.Wait == "":
		return seen, errors.New(seen.Verdict.Diverged)
	case seen.Evidence.ChatError != "":
		return seen, errors.New(seen.Evidence.ChatError) // what was seen then proves nothing
	}
	return seen, nil
}
