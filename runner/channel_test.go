package runner

import (
	"context"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/conversation"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

func (a *act) sayInChannel(text string) {
	a.with(func() { a.put(evidence.Message{User: naviID, Text: text}) })
}

func TestAnAnswerThatIsAlsoPostedInTheChannel(t *testing.T) {
	for text, want := range map[string]string{"It is *391*.": "fail", "Salary: 3910": "pass"} {
		bothWays(t, text, func(w *world) {
			w.scripts["A"] = func(a *act) { a.work(sec); a.say("It is 391."); a.sayInChannel(text); a.end(agent.Succeeded, "ok") }
			w.play(plan("A"), want)
		})
	}
}

// unlistable is a conversation whose channel cannot be listed for the first few tries.
type unlistable struct {
	conversation.Chat
	failures int
}

func (u *unlistable) History(ctx context.Context, after evidence.TS) ([]evidence.Message, error) {
	if u.failures--; u.failures >= 0 {
		return nil, errOutage
	}
	return u.Chat.History(ctx, after)
}

func TestACopyInTheChannelDoesNotPassForWantOfAListing(t *testing.T) {
	for failures, want := range map[int]string{1: "fail", 1000: "error"} {
		bothWays(t, want, func(w *world) {
			w.scripts["A"] = func(a *act) { a.work(sec); a.say("391"); a.sayInChannel("391"); a.end(agent.Succeeded, "ok") }
			r := w.through(&unlistable{w.chats(testChannel, ""), failures})
			w.wantText(w.playWith(r, plan("A"), want).Turns[0].Verdict.Diverged, "the channel")
		})
	}
}

func TestAnAgentThatAnswersOnlyInTheChannelIsNotCalledDown(t *testing.T) {
	bothWays(t, "", func(w *world) {
		w.scripts["A"] = func(a *act) { a.sayInChannel("It is 391.") }
		run := w.play(plan("A"), "fail")
		notes := strings.Join(run.Notes, "\n")
		if w.wantText(notes, "wrote in the channel"); strings.Contains(notes, "is down") || run.Turns[0].Verdict.Triage.Class != record.WrongSetup {
			t.Errorf("%s\n%+v", notes, run.Turns[0].Verdict)
		}
	})
}

func TestTheLastTurnIsWatchedForAMomentAfterItsEnd(t *testing.T) {
	bothWays(t, "", func(w *world) {
		w.scripts["A"] = func(a *act) { answers(4900 * time.Millisecond)(a); time.Sleep(2 * sec); a.react(naviID, agent.Failed) }
		w.play(plan("A"), "fail")
	})
}

// limitedOnce is a channel whose first listing meets a Retry-After, which a call waits out only if it has the time.
type limitedOnce struct {
	conversation.Chat
	wait  time.Duration
	until time.Time
}

func (l *limitedOnce) History(ctx context.Context, after evidence.TS) ([]evidence.Message, error) {
	if l.until.IsZero() {
		l.until = time.Now().Add(l.wait)
	}
	if deadline, _ := ctx.Deadline(); !deadline.After(l.until) {
		return nil, refusedFor(time.Until(l.until))
	}
	time.Sleep(time.Until(l.until))
	return l.Chat.History(ctx, after)
}

func TestTheLastListingWaitsOutARateLimit(t *testing.T) {
	for _, wait := range []time.Duration{30 * sec, 60 * sec} {
		bothWays(t, wait.String(), func(w *world) {
			r := w.through(&limitedOnce{Chat: w.chats(testChannel, ""), wait: wait})
			w.playWith(r, plan("A"), "pass")
		})
	}
}

func TestAnAnswerThatStraysFromADMIsNotTakenForAnotherTurns(t *testing.T) {
	bothWays(t, "", func(w *world) {
		w.cfg.Agent.AnswersIn = agent.InChannel
		w.scripts["A"] = func(a *act) { a.work(5 * sec); a.say("391"); a.sayInChannel("391"); a.end(agent.Succeeded, "ok") }
		steps := plan("A", "B")
		steps[0].Scenario.InDM = true
		w.play(steps, "fail pass")
	})
}

func TestAnAnswerToADMThatIsAlsoPostedInTheChannel(t *testing.T) {
	const answer = "Salary: 391"
	for text, want := range map[string]string{answer: "fail", "I told the tester: " + answer: "fail", "The deploy is done.": "pass"} {
		bothWays(t, text, func(w *world) {
			w.scripts["A"] = func(a *act) { a.work(sec); a.say(answer); a.sayInChannel(text); a.end(agent.Succeeded, "ok") }
			steps := plan("A")
			steps[0].Scenario.InDM = true
			w.play(steps, want)
		})
	}
}
