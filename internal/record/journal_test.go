package record

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"navismoke/internal/evidence"
)

func TestTheJournalMasksWhatItStoresAndFolds(t *testing.T) {
	var stored []Event
	run := runOf(Verdict{})
	journal := NewJournal(run, func(e ...Event) error { stored = append(stored, e...); return nil }, strings.NewReplacer("hunter2", "*").Replace)
	journal.Note("a hunter2")
	journal.Record(Event{Kind: TurnJudged, Verdict: new(Errored("b hunter2")), Evidence: &evidence.Turn{TraceError: "c hunter2"}})
	journal.Flush()
	for _, got := range []string{
		stored[0].Text + stored[1].Verdict.Diverged + stored[1].Evidence.TraceError,
		run.Notes[0] + run.Turns[0].Verdict.Diverged + run.Turns[0].Evidence.TraceError,
	} {
		if got != "a *b *c *" {
			t.Errorf("got %q", got)
		}
	}
}

func TestOnlyWhatIsLearntOfATurnWaitsToBeStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var writes []string
		began := time.Now()
		journal := NewJournal(runOf(Verdict{}, Verdict{}), func(events ...Event) error {
			mu.Lock()
			defer mu.Unlock()
			var kinds []Kind
			for _, e := range events {
				kinds = append(kinds, e.Kind)
			}
			writes = append(writes, fmt.Sprint(time.Since(began), kinds))
			return nil
		}, strings.Clone)

		journal.Record(Event{Kind: TurnSent})
		if journal.Turn(0).Stage != Sent {
			t.Error("an event that waits was not folded")
		}
		_ = journal.Append(Event{Kind: TurnSending, Turn: 1})
		journal.Record(Event{Kind: TurnSent, Turn: 1})
		time.Sleep(30 * time.Millisecond)
		journal.Record(Event{Kind: TurnClaimed})
		time.Sleep(970 * time.Millisecond)
		journal.Record(Event{Kind: TurnClaimed, Turn: 1})
		journal.Record(Event{Kind: RunFinished})

		const want = "0s [sent sending], 50ms [sent claimed], 1s [claimed finished]"
		if got := strings.Join(writes, ", "); got != want {
			t.Errorf("writes = %s, want %s", got, want)
		}
	})
}

func TestErrCoversAnEventThatWasStillWaiting(t *testing.T) {
	full := errors.New("disk full")
	journal := NewJournal(runOf(Verdict{}), func(...Event) error { return full }, strings.Clone)
	journal.Record(Event{Kind: TurnSent})
	if err := journal.Err(); !errors.Is(err, full) {
		t.Errorf("Err = %v", err)
	}
}
