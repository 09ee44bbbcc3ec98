package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/conversation"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/trace"
	"navismoke/judge"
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

const (
	answer = "It is 391."
	// topLevelMark starts the text of a message that is posted outside the thread.
	topLevelMark = "^"
)

func says(texts ...string) (reply []evidence.Message) {
	for _, text := range texts {
		reply = append(reply, evidence.Message{User: "UADA", Text: text}) // an empty one has been deleted
	}
	return reply
}

func streams(text, state string) []evidence.Message {
	return []evidence.Message{{BotID: "BADA", Text: text, Stream: state}}
}

// script is how an agent takes a message in each place, and its traces.
type script struct {
	moments, dm, dmThread []moment
	// misfiled hides the trace from Roots, though not from RootsBySender.
	misfiled bool
	// calls are in the trace.
	calls []string
}

// stage is Slack and the traces, as they show a script.
type stage struct {
	script
	mu    sync.Mutex // guards sends
	sends []send
}

type send struct {
	evidence.Message
	channel string
	at      time.Time
	moments []moment
}

func (s send) now() (m moment) {
	for _, next := range s.moments {
		if time.Since(s.at) >= time.Duration(next.second)*time.Second {
			m = next
		}
	}
	return m
}

// shown returns our message and what the agent shows for it now.
func (s send) shown() []evidence.Message {
	all := []evidence.Message{s.Message}
	for name := range strings.FieldsSeq(s.now().reactions) {
		all[0].Reactions = append(all[0].Reactions, evidence.Reaction{Name: name, Users: []string{"UADA"}})
	}
	for i, m := range s.now().reply {
		var topLevel bool
		if m.Text, topLevel = strings.CutPrefix(m.Text, topLevelMark); !topLevel {
			m.ThreadTS = cmp.Or(s.ThreadTS, s.TS)
		}
		if m.TS = s.TS[:len(s.TS)-1] + evidence.TS(fmt.Sprint(i+1)); m.Text != "" {
			all = append(all, m)
		}
	}
	return all
}

func (s *stage) sent() []send {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sends)
}

// place is one channel of a stage.
type place struct {
	conversation.Chat
	*stage
	channel string
}

func (p place) Send(_ context.Context, thread evidence.TS, text string) (evidence.TS, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ts := evidence.TS(fmt.Sprintf("%d.%05d0", time.Now().Unix(), len(p.sends)))
	s := send{Message: evidence.Message{TS: ts, ThreadTS: thread, User: "UQA", Text: text, Source: text}, channel: p.channel, at: time.Now()}
	switch {
	case p.channel != "D1":
		s.moments = p.moments
	case thread != "":
		s.moments = p.dmThread
	default:
		s.moments = p.dm
	}
	p.sends = append(p.sends, s)
	return ts, nil
}

func (p place) matching(keep func(evidence.Message) bool) (found []evidence.Message, err error) {
	for _, s := range p.sent() {
		if s.channel == p.channel {
			found, err = append(found, s.shown()...), cmp.Or(err, s.now().err)
		}
	}
	return slices.DeleteFunc(found, func(m evidence.Message) bool { return !keep(m) }), err
}

func (p place) Thread(_ context.Context, root evidence.TS) ([]evidence.Message, error) {
	return p.matching(func(m evidence.Message) bool { return m.TS == root || m.ThreadTS == root })
}

func (p place) History(_ context.Context, after evidence.TS) ([]evidence.Message, error) {
	return p.matching(func(m evidence.Message) bool { return m.ThreadTS == "" && m.TS.After(after) })
}

func (p place) Newest(context.Context) (evidence.TS, error) { return "", nil }

// status is that of the first message's trace.
func (s *stage) status() string {
	if sends := s.sent(); len(sends) > 0 {
		return sends[0].now().status
	}
	return ""
}

func (s *stage) Roots(context.Context, trace.Ref) ([]string, error) {
	if s.status() == "" || s.misfiled {
		return nil, nil
	}
	return []string{"t1"}, nil
}

func (s *stage) Tree(_ context.Context, id string) (evidence.Tree, error) {
	root := evidence.Trace{ID: id, Status: s.status()}
	for _, name := range s.calls {
		root.Calls = append(root.Calls, evidence.ToolCall{Name: name, Status: "ok"})
	}
	return evidence.Tree{root}, nil
}

