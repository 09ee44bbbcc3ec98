package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"

	"navismoke/internal/config"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
)

// Checker is a service that can say whether it is usable.
type Checker interface {
	Check(ctx context.Context) error
}

// Target is what a run would use. A client whose secret is unset may be nil.
type Target struct {
	Config      config.Config
	Secrets     config.Secrets
	Bot, Tester *slackchat.Client
	Traces      Traces
	// Model is nil when judging by rules.
	Model Checker
	// Socket is set for serve, which needs the app token and the scopes for events.
	Socket bool
	// Plan is what the run would send.
	Plan scenario.Plan
}

// Preflight checks every prerequisite of a run, those of Missing included. It opens the DMs that the plan needs.
func Preflight(ctx context.Context, t Target) Report {
	var (
		seen          *workspace
		traces, model []Check
		wg            sync.WaitGroup
	)
	wg.Go(func() { seen = survey(ctx, t) })
	wg.Go(func() { traces = t.Traces.Preflight(ctx) })
	wg.Go(func() { model = checkModel(ctx, t) })
	wg.Wait()

	speakers, signOut := seen.signInSpeakers(ctx, t.Plan)
	defer signOut()
	report := Report{Checks: slices.Concat(seen.checks(), seen.checkSpeakers(speakers), traces, model), BotID: seen.bot.UserID, Setup: seen.setup()}
	if report.Err() == nil {
		seen.addSpeakers(ctx, &report, speakers)
	}
	return report
}

func (w *workspace) setup() record.Setup {
	cfg := w.target.Config
	return record.Setup{
		Environment: cfg.Trace.Environment,
		Judge:       cfg.Judge.Name(),
		Workspace:   w.bot.Workspace,
		Channel:     cfg.Slack.TestChannel,
		AgentID:     w.agent.ID,
		AgentBotID:  w.agent.BotID,
		AgentHandle: strings.TrimPrefix(strings.TrimSpace(cfg.Agent.Handle), "@"),
		TesterID:    w.tester.UserID,
		ByReply:     cfg.Agent.FinishesByReply(),
		Untraced:    cfg.Trace.Source == config.SourceNone,
		Sandbox:     w.bot.InSandbox(),
		TraceLink:   cfg.Trace.Link,
	}
}

func checkModel(ctx context.Context, t Target) []Check {
	const name = "judge"
	if t.Config.Judge.Provider == config.ProviderRules {
		return []Check{pass(name, "rules only, so expect is not judged")}
	}
	if faults := modelVariable(t.Config, t.Secrets).faults(); faults != nil {
		return faults
	}
	return []Check{checkService(ctx, t.Model, pass(name, "%s is available", t.Config.Judge.Model), "")}
}

// checkService returns passed, unless the service is unusable.
func checkService(ctx context.Context, service Checker, passed Check, remedy string) Check {
	if service == nil {
		return fail(passed.Name, "could not be opened", remedy)
	}
	if err := service.Check(ctx); err != nil {
		return failure(passed.Name, err, remedy)
	}
	return passed
}
