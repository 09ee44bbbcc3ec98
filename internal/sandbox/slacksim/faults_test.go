package slacksim_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack/socketmode"

	"navismoke/internal/sandbox/slacksim"
)

func TestCallFaults(t *testing.T) {
	for want, fault := range map[string]slacksim.CallFault{
		"slack rate limit exceeded, retry after 7s":   {Status: 429, RetryAfter: "7"},
		"slack server error: 429 Too Many Requests":   {Status: 429},
		"slack server error: 503 Service Unavailable": {Status: 503, Delay: time.Millisecond},
		"fatal_error": {Error: "fatal_error"},
		"<nil>":       {NotOK: true},
	} {
		for _, fault.AfterEffect = range []bool{false, true} {
			t.Run(fmt.Sprint(want, " ", fault.AfterEffect), func(t *testing.T) {
				w := newWorkspace(t, slacksim.Options{})
				w.FailCalls(w.probe.AppID, "chat.postMessage", 1, fault)
				w.say(w.replier, "another app")
				_, err := w.user.AuthTest()
				ok(t, err)
				_, ts, err := w.user.PostMessage(w.channel, text("faulted"))
				equal(t, "answer", []string{ts, fmt.Sprint(err)}, []string{"", want})
				w.say(w.user, "healed")
				posts := []string{"another app", "healed"}
				if fault.AfterEffect {
					posts = []string{"another app", "faulted", "healed"}
				}
				equal(t, "channel", w.texts(), posts)
			})
		}
	}
}

// postAsync posts as the user, and yields the error when the call returns.
func (w *workspace) postAsync(ctx context.Context) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, _, err := w.user.PostMessageContext(ctx, w.channel, text("hi"))
		done <- err
	}()
	return done
}

func TestHang(t *testing.T) {
	for posts, afterEffect := range []bool{false, true} {
		w := newWorkspace(t, slacksim.Options{})
		w.FailCalls(w.probe.AppID, "", 0, slacksim.CallFault{Hang: true, AfterEffect: afterEffect})
		ctx, cancel := context.WithCancel(t.Context())
		done := w.postAsync(ctx)
		w.until(func() bool { return len(w.Calls()) == 1 && len(w.texts()) == posts })
		cancel()
		equal(t, "cancelled", errors.Is(<-done, context.Canceled), true)

		done = w.postAsync(t.Context())
		w.until(func() bool { return len(w.Calls()) == 2 })
		w.Close()
		equal(t, "ended by Close", <-done != nil, true)
		equal(t, "posts", len(w.texts()), 2*posts)
	}
}

func TestHold(t *testing.T) {
	w, gate := newWorkspace(t, slacksim.Options{}), make(chan struct{})
	w.FailCalls(w.probe.AppID, "", 1, slacksim.CallFault{Hold: gate})
	done := w.postAsync(t.Context())
	w.until(func() bool { return len(w.Calls()) == 1 })
	w.say(w.bot, "overtakes")
	close(gate)
	ok(t, <-done)
	equal(t, "channel", w.texts(), []string{"overtakes", "hi"})
}

func TestEventBeforeThePostReturns(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	l := w.listen(w.probe)
	w.FailCalls(w.probe.AppID, "chat.postMessage", 1, slacksim.CallFault{EventsFirst: true})
	done := w.postAsync(t.Context())
	e := l.peek()
	w.say(w.replier, "a whole round trip")
	equal(t, "answers before the ack", len(done), 0)
	ok(t, l.Ack(e.request))
	ok(t, <-done)
}

func TestHookAndRevoke(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	post := func(token string) string {
		return w.form(token, "chat.postMessage", "channel", w.channel, "text", "hi").Error
	}
	remove := w.OnCall(w.probe.AppID, func(c slacksim.Call) slacksim.CallFault {
		return slacksim.CallFault{Error: string(c.Token) + "_" + c.Text}
	})
	restore := w.Revoke(w.probe.BotToken)
	equal(t, "faulted", []string{post(w.probe.UserToken), post(w.probe.BotToken)}, []string{"xoxp_hi", "token_revoked"})
	remove()
	restore()
	equal(t, "healed", []string{post(w.probe.UserToken), post(w.probe.BotToken)}, []string{"", ""})
}

func TestEventFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault slacksim.EventFault
		want  []string // text/retry_attempt
	}{
		"lost":       {slacksim.EventFault{Lost: true}, []string{"b/0"}},
		"very late":  {slacksim.EventFault{Delay: time.Hour}, []string{"b/0"}},
		"repeated":   {slacksim.EventFault{Repeats: 1}, []string{"a/0", "a/1", "b/0"}},
		"reordered":  {slacksim.EventFault{Reordered: true}, []string{"b/0", "a/0"}},
		"retry only": {slacksim.EventFault{RetryOnly: true}, []string{"a/1", "b/0"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, slacksim.Options{})
			l := w.listen(w.probe)
			w.FailEvents(w.probe.AppID, "message", 1, c.fault)
			for _, body := range []string{"a", "b", "end"} {
				w.Post(w.dana, w.channel, "", body)
			}
			var got []string
			for e := l.take(); e.Text != "end"; e = l.take() {
				got = append(got, fmt.Sprint(e.Text, "/", e.request.RetryAttempt))
			}
			equal(t, "events", got, c.want)
		})
	}
}

func TestLateAndUnparseableEvents(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	l, agent := w.listen(w.probe), w.listen(w.agent)
	w.FailEvents(w.probe.AppID, "", 1, slacksim.EventFault{Delay: time.Millisecond})
	w.Post(w.dana, w.channel, "", "late")
	equal(t, "late", l.take().Text, "late")

	w.FailEvents(w.probe.AppID, "", 0, slacksim.EventFault{Unparseable: true})
	ts := w.Post(w.dana, w.channel, "", "<@"+w.agent.BotUserID+">")
	w.Edit(w.channel, ts, "edited")
	w.React(w.dana, w.channel, ts, "eyes")
	for range 3 {
		l.next(socketmode.EventTypeErrorBadMessage)
	}
	equal(t, "the other app's event", agent.take().TS, ts)
	w.until(func() bool { return w.Unacked(w.probe.AppID) == 3 })
}

func TestDisconnects(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	l := w.listen(w.probe)
	remove := w.RefuseConnections(w.probe.AppID, "too_many_websockets")
	w.Disconnect(w.probe.AppID, "refresh_requested")
	w.until(func() bool { return w.CallCount(w.probe.AppID, "apps.connections.open") >= 3 })
	equal(t, "connections", w.Connections(w.probe.AppID), 0)
	remove()
	l.next(socketmode.EventTypeHello)
	w.Post(w.dana, w.channel, "", "back")
	equal(t, "event", l.take().Text, "back")
}

func TestSilentSocketIsGivenUp(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{PingInterval: 5 * time.Millisecond})
	l := w.listen(w.probe, socketmode.OptionPingInterval(300*time.Millisecond))
	w.Silence(w.probe.AppID)
	l.next(socketmode.EventTypeHello)
}

func TestPingsAndOneUseURL(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{PingInterval: time.Millisecond})
	url := w.request("apps.connections.open", w.probe.AppToken, "", "").URL
	conn, resp, err := websocket.DefaultDialer.Dial(url, nil)
	ok(t, err)
	defer resp.Body.Close()
	pinged := errors.New("pinged")
	conn.SetPingHandler(func(string) error { return pinged })
	ok(t, conn.SetReadDeadline(time.Now().Add(patience)))
	for err == nil {
		_, _, err = conn.ReadMessage()
	}
	equal(t, "pinged", errors.Is(err, pinged), true)
	ok(t, conn.Close())
	w.until(func() bool { return w.Connections(w.probe.AppID) == 0 })

	_, resp, _ = websocket.DefaultDialer.Dial(url, nil)
	defer resp.Body.Close()
	equal(t, "second use", resp.StatusCode, 401)
}
