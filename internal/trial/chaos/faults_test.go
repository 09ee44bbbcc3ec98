package chaos

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack"

	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trial/rig"
)

// fault is something that goes wrong on our side of a run.
type fault struct {
	name string
	// after is the earliest call for it. A run that meets an outage in its first checks is rightly refused.
	after int
	// early is set if it must be in place before the first turn.
	early bool
	// grave is set if no program could be expected to get every verdict and its report out.
	grave bool
	// ends is set if it stops the run command, which must still report.
	ends bool
	// begin returns once the fault is in place. It is counted when it strikes.
	begin func(*trial, blow)
}

const (
	started         = 8
	databaseRestart = "database: restart"
	diskFull        = "disk full"
)

func isSend(c slacksim.Call) bool {
	return c.Method == "chat.postMessage" && c.Token == slacksim.UserToken
}

func isBotPost(c slacksim.Call) bool { return c.Method == "chat.postMessage" && !isSend(c) }

func isReport(c slacksim.Call) bool {
	return isBotPost(c) && strings.HasPrefix(c.Text, "*Navi smoke test — ")
}

func isRead(c slacksim.Call) bool {
	return c.Method == "conversations.replies" || c.Method == "conversations.history"
}

func anyCall(slacksim.Call) bool { return true }

// once is a fault that strikes as it begins.
func once(name string, after int, strike func(*trial, blow)) fault {
	return fault{name: name, after: after, begin: func(t *trial, b blow) { t.count(b); strike(t, b) }}
}

var signalNames = map[syscall.Signal]string{
	syscall.SIGKILL: "SIGKILL", syscall.SIGTERM: "SIGTERM", syscall.SIGHUP: "SIGHUP", syscall.SIGINT: "SIGINT",
}

// stops sends a signal at any moment, during a setup or a teardown, or while the model judges.
func stops(p plan, signal syscall.Signal) []fault {
	anyTime := once(signalNames[signal], 1, func(t *trial, _ blow) { t.signal(signal) })
	all := []fault{anyTime, anyTime, stopInCommand("setup", signal), stopInCommand("teardown", signal), stopInCommand("teardown", signal)}
	if p.model {
		all = append(all, stopInJudging(signal), stopInJudging(signal))
	}
	return all
}

func stopsOfRun(p plan) []fault {
	all := slices.Concat(stops(p, syscall.SIGINT), stops(p, syscall.SIGTERM), stops(p, syscall.SIGHUP))
	for i := range all {
		all[i].name, all[i].ends = "run: "+all[i].name, true
	}
	return all
}

// signalFaults are those of serve, which is started again.
func signalFaults(p plan) []fault {
	// killInside has the process die while a matching call is in flight.
	killInside := func(name string, match func(slacksim.Call) bool, took bool) fault {
		return fault{name: name, begin: func(t *trial, b blow) {
			t.onCalls(b, 1, match, func() slacksim.CallFault {
				t.todo <- func() { t.restart(syscall.SIGKILL) }
				return slacksim.CallFault{Hang: true, AfterEffect: took}
			})
		}}
	}
	return slices.Concat(stops(p, syscall.SIGKILL), stops(p, syscall.SIGTERM), stops(p, syscall.SIGHUP), []fault{
		killInside("SIGKILL: in a send that Slack took", isSend, true),
		killInside("SIGKILL: in a send that Slack lost", isSend, false),
		killInside("SIGKILL: in a report that Slack took", isReport, true),
		killInside("SIGKILL: in a report that Slack lost", isReport, false),
	})
}

func socketFaults() []fault {
	events := func(name string, f slacksim.EventFault) fault {
		return fault{name: "events: " + name, begin: func(t *trial, b blow) {
			left := 8 * b.size
			t.Slack.OnEvent(t.Bot.AppID, func(slacksim.Event) slacksim.EventFault {
				if left--; left < 0 {
					return slacksim.EventFault{}
				}
				t.count(b)
				return f
			})
		}}
	}
	return []fault{
		events("lost", slacksim.EventFault{Lost: true}),
		events("late", slacksim.EventFault{Delay: 1500 * time.Millisecond}),
		events("repeated", slacksim.EventFault{Repeats: 2}),
		events("reordered", slacksim.EventFault{Reordered: true}),
		events("retry only", slacksim.EventFault{RetryOnly: true}),
		events("unparseable", slacksim.EventFault{Unparseable: true}),
		once("socket: disconnect frame", 0, func(t *trial, b blow) {
			t.Slack.Disconnect(t.Bot.AppID, []string{"warning", "refresh_requested", "too_many_websockets"}[b.size-1])
		}),
		once("socket: silently dead", 0, func(t *trial, _ blow) { t.Slack.Silence(t.Bot.AppID) }),
		once("socket: second connection", 0, func(t *trial, _ blow) { connectRival(t.Rig) }),
	}
}

// connectRival opens another socket on the bot's app, which swallows its share of the events.
func connectRival(r *rig.Rig) {
	r.TB.Helper()
	api := slack.New("", slack.OptionAppLevelToken(r.Bot.AppToken), slack.OptionAPIURL(r.Slack.URL()))
	var url string
	r.Await("a socket's address", func() bool {
		_, url, _ = api.StartSocketModeContext(r.TB.Context())
		return url != ""
	})
	conn, response, err := websocket.DefaultDialer.Dial(url, nil)
	if err != nil {
		r.TB.Fatal(err)
	}
	response.Body.Close()
	r.TB.Cleanup(func() { conn.Close() })
	if _, _, err := conn.ReadMessage(); err != nil {
		r.TB.Fatal(err)
	}
}

