package turn

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
)

const never = time.Hour

// conduct is when the agent does each thing, counted from the send.
type conduct struct {
	reacts, replies, streamEnds, traceBegins, traceStops time.Duration
	// endless has it go on editing its reply.
	endless bool
}

func (c conduct) chat(at time.Duration) (part evidence.Part) {
	if at >= c.reacts {
		part.Reactions = []string{agent.Succeeded}
	}
	if at >= c.replies {
		m := evidence.Message{TS: tsAt(c.replies), Text: "391", Stream: evidence.StreamCompleted}
		if at < c.streamEnds {
			m.Text, m.Stream = "3", evidence.StreamInProgress
		} else if c.endless {
			m.Text += at.String()
		}
		part.Add(m, false)
	}
	return part
}

func (c conduct) trace(at time.Duration) TraceRead {
	switch {
	case at >= c.traceStops:
		return traced("ok")
	case at >= c.traceBegins:
		return traced("running")
	}
	return TraceRead{}
}

// trial plays one turn among random events, slow and failed reads, and restarts.
type trial struct {
	*rand.Rand
	conduct
	rules    *Rules
	failRate float64

	state State
	now   time.Duration
	queue []arrival
	// chatSeen and traceSeen are the latest reads that the machine was given.
	chatSeen  ChatRead
	traceSeen TraceRead
}

type arrival struct {
	at time.Duration
	in Input
}

func (tr *trial) upTo(d time.Duration) time.Duration { return time.Duration(tr.Int64N(int64(d))) }

func (tr *trial) send(at time.Duration, in Input) { tr.queue = append(tr.queue, arrival{at, in}) }

// read answers as of some moment between its start and its end.
func (tr *trial) read() (asOf, ends time.Duration, err error) {
	lag := tr.upTo([]time.Duration{sec / 10, sec / 10, 14 * sec}[tr.IntN(3)])
	if tr.Float64() < tr.failRate {
		err = errOutage
	}
	return tr.now + tr.upTo(lag+1), tr.now + lag, err
}