func (s *stage) RootsBySender(context.Context, string) ([]evidence.Root, error) {
	if s.status() == "" {
		return []evidence.Root{{ID: "old"}}, nil
	}
	return []evidence.Root{{ID: "old"}, {ID: "t1"}}, nil
}

// trial is what a probe is given beside its settings.
type trial struct {
	script
	database bool
	message  string
	plan     scenario.Plan
}

// play probes a script on a fake clock, and returns what was found and how many messages were sent.
func (c trial) play(t *testing.T, cfg config.Config) (d *diagnosis, sends int) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{script: c.script}
		p := Probe{
			Config: cfg, Message: c.message, Mask: strings.NewReplacer("hunter2", "[masked]").Replace,
			Chats: func(channel, _ string) conversation.Chat { return place{stage: s, channel: channel} },
			Rules: func(cfg config.Config) *judge.Judge {
				return judge.New(judge.Options{Agent: cfg.Agent, Statuses: cfg.Trace.Statuses, Allow: cfg.Judge.Allow})
			},
		}
		switch {
		case cfg.Trace.Source == config.SourceNone:
		case c.database:
			p.Source = s
		default:
			p.SourceErr = trace.NotKept("NAVI_DATABASE_URL is not set")
		}
		setup := record.Setup{Channel: "C1", AgentID: "UADA", AgentBotID: "BADA", AgentHandle: "Ada", TesterID: "UQA"}
		if c.dm != nil || c.dmThread != nil || c.plan.Steps != nil {
			setup.DMChannel = "D1"
		}
		d = p.diagnose(t.Context(), setup, c.plan)
		sends = len(s.sent())
	})
	return d, sends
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
	replyOnly := []string{"fail live reaction|Ada ends a turn with its reply; that is a wrong set-up", "fail live trace|NAVI_DATABASE_URL is not set"}
	for name, c := range map[string]struct {
		moments  []moment
		database bool
		faults   []string
		settings string
		within   int // seconds, before the last look
	}{
		"as the defaults say": {
			[]moment{{1, "eyes", nil, "running", nil}, {4, "white_check_mark", says("hunter2 makes 391."), "ok", nil}}, true, nil, "", 7},
		"the reaction before the answer": {
			[]moment{{1, "white_check_mark", says("Thinking…"), "ok", nil}, {9, "white_check_mark", says(answer), "ok", nil}}, true, nil, "", 12},
		"only a reply": {[]moment{{second: 3, reply: says(answer)}}, false, replyOnly, byReply + noTraces, 20},
		"a reply, and a trace that outlasts it": {
			[]moment{{1, "", says(answer), "running", nil}, {25, "", says(answer), "ok", nil}}, true, replyOnly[:1], byReply, 42},
		"eyes that stay":              {[]moment{{1, "eyes", says(answer), "", nil}}, false, replyOnly, byReply + noTraces, 20},
		"another sign of work, alone": {[]moment{{1, "brain", nil, "", nil}, {5, "brain", says(answer), "", nil}}, false, replyOnly, byReply + noTraces, 22},
		"a stream that stalls": {[]moment{
			{second: 1, reply: streams("It", evidence.StreamInProgress)}, {second: 40, reply: streams(answer, evidence.StreamCompleted)},
		}, false, replyOnly, byReply + noTraces, 57},
		"an answer that grows by edits": {[]moment{
			{second: 1, reply: says("**It ▌")}, {second: 2, reply: says("It is :writing_hand:")}, {second: 3, reply: says(answer)},
		}, false, replyOnly, byReply + noTraces, 20},
		"a known placeholder": {[]moment{{second: 1, reply: says("is thinking...")}, {second: 50, reply: says(answer)}}, false, replyOnly, byReply + noTraces, 67},
		"other placeholders, deleted": {
			[]moment{{second: 1, reply: says("Thinking…")}, {second: 3, reply: says(`Step 1: "plan"`)}, {second: 6, reply: says(`Step 2: "plan"`)}, {second: 14, reply: says("", answer)}},
			false, []string{replyOnly[0], "fail live placeholder|and then deletes it", replyOnly[1]},
			byReply + "  placeholders:\n    - Thinking…\n    - 'Step *: \"plan\"'\n" + noTraces, 31},
		"a pause": {[]moment{{second: 1, reply: says("On it!")}, {second: 10, reply: says("On it!", answer)}},
			false, []string{replyOnly[0], "warn live pause|paused for 8.8s", replyOnly[1]}, byReply + "  quiet: 18s\n" + noTraces, 27},
		"other reactions": {[]moment{{1, "hourglass", nil, "running", nil}, {4, "+1", says(answer), "ok", nil}},
			true, []string{"fail live reaction|wrong set-up"}, "agent:\n  reactions:\n    working: hourglass\n    success: \"+1\"\n", 22},
		"another sign of work": {[]moment{{1, "hourglass", nil, "running", nil}, {4, "white_check_mark", says(answer), "ok", nil}},
			true, []string{"warn live reaction|hourglass"}, "agent:\n  reactions:\n    working: hourglass\n", 7},
		"no trace in its database": {[]moment{{1, "white_check_mark", says(answer), "", nil}}, true, []string{"fail live trace|this very deployment"}, noTraces, 32},
		"in the channel": {[]moment{{1, "white_check_mark", says(topLevelMark + answer), "ok", nil}},
			true, []string{"fail live place|answers in the channel"}, "agent:\n  answers_in: channel\n", 7},
		"a read that fails once": {[]moment{{err: errors.New("busy")}, {3, "white_check_mark", says(answer), "ok", nil}}, true, nil, "", 6},
	} {
		t.Run(name, func(t *testing.T) {
			trial := trial{script: script{moments: c.moments}, database: c.database}
			d, sends := trial.play(t, load(t, ""))
			wantFaults(t, d.checks, c.faults)
			if sends != 1 || d.change.String() != c.settings || d.seen.watched > time.Duration(c.within)*time.Second+2*config.Default().Run.Settle {
				t.Fatalf("after %d sends and %s:\n%s\nwant\n%s", sends, d.seen.watched, d.change, c.settings)
			}

			d, _ = trial.play(t, load(t, d.change.String()))
			if wantFaults(t, d.checks, nil); d.change.String() != "" {
				t.Errorf("with the settings pasted:\n%s", d.change)
			}
		})
	}
}

