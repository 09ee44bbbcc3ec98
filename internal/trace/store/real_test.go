//go:build full

package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/trial/rig"
	"navismoke/internal/trial/stores"
)

func TestFullJaeger(t *testing.T) { testRealStore(t, stores.Jaeger(t)) }

// The tests named TestPython* need Phoenix and Langfuse's SDK, and run by "make stores".
func TestPythonPhoenix(t *testing.T) { testRealStore(t, stores.Phoenix(t)) }

func testRealStore(t *testing.T, store stores.Store) {
	client := clientOf(store.Kind, store.URL, stores.Project)
	t.Run("an empty project is no outage, and a wrong address is one", func(t *testing.T) {
		if found, err := New(client, Options{}).HasSpans(t.Context(), time.Hour); found || err != nil {
			t.Errorf("found %t, error %v", found, err)
		}
		for _, wrong := range []*Client{clientOf(store.Kind, store.URL+"/search", stores.Project), clientOf("langfuse", store.URL, "")} {
			if _, err := New(wrong, Options{}).HasSpans(t.Context(), time.Hour); err == nil || !strings.Contains(err.Error(), "trace.url") {
				t.Errorf("%s at %s: %v", wrong, wrong.address, err)
			}
		}
	})
	t.Run("every page", func(t *testing.T) {
		const turns = 2*jaegerDepth + 1
		start, all := time.Now().Add(-time.Minute), ptrace.NewTraces()
		for i := range turns {
			turn := turnAt(start.Add(time.Duration(i)*10*time.Millisecond), "Busy", "track")
			for j, span := range rig.SpansOf(turn).All() { // Phoenix keeps one span of an id, whatever its trace.
				span.SetSpanID([8]byte{byte(j + 1), byte(i), byte(i >> 8)})
			}
			turn.ResourceSpans().MoveAndAppendTo(all.ResourceSpans())
		}
		store.Add(all)
		window := query{from: start.Add(-time.Second), to: time.Now()}
		awaitSpans(t, client, window, 3*turns)
		window.trace = stores.Spans(all)[0].TraceID().String()
		awaitSpans(t, client, window, 3)
	})
	t.Run("recordings", func(t *testing.T) { testRecordings(t, store) })
}

func TestPythonLangfusesOwnClientAgreesWithOursAndTheMock(t *testing.T) {
	mock := &stores.Mock{PageSize: 2}
	store := mock.Start(t, "langfuse")
	store.Add(turnAt(time.Now(), "Where is parcel 7", "track"))
	out, err := stores.Python(t, "read_langfuse.py", store.URL, stores.PublicKey, stores.SecretKey).CombinedOutput()
	if err != nil || string(out) != "3\n" {
		t.Fatalf("%v: %s", err, out)
	}
	awaitSpans(t, clientOf("langfuse", store.URL, stores.Project), query{from: time.Now().Add(-time.Hour), to: time.Now().Add(time.Hour)}, 3)
	var requests []string
	for _, r := range mock.Requests() {
		requests = append(requests, fmt.Sprint(r.URL.Path, slices.Sorted(maps.Keys(r.URL.Query())), r.Header.Get("Authorization")))
	}
	if len(requests) != 4 || !slices.Equal(requests[:2], requests[2:]) {
		t.Errorf("the SDK's requests, and then ours:\n%s", strings.Join(requests, "\n"))
	}
}
