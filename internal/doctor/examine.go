package doctor

import (
	"context"
	"slices"
	"sync"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/slackchat"
	"navismoke/judge"
)

// Examine is Preflight and all that is too slow or too mild to check before each
// run. It makes its own clients, so that no fault hides another. The judge is nil
// if its key is unset. Serving says that the bot is running, and so needs its socket.
func Examine(ctx context.Context, cfg config.Config, secrets config.Secrets, traces Traces, j *judge.Judge, serving bool) Report {
	t := Target{
		Config: cfg, Secrets: secrets, Socket: serving || secrets.AppToken != "",
		Bot: slackchat.New(cfg.Slack.APIURL, secrets.BotToken), Tester: slackchat.New(cfg.Slack.APIURL, secrets.UserToken),
	}
	defer t.Bot.Close()
	defer t.Tester.Close()
	if j != nil {
		t.Model = j
	}
	var (
		source, app, model []Check
		seen               *workspace
		wg                 sync.WaitGroup
	)
	wg.Go(func() { seen = survey(ctx, t) })
	wg.Go(func() { app = checkAppToken(ctx, t) })
	wg.Go(func() { source = traces.Examine(ctx) })
	wg.Go(func() { model = examineModel(ctx, t, j) })
	scenarios, plan := checkScenarios(ctx, cfg)
	files := slices.Concat(checkSettings(cfg), scenarios, checkState(cfg))
	wg.Wait()
	speakers, signOut := seen.signInSpeakers(ctx, plan)
	defer signOut()
	slack := slices.Concat(seen.checks(), app, seen.checkServeScopes(), seen.checkSpeakers(speakers), seen.checkUnmentioned(plan))
	return Report{Checks: slices.Concat(files, slack, source, model), plan: plan}
}

// ExamineWithout is Examine when the settings are refused. It calls neither
// Slack nor the model: the setting at fault may be the one that says where a
// secret goes.
func ExamineWithout(ctx context.Context, settingsErr error, secrets config.Secrets) Report {
	checks := SettingsFaults(settingsErr)
	for _, v := range []variable{botVariable(secrets), userVariable(secrets), appVariable(secrets, secrets.AppToken != "")} {
		checks = append(checks, v.faults()...)
	}
	if secrets.DatabaseURL != "" { // else the settings may well ask for none
		checks = append(checks, examineDatabase(ctx, config.Config{Agent: agent.Profile{Handle: "the agent"}}, secrets, nil)...)
	}
	rest := warn("not checked", "the scenarios, the state folder, Slack and the judge depend on the settings", "correct those and run doctor again")
	return Report{Checks: append(checks, rest)}
}

func checkAppToken(ctx context.Context, t Target) []Check {
	if !t.Socket {
		return []Check{warn(appToken, "not set, so testbot run works but testbot serve will not start", "set it to "+appSource)}
	}
	if appVariable(t.Secrets, true).faults() != nil {
		return nil // the workspace's checks name it
	}
	client := slackchat.New(t.Config.Slack.APIURL, t.Secrets.AppToken)
	defer client.Close()
	err := client.CheckAppToken(ctx)
	if err == nil {
		return []Check{pass(appToken, "can open a socket")}
	}
	check := slackFailure(appToken, "cannot open a socket", err)
	wrongToken := slackchat.HasCode(err,
		"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "missing_scope", "not_allowed_token_type")
	if wrongToken {
		check.Remedy = "set it to " + appSource
	}
	return []Check{check}
}

// checkServeScopes warns of what serve would lack, where checkBotScopes does not insist on it.
func (w *workspace) checkServeScopes() []Check {
	if w.target.Socket || w.bot.Scopes == nil {
		return nil
	}
	check := checkScopes("scopes for serve", w.bot.Scopes, serveScopes())
	if check.Status == Fail {
		check.Status = Warn
	}
	return []Check{check}
}

func examineModel(ctx context.Context, t Target, j *judge.Judge) []Check {
	const name = "known-bad case"
	checks := checkModel(ctx, t)
	if checks[0].Status != OK || t.Config.Judge.Provider == config.ProviderRules {
		return checks
	}
	checks = append(checks, checkFullSize(ctx, j))
	if err := j.CheckKnownBad(ctx); err != nil {
		return append(checks, fail(name, err.Error(), "set judge.model to a stronger model, and score it with testbot calibrate"))
	}
	return append(checks, pass(name, "the model rejects a reply that boasts of a failed action"))
}

func checkFullSize(ctx context.Context, j *judge.Judge) Check {
	const name = "full-size question"
	err := j.CheckFullSize(ctx)
	if err == nil {
		return pass(name, "the model takes a question as long as a run may ask")
	}
	return failure(name, err, "set judge.model to a model with a longer context")
}
