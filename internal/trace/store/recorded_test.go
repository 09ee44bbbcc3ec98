package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
	"navismoke/internal/trace/spans"
	"navismoke/internal/trial/stores"
)

// request is what each recorded agent was asked.
const request = "Where is order 1042?"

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

// facts lists what checks rest on, for each trace of a batch. It leaves out times and the words of errors, which stores change.
func facts(batch ptrace.Traces) (all []string) {
	for _, found := range spans.Read(batch, spans.Options{Statuses: statuses}) {
		root := found.Tree.Root()
		all = append(all, fmt.Sprintf("ours: %t, gap: %q, unreadable: %q", found.Answers(trace.Ref{Text: request}), root.Gap, root.Unreadable))
		for _, t := range found.Tree {
			all = append(all, fmt.Sprintf("agent %s: %s, model failed: %t, cut off: %t, tokens: %d",
				t.Agent, t.Status, t.ModelError != "", t.CutOff, t.Tokens))
			for _, c := range t.Calls {
				all = append(all, fmt.Sprintf("call %s(%s): state %d, read-only: %t, hand-over: %t",
					c.Name, c.Arguments, statuses.OfCall(c), c.ReadOnly, c.Handover))
				if statuses.OfCall(c) == evidence.StateClean {
					all = append(all, fmt.Sprintf("result %s, partial: %t", c.Preview, c.Partial))
				}
			}
		}
	}
	return all
}

// testRecordings sends the real frameworks' exports through a store, and wants the facts that they give without one.
func testRecordings(t *testing.T, store stores.Store, knownToDiffer ...string) {
	paths, _ := filepath.Glob("../spans/testdata/recorded/*/*.json")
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
	client := clientOf(store.Kind, store.URL, stores.Project)
	for i, path := range paths {
		stored := awaitSpans(t, client, query{from: start(i), to: start(i).Add(time.Minute)}, batches[i].SpanCount())
		differs := slices.ContainsFunc(knownToDiffer, func(name string) bool { return strings.HasSuffix(path, name+".json") })
		if sent, read := facts(batches[i]), facts(stored); slices.Equal(sent, read) == differs {
			t.Errorf("%s:\nsent %s\nread %s", path, strings.Join(sent, "\nsent "), strings.Join(read, "\nread "))
		}
	}
}

// LangSmith's exporter says that a model call failed, or that a call is held, only in an event, and Langfuse keeps no events.
func TestRecordingsReadAlikeThroughLangfuse(t *testing.T) {
	testRecordings(t, new(stores.Mock).Start(t, "langfuse"), "langgraph-langsmith/model_fails", "langgraph-langsmith/held_in_tool")
}
