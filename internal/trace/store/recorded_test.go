package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
	"navismoke/internal/trace/spans"
	"navismoke/internal/trial/stores"
)

// awaitSpans reads a window until it has a number of spans, since a real store takes a moment to show them.
func awaitSpans(t *testing.T, client *Client, q query, want int) ptrace.Traces {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		found := newCollection()
		if err := client.read(t.Context(), q, found.add); err != nil {
			t.Fatal(err)
		}
		if found.count == want {
			return found.batch
		}
		if found.count > want || time.Now().After(deadline) {
			t.Fatalf("read %d spans, want %d", found.count, want)
		}
	}
}

// testRecordings sends the real frameworks' exports through a store, and wants the trees that they give without one.
func testRecordings(t *testing.T, store stores.Store, frameworks string) {
	paths, _ := filepath.Glob("../spans/testdata/recorded/" + frameworks + "/*.json")
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	batches := make([]ptrace.Traces, len(paths))
	start := func(i int) time.Time { return time.Date(2026, 1, 1, i, 0, 0, 0, time.UTC) }
	for i, path := range paths {
		content, err := os.ReadFile(path)
		if err == nil {
			batches[i], err = new(ptrace.JSONUnmarshaler).UnmarshalTraces(content)
		}
		if err != nil {
			t.Fatal(err)
		}
		store.Add(stores.At(start(i), batches[i]))
	}
	type reading struct {
		Tree    evidence.Tree
		Matches bool
	}
	read := func(batch ptrace.Traces) (all []reading) {
		for _, found := range spans.Read(batch, spans.Options{Statuses: statuses}) {
			all = append(all, reading{found.Tree, found.Answers(trace.Ref{Text: "Where is order 1042?"})})
		}
		return all
	}
	// Stores round times.
	sameDuration := cmp.Comparer(func(a, b time.Duration) bool { return (a - b).Abs() < time.Millisecond })
	client := clientOf(store.Kind, store.URL, stores.Project)
	for i, path := range paths {
		stored := awaitSpans(t, client, query{from: start(i), to: start(i).Add(time.Minute)}, batches[i].SpanCount())
		if diff := cmp.Diff(read(batches[i]), read(stored), sameDuration, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-sent +read):\n%s", path, diff)
		}
	}
}