func (tr *trial) play(in Input) error {
	for range 5000 {
		switch in := in.(type) {
		case ChatRead:
			tr.chatSeen = in
		case TraceRead:
			tr.traceSeen = in
		case Restart:
			tr.state = Start(tr.rules, ours, epoch)
		}
		var next Next
		if tr.state, next = Step(tr.state, in, epoch.Add(tr.now)); next.Done {
			tr.queue = nil
			return nil
		}
		if next.ReadChat {
			asOf, ends, err := tr.read()
			tr.send(ends, ChatRead{Began: epoch.Add(tr.now), Part: tr.chat(asOf), Err: err})
		}
		if next.ReadTrace {
			asOf, ends, err := tr.read()
			read := tr.trace(asOf)
			read.Began, read.Err = epoch.Add(tr.now), err
			tr.send(ends, read)
		}
		tr.queue = slices.DeleteFunc(tr.queue, func(a arrival) bool { return a.in == Input(Tick{}) })
		if !next.WakeAt.IsZero() {
			tr.send(next.WakeAt.Sub(epoch), Tick{})
		}
		if len(tr.queue) == 0 {
			return fmt.Errorf("at %s it waits for nothing", tr.now)
		}
		slices.SortStableFunc(tr.queue, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
		tr.now, in, tr.queue = max(tr.now, tr.queue[0].at), tr.queue[0].in, tr.queue[1:]
		if _, crashed := in.(Restart); crashed {
			tr.now, in = tr.now+tr.upTo(100*sec), Restart{TraceID: tr.state.TraceID}
			tr.queue = slices.DeleteFunc(tr.queue, func(a arrival) bool { return reflect.TypeOf(a.in).Kind() == reflect.Struct })
		}
	}
	return fmt.Errorf("at %s it has not ended", tr.now)
}

// newTrial returns a trial whose agent is either well within every limit, or never shows one thing that it must.
func newTrial(seed uint64) (tr *trial, healthy bool) {
	tr = &trial{Rand: rand.New(rand.NewPCG(seed, 0)), rules: defaultRules()}
	tr.failRate = []float64{0, 0, 0.3, 0.9}[tr.IntN(4)]
	tr.rules.ChatPoll = []time.Duration{2 * sec, 30 * sec}[tr.IntN(2)]
	if tr.IntN(3) == 0 {
		tr.rules.Agent.Finishes, tr.rules.Traced = agent.ByReply, tr.IntN(2) == 0
	}
	tr.reacts = tr.upTo(45 * sec)
	tr.replies, tr.traceBegins = tr.upTo(tr.reacts+4*sec), tr.upTo(tr.reacts+1)
	tr.streamEnds = max(tr.replies, tr.reacts) + tr.upTo(4*sec)
	tr.traceStops = tr.reacts + tr.upTo(8*sec)

	faults := []func(){func() { tr.replies = never }, func() { tr.streamEnds = never }, func() { tr.endless = true }}
	if !tr.rules.Agent.FinishesByReply() {
		faults = append(faults, func() { tr.reacts = never })
	}
	if tr.rules.Traced {
		faults = append(faults, func() { tr.traceStops = never }, func() { tr.traceBegins, tr.traceStops = never, never })
	}
	if healthy = tr.IntN(2) == 0; !healthy {
		faults[tr.IntN(len(faults))]()
	}
	// Each true event comes late, twice or never. Other events mean nothing.
	for _, truth := range []arrival{{tr.reacts, Reaction}, {tr.replies, Unfinished}, {tr.streamEnds, Answer}} {
		for range tr.IntN(3) {
			if truth.at < never {
				tr.send(truth.at+tr.upTo([]time.Duration{sec / 10, 40 * sec}[tr.IntN(2)]), truth.in)
			}
		}
	}
	for range tr.IntN(6) {
		tr.send(tr.upTo(80*sec), []Input{Other, Unfinished, Answer, Stop, Urgent, TraceArrived{}, Restart{}}[tr.IntN(7)])
	}
	return tr, healthy
}

func (tr *trial) check(healthy bool) error {
	tr.state = Start(tr.rules, ours, epoch)
	if err := tr.play(Tick{}); err != nil {
		return err
	}
	if tr.IntN(2) == 0 {
		tr.state = Finished(tr.rules, tr.state.Evidence, tr.state.TraceID, epoch, tr.state.EndedAt)
	}
	tr.now += tr.upTo(100 * sec)
	lookedAt := epoch.Add(tr.now)
	if err := tr.play(LastLook{}); err != nil {
		return fmt.Errorf("in the last look: %w", err)
	}
	seen := tr.state.Evidence
	unread := seen.ChatError != "" || seen.TraceError != ""
	switch {
	case tr.now > 20*time.Minute:
		return fmt.Errorf("it took %s", tr.now)
	case !seen.Complete && healthy && !unread:
		return errors.New("a healthy agent is blamed")
	case !seen.Complete:
		return nil
	case !healthy:
		return errors.New("it may pass on evidence that is missing")
	case tr.chatSeen.Err != nil || tr.chatSeen.Began.Before(lookedAt) || !reflect.DeepEqual(seen.Reply, tr.chatSeen.Part.Reply):
		return errors.New("it may pass on a stale read of Slack")
	case tr.rules.Traced && (tr.traceSeen.Err != nil || tr.traceSeen.Began.Before(lookedAt) || !reflect.DeepEqual(seen.Tree, tr.traceSeen.Tree)):
		return errors.New("it may pass on a stale trace")
	}
	return nil
}

func TestATurnEndsAndNeverPassesOnMissingOrStaleEvidence(t *testing.T) {
	passes := 0
	const seeds = 3000
	for seed := range uint64(seeds) {
		tr, healthy := newTrial(seed)
		if err := tr.check(healthy); err != nil {
			t.Errorf("seed %d: %v\nconduct: %+v\nevidence: %+v", seed, err, tr.conduct, tr.state.Evidence)
		}
		if tr.state.Evidence.Complete {
			passes++
		}
	}
	if passes < seeds/4 {
		t.Errorf("only %d of %d turns were complete, so the property says little", passes, seeds)
	}
}
