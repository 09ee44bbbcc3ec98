// Package runner plays a run. It sends each family's turns in order, makes the
// reads that package turn asks for, and has the evidence judged. All that it
// learns goes into the run's journal, from which an unfinished run can be
// continued. It never repeats a send that may have gone out.
package runner

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"navismoke/internal/command"
	"navismoke/internal/config"
	"navismoke/internal/conversation"
	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/record/cause"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat/inbox"
	"navismoke/internal/trace"
	"navismoke/judge"
)

// Judge turns evidence into verdicts.
type Judge interface {
	Expect(ctx context.Context, s scenario.Scenario) (record.Expectation, error)
	Rules(c judge.Case) record.Verdict
	Verdict(ctx context.Context, c judge.Case) record.Verdict
}

// Commands runs a scenario's verify or teardown command: a name, and then arguments.
type Commands interface {
	Run(ctx context.Context, argv []string) evidence.Command
}

// Runner holds what a run needs. It serves one run at a time.
type Runner struct {
	Config config.Config
	// Chats opens the test channel and the DMs.
	Chats conversation.Chats
	// Commands are the programs that scenarios may run. With nil there are none.
	Commands Commands
	// Source has the agent's traces. With trace.source none, it is not read.
	Source trace.Source
	Judge  Judge
	// Usual is how long each scenario took in earlier runs, by its id in lower case.
	Usual map[string]time.Duration
	// Inbox brings Slack's events. With none, Slack is read on a timer.
	Inbox *inbox.Inbox
	// Unmasked has, by id, each scenario that holds a secret. The journal has those only masked.
	Unmasked map[string]scenario.Scenario
	// Learn is nil in a run.
	Learn *Learn
}

// Learn is for watching an agent whose habits are not yet known.
type Learn struct {
	// Quiet is how long an answer must hold still to end a turn that has no final reaction.
	Quiet time.Duration
	// OnRead is given each read of a turn.
	OnRead func(evidence.Part)
}

// judgeLimit bounds the verdicts, and likewise the expectations, worked on at once.
const judgeLimit = 4

// run is the state that the families of one run share.
type run struct {
	Runner
	journal *record.Journal
	setup   record.Setup
	// chatPoll is the longest that a waiting turn goes unread.
	chatPoll time.Duration
	// polls is set if no events come from Slack.
	polls bool

	pacer  *pace.Pacer
	slack  *conversation.Slack
	pickup *pickup
	// expects has the expectations that are worked out ahead, by turn.
	expects map[int]func() (record.Expectation, error)

	mu       sync.Mutex // guards families and texts while the families play
	families []*family
	// texts and inFlight keep turns from being in flight together. See [family.claim].
	texts    map[string]token
	inFlight *inFlight
	// channel is filled by the last look.
	channel channelPosts
	// outageSince is the start of the latest last look at a turn, if that failed.
	outageSince atomic.Pointer[time.Time]

	// failingSince is the start of the current streak of refused sends. Only the pacer's holder touches it.
	failingSince time.Time

	judgeSlots chan struct{}
}

// Run takes a started run to the point where every turn has its verdict. If ctx
// ends first, it returns the cause and leaves the run open: call Run again to
// continue it, or Abandon to close it.
func (r Runner) Run(ctx context.Context, journal *record.Journal) error {
	if r.traced() && r.Source == nil {
		return errors.New("the runner has no traces to read, and trace.source is not none")
	}
	state := r.prepare(journal)
	if listener := r.listener(); listener != nil {
		defer listener.Forget()
	}
	defer func() { _ = journal.Flush() }() // the run's end reports a history that is incomplete
	state.markSender(ctx)

	helpers, stopHelpers := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stopHelpers()
	state.expectAhead(helpers, &wg)

	sending, stopSending := context.WithCancelCause(ctx)
	defer stopSending(nil)
	wg.Go(func() { state.watchPickup(helpers, stopSending) })
	state.dispatch(ctx, sending)
	stopHelpers()
	for _, f := range state.families {
		f.judging.Wait()
	}

	state.proveAlive(ctx)
	state.lastLook(ctx)
	state.matchBySender(ctx)
	for _, f := range state.families {
		f.tearDown(ctx, true)
	}
	if ctx.Err() == nil {
		cause.Explain(journal, cause.Seen{
			Gap: state.pacer.Gap(), AgentAlive: state.pickup.alive.Load(), WroteInChannel: len(state.channel.posts) > 0,
		})
	}
	return context.Cause(ctx)
}

func (r Runner) traced() bool { return r.Config.Trace.Source != config.SourceNone }

func (r Runner) prepare(journal *record.Journal) *run {
	stored := journal.Snapshot()
	state := &run{
		Runner:     r,
		journal:    journal,
		setup:      stored.Setup,
		chatPoll:   30 * time.Second,
		pacer:      pace.NewPacer(r.Config.Run.SendGap),
		pickup:     &pickup{begun: make(chan struct{}), down: make(chan struct{})},
		expects:    map[int]func() (record.Expectation, error){},
		texts:      map[string]token{},
		inFlight:   &inFlight{room: semaphore.NewWeighted(wholeRoom)},
		judgeSlots: make(chan struct{}, judgeLimit),
	}
	state.slack = &conversation.Slack{
		Chats: r.Chats, Setup: stored.Setup, Agent: r.Config.Agent, Look: r.Config.Run.Grace, Pause: r.retryDelay(),
	}
	if r.Commands == nil {
		state.Commands = command.Set{}
	}
	if r.Inbox == nil {
		state.Inbox, state.chatPoll, state.polls = inbox.New(), r.Config.Run.PollInterval, true
	}
	state.outageSince.Store(new(time.Time))
	state.schedule(stored.Turns)
	for _, f := range state.families {
		for _, i := range f.turns {
			t := stored.Turns[i]
			f.place.Restore(state.sendOf(i, t), t)
			state.pickup.observe(evidence.Part{Reactions: t.Evidence.Reactions, Reply: t.Evidence.Reply})
		}
	}
	if state.slack.Begun() {
		// The last send before the restart may have been a moment ago.
		state.pacer.Join(0).Done(true)
	}
	return state
}

// Abandon gives every turn without a verdict the one that fits an interruption.
func Abandon(journal *record.Journal, why string) {
	var turns int
	journal.View(func(stored *record.Run) { turns = len(stored.Turns) })
	for i := range turns {
		switch t := journal.Turn(i); {
		case t.Stage == record.Judged:
		case t.Stage == record.Sent:
			decide(journal, i, record.Errored("sent, but not judged: "+why))
		case t.Stage == record.Sending:
			decide(journal, i, record.Errored("may have been sent, and was not judged: "+why))
		case t.Skip != "":
			decide(journal, i, record.Skipped(t.Skip, t.SkipReason))
		default:
			decide(journal, i, record.Skipped(scenario.SkipInterrupted, "not sent: "+why))
		}
	}
}

// decide records a verdict that rests on no evidence.
func decide(journal *record.Journal, turn int, verdict record.Verdict) {
	journal.Record(record.Event{Kind: record.TurnJudged, Turn: turn, Verdict: &verdict})
}
