package store

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
	"navismoke/internal/trial/rig"
	"navismoke/internal/trial/stores"
)

var (
	kinds    = []string{"jaeger", "phoenix", "langfuse"}
	statuses = evidence.Statuses{Clean: []string{"ok"}, Running: []string{"running"}, Failed: []string{"error"}}
)

func clientOf(kind, address, project string) *Client {
	switch kind {
	case "jaeger":
		return Jaeger(address, project, stores.Token)
	case "phoenix":
		return Phoenix(address, project, stores.Token)
	}
	return Langfuse(address, project, stores.PublicKey, stores.SecretKey)
}

// site is a source and its mock, on a fake clock.
type site struct {
	*testing.T
	*Source
	mock *stores.Mock
}

func inEachStore(t *testing.T, test func(site)) { inStores(t, kinds, test) }

func inStores(t *testing.T, kinds []string, test func(site)) {
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				mock, client := &stores.Mock{PageSize: 50}, clientOf(kind, "http://127.0.0.1:1/", stores.Project)
				client.transport = mock
				test(site{t, New(client, Options{Statuses: statuses}), mock})
			})
		})
	}
}

func refAt(at time.Time, text string) trace.Ref {
	ts := evidence.TS(fmt.Sprintf("%d.%06d", at.Unix(), at.Nanosecond()/1000))
	return trace.Ref{Key: text, Thread: ts, Message: ts, Text: text}
}

func (s site) send(text string) trace.Ref {
	s.Begin(trace.Ref{Key: text, Text: text})
	ref := refAt(time.Now(), text)
	s.Sent(ref)
	time.Sleep(time.Millisecond)
	return ref
}

// turnAt returns the spans of a turn that began at a time. The root is the first.
func turnAt(at time.Time, request string, tools ...string) ptrace.Traces {
	return stores.At(at, rig.Turn(request, "done", tools...))
}

// calls returns the names of a send's calls, or what is wrong with its trace.
func (s site) calls(ref trace.Ref) string {
	roots, err := s.Roots(s.Context(), ref)
	if err != nil || len(roots) != 1 {
		return fmt.Sprintf("%d roots, error: %v", len(roots), err)
	}
	tree, err := s.Tree(s.Context(), roots[0])
	if err != nil || tree.Root().Gap != "" {
		return fmt.Sprintf("gap: %s, error: %v", tree.Root().Gap, err)
	}
	return names(tree)
}

func names(tree evidence.Tree) string {
	var all []string
	for _, call := range tree.Calls() {
		all = append(all, call.Name)
	}
	return strings.Join(all, " ")
}

func (s site) wantCalls(ref trace.Ref, want string) {
	s.Helper()
	if got := s.calls(ref); got != want {
		s.Errorf("got %q, want %q", got, want)
	}
}

func (s site) wantFault(ref trace.Ref, want string) {
	s.Helper()
	if got := s.calls(ref); !strings.Contains(got, want) {
		s.Errorf("got %q, want it to hold %q", got, want)
	}
}

func (s site) awaitPoll() { time.Sleep(s.client.interval) }

// only returns a copy of a turn with the spans at some indexes.
func only(turn ptrace.Traces, indexes ...int) ptrace.Traces {
	batch, spans := newBatch()
	for _, i := range indexes {
		rig.SpansOf(turn).At(i).CopyTo(spans.AppendEmpty())
	}
	return batch
}

func TestATurnIsFoundAmongManyOthers(t *testing.T) {
	inEachStore(t, func(s site) {
		ref := s.send("Where is parcel 7")
		s.mock.Add(turnAt(time.Now(), ref.Text, "track"))
		for i := range jaegerDepth + 10 {
			time.Sleep(10 * time.Millisecond)
			s.mock.Add(turnAt(time.Now(), fmt.Sprint("Question ", i), "delete"))
		}
		s.wantCalls(ref, "track")
	})
}

func TestSpansShowUpLongAfterTheyBegan(t *testing.T) {
	inEachStore(t, func(s site) {
		ref := s.send("Where is parcel 7")
		turn := turnAt(time.Now(), ref.Text, "track", "delete")
		s.wantFault(ref, "has no span since the run began")
		time.Sleep(2 * time.Minute)
		s.mock.Add(only(turn, 1, 2))
		s.wantFault(ref, "is not whole")
		s.mock.Add(only(turn, 0))
		s.awaitPoll()
		s.wantCalls(ref, "track")

		// The last look comes after later turns.
		s.mock.Add(only(turn, 3))
		time.Sleep(10 * time.Minute)
		later := s.send("And parcel 8")
		s.mock.Add(turnAt(time.Now(), later.Text, "track"))
		s.wantCalls(later, "track")
		s.wantCalls(ref, "track delete")
	})
}

