package slackchat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

const fakeToken = "xoxb-" + "not-a-real-token"

// answer is one scripted response. Status 0 never answers.
type answer struct {
	status           int
	retryAfter, body string
}

func ok(fields string) answer { return answer{status: 200, body: `{"ok":true,` + fields + `}`} }
func notOK(code string) answer {
	return answer{status: 200, body: `{"ok":false,"error":"` + code + `"}`}
}
func limited(s string) answer { return answer{status: 429, retryAfter: s} }

// script is an in-memory Slack for answers that no well-behaved server gives,
// and for tests of time. Its last answer repeats.
type script struct {
	answers []answer
	forms   []url.Values
}

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	if trace := httptrace.ContextClientTrace(req.Context()); trace != nil {
		trace.GotConn(httptrace.GotConnInfo{})
	}
	if err := req.ParseForm(); err != nil {
		return nil, err
	}
	a := s.answers[min(len(s.forms), len(s.answers)-1)]
	s.forms = append(s.forms, req.PostForm)
	if a.status == 0 {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	header := http.Header{"Retry-After": {a.retryAfter}, "Location": {"/again"}, "Content-Type": {"application/json"}}
	return &http.Response{StatusCode: a.status, Header: header, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func scripted(answers ...answer) (*Client, *script) {
	c, s := New("http://127.0.0.1/api/", fakeToken), &script{answers: answers}
	c.wire.http.Transport = s
	return c, s
}

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestPostSaysWhetherItCanHaveHappened(t *testing.T) {
	for name, c := range map[string]struct {
		answer  answer
		refused bool
		wait    time.Duration
		says    string
	}{
		"429":              {limited("7"), true, 7 * time.Second, "try again in 7s"},
		"429, no header":   {limited(""), true, time.Second, "ratelimited"},
		"429, odd header":  {limited("-99999999999999999999"), true, time.Second, "ratelimited"},
		"ratelimited":      {answer{200, "3", `{"ok":false,"error":"ratelimited"}`}, true, 3 * time.Second, "3s"},
		"rate_limited":     {notOK("rate_limited"), true, time.Second, "ratelimited"},
		"not in channel":   {notOK("not_in_channel"), true, 0, "/invite"},
		"revoked":          {notOK("token_revoked"), true, 0, "reinstall"},
		"restricted":       {notOK("restricted_action_read_only_channel"), true, 0, "admin"},
		"missing scope":    {answer{200, "", `{"ok":false,"error":"missing_scope","needed":"chat:write"}`}, true, 0, "add the scope chat:write"},
		"timeout":          {answer{}, false, 0, "may have been posted"},
		"503":              {answer{503, "5", `{"ok":false,"error":"ratelimited"}`}, false, 0, "503"},
		"redirect":         {answer{status: 307}, false, 0, "307"},
		"fatal_error":      {notOK("fatal_error"), false, 0, "fatal_error"},
		"internal_error":   {notOK("internal_error"), false, 0, "internal_error"},
		"unknown code":     {notOK("brand_new"), false, 0, "brand_new"},
		"no reason":        {answer{200, "", `{"ok":false}`}, false, 0, "no reason"},
		"no ts":            {ok(`"channel":"C1"`), false, 0, "names no message"},
		"not JSON":         {answer{200, "", "<html>"}, false, 0, "unreadable"},
		"echoes the token": {notOK(`bad\u001b` + fakeToken), false, 0, "bad [secret: slack token]"},
	} {
		inBubble(t, name, func(t *testing.T) {
			client, slack := scripted(c.answer)
			_, err := client.Post(t.Context(), "C1", "", "hi")
			if err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), fakeToken) {
				t.Fatalf("error = %v, want %q and no token", err, c.says)
			}
			refusal, refused := errors.AsType[*Refusal](err)
			if refused != c.refused || refused && refusal.RetryAfter() != c.wait {
				t.Errorf("refusal = %v, want %v with a wait of %s", refusal, c.refused, c.wait)
			}
			if len(slack.forms) != 1 {
				t.Errorf("%d attempts", len(slack.forms))
			}
		})
	}
}

func TestPostSendsTextAsGiven(t *testing.T) {
	client, slack := scripted(ok(`"channel":"D1","ts":"2.000100"`))
	post, err := client.Post(t.Context(), "U1", "1.000000", "<@U2> a &amp; b")
	if err != nil || post != (record.Post{Channel: "D1", TS: "2.000100"}) {
		t.Fatalf("post = %v, %v", post, err)
	}
	want := url.Values{"channel": {"U1"}, "thread_ts": {"1.000000"}, "text": {"<@U2> a &amp; b"}, "unfurl_links": {"false"}, "unfurl_media": {"false"}}
	slack.forms[0].Del("token")
	if diff := cmp.Diff(want, slack.forms[0]); diff != "" {
		t.Error(diff)
	}
}

