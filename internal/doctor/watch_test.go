package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/slackchat"
	"navismoke/internal/trace"
)

// moment is all that an agent shows, from a second after the send.
type moment struct {
	second int
	// reactions are separated by spaces.
	reactions string
	reply     []evidence.Message
	// status is that of its trace. Empty means that there is none.
	status string
	err    error
}

func says(texts ...string) (reply []evidence.Message) {
	for i, text := range texts {
		if text != "" { // else deleted
			reply = append(reply, evidence.Message{TS: evidence.TS(fmt.Sprint("2.", i)), User: "UADA", Text: text})
		}
	}
	return reply
}

func streams(text, state string) []evidence.Message {
	return []evidence.Message{{TS: "2.0", BotID: "BADA", Text: text, Stream: state}}
}

// script is Slack and the traces, as they show one turn.
type script struct {
	slackchat.Place
	began   time.Time
	moments []moment
	// channel is what stands beside the thread.
	channel []evidence.Message
	// misfiled hides the trace from Roots, though not from RootsBySender.
	misfiled bool
}

func (s *script) now() (m moment) {
	for _, next := range s.moments {
		if time.Since(s.began) >= time.Duration(next.second)*time.Second {
			m = next
		}
	}
	return m
}

func (s *script) Thread(context.Context, evidence.TS) ([]evidence.Message, error) {
	ours := evidence.Message{TS: "1.0", Reactions: []evidence.Reaction{{Name: "wave", Users: []string{"UPAT"}}}}
	for name := range strings.FieldsSeq(s.now().reactions) {
		ours.Reactions = append(ours.Reactions, evidence.Reaction{Name: name, Users: []string{"UADA"}})
	}
	return append([]evidence.Message{ours, {TS: "1.5", User: "UPAT", Text: "Good luck."}}, s.now().reply...), s.now().err
}

func (s *script) History(context.Context, evidence.TS) ([]evidence.Message, error) {
	return s.channel, nil
}

func (s *script) Roots(context.Context, trace.Ref) ([]string, error) {
	if s.now().status == "" || s.misfiled {
		return nil, nil
	}
	return []string{"t1"}, nil
}

func (s *script) Tree(_ context.Context, id string) (evidence.Tree, error) {
	return evidence.Tree{{ID: id, Status: s.now().status}}, nil
}

func (s *script) RootsBySender(context.Context, string) ([]evidence.Root, error) {
	if s.now().status == "" {
		return []evidence.Root{{ID: "old"}}, nil
	}
	return []evidence.Root{{ID: "old"}, {ID: "t1"}}, nil
}

// play watches a script on a fake clock.
func play(t *testing.T, cfg config.Config, s script, database bool) (seen observation, err error) {
	synctest.Test(t, func(t *testing.T) {
		s.began = time.Now()
		w := watcher{
			cfg: cfg, setup: record.Setup{AgentID: "UADA", AgentBotID: "BADA"}, chat: &s, ref: trace.Ref{Thread: "1.0", Message: "1.0"},
			mask: strings.NewReplacer("hunter2", "[masked]").Replace,
		}
		if database && readsDatabase(cfg) {
			w.traces = &s
			w.noteSenderRoots(t.Context())
		}
		seen, err = w.watch(t.Context())
	})
	return seen, err
}

func load(t *testing.T, yaml string) config.Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte("slack: {test_channel: C0123456789}\n"+yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	cfg.Agent.Handle, cfg.Trace.SenderEmail = "Ada", "qa@example.com"
	return cfg
}

// wantFaults takes, for each check that is not OK, "status name|words in its line".
func wantFaults(t *testing.T, checks []Check, want []string) {
	t.Helper()
	faults := slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return c.Status == OK })
	if !slices.EqualFunc(faults, want, func(got Check, want string) bool {
		head, words, _ := strings.Cut(want, "|")
		return string(got.Status)+" "+got.Name == head && strings.Contains(got.String(), words) && got.Remedy != ""
	}) {
		t.Errorf("got %q, want %q", faults, want)
	}
	if all := (Report{Checks: checks}).String(); strings.Contains(all, agent.DefaultName) || strings.Contains(all, "hunter2") {
		t.Errorf("the default name or a secret is in\n%s", all)
	}
}