func TestABadTurnTeachesNoSettings(t *testing.T) {
	var endless []moment
	for i := range 300 {
		endless = append(endless, moment{i, "white_check_mark", says(answer + strings.Repeat(" So.", i)), "ok", nil})
	}
	one := func(reactions string, reply []evidence.Message, status string) script {
		return script{moments: []moment{{1, reactions, reply, status, nil}}}
	}
	misfiled := one("white_check_mark", says(answer), "ok")
	misfiled.misfiled = true
	const noEnd = "fail live reaction|Ada's logs"
	for name, c := range map[string]struct {
		script script
		faults []string
	}{
		"deaf":                          {script{}, []string{"fail live reaction|not enough if it takes any message with bot_id for its own"}},
		"two unknown reactions at once": {one("zap done", says(answer), "ok"), []string{"fail live reaction|done, zap came at once"}},
		"an apology":                    {one("", says("Sorry, my brain is offline."), "ok"), []string{noEnd, "fail live reply|391"}},
		"an apology, and success":       {one("white_check_mark", says("Sorry, my brain is offline."), "ok"), []string{"fail live reply|391"}},
		"an error in the channel":       {one("", says(topLevelMark+":x: Error: no key"), "ok"), []string{noEnd, "fail live reply|no key"}},
		"a second post in the channel":  {one("white_check_mark", says(answer, topLevelMark+"Oops."), "ok"), []string{"warn live place|Oops."}},
		"a write":                       {script{moments: one("white_check_mark", says(answer), "ok").moments, calls: []string{"delete_ticket"}}, []string{"fail live trace|delete_ticket"}},
		"only a trace":                  {one("", nil, "ok"), []string{"fail live reply|there is a trace"}},
		"hangs":                         {one("eyes", says("Thinking…"), "running"), []string{noEnd, "fail live reply|no whole answer within 180s", "fail live trace|still running"}},
		"never stops writing":           {script{moments: endless}, []string{"fail live reply|never held still"}},
		"no reply":                      {one("white_check_mark", nil, "ok"), []string{"fail live reply|none within"}},
		"success beside error":          {one("x white_check_mark", says(answer), "ok"), []string{"fail live reaction|shows an error"}},
		"cancelled":                     {one("no_entry_sign", says(answer), "ok"), []string{"fail live reaction|cancelled"}},
		"says an error":                 {one("warning", says("Something went wrong!"), "ok"), []string{"fail live reaction|not in agent.reactions", "fail live reply|an error"}},
		"a failed trace":                {one("boom", says(answer), "failed"), []string{"fail live reaction|not in agent.reactions", `fail live trace|"failed"`}},
		"a broken stream":               {one("", streams("It", evidence.StreamErrored), "ok"), []string{noEnd, "fail live reply|the stream errored"}},
		"rate limited":                  {one("", says("You are sending messages too fast."), ""), []string{"fail live message|rate limiter"}},
		"an unknown status":             {one("white_check_mark", says(answer), "parked"), []string{"fail live trace|trace.clean_statuses"}},
		"another thread's ts":           {misfiled, []string{"warn live trace|by its sender"}},
	} {
		t.Run(name, func(t *testing.T) {
			d, _ := trial{script: c.script, database: true}.play(t, load(t, ""))
			if wantFaults(t, d.checks, c.faults); d.change.String() != "" {
				t.Errorf("it would have these pasted:\n%s", d.change)
			}
		})
	}
}