func TestPostOverABrokenConnection(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	client := New(server.URL+"/", fakeToken)
	_, err := client.Post(t.Context(), "C1", "", "hi")
	if _, refused := errors.AsType[*Refusal](err); err == nil || refused {
		t.Errorf("a connection cut after the request gave %#v, want doubt", err)
	}
	server.Close()
	_, err = client.Post(t.Context(), "C1", "", "hi")
	if refusal, refused := errors.AsType[*Refusal](err); !refused || refusal.RetryAfter() == 0 {
		t.Errorf("a failed dial gave %v, want a refusal worth retrying", err)
	}
}

func TestRetryAfterHoldsOnlyItsMethod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, slack := scripted(limited("10"), ok(`"ts":"1.000000"`))
		_, _ = client.Post(t.Context(), "C1", "", "hi")
		time.Sleep(4 * time.Second)
		_, err := client.Post(t.Context(), "C1", "", "hi")
		if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.RetryAfter() != 6*time.Second || len(slack.forms) != 1 {
			t.Fatalf("inside the wait: %v after %d calls", err, len(slack.forms))
		}
		start := time.Now()
		if err := client.React(t.Context(), record.Post{}, "repeat"); err != nil || time.Since(start) > 0 {
			t.Fatalf("another method: %v after %s", err, time.Since(start))
		}
		time.Sleep(6 * time.Second)
		if _, err := client.Post(t.Context(), "C1", "", "hi"); err != nil {
			t.Errorf("after the wait: %v", err)
		}
	})
}

func TestReadsWaitAndRetryWithinLimits(t *testing.T) {
	fine := ok(`"members":["U1"]`)
	for name, c := range map[string]struct {
		answers  []answer
		deadline time.Duration
		works    bool
		calls    int
		took     time.Duration
	}{
		"short wait":            {[]answer{limited("30"), fine}, 0, true, 2, 30 * time.Second},
		"a day":                 {[]answer{limited("86400"), fine}, 0, false, 1, 0},
		"waits add up":          {[]answer{limited("25")}, 0, false, 3, 50 * time.Second},
		"past the deadline":     {[]answer{limited("30"), fine}, 10 * time.Second, false, 1, 0},
		"within a far deadline": {[]answer{limited("90"), fine}, time.Hour, true, 2, 90 * time.Second},
		"transient":             {[]answer{{status: 502}, notOK("internal_error"), fine}, 0, true, 3, 600 * time.Millisecond},
		"outage":                {[]answer{{status: 502}}, 0, false, 3, 600 * time.Millisecond},
		"one hang":              {[]answer{{}, fine}, 0, true, 2, requestTimeout + retryPause},
		"permanent":             {[]answer{notOK("invalid_auth"), fine}, 0, false, 1, 0},
	} {
		inBubble(t, name, func(t *testing.T) {
			ctx, start := t.Context(), time.Now()
			if c.deadline > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, c.deadline)
				defer cancel()
			}
			client, slack := scripted(c.answers...)
			_, err := client.Members(ctx, "C1")
			if (err == nil) != c.works || len(slack.forms) != c.calls || time.Since(start) != c.took {
				t.Errorf("error %v after %d calls and %s, want %d calls and %s", err, len(slack.forms), time.Since(start), c.calls, c.took)
			}
		})
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := scripted(limited("30"))
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := client.Identify(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("error = %v", err)
		}
	})
}

func TestWhisperIsNotRepeatedWhenInDoubt(t *testing.T) {
	client, slack := scripted(answer{status: 500})
	if err := client.Whisper(t.Context(), "C1", "U1", "hi"); err == nil || len(slack.forms) != 1 {
		t.Errorf("error %v after %d calls", err, len(slack.forms))
	}
}

func TestUpdateAndReactKnowTheirSpecialAnswers(t *testing.T) {
	for code, gone := range map[string]bool{"message_not_found": true, "cant_update_message": true, "edit_window_closed": true, "invalid_auth": false} {
		client, _ := scripted(notOK(code))
		if err := client.Update(t.Context(), record.Post{}, "hi"); err == nil || errors.Is(err, ErrGone) != gone {
			t.Errorf("%s gave %v", code, err)
		}
	}
	for code, fine := range map[string]bool{"already_reacted": true, "invalid_name": false} {
		client, _ := scripted(notOK(code))
		if err := client.React(t.Context(), record.Post{}, "repeat"); (err == nil) != fine {
			t.Errorf("%s gave %v", code, err)
		}
	}
}

func listing(cursor, messages string) answer {
	return ok(fmt.Sprintf(`"messages":[%s],"has_more":%t,"response_metadata":{"next_cursor":%q}`, messages, cursor != "", cursor))
}