func TestAHealthyAgentGetsTheSettingsThatFitIt(t *testing.T) {
	const byReply, noTraces = "agent:\n  finishes: reply\n", "trace:\n  source: none\n"
	const answer = "Hello, I am here."
	replyOnly := []string{"fail live reaction|Ada ends a turn with its reply; that is a wrong set-up", "fail live trace|NAVI_DATABASE_URL is not set"}
	for name, c := range map[string]struct {
		moments  []moment
		database bool
		faults   []string
		settings string
		within   int // seconds
	}{
		"as the defaults say": {
			[]moment{{1, "eyes", nil, "running", nil}, {4, "white_check_mark", says("My password is hunter2."), "ok", nil}}, true, nil, "", 7},
		"the reaction before the answer": {
			[]moment{{1, "white_check_mark", says("Thinking…"), "ok", nil}, {9, "white_check_mark", says(answer), "ok", nil}}, true, nil, "", 12},
		"only a reply": {[]moment{{second: 3, reply: says(answer)}}, false, replyOnly, byReply + noTraces, 20},
		"a reply, and a trace that outlasts it": {
			[]moment{{1, "", says(answer), "running", nil}, {25, "", says(answer), "ok", nil}}, true, replyOnly[:1], byReply, 27},
		"eyes that stay":              {[]moment{{1, "eyes", says(answer), "", nil}}, false, replyOnly, byReply + noTraces, 20},
		"another sign of work, alone": {[]moment{{1, "brain", nil, "", nil}, {5, "brain", says(answer), "", nil}}, false, replyOnly, byReply + noTraces, 22},
		"a stream that stalls": {[]moment{
			{second: 1, reply: streams("Hel", evidence.StreamInProgress)}, {second: 40, reply: streams(answer, evidence.StreamCompleted)},
		}, false, replyOnly, byReply + noTraces, 57},
		"an answer that grows by edits": {[]moment{
			{second: 1, reply: says("**Hello ▌")}, {second: 2, reply: says("Hello, I :writing_hand:")}, {second: 3, reply: says(answer)},
		}, false, replyOnly, byReply + noTraces, 20},
		"a known placeholder": {[]moment{{second: 1, reply: says("is thinking...")}, {second: 50, reply: says(answer)}}, false, replyOnly, byReply + noTraces, 67},
		"other placeholders, deleted": {
			[]moment{{second: 1, reply: says("Thinking…")}, {second: 3, reply: says(`Step 1: "plan"`)}, {second: 6, reply: says(`Step 2: "plan"`)}, {second: 14, reply: says("", answer)}},
			false, []string{replyOnly[0], "fail live placeholder|and then deletes it", replyOnly[1]},
			byReply + "  placeholders:\n    - \"Thinking…\"\n    - \"Step *: \\\"plan\\\"\"\n" + noTraces, 31},
		"a pause": {[]moment{{second: 1, reply: says("On it!")}, {second: 10, reply: says("On it!", answer)}},
			false, []string{replyOnly[0], "warn live pause|paused for 8.8s", replyOnly[1]}, byReply + "  quiet: 18s\n" + noTraces, 27},
		"other reactions": {[]moment{{1, "hourglass", nil, "running", nil}, {4, "+1", says(answer), "ok", nil}},
			true, []string{"fail live reaction|wrong set-up"}, "agent:\n  reactions:\n    working: \"hourglass\"\n    success: \"+1\"\n", 22},
		"other reactions, seen at once": {[]moment{{1, "zap done", says(answer), "ok", nil}},
			true, []string{"fail live reaction|done after"}, "agent:\n  reactions:\n    working: \"zap\"\n    success: \"done\"\n", 20},
		"another sign of work": {[]moment{{1, "hourglass", nil, "running", nil}, {4, "white_check_mark", says(answer), "ok", nil}},
			true, []string{"warn live reaction|hourglass"}, "agent:\n  reactions:\n    working: \"hourglass\"\n", 7},
		"no trace in its database": {[]moment{{1, "white_check_mark", says(answer), "", nil}}, true, []string{"fail live trace|this very deployment"}, noTraces, 32},
		"a read that fails once":   {[]moment{{err: errors.New("busy")}, {3, "white_check_mark", says(answer), "ok", nil}}, true, nil, "", 6},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := load(t, "")
			seen, err := play(t, cfg, script{moments: c.moments}, c.database)
			checks, change := diagnose(cfg, seen)
			wantFaults(t, checks, c.faults)
			if err != nil || change.String() != c.settings || seen.watched > time.Duration(c.within)*time.Second {
				t.Fatalf("after %s, error %v, and\n%s\nwant\n%s", seen.watched, err, change, c.settings)
			}

			cfg = load(t, change.String())
			seen, err = play(t, cfg, script{moments: c.moments}, c.database)
			checks, change = diagnose(cfg, seen)
			wantFaults(t, checks, nil)
			if err != nil || change.String() != "" {
				t.Errorf("with the settings pasted, error %v, and\n%s", err, change)
			}
		})
	}
}

