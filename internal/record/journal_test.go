package record

import (
	"encoding/json"
	"errors"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"navismoke/internal/evidence"
)

func TestTheJournalMasksWhatItStoresAndFolds(t *testing.T) {
	var stored []Event
	run := runOf(Verdict{})
	journal := NewJournal(run, func(e ...Event) error { stored = append(stored, e...); return nil }, strings.NewReplacer("hunter2", "*").Replace)
	journal.Note("a hunter2")
	journal.Record(Event{Kind: TurnJudged, Verdict: new(Errored("b hunter2")), Evidence: &evidence.Turn{TraceError: "c hunter2"}})
	for _, got := range []string{
		stored[0].Text + stored[1].Verdict.Diverged + stored[1].Evidence.TraceError,
		run.Notes[0] + run.Turns[0].Verdict.Diverged + run.Turns[0].Evidence.TraceError,
	} {
		if got != "a *b *c *" {
			t.Errorf("got %q", got)
		}
	}
}

func TestAFailedWriteLeavesNoGap(t *testing.T) {
	full := errors.New("disk full")
	fault, stored := full, runOf(Verdict{Status: Pass}, Verdict{})
	journal := NewJournal(runOf(Verdict{Status: Pass}, Verdict{}), func(events ...Event) error {
		for i := 0; fault == nil && i < len(events); i++ {
			stored.Apply(events[i])
		}
		return fault
	}, strings.Clone)
	journal.Record(Event{Kind: TurnJudged, Verdict: &Verdict{Status: Fail}})
	if err := journal.Append(Event{Kind: TurnSending, Turn: 1}); !errors.Is(err, full) {
		t.Errorf("Append = %v", err)
	}
	journal.Record(Event{Kind: TurnUnsent, Turn: 1})
	if err := journal.Flush(); !errors.Is(err, full) {
		t.Errorf("Flush = %v", err)
	}
	fault = nil
	if err := journal.Append(Event{Kind: RunFinished}); err != nil || stored.Status() != Fail || stored.Turns[1].Stage != Pending {
		t.Errorf("Append = %v, and the stored run is %s, with its second turn %q", err, stored.Status(), stored.Turns[1].Stage)
	}
}

func TestEventsAreStoredInTheOrderOfTheirRecording(t *testing.T) {
	const turns, each = 8, 50
	var stored []Event // unguarded: the journal makes one write at a time
	journal := NewJournal(runOf(make([]Verdict, turns)...), func(events ...Event) error {
		runtime.Gosched()
		stored = append(stored, events...)
		return nil
	}, strings.Clone)
	var wg sync.WaitGroup
	for turn := range turns {
		wg.Go(func() {
			for n := range each {
				journal.Record(Event{Kind: TurnClaimed, Turn: turn, Text: strconv.Itoa(n)})
			}
		})
	}
	wg.Wait()
	next := make([]int, turns)
	for _, e := range stored {
		if e.Text != strconv.Itoa(next[e.Turn]) {
			t.Fatalf("turn %d has event %s in place %d", e.Turn, e.Text, next[e.Turn])
		}
		next[e.Turn]++
	}
	if len(stored) != turns*each {
		t.Errorf("%d events were stored, want %d", len(stored), turns*each)
	}
}

func TestEveryTextOfAnEventIsMaskedInACopy(t *testing.T) {
	const secret = "hunter2"
	claims := []Claim{{Text: secret}}
	e := Event{
		Kind: RunNoted, Request: Request{Tags: []string{secret}}, Setup: Setup{TraceLink: secret},
		Intent: Intent{Text: secret}, Expectation: Expectation{Claims: claims},
		Verdict: &Verdict{Rulings: []Ruling{{Claim: claims[0]}}}, Changes: map[string]Change{"A": {Remarks: []string{secret}}},
		Values: map[string]string{"key": secret}, NotCaptured: map[string]string{"key": secret},
		Command: &evidence.Command{Argv: []string{secret}, Output: secret, Error: secret},
	}
	encode := func(e Event) string {
		encoded, err := json.Marshal(e)
		if err != nil {
			t.Fatal(err)
		}
		return string(encoded)
	}
	before := encode(e)
	if masked := encode(e.masked(strings.NewReplacer(secret, "*").Replace)); strings.Contains(masked, secret) {
		t.Errorf("a secret is left in %s", masked)
	}
	if after := encode(e); after != before {
		t.Errorf("the caller's event became %s", after)
	}
}
