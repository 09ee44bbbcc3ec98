package inbox

import (
	"testing"

	"navismoke/internal/evidence"
	"navismoke/internal/turn"
)

const ours evidence.TS = "1800000000.000002"

func open(in *Inbox) *Mailbox {
	return in.Open(func(e Event) (turn.Event, bool) { return turn.Urgent, e.TS == ours || e.ThreadTS == ours })
}

// drain counts the events that wait.
func drain(in *Inbox, box *Mailbox) (n int) {
	for ; len(box.Ready()) > 0; n++ {
		<-box.Ready()
		in.Next(box)
	}
	return n
}

func TestWhichEventsReachATurn(t *testing.T) {
	for name, c := range map[string]struct {
		happen func(*Inbox)
		want   int
	}{
		"a reply":                     {func(in *Inbox) { in.WroteIn("C1", evidence.Message{ThreadTS: ours}) }, 1},
		"a reaction":                  {func(in *Inbox) { in.Reacted(ours, "agent", "eyes") }, 1},
		"one that means nothing here": {func(in *Inbox) { in.Reacted("1.000000", "agent", "eyes") }, 0},
		"a new connection":            {(*Inbox).Reconnected, 1},
	} {
		in := New()
		box := open(in)
		c.happen(in)
		got := drain(in, box)
		in.Close(box)
		c.happen(in)
		if late := drain(in, box); got != c.want || late > 0 {
			t.Errorf("%s: %d events and %d after Close, want %d and none", name, got, late, c.want)
		}
	}
}

func TestAnEventThatOutrunsItsSendIsHeld(t *testing.T) {
	in, reply := New(), evidence.Message{ThreadTS: ours}
	in.WroteIn("C1", reply) // with no send in flight
	release := in.Hold()
	in.WroteIn("C1", reply)
	box := open(in)
	if release(); drain(in, box) != 1 {
		t.Error("want only the event that came during the send")
	}
}

func TestAFloodIsBoundedAndNeverBlocks(t *testing.T) {
	in := New()
	flood := func() {
		for range 2 * maxHeld {
			in.Reacted(ours, "agent", "eyes")
		}
	}
	release := in.Hold()
	if flood(); len(in.held) != maxHeld {
		t.Errorf("%d events are held", len(in.held))
	}
	box := open(in)
	release()
	flood()
	if got := drain(in, box); got != maxHeld {
		t.Errorf("%d events waited, want %d", got, maxHeld)
	}
}