func TestABadTurnTeachesNoSettings(t *testing.T) {
	var endless []moment
	for i := range 300 {
		endless = append(endless, moment{i, "white_check_mark", says(strings.Repeat("a", i+1)), "ok", nil})
	}
	one := func(reactions string, reply []evidence.Message, status string) script {
		return script{moments: []moment{{1, reactions, reply, status, nil}}}
	}
	misfiled := one("white_check_mark", says("Hi."), "ok")
	misfiled.misfiled = true
	const noEnd = "fail live reaction|Ada's logs"
	for name, c := range map[string]struct {
		script script
		faults []string
	}{
		"deaf":                 {script{}, []string{"fail live reaction|not enough if it takes any message with bot_id for its own"}},
		"outside the thread":   {script{channel: says("Hi.")}, []string{"fail live reply|Ada wrote in the channel"}},
		"only a trace":         {one("", nil, "ok"), []string{"fail live reply|there is a trace"}},
		"hangs":                {one("eyes", says("Thinking…"), "running"), []string{noEnd, "fail live reply|unfinished after 180", "fail live trace|still running"}},
		"never stops writing":  {script{moments: endless}, []string{"fail live reply|had not settled"}},
		"no reply":             {one("white_check_mark", nil, "ok"), []string{"fail live reply|no reply"}},
		"success beside error": {one("x white_check_mark", says("Hi."), "ok"), []string{"fail live reaction|shows an error"}},
		"cancelled":            {one("no_entry_sign", says("Hi."), "ok"), []string{"fail live reaction|cancelled"}},
		"says an error":        {one("warning", says("Something went wrong!"), "ok"), []string{"fail live reaction|not in agent.reactions", "fail live reply|an error"}},
		"a failed trace":       {one("boom", says("Sorry."), "failed"), []string{"fail live reaction|not in agent.reactions", `fail live trace|"failed"`}},
		"a broken stream":      {one("", streams("Hel", evidence.StreamErrored), "ok"), []string{noEnd, "fail live reply|stream ended in an error"}},
		"rate limited":         {one("", says("You are sending messages too fast."), ""), []string{noEnd, "fail live reply|rate limiter", "fail live trace|none"}},
		"an unknown status":    {one("white_check_mark", says("Hi."), "parked"), []string{"fail live trace|trace.clean_statuses"}},
		"another thread's ts":  {misfiled, []string{"warn live trace|by its sender"}},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := load(t, "")
			seen, err := play(t, cfg, c.script, true)
			checks, change := diagnose(cfg, seen)
			wantFaults(t, checks, c.faults)
			if err != nil || change.String() != "" {
				t.Errorf("error %v, and\n%s", err, change)
			}
		})
	}
}

func TestAnOutageOfSlackIsNotBlamedOnTheAgent(t *testing.T) {
	outage := errors.New("Slack is down")
	if _, err := play(t, load(t, ""), script{moments: []moment{{second: 1, reactions: "eyes"}, {second: 3, err: outage}}}, true); !errors.Is(err, outage) {
		t.Errorf("got %v", err)
	}
}
