package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"navismoke/internal/config"
	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trace/otlp"
	"navismoke/internal/trial/rig"
)

const parcel = "- {id: parcel, title: Finds it, message: Where is parcel 7, reply_contains: [depot], tools: [track], forbid_tools: [delete]}\n"

// spanClinic has one scenario, and an agent that exports spans.
func spanClinic(t *testing.T, run string, handle func(*rig.Exporter, rig.Heard)) (*clinic, *rig.Exporter) {
	t.Parallel()
	e := rig.NewExporter(t, rig.Quick+run, handle)
	e.Write("scenarios.yaml", parcel)
	return &clinic{T: t, Sandbox: e.Sandbox, dir: e.Dir, env: e.Vars}, e
}

func tracks(e *rig.Exporter, m rig.Heard) {
	e.Export(rig.Turn(m.Text, "at the depot", "track"), "")
	e.Answer(m, "It is at the depot.")
}

// expect runs a command, and wants its output or its error to hold each part.
func (c *clinic) expect(line string, parts ...string) string {
	c.Helper()
	command, err := kong.Must(new(cli), kong.Vars{"version": ""}, kong.BindTo(c.Context(), (*context.Context)(nil))).Parse(strings.Fields(line))
	c.must(err)
	var out rig.Output
	err = command.Run(c.process(&out))
	said := fmt.Sprintln(&out, err)
	c.holds(said, parts...)
	return said
}

func (c *clinic) holds(text string, parts ...string) {
	c.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestOnlyATurnsOwnSpansAreStoredAndTheyAreMasked(t *testing.T) {
	const private = "my salary"
	c, _ := spanClinic(t, "", func(e *rig.Exporter, m rig.Heard) {
		e.Export(rig.Turn("What is "+private, private, "delete"), "")
		e.Export(rig.Turn(m.Text, "signed for by "+navi.Leak, "track"), "")
		e.Answer(m, "It is at the depot.")
	})
	c.edit("config.yaml", "source: otlp", "source: otlp\n  link: https://viewer.example.com/t/{trace_id}")
	kept := c.expect("run", "1/1 passed") + c.expect("explain parcel", "track", "https://viewer.example.com/t/") + c.expect("rejudge last", "1/1")
	files, _ := filepath.Glob(filepath.Join(c.dir, ".navi-smoke", "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file) // a folder has none
		kept += string(content)
	}
	if c.holds(kept, "signed for by"); strings.Contains(kept, private) || strings.Contains(kept, navi.Leak) {
		t.Error("another person's words, or a token, were kept")
	}

	thread := regexp.MustCompile(`http://\S+/archives/\S+`).FindString(kept)
	c.expect("draft "+thread, "Where is parcel 7", "spans are kept only during a run")
}

func TestSpansThatCannotShowAPassAreAnError(t *testing.T) {
	for name, tc := range map[string]struct {
		export func(*rig.Exporter, rig.Heard)
		want   string
	}{
		"none at all": {func(*rig.Exporter, rig.Heard) {}, "no span has arrived"},
		"two traces": {func(e *rig.Exporter, m rig.Heard) {
			e.Export(rig.Turn(m.Text, "ok", "track"), "")
			e.Export(rig.Turn(m.Text, "ok", "track"), "")
		}, "2 root traces"},
		"no known convention": {func(e *rig.Exporter, m rig.Heard) {
			turn := rig.Turn(m.Text, "ok", "track")
			for _, span := range rig.SpansOf(turn).All() {
				span.SetName("step")
				span.Attributes().Clear()
				span.Attributes().PutStr("thread_ts", m.TS)
			}
			e.Export(turn, "")
		}, "convention"},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := spanClinic(t, ", grace: 300ms", func(e *rig.Exporter, m rig.Heard) {
				tc.export(e, m)
				e.Answer(m, "It is at the depot.")
			})
			c.expect("run", "ERROR — parcel", tc.want, "exit status 2")
		})
	}
}

func TestTextsThatMatchAlikeAreNotInFlightTogether(t *testing.T) {
	var working atomic.Int32
	c, _ := spanClinic(t, "", func(e *rig.Exporter, m rig.Heard) {
		if working.Add(1) > 1 {
			t.Error("the agent has two at once")
		}
		// The other message is given a few reads' time in which to come too soon.
		reads := func() int { return e.Slack.CallCount(e.Bot.AppID, "conversations.replies") }
		for before := reads(); reads() < before+3 && t.Context().Err() == nil; {
			time.Sleep(time.Millisecond)
		}
		working.Add(-1)
		tracks(e, m)
	})
	c.write("scenarios.yaml", parcel+strings.NewReplacer("id: parcel", "id: bold", "parcel 7", "*parcel 7*").Replace(parcel))
	c.expect("run", "2/2 passed")
}

