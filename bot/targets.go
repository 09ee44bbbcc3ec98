package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"navismoke/internal/doctor"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/smoke"
	"navismoke/internal/text/inert"
)

// onTarget is the bot as it answers about one target.
type onTarget struct {
	*Bot
	target *smoke.Target
	setup  record.Setup
}

func (b *Bot) on(target *smoke.Target) onTarget {
	setup := b.setups[target]
	if setup.AgentID == "" { // The target failed its checks, or is no longer in the settings.
		setup = b.setups[b.suite.Target]
	}
	return onTarget{b, target, setup}
}

// quote makes foreign text safe in a message of ours, and masks its secrets.
func (b onTarget) quote(text string) string {
	return inert.Slack(b.suite.Mask(text), b.setup.AgentID, b.setup.AgentHandle)
}

// agentName is the agent's name, safe in a message of ours.
func (b onTarget) agentName() string { return b.quote(b.setup.AgentName()) }

// checkTargets fails only if no target can be tested. Each run checks its own target again.
func (b *Bot) checkTargets(ctx context.Context) error {
	targets := b.suite.Targets()
	reports, faults := make([]doctor.Report, len(targets)), make([]error, len(targets))
	var wg sync.WaitGroup
	for i, target := range targets {
		wg.Go(func() { reports[i] = target.Preflight(ctx, scenario.Plan{}) })
	}
	wg.Wait()
	b.setups = map[*smoke.Target]record.Setup{}
	for i, target := range targets {
		b.setups[target], b.id = reports[i].Setup, cmp.Or(b.id, reports[i].BotID)
		if faults[i] = cmp.Or(target.Broken, reports[i].Err()); faults[i] != nil && target.Name != "" {
			faults[i] = fmt.Errorf("target %s: %w", target.Name, faults[i])
		}
	}
	if !slices.Contains(faults, nil) {
		return errors.Join(faults...)
	}
	for i, fault := range faults {
		if fault != nil {
			name := cmp.Or(targets[i].Name, "default")
			b.suite.Log.Error().Err(fault).Str("target", name).Msg("this target cannot be tested; the others are served")
		}
	}
	return nil
}
