package runner

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"navismoke/internal/conversation"
	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/scenario"
)

var errSilent = errors.New("not sent: nothing earlier in the run was picked up")

// pickup is the run's wait for the agent's first sign of life.
type pickup struct {
	// alive is set by any reaction or message of the agent's, and answered by a message that was read.
	alive, answered atomic.Bool
	// begun is closed by the first send, and down once the run has given up on the agent.
	begun, down chan struct{}

	mu    sync.Mutex // guards turns
	turns []sentTurn
}

type sentTurn struct {
	place    *conversation.Conversation
	scenario scenario.Scenario
	sent     evidence.Turn
}

func (p *pickup) sent(w *watch) {
	t := sentTurn{w.place, w.scenario, w.state.Evidence}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.alive.Load() && !w.scenario.Silent() {
		if p.turns = append(p.turns, t); len(p.turns) == 1 {
			close(p.begun)
		}
	}
}

func (p *pickup) observe(part evidence.Part) {
	if len(part.Reactions) > 0 || len(part.Reply) > 0 {
		p.alive.Store(true)
	}
	if len(part.Reply) > 0 {
		p.answered.Store(true)
	}
}

// watchPickup stops the sending if the agent has answered nothing within the pickup timeout.
func (r *run) watchPickup(ctx context.Context, stopSending context.CancelCauseFunc) {
	select {
	case <-ctx.Done():
	case <-r.pickup.begun:
	}
	for wait := r.Config.Run.PickupTimeout; pace.Sleep(ctx, wait) == nil && !r.pickup.alive.Load(); wait = r.chatPoll {
		if r.provenSilent(ctx) {
			stopSending(errSilent)
			close(r.pickup.down)
			return
		}
	}
}

// provenSilent reads every sent turn. If one cannot be read, the silence may be ours.
func (r *run) provenSilent(ctx context.Context) bool {
	r.pickup.mu.Lock()
	turns := slices.Clone(r.pickup.turns)
	r.pickup.mu.Unlock()
	for _, t := range turns {
		part, err := t.place.ReadPart(ctx, t.scenario, t.sent)
		if r.pickup.observe(part); err != nil || r.pickup.alive.Load() {
			return false
		}
	}
	return true
}