func TestAnOutageOfSlackIsNotBlamedOnTheAgent(t *testing.T) {
	outage := script{moments: []moment{{second: 1, reactions: "eyes"}, {second: 3, err: errors.New("Slack is down")}}}
	d, _ := trial{script: outage, database: true}.play(t, load(t, ""))
	wantFaults(t, d.checks, []string{"fail live message|Slack is down"})
}

const replyOnlySettings = "agent: {finishes: reply}\ntrace: {source: none}\n"

func TestTheDoctorFindsWhereAnAgentAnswersInADM(t *testing.T) {
	inThread, atTop := []moment{{second: 1, reply: says(answer)}}, []moment{{second: 1, reply: says(topLevelMark + answer)}}
	dm, thread := scenario.Scenario{ID: "T-1", InDM: true}, scenario.Scenario{ID: "T-2", InDM: true, DMThread: true}
	for name, c := range map[string]struct {
		dm, dmThread []moment
		plan         scenario.Plan
		reached      int
		faults       []string
	}{
		"in both":              {atTop, inThread, planOf(dm, thread), 2, nil},
		"only in a thread":     {nil, inThread, planOf(thread), 1, nil},
		"needs a thread":       {nil, inThread, planOf(dm), 1, []string{"fail live DM|T-1 would fail; give them via: dm_thread"}},
		"takes no thread":      {atTop, nil, planOf(thread), 1, []string{"fail live DM thread|give them via: dm"}},
		"in neither":           {nil, nil, planOf(dm), 0, []string{"fail live DM|message.im"}},
		"in neither, unneeded": {nil, nil, planOf(scenario.Scenario{ID: "T-3"}), 0, nil},
		"apologises":           {[]moment{{second: 1, reply: says(topLevelMark + "Not here.")}}, inThread, planOf(dm), 1, []string{"warn live DM|Not here."}},
	} {
		t.Run(name, func(t *testing.T) {
			d, _ := trial{script: script{moments: inThread, dm: c.dm, dmThread: c.dmThread}, plan: c.plan}.play(t, load(t, replyOnlySettings))
			wantFaults(t, d.checks, c.faults)
			if text := (Report{Checks: d.checks}).String(); strings.Count(text, " reaches Ada") != c.reached {
				t.Errorf("want %d places in\n%s", c.reached, text)
			}
		})
	}
}

func TestAMessageOfTheUsersShowsTheLinesToPaste(t *testing.T) {
	const card = "Tool: frobnicate\n{\"id\": 7}"
	atWork := script{
		moments: []moment{{1, "", says(card), "running", nil}, {3, "", says(card, "Closed it."), "ok", nil}},
		dm:      []moment{}, calls: []string{"frobnicate", "close_ticket"},
	}
	d, sends := trial{script: atWork, database: true, message: "Close SBX-7."}.play(t, load(t, "agent: {finishes: reply}"))
	wantFaults(t, d.checks, []string{"warn live trace|close_ticket (write)"})
	text := Report{Lines: d.lines}.String()
	for _, want := range []string{`agent.placeholders: ["Tool: frobnicate*"]`, "writes: [close_ticket]", "agent.read_tools: [frobnicate]"} {
		if !strings.Contains(text, want) || sends != 1 {
			t.Errorf("after %d sends, want %s in\n%s", sends, want, text)
		}
	}
}
