package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/sandbox/slacksim"
)

type slackRoom struct {
	*slacksim.Server
	app                    slacksim.Installation
	tester, agent, channel string
}

func newSlackRoom(t *testing.T) slackRoom {
	r := slackRoom{Server: must(slacksim.Start(slacksim.Options{}))}
	t.Cleanup(r.Close)
	r.tester, r.agent = r.AddUser("tester"), r.AddUser("agent")
	r.channel = r.AddPrivateChannel("room", r.tester, r.agent)
	r.app = r.Install(slacksim.App{Name: "driver", Installer: r.tester, UserScopes: []string{"chat:write", "groups:history"}})
	return r
}

func (r slackRoom) drive(t *testing.T, request driverRequest) (string, error) {
	request.Destination, request.AgentUser = r.channel, r.agent
	var out strings.Builder
	err := DriveSlack(t.Context(), r.URL(), r.app.UserToken, strings.NewReader(string(must(json.Marshal(request)))), &out)
	return out.String(), err
}

func TestSlackDriverReadsEveryPage(t *testing.T) {
	r := newSlackRoom(t)
	r.Post(r.agent, r.channel, "", "from before")
	out := must(r.drive(t, driverRequest{Action: "send", Body: "a <!here> & b"}))
	sent := r.Messages(r.channel)[1]
	if out != `{"id":"`+sent.TS+"\"}\n" || sent.User != r.tester || sent.Text != "<@"+r.agent+"> a &lt;!here&gt; &amp; b" {
		t.Fatalf("answered %s after posting %+v", out, sent)
	}
	read := driverRequest{Action: "history", Reference: sent.TS}
	if out := must(r.drive(t, read)); out != "{\"messages\":[]}\n" {
		t.Errorf("an empty history is %s", out)
	}

	var want, got history
	for _, text := range []string{"one", "two", "three", "four", "five"} {
		want.Messages = append(want.Messages, message{r.Post(r.agent, r.channel, sent.TS, text), &text})
		r.Post(r.tester, r.channel, sent.TS, "not the agent")
	}
	want.Messages = append(want.Messages, message{r.Post(r.agent, r.channel, "", "beside it, "+r.app.UserToken), new("beside it, [token]")})
	r.Post(r.tester, r.channel, "", "the next request")
	r.Post(r.agent, r.channel, "", "its answer")
	r.FailCalls(r.app.AppID, "", 0, slacksim.CallFault{PageSize: 2})
	if err := json.Unmarshal([]byte(must(r.drive(t, read))), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if pages := r.CallCount(r.app.AppID, "conversations.replies"); pages < 6 {
		t.Errorf("only %d pages were read", pages)
	}
}

func TestSlackDriverFailsAtOnce(t *testing.T) {
	for _, fault := range []slacksim.CallFault{{Status: 429, RetryAfter: "1"}, {Status: 503}, {Error: "vendor_words"}} {
		for _, method := range []string{"chat.postMessage", "conversations.replies", "conversations.history"} {
			r := newSlackRoom(t)
			request := driverRequest{Action: "history", Reference: r.Post(r.tester, r.channel, "", "hello")}
			if method == "chat.postMessage" {
				request = driverRequest{Action: "send", Body: "hello"}
			}
			r.FailCalls(r.app.AppID, method, 1, fault)
			out, err := r.drive(t, request)
			if err == nil || out != "" || strings.Contains(err.Error(), "vendor_words") || r.CallCount(r.app.AppID, method) != 1 {
				t.Errorf("%s with %+v: got %q, %v", method, fault, out, err)
			}
		}
	}
}

func TestSlackDriverRefusesBadRequests(t *testing.T) {
	r := newSlackRoom(t)
	for _, request := range []driverRequest{{Action: "delete"}, {Action: "send"}, {Action: "history"}, {Action: "send", Body: strings.Repeat("x", maxRequest)}} {
		if out, err := r.drive(t, request); err == nil || out != "" || len(r.Calls()) > 0 {
			t.Errorf("%s: got %q, %v", request.Action, out, err)
		}
	}
}

func TestSlackDriverDropsNothing(t *testing.T) {
	const (
		agent     = `{"ts":"3.000000","user":"UA",`
		nameless  = `{"ts":"3.000000","subtype":"bot_message","bot_id":"B1","text":"code"}`
		broadcast = agent + `"subtype":"thread_broadcast","thread_ts":"1.000000","text":"code"}`
		ownThread = agent + `"subtype":"thread_broadcast","thread_ts":"2.000000","text":"code"}`
	)
	for name, c := range map[string]struct {
		thread, beside, body string
		err                  error
	}{
		"no user in the thread": {thread: nameless, err: errNoAuthor},
		"no user beside it":     {beside: nameless, err: errNoAuthor},
		"file":                  {thread: agent + `"files":[{"name":"a","title":"b","preview":"c"}]}`, body: `a\nb\nc`},
		"cut file":              {thread: agent + `"files":[{"name":"a","preview":"c","preview_is_truncated":true}]}`, err: errPartialFile},
		"withheld file":         {thread: agent + `"files":[{"id":"F1"}]}`, err: errPartialFile},
		"button":                {thread: agent + `"attachments":[{"actions":[{"type":"button","text":"code"}]}]}`, body: "code"},
		"older broadcast":       {beside: broadcast, body: "code"},
		"after our broadcast":   {beside: broadcast + `,{"ts":"2.500000","user":"UT","thread_ts":"1.000000"}`, body: "code"},
		"own broadcast, once":   {thread: ownThread, beside: ownThread, body: "code"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				messages := c.beside
				if r.URL.Path == "/conversations.replies" {
					messages = strings.TrimSuffix(`{"ts":"2.000000","user":"UT"},`+c.thread, ",")
				}
				fmt.Fprintf(w, `{"ok":true,"messages":[%s]}`, messages)
			}))
			defer server.Close()
			var out strings.Builder
			request := `{"action":"history","destination":"C1","agent_user":"UA","reference":"2.000000"}`
			err := DriveSlack(t.Context(), server.URL+"/", knownSecret, strings.NewReader(request), &out)
			want := `{"messages":[{"id":"3.000000","body":"` + c.body + "\"}]}\n"
			if c.err != nil {
				want = ""
			}
			if !errors.Is(err, c.err) || out.String() != want {
				t.Errorf("got %q, %v", &out, err)
			}
		})
	}
}
