package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat/inbox"
	"navismoke/internal/trace"
	"navismoke/judge"
)

const (
	naviID    = "UNAVI"
	naviBotID = "BNAVI"
	testerID  = "UTESTER"
	sec       = time.Second
	// lastMoment is the wait between the end of the last turn and the last look.
	lastMoment = 2 * sec
)

// world is Slack, Navi and its database in memory, on synctest's clock.
type world struct {
	t        *testing.T
	cfg      config.Config
	inbox    *inbox.Inbox
	judge    Judge
	commands Commands
	start    time.Time
	sandbox  bool
	agents   sync.WaitGroup
	// scripts say what Navi does, by message. The default is a clean answer after 10 s.
	scripts map[string]func(*act)
	// onSend may refuse a send, or spoil the answer to one that it lets through.
	onSend func(n int, post func()) error
	// onEvent may refuse to store an event.
	onEvent func(record.Event) error

	mu         sync.Mutex // guards the rest
	messages   []evidence.Message
	channelOf  map[evidence.TS]string
	stamps     int
	uploads    []string
	presses    map[string]evidence.TS
	traces     []*storedTrace
	sends      []sent
	attempts   int
	reads      int
	queries    int
	deaf       bool
	chatErr    error
	dbErr      error
	journalled []record.Event
}

type sent struct {
	text   string
	at     time.Duration
	thread evidence.TS
}

type storedTrace struct {
	thread evidence.TS
	tree   evidence.Tree
}

func inWorld(t *testing.T, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, cfg: config.Default(), inbox: inbox.New(), start: time.Now(), scripts: map[string]func(*act){}}
		w.channelOf, w.presses = map[evidence.TS]string{}, map[string]evidence.TS{}
		defer w.agents.Wait()
		test(w)
	})
}

// plan makes steps from "id" and "id<parent". Each message is its id.
func plan(specs ...string) []scenario.Step {
	var steps []scenario.Step
	families := map[string]string{}
	for _, spec := range specs {
		id, parent, _ := strings.Cut(spec, "<")
		if families[id] = families[parent]; parent == "" {
			families[id] = id
		}
		steps = append(steps, scenario.Step{
			Family:   families[id],
			Scenario: scenario.Scenario{ID: id, Title: id, Message: id, Expect: "an answer", InThreadOf: parent, ReplyMatches: []string{".*"}, MayWrite: []string{"create_ticket"}},
		})
	}
	return steps
}

func (w *world) begin(steps []scenario.Step) (*record.Run, *record.Journal) {
	run := &record.Run{}
	journal := w.journal(run)
	journal.Record(record.Event{
		Kind: record.RunStarted,
		Setup: record.Setup{
			AgentID: naviID, TesterID: testerID, AgentBotID: naviBotID, Channel: testChannel, DMChannel: testerDM,
			Sandbox: w.sandbox, People: map[string]record.Person{"intern": {ID: internID}},
		},
		Plan: scenario.Plan{Steps: steps, InFile: len(steps)},
	})
	return run, journal
}

func (w *world) journal(run *record.Run) *record.Journal {
	return record.NewJournal(run, func(events ...record.Event) error {
		for _, e := range events {
			if w.onEvent != nil {
				if err := w.onEvent(e); err != nil {
					return err
				}
			}
			w.with(func() { w.journalled = append(w.journalled, e) })
		}
		return nil
	}, func(text string) string { return text })
}

func (w *world) rules() *judge.Judge {
	return judge.New(judge.Options{
		Statuses: w.cfg.Trace.Statuses,
		Agent:    w.cfg.Agent, Untraced: w.cfg.Trace.Source == config.SourceNone,
	})
}

func (w *world) runner() Runner {
	if w.judge == nil {
		w.judge = w.rules()
	}
	return Runner{Config: w.cfg, Chats: w.chats, Source: w, Judge: w.judge, Inbox: w.inbox, Commands: w.commands}
}

// play runs the steps and checks their statuses, given as "pass fail skip".
func (w *world) play(steps []scenario.Step, want string) *record.Run {
	w.t.Helper()
	return w.playWith(w.runner(), steps, want)
}

// playWith is play for a runner that has had a part replaced.
func (w *world) playWith(r Runner, steps []scenario.Step, want string) *record.Run {
	w.t.Helper()
	run, journal := w.begin(steps)
	if err := r.Run(w.t.Context(), journal); err != nil {
		w.t.Fatal(err)
	}
	w.wantStatuses(run, want)
	return run
}

func (w *world) wantStatuses(run *record.Run, want string) {
	w.t.Helper()
	var got, why []string
	for _, turn := range run.Turns {
		got, why = append(got, string(turn.Verdict.Status)), append(why, turn.Verdict.Diverged)
	}
	if strings.Join(got, " ") != want {
		w.t.Fatalf("statuses = %v, want %s\nreasons: %q", got, want, why)
	}
}

// wantSends checks every message that reached Slack, given as "A@0s B@3s".
func (w *world) wantSends(want string) {
	w.t.Helper()
	var got []string
	w.with(func() {
		for _, s := range w.sends {
			got = append(got, fmt.Sprintf("%s@%gs", s.text, s.at.Seconds()))
		}
	})
	if strings.Join(got, " ") != want {
		w.t.Errorf("sends = %v, want %s", got, want)
	}
}