// calls is a fault in the next matching calls, times as many as the blow's size.
func calls(name string, times int, match func(slacksim.Call) bool, f slacksim.CallFault) fault {
	return fault{name: "calls: " + name, begin: func(t *trial, b blow) {
		t.onCalls(b, max(1, times*b.size), match, func() slacksim.CallFault { return f })
	}}
}

func callFaults() []fault {
	return []fault{
		calls("short pages", 100, isRead, slacksim.CallFault{PageSize: 2}),
		calls("429 for a second", 1, anyCall, slacksim.CallFault{Status: http.StatusTooManyRequests, RetryAfter: "1"}),
		steadyLimit(),
		calls("503 on reads", 1, isRead, slacksim.CallFault{Status: http.StatusServiceUnavailable}),
		calls("events before the answer", 2, isSend, slacksim.CallFault{AfterEffect: true, Delay: 300 * time.Millisecond}),
		calls("send taken, error returned", 1, isSend, slacksim.CallFault{AfterEffect: true, Error: "fatal_error"}),
		calls("bot's post taken, error returned", 1, isBotPost, slacksim.CallFault{AfterEffect: true, Status: http.StatusBadGateway}),
		calls("report lost, error returned", 0, isReport, slacksim.CallFault{Status: http.StatusBadGateway}),
		{name: "calls: send lost, error returned", begin: func(t *trial, b blow) {
			t.onCalls(b, 1, func(c slacksim.Call) bool { return isSend(c) && t.doubt(c.Text) }, func() slacksim.CallFault {
				return slacksim.CallFault{Status: http.StatusServiceUnavailable}
			})
		}},
		{name: "calls: error that echoes the token", begin: func(t *trial, b blow) {
			t.onCalls(b, b.size, func(c slacksim.Call) bool { return c.Method == "conversations.replies" }, func() slacksim.CallFault {
				return slacksim.CallFault{Error: "cannot_serve " + t.Bot.BotToken}
			})
		}},
	}
}

// steadyLimit allows a few reads of threads in each second, for the rest of the run.
func steadyLimit() fault {
	return fault{name: "calls: steady rate limit", begin: func(t *trial, b blow) {
		var allowed []time.Time
		t.onCalls(b, math.MaxInt, func(c slacksim.Call) bool {
			allowed = slices.DeleteFunc(allowed, func(at time.Time) bool { return time.Since(at) > time.Second })
			over := c.Method == "conversations.replies" && len(allowed) >= 2+b.size
			if c.Method == "conversations.replies" && !over {
				allowed = append(allowed, time.Now())
			}
			return over
		}, func() slacksim.CallFault {
			return slacksim.CallFault{Status: http.StatusTooManyRequests, RetryAfter: "1"}
		})
	}}
}

func databaseFaults() []fault {
	return []fault{
		once("database: connections killed", 0, func(t *trial, _ blow) { t.Must(t.Postgres.KillConnections(t.TB.Context(), t.DatabaseURL)) }),
		once(databaseRestart, started, func(t *trial, _ blow) { t.Must(t.Postgres.Restart(t.TB.Context())) }),
		once("database: reads wait for a lock", 0, func(t *trial, b blow) {
			timer := time.AfterFunc(time.Duration(b.size)*time.Second, t.HoldReads())
			t.TB.Cleanup(func() { timer.Stop() })
		}),
		once("database: optional table dropped", 0, func(t *trial, b blow) {
			t.SQL("DROP TABLE " + []string{"agent_trace_nodes", "agent_trace_events", "agent_trace_nodes, agent_trace_events"}[b.size-1])
		}),
		once("database: column types changed", 0, func(t *trial, b blow) {
			for _, change := range []string{
				"agent_traces ALTER trace_id TYPE uuid USING trace_id::uuid, ALTER parent_trace_id TYPE uuid USING parent_trace_id::uuid",
				"agent_trace_tool_calls ALTER trace_id TYPE uuid USING trace_id::uuid, ALTER started_at TYPE timestamp",
				"agent_trace_events ALTER event_data TYPE " + []string{"json", "text", "text"}[b.size-1],
				"agent_traces ALTER started_at TYPE timestamp",
			}[:b.size+1] {
				t.SQL("ALTER TABLE " + change)
			}
		}),
	}
}

// fullDisk is not recoverable, but unlike a grave fault it must leave exactly one report.
func fullDisk() fault {
	return once(diskFull, started, func(t *trial, _ blow) { t.process().FillDisk() })
}

func graveFaults(p plan) []fault {
	all := []fault{
		calls("429 for a day", 0, anyCall, slacksim.CallFault{Status: http.StatusTooManyRequests, RetryAfter: "86400"}),
		once("token revoked", 0, func(t *trial, b blow) {
			t.remedies = append(t.remedies, t.Slack.Revoke([]string{t.Bot.BotToken, t.Bot.UserToken}[b.size%2]))
		}),
		{name: "agent redeployed", after: started, begin: func(t *trial, b blow) {
			t.Await("a turn in flight, or the last one", func() bool {
				t.Navi.Redeploy()
				return t.abandoned() || t.over() || len(t.todo) > 0
			})
			if t.abandoned() {
				t.count(b)
			}
		}},
	}
	if p.model {
		all = append(all, modelDown())
	}
	if p.database() {
		all = append(all, once("database: required table withheld", started, func(t *trial, _ blow) {
			t.SQL("REVOKE SELECT ON agent_trace_tool_calls FROM smoke_reader")
			t.remedies = append(t.remedies, func() { t.SQL("GRANT SELECT ON agent_trace_tool_calls TO smoke_reader") })
		}))
	}
	for i := range all {
		all[i].grave = true
	}
	return all
}