func TestThreadJoinsItsPages(t *testing.T) {
	client, slack := scripted(
		listing("a", `{"ts":"9.000000","text":"stale"},{"ts":"10.000002"}`),
		listing("b", ``),
		listing("", `{"ts":"9.000000","text":"fresh"},{"ts":"10.000001"}`))
	got, err := client.Thread(t.Context(), "C1", "9.000000")
	want := []evidence.Message{{TS: "9.000000", Text: "fresh", Source: "fresh"}, {TS: "10.000001"}, {TS: "10.000002"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	if cursor := slack.forms[2].Get("cursor"); cursor != "b" {
		t.Errorf("last cursor = %q", cursor)
	}
}

func TestAnIncompleteThreadIsAnError(t *testing.T) {
	const root = `{"ts":"1.000000"}`
	endless := make([]answer, maxPages+1)
	for i := range endless {
		endless[i] = listing(fmt.Sprint(i), root)
	}
	for says, answers := range map[string][]answer{
		"no cursor":        {ok(`"messages":[` + root + `],"has_more":true`)},
		"loop":             {listing("a", root), listing("b", root), listing("a", root)},
		"first message":    {listing("", `{"ts":"2.000000"}`)},
		"no list":          {listing("a", root), ok(`"has_more":false`)},
		"no ts":            {listing("", root+`,{"text":"lost"}`)},
		"thread_not_found": {listing("a", root), notOK("thread_not_found")},
		"1000 pages":       endless,
	} {
		client, _ := scripted(answers...)
		if got, err := client.Thread(t.Context(), "C1", "1.000000"); got != nil || err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, %v; want an error with %q", got, err, says)
		}
	}
}

func TestHistoryKeepsNewerTopLevelMessages(t *testing.T) {
	client, _ := scripted(
		listing("a", `{"ts":"5.000000"},{"ts":"4.000000","thread_ts":"1.000000","subtype":"thread_broadcast"}`),
		listing("", `{"ts":"3.000000","thread_ts":"3.000000"},{"ts":"2.000000"}`))
	got, err := client.History(t.Context(), "C1", "2.000000")
	if diff := cmp.Diff([]evidence.Message{{TS: "3.000000", ThreadTS: "3.000000"}, {TS: "5.000000"}}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestNewest(t *testing.T) {
	for name, c := range map[string]struct {
		answers []answer
		want    evidence.TS
		fails   bool
	}{
		"one call":         {[]answer{listing("a", `{"ts":"5.000000"}`)}, "5.000000", false},
		"empty channel":    {[]answer{listing("", ``)}, "", false},
		"empty first page": {[]answer{listing("a", ``), listing("b", `{"ts":"4.000000"}`)}, "4.000000", false},
		"no list":          {[]answer{ok(`"has_more":false`)}, "", true},
	} {
		client, slack := scripted(c.answers...)
		if got, err := client.Newest(t.Context(), "C1"); got != c.want || (err != nil) != c.fails || len(slack.forms) != len(c.answers) {
			t.Errorf("%s: got %q, %v after %d calls", name, got, err, len(slack.forms))
		}
	}
}

func TestFindBot(t *testing.T) {
	first := ok(`"members":[{"id":"U1","name":"navi"},{"id":"U2","name":"navi","is_bot":true,"deleted":true},
		{"id":"U3","name":"twin","is_bot":true}],"response_metadata":{"next_cursor":"a"}`)
	second := ok(`"members":[{"id":"U4","name":"agent","real_name":"Navi","is_bot":true,"profile":{"display_name":"Navi Dev","fields":[]}},
		{"id":"U5","name":"other","real_name":"Twin","is_bot":true}]`)
	for handle, want := range map[string]string{"@NAVI": "U4", "agent": "U4", " navi dev": "U4", "twin": "", "nobody": "", "@": ""} {
		client, _ := scripted(first, second)
		if got, err := client.FindBot(t.Context(), handle); got.ID != want || errors.Is(err, ErrHandle) != (want == "") {
			t.Errorf("%q gave %v, %v", handle, got, err)
		}
	}
}

func TestConcurrentCallersReuseConnections(t *testing.T) {
	var dials atomic.Int32
	arrived, release := make(chan struct{}, connections), make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived <- struct{}{}
		<-release
		fmt.Fprint(w, `{"ok":true,"members":[]}`)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			dials.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	client := New(server.URL+"/", fakeToken)
	defer client.Close()
	for range 3 {
		var wg sync.WaitGroup
		for range connections {
			wg.Go(func() {
				if _, err := client.Members(t.Context(), "C1"); err != nil {
					t.Error(err)
				}
			})
		}
		for range connections {
			<-arrived
		}
		for range connections {
			release <- struct{}{}
		}
		wg.Wait()
	}
	if dials.Load() != connections {
		t.Errorf("%d dials for %d callers", dials.Load(), connections)
	}
}
