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

	"navismoke/internal/command"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/record/cause"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
	"navismoke/internal/slackchat/inbox"
	"navismoke/internal/trace"
	"navismoke/judge"
)

// Chat is the test channel.
type Chat interface {
	// Send posts once as the test user, at the top level if thread is empty.
	// An error with a method RetryAfter() time.Duration says that nothing was
	// posted, and when to try again (zero: never). After any other error the
	// message may have been posted.
	Send(ctx context.Context, thread evidence.TS, text string) (evidence.TS, error)
	// Thread returns a whole thread, oldest first.
	Thread(ctx context.Context, root evidence.TS) ([]evidence.Message, error)
	// History returns the top-level messages newer than after.
	History(ctx context.Context, after evidence.TS) ([]evidence.Message, error)
	// Newest returns the ts of the newest top-level message.
	Newest(ctx context.Context) (evidence.TS, error)
}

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

// Inbox carries the test channel's events to the turns that wait for them: see
// its methods Reacted, Wrote and Reconnected. They may be called at any time.
type Inbox = inbox.Inbox

// NewInbox returns an inbox with no turn waiting.
func NewInbox() *Inbox { return inbox.New() }

// Runner holds what a run needs. It serves one run at a time.
type Runner struct {
	Config config.Config
	Chat   Chat
	// DM is the test user's DM with the agent. A scenario that needs it is an error if it is nil.
	DM Chat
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

	pacer  *pace.Pacer
	posts  slackchat.Ledger
	pickup *pickup
	// expects has the expectations that are worked out ahead, by turn.
	expects map[int]func() (record.Expectation, error)

	mu       sync.Mutex // guards families and texts while the families play
	families []*family
	// texts has a token for each message, which its turn holds while it is in flight.
	texts map[string]chan error
	// dmBlocked is why nothing more may be sent in the DM. Only the DM's lane touches it.
	dmBlocked string
	// channel is filled by the last look.
	channel channelPosts
	// outageSince is the start of the latest last look at a turn, if that failed.
	outageSince atomic.Pointer[time.Time]

	// Only the pacer's holder touches these two.
	sawNewest    map[bool]bool // by inDM: posts has seen what the conversation held before the run
	failingSince time.Time     // the start of the current streak of refused sends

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

	state.lastLook(ctx)
	state.matchBySender(ctx)
	for _, f := range state.families {
		f.tearDown(ctx, true)
	}
	if ctx.Err() == nil {
		cause.Explain(journal, cause.Seen{Gap: state.pacer.Gap(), AgentAlive: state.pickup.alive.Load(), WroteInChannel: len(state.channel.posts) > 0})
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
		texts:      map[string]chan error{},
		sawNewest:  map[bool]bool{},
		judgeSlots: make(chan struct{}, judgeLimit),
	}
	if r.Commands == nil {
		state.Commands = command.Set{}
	}
	if r.Inbox == nil {
		state.Inbox, state.chatPoll = inbox.New(), r.Config.Run.PollInterval
	}
	state.outageSince.Store(new(time.Time))
	state.schedule(stored.Turns)
	for _, t := range stored.Turns {
		state.posts.Sent(t.Evidence.TS)
		state.posts.Sent(t.Limited...)
		if t.Evidence.Sent != "" && t.Evidence.TS == "" {
			state.posts.Unsure(state.postOnce(nil, state.intentOf(t)))
		}
		state.pickup.observe(evidence.Part{Reactions: t.Evidence.Reactions, Reply: t.Evidence.Reply})
	}
	if state.posts.See("") != "" {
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