func TestAnEarlierRunsTraceIsNotOurs(t *testing.T) {
	inEachStore(t, func(s site) {
		earlier := turnAt(time.Now().Add(-5*time.Second), "Where is parcel 7", "stale")
		ref := s.send("Where is parcel 7")
		s.mock.Add(earlier)
		s.wantFault(ref, "0 roots")
		s.mock.Add(turnAt(time.Now().Add(-time.Second), ref.Text, "track"))
		s.awaitPoll()
		s.wantCalls(ref, "track")
	})
}

func TestACallOnAMachineWithAWrongClockIsSeen(t *testing.T) {
	inEachStore(t, func(s site) {
		ref := s.send("Where is parcel 7")
		turn := turnAt(time.Now(), ref.Text, "delete")
		s.mock.Add(only(turn, 0, 1))
		s.mock.Add(stores.At(time.Now().Add(10*time.Minute), only(turn, 2)))
		s.wantCalls(ref, "delete")
	})
}

func TestOpenTurnsShareOnePoll(t *testing.T) {
	inEachStore(t, func(s site) {
		var turns sync.WaitGroup
		for i := range 20 {
			ref := s.send(fmt.Sprint("Question ", i))
			turns.Go(func() {
				for until := time.Now().Add(time.Minute); time.Now().Before(until); time.Sleep(250 * time.Millisecond) {
					_, _ = s.Roots(s.Context(), ref)
				}
			})
		}
		turns.Wait()
		if got, want := len(s.mock.Requests()), int(time.Minute/s.client.interval); got < want-2 || got > want+2 {
			s.Errorf("%d requests in a minute, want about %d", got, want)
		}
	})
}

func answer(status int, body string, header ...string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return true
	}
}

func TestAStoreThatCannotBeReadIsAnErrorUntilItCan(t *testing.T) {
	for want, fault := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"status 503": answer(503, "down"),
		"; check NAVI_SMOKE_|; check PHOENIX_|; check LANGFUSE_": answer(401, "no"),
		"check trace.url":           answer(404, "404 page not found"),
		"status 302":                answer(302, "", "Location", "/login"),
		"not what its API gives":    answer(200, "<html>Sign in"),
		"not what its API|no space": answer(200, `{"error":"no space"}`),
		"pause of 10m0s":            answer(429, "", "Retry-After", "600"),
		"status 429":                answer(429, ""),
	} {
		inEachStore(t, func(s site) {
			ref := s.send("Where is parcel 7")
			s.mock.Add(turnAt(time.Now(), ref.Text, "track"))
			s.wantCalls(ref, "track")
			s.mock.Break(fault)
			s.awaitPoll()
			_, err := s.Roots(s.Context(), ref)
			if err == nil || errors.Is(err, trace.ErrNoMatch) || !regexp.MustCompile(want).MatchString(err.Error()) {
				s.Errorf("got %v, want %q", err, want)
			}
			s.mock.Break(nil)
			time.Sleep(10 * time.Minute)
			s.wantCalls(ref, "track")
		})
	}
}

func TestAWindowThatCannotBeReadWholeIsAnError(t *testing.T) {
	inStores(t, []string{"phoenix", "langfuse"}, func(s site) {
		ref := s.send("Where is parcel 7")
		s.mock.Add(turnAt(time.Now(), ref.Text, "track"))
		s.mock.PageSize = 2
		s.mock.Break(func(w http.ResponseWriter, r *http.Request) bool {
			return r.FormValue("cursor") != "" && answer(500, "")(w, r)
		})
		s.wantFault(ref, "status 500")
		s.mock.Break(answer(200, `{"data":[],"next_cursor":"1","meta":{"cursor":"1"}}`))
		s.awaitPoll()
		s.wantFault(ref, "cannot be read whole")
	})
	inStores(t, []string{"jaeger"}, func(s site) {
		ref := s.send("Where is parcel 7")
		s.mock.Add(turnAt(time.Now(), ref.Text, "track"))
		for range jaegerFull {
			s.mock.Add(turnAt(time.Now(), "All in one instant"))
		}
		s.wantFault(ref, "cannot be read whole")
	})
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	inEachStore(t, func(s site) {
		ref := s.send("Where is parcel 7")
		s.mock.Add(turnAt(time.Now(), ref.Text, "track"))
		until, refused := time.Now().Add(40*time.Second), 0
		s.mock.Break(func(w http.ResponseWriter, r *http.Request) bool {
			if time.Now().Before(until) {
				refused++
			}
			return time.Now().Before(until) && answer(429, "", "Retry-After", "40")(w, r)
		})
		hurried, cancel := context.WithTimeout(s.Context(), 5*time.Second)
		defer cancel()
		if _, err := s.Roots(hurried, ref); err == nil || !strings.Contains(err.Error(), "rate limit") {
			s.Errorf("a turn that cannot wait got %v", err)
		}
		if s.wantCalls(ref, "track"); refused != 1 {
			s.Errorf("%d requests were refused", refused)
		}
	})
}