func TestSpansNeedTheToken(t *testing.T) {
	const token = "an-obviously-fake-token"
	c, e := spanClinic(t, "", func(e *rig.Exporter, m rig.Heard) {
		if got := e.Export(rig.Turn(m.Text, "ok", "delete"), "another"); got != http.StatusUnauthorized {
			t.Errorf("a wrong token got status %d", got)
		}
		e.Export(rig.Turn(m.Text, "ok", "track"), token)
		e.Answer(m, "It is at the depot.")
	})
	// This address is refused before anything listens on it.
	c.edit("config.yaml", e.Listen, "0.0.0.0:4318")
	c.expect("run", "other machines can reach", otlp.TokenVariable)
	if c.expect("doctor", "FAIL  OTLP receiver"); len(c.Slack.Messages(c.Channel)) > 0 {
		t.Error("a message was sent")
	}
	c.edit("config.yaml", "0.0.0.0:4318", e.Listen)
	c.env[otlp.TokenVariable] = token
	c.expect("run", "1/1 passed")
}

func TestSpansMissedInARestartAreAnError(t *testing.T) {
	heard := make(chan rig.Heard, 2)
	c, e := spanClinic(t, ", grace: 300ms", func(_ *rig.Exporter, m rig.Heard) { heard <- m })
	stop := c.serve()
	c.slash(c.Tester, "run")
	m := <-heard
	c.must(stop())
	stop = c.serve()
	tracks(e, m)
	c.holds(e.Report(1).Text, "0/1 passed")
	c.must(stop())
	if c.expect("explain parcel", "ERROR", "as after a restart"); len(heard) > 0 {
		t.Error("the message was sent again")
	}
}

// Without events, the bot would read the DM again only after 30 s.
func TestServeHearsOfAnAnswerInTheDM(t *testing.T) {
	heard := make(chan rig.Heard, 1)
	c, e := spanClinic(t, "", func(_ *rig.Exporter, m rig.Heard) { heard <- m })
	c.edit("scenarios.yaml", "id: parcel", "id: parcel, via: dm")
	stop := c.serve()
	defer func() { c.must(stop()) }()
	c.slash(c.Tester, "run")
	m := <-heard
	if m.Channel != c.Slack.DM(c.Tester, c.Agent.BotUserID) || m.Text != "Where is parcel 7" {
		t.Errorf("the agent heard %+v", m)
	}
	tracks(e, m)
	ctx, cancel := context.WithTimeout(t.Context(), 25*time.Second)
	defer cancel()
	report, err := c.AwaitReport(ctx, 1)
	c.must(err)
	c.holds(report.Text, "1/1 passed")
}

func TestTheScopesForADMAreAskedForOnlyWhenAScenarioNeedsThem(t *testing.T) {
	c, _ := spanClinic(t, "", tracks)
	plain := c.Slack.Install(slacksim.App{Name: "plain", Installer: c.Tester, UserScopes: []string{"chat:write"}})
	c.env["SLACK_USER_TOKEN"] = plain.UserToken
	if out := c.expect("doctor"); strings.Contains(out, "im:") || strings.Contains(out, "FAIL") {
		t.Errorf("with no scenario in a DM:\n%s", out)
	}
	c.write("scenarios.yaml", strings.Replace(parcel, "id: parcel", "id: private, via: dm", 1)+parcel+
		"- {id: more, title: Goes on, in_thread_of: parcel, mention: false, message: And now, reply_contains: [depot]}\n")
	c.expect("doctor", "FAIL  direct messages", "for private", "im:write", "im:history", "to hear more", "message.channels")
	if c.expect("run", "im:write"); c.Slack.CallCount(plain.AppID, "chat.postMessage") > 0 {
		t.Error("a message was sent")
	}
	c.expect("run parcel", "1/1 passed")
}

func TestClosingTheReceiversFreesTheirPortAtOnce(t *testing.T) {
	cfg := config.Config{Trace: config.Trace{Listen: rig.FreeAddress(t)}}
	for range 100 {
		r := new(process).newReceivers()
		if _, err := r.open(cfg); err != nil {
			t.Fatal(err)
		}
		r.close()
	}
}