func (w *world) wantText(got, part string) {
	w.t.Helper()
	if !strings.Contains(got, part) {
		w.t.Errorf("got %q, want it to hold %q", got, part)
	}
}

func (w *world) wantElapsed(want time.Duration) {
	w.t.Helper()
	if got := time.Since(w.start); got != want {
		w.t.Errorf("took %s, want %s", got, want)
	}
}

func (w *world) with(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// at does something at a moment of the test.
func (w *world) at(d time.Duration, f func()) {
	w.agents.Go(func() {
		time.Sleep(d)
		w.with(f)
	})
}

// put adds a message to the test channel. The caller holds mu.
func (w *world) put(m evidence.Message) { w.putIn(testChannel, m) }

func (w *world) putIn(channel string, m evidence.Message) evidence.Message {
	m.TS = w.now()
	if w.messages, w.channelOf[m.TS] = append(w.messages, m), channel; m.ThreadTS != "" {
		w.find(m.ThreadTS).LatestReply = m.TS
	}
	w.announce(m)
	return m
}

// now returns a new ts.
func (w *world) now() evidence.TS {
	w.stamps++
	return evidence.TS(fmt.Sprintf("%d.%06d", time.Now().Unix(), w.stamps))
}

func (w *world) announce(m evidence.Message) {
	if w.inbox != nil && !w.deaf {
		w.inbox.WroteIn(w.channelOf[m.TS], m)
	}
}

func (w *world) find(ts evidence.TS) *evidence.Message {
	return &w.messages[slices.IndexFunc(w.messages, func(m evidence.Message) bool { return m.TS == ts })]
}

func (w *world) RootsBySender(context.Context, string) (roots []evidence.Root, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queries++; w.dbErr != nil {
		return nil, w.dbErr
	}
	for _, trace := range w.traces {
		roots = append(roots, evidence.Root{ID: trace.tree[0].ID, ThreadTS: trace.thread})
	}
	return roots, nil
}

func (w *world) Roots(ctx context.Context, ref trace.Ref) (ids []string, err error) {
	roots, err := w.RootsBySender(ctx, "")
	for _, root := range roots {
		if root.ThreadTS == ref.Thread {
			ids = append(ids, root.ID)
		}
	}
	return ids, err
}

func (w *world) Tree(_ context.Context, id string) (evidence.Tree, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queries++; w.dbErr != nil {
		return nil, w.dbErr
	}
	at := slices.IndexFunc(w.traces, func(stored *storedTrace) bool { return stored.tree[0].ID == id })
	return slices.Clone(w.traces[at].tree), nil
}

// act is Navi at work on one message.
type act struct {
	*world
	ts, thread evidence.TS
	channel    string
	asked      evidence.Message
	stored     *storedTrace
}

// answers is a clean turn that takes d.
func answers(d time.Duration) func(*act) {
	return func(a *act) {
		a.work(d)
		a.say("done")
		a.end(agent.Succeeded, "success")
	}
}

func hangs(a *act) { a.work(0) }

func ignores(*act) {}

func (a *act) work(d time.Duration) {
	a.react(naviID, agent.Working)
	a.trace(a.thread)
	time.Sleep(d)
}

func (a *act) end(reaction, status string) {
	a.status(status)
	a.react(naviID, reaction)
}

func (a *act) react(user, name string) {
	a.with(func() {
		m := a.find(a.ts)
		m.Reactions = append(m.Reactions, evidence.Reaction{Name: name, Users: []string{user}})
		if a.inbox != nil && !a.deaf {
			a.inbox.Reacted(a.ts, user, name)
		}
	})
}

func (a *act) say(text string) { a.write(evidence.Message{User: naviID, Text: text}) }

func (a *act) write(m evidence.Message) (ts evidence.TS) {
	m.ThreadTS = a.thread
	a.with(func() { ts = a.putIn(a.channel, m).TS })
	return ts
}

func (a *act) stream(d time.Duration, state string) {
	ts := a.write(evidence.Message{User: naviID, Text: "first half", Stream: evidence.StreamInProgress})
	time.Sleep(d)
	a.with(func() {
		m := a.find(ts)
		m.Text, m.Stream = "first half, second half", state
		a.announce(*m)
	})
}

func (a *act) ask() {
	a.write(evidence.Message{User: naviID, Text: "Here is my plan.", Buttons: []evidence.Button{{ID: "plan_ok", Label: "Approve"}}})
}

func (a *act) trace(thread evidence.TS) {
	a.with(func() {
		a.stored = &storedTrace{thread, evidence.Tree{{ID: fmt.Sprint("trace-", len(a.traces)+1), Status: "running"}}}
		a.traces = append(a.traces, a.stored)
	})
}

func (a *act) status(status string) { a.with(func() { a.stored.tree[0].Status = status }) }

func (a *act) call(name, status string) {
	a.with(func() {
		root := &a.stored.tree[0]
		root.Calls = append(slices.Clone(root.Calls), evidence.ToolCall{Name: name, Status: status})
	})
}

type refusedFor time.Duration

func (r refusedFor) Error() string             { return "slack said no" }
func (r refusedFor) RetryAfter() time.Duration { return time.Duration(r) }

var errOutage = errors.New("connection reset")
