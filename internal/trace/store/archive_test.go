package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"navismoke/internal/trace"
	"navismoke/internal/trial/rig"
)

func TestAPastThreadIsPairedWithItsTraces(t *testing.T) {
	inEachStore(t, func(s site) {
		then := time.Now().Add(-72 * time.Hour)
		refs := []trace.Ref{refAt(then, "Again"), refAt(then.Add(time.Second), "Again"), refAt(then.Add(time.Hour), "Close it")}
		s.mock.Add(turnAt(then.Add(-time.Minute), "Again", "earlier"))
		s.mock.Add(turnAt(then, "Something else", "others"))
		for i := range refs {
			refs[i].Thread = refs[0].Thread
			s.mock.Add(turnAt(refs[i].Message.Time().Add(100*time.Millisecond), refs[i].Text, fmt.Sprint("tool", i)))
		}
		trees, err := s.Trees(s.Context(), refs)
		if err != nil || len(trees) != len(refs) {
			s.Fatalf("%d trees, error %v", len(trees), err)
		}
		for i, tree := range trees {
			if names(tree) != fmt.Sprint("tool", i) {
				s.Errorf("message %d has %s", i, names(tree))
			}
		}

		s.mock.Add(turnAt(then.Add(time.Hour+time.Second), "Close it", "twin"))
		if _, err := s.Trees(s.Context(), refs); err == nil || !strings.Contains(err.Error(), "has 2 traces") {
			s.Errorf("with two traces for a message: %v", err)
		}
	})
}

func TestUsageCountsOnlyUsersAndSaysWhenItIsCut(t *testing.T) {
	inEachStore(t, func(s site) {
		ours := turnAt(time.Now().Add(-time.Minute), "A decorated text", "ping")
		s.mock.Add(ours)
		s.mock.Add(turnAt(time.Now().Add(-time.Hour), "Where is parcel 7", "track"))
		s.mock.Add(turnAt(time.Now().Add(-48*time.Hour), "Money back", "track", "refund", "refund"))
		s.mock.Add(turnAt(time.Now().AddDate(0, 0, -31), "Long ago", "fax"))
		users := trace.Users{
			Since:     time.Now().AddDate(0, 0, -30),
			TestRoots: []string{rig.SpansOf(ours).At(0).TraceID().String()}, TestTexts: []string{"<@U1> Where is parcel 7"},
		}
		usage, err := s.Usage(s.Context(), users)
		if got, want := fmt.Sprint(usage, err), "{[] [{refund 2} {track 1} {ping 0}] 0} <nil>"; got != want {
			s.Errorf("got %s, want %s", got, want)
		}
	})
	inStores(t, []string{"phoenix"}, func(s site) {
		s.mock.PageSize = 0
		for i := range 30 {
			s.mock.Add(turnAt(time.Now().Add(-time.Duration(i)*time.Hour), "Busy", strings.Fields(strings.Repeat("track ", usageSpans/25-2))...))
		}
		if usage, err := s.Usage(s.Context(), trace.Users{Since: time.Now().AddDate(0, 0, -30)}); err != nil || usage.Latest != 25 {
			s.Errorf("the latest %d, error %v", usage.Latest, err)
		}
	})
}