func TestASlowPollIsNotTakenForARecentOne(t *testing.T) {
	inStores(t, []string{"phoenix", "langfuse"}, func(s site) {
		ref := s.send("Where is parcel 7")
		turn := turnAt(time.Now(), ref.Text, "track", "delete")
		s.mock.Add(only(turn, 0, 1, 2))
		s.wantCalls(ref, "track")
		s.awaitPoll()

		// The call comes while the poll waits for its second page.
		s.mock.PageSize = 2
		until := time.Now().Add(time.Minute)
		s.mock.Break(func(w http.ResponseWriter, r *http.Request) bool {
			return r.FormValue("cursor") != "" && time.Now().Before(until) && answer(429, "", "Retry-After", "60")(w, r)
		})
		time.AfterFunc(time.Second, func() { s.mock.Add(stores.At(time.Now(), only(turn, 3))) })
		s.wantCalls(ref, "track")
		s.wantCalls(ref, "track delete")
	})
}

func TestAPageThatIsTooLargeIsAskedForInParts(t *testing.T) {
	inStores(t, []string{"langfuse"}, func(s site) {
		ref := s.send("Where is parcel 7")
		s.mock.Add(turnAt(time.Now(), ref.Text, "track"))
		s.mock.Break(func(w http.ResponseWriter, r *http.Request) bool {
			return len(r.FormValue("limit")) > 2 && answer(413, "")(w, r)
		})
		s.wantCalls(ref, "track")
	})
}

func TestACallThatHasNotEndedIsAGap(t *testing.T) {
	inStores(t, []string{"langfuse"}, func(s site) {
		ref := s.send("Where is parcel 7")
		turn := turnAt(time.Now(), ref.Text, "delete")
		running := only(turn, 0, 1, 2)
		rig.SpansOf(running).At(2).SetEndTimestamp(0)
		s.mock.Add(running)
		s.wantFault(ref, "has not ended")
		s.mock.Add(turn)
		s.awaitPoll()
		s.wantCalls(ref, "delete")
	})
}

func TestAnOldPhoenixIsNotReadToItsEndForOneTrace(t *testing.T) {
	inStores(t, []string{"phoenix"}, func(s site) {
		for range 100 {
			s.mock.Add(turnAt(time.Now().Add(-10*time.Minute), "Earlier"))
		}
		ref := s.send("Where is parcel 7")
		s.mock.Add(turnAt(time.Now(), ref.Text, "track"))
		s.mock.Break(func(_ http.ResponseWriter, r *http.Request) bool {
			_ = r.ParseForm()
			r.Form.Del("trace_id")
			return false
		})
		if s.wantCalls(ref, "track"); len(s.mock.Requests()) != 2 {
			s.Errorf("%d requests", len(s.mock.Requests()))
		}
	})
}

func TestNothingOutlivesItsRun(t *testing.T) {
	inEachStore(t, func(s site) {
		ref := s.send("Where is parcel 7")
		turn := turnAt(time.Now(), ref.Text, "track")
		s.mock.Add(turn)
		s.wantCalls(ref, "track")
		s.Forget()
		requests := len(s.mock.Requests())
		s.wantFault(ref, "as after a restart")
		if tree, _ := s.Tree(s.Context(), rig.SpansOf(turn).At(0).TraceID().String()); tree != nil || len(s.run.seen) > 0 || len(s.mock.Requests()) > requests {
			s.Error("spans are held or read between runs")
		}
	})
}

func TestMetadataKeepsWhatMatchingNeeds(t *testing.T) {
	attributes := pcommon.NewMap()
	observation{Metadata: object{
		"thread_ts": []byte(`1700000000.123400`), "attributes": []byte(`"{\"held\":\"yes\"}"`), "scope.name": []byte(`"sdk"`),
	}}.copyMetadata(attributes).copyTo(attributes)
	if got, want := fmt.Sprint(attributes.AsRaw()), "map[held:yes langfuse.observation.metadata.thread_ts:1700000000.123400]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLangfusesLongValuesAreAskedForOnce(t *testing.T) {
	inStores(t, []string{"langfuse"}, func(s site) {
		turn, long := turnAt(time.Now(), "Where is parcel 7"), strings.Repeat("é", 3*langfuseCut)
		rig.SpansOf(turn).At(0).Attributes().PutStr("notes", long)
		rig.SpansOf(turn).At(0).Attributes().PutStr("notes.7", long)
		s.mock.Add(only(turn, 0))
		for _, requests := range []int{2, 3} {
			read := stores.Spans(awaitSpans(s.T, s.client, query{from: time.Now(), to: time.Now().Add(time.Second)}, 1))[0].Attributes().AsRaw()
			if read["notes"] != long || read["notes.7"] != nil || len(s.mock.Requests()) != requests {
				s.Errorf("after %d requests: %v", len(s.mock.Requests()), read)
			}
		}
	})
}
