package runner

import (
	"context"
	"slices"
	"time"

	"navismoke/internal/conversation"
	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
)

// awaitsProof reports a silence that may only show that the agent is down. It is judged in the last look.
func (r *run) awaitsProof(seen evidence.Turn) bool {
	return seen.Wait == evidence.Quiet && !r.pickup.answered.Load()
}

// proveAlive sends a harmless message, if the agent has been silent and was asked for nothing else.
func (r *run) proveAlive(ctx context.Context) {
	sent := slices.DeleteFunc(r.journal.Snapshot().Turns, func(t record.Turn) bool { return t.Evidence.TS == "" })
	wantsAnswer := func(t record.Turn) bool { return !t.Scenario.Silent() }
	if len(sent) == 0 || r.pickup.answered.Load() || slices.ContainsFunc(sent, wantsAnswer) {
		return
	}
	if err := r.askHarmless(ctx, r.slack.For(sent[0].Scenario)); err != nil && ctx.Err() == nil {
		r.journal.Note("The connection check, which tells silence from an outage, could not be made: " + err.Error())
	}
}

// askHarmless sends a message that is no turn of the run, and reads until it has an answer or its time is up.
func (r *run) askHarmless(ctx context.Context, place *conversation.Conversation) error {
	s, ticket := place.Harmless(), r.pacer.Join(0)
	defer ticket.Done(true)
	if err := ticket.Wait(ctx); err != nil {
		return err
	}
	intent, err := place.Prepare(ctx, s, "", nil)
	if err != nil {
		return err
	}
	ts, err := place.Send(ctx, conversation.Turn{Scenario: s, Intent: intent})
	if err != nil {
		return err
	}
	began := time.Now()
	_ = pace.Poll(ctx, r.retryDelay(), began.Add(r.Config.Run.Timeout), func() bool {
		var part evidence.Part
		part, err = place.ReadPart(ctx, s, sentAs(intent, ts))
		r.pickup.observe(part)
		return len(part.Reply) > 0 || !r.pickup.alive.Load() && time.Since(began) >= r.Config.Run.PickupTimeout
	})
	return err
}

// readBesideSilences keeps a silence from passing if the agent meanwhile told the sender something that answers no other turn.
func (r *run) readBesideSilences(ctx context.Context) {
	replies := r.replies()
	for _, f := range r.families {
		for _, w := range f.watches {
			seen := w.state.Evidence
			if seen.Wait != evidence.Quiet {
				continue
			}
			var aside []evidence.Message
			err := r.retryRead(ctx, func() (err error) {
				aside, err = f.place.Aside(ctx, w.scenario, seen.TS)
				return err
			})
			aside = slices.DeleteFunc(aside, func(m evidence.Message) bool { return replies[m.TS] })
			if err != nil {
				w.besideSilence = "what the sender was told elsewhere could not be read: " + err.Error()
			} else if firstAfter(aside, seen.TS, w.state.Waited()) != "" {
				w.besideSilence = r.setup.AgentName() + " wrote to the sender outside the thread while it had to stay silent"
			}
		}
	}
}

// doubtSilence keeps a silence from passing if the agent may be down, or may have spoken elsewhere.
func (w *watch) doubtSilence() {
	seen, name := &w.state.Evidence, w.setup.AgentName()
	switch {
	case w.awaitsProof(*seen):
		w.doubt(name + " answered nothing in this run, so its silence may only mean that it is down")
	case w.besideSilence != "":
		w.doubt(w.besideSilence)
	case seen.Wait == evidence.Quiet && seen.OutsideThread != "":
		w.doubt(name + " posted in the channel while it had to stay silent, and we cannot tell to what; " +
			"if it answers there, set agent.answers_in: channel")
	}
}
