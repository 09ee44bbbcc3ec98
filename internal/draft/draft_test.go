package draft

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/scenario"
	"navismoke/internal/slackchat"
	"navismoke/internal/text/secret"
	"navismoke/judge"
)

// desk is a workspace with no database, in which the test plays Navi.
type desk struct {
	Drafter
	slack               *slacksim.Server
	tess, navi, channel string
}

func newDesk(t *testing.T) *desk {
	slack, err := slacksim.Start(slacksim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(slack.Close)
	ours := slack.Install(slacksim.App{Name: "navi-smoke", BotScopes: []string{"channels:history", "users:read"}})
	d := &desk{slack: slack, tess: slack.AddUser("tess"), navi: slack.Install(slacksim.App{Name: "Navi"}).BotUserID}
	d.channel = slack.AddChannel("smokes", d.tess, d.navi, ours.BotUserID)
	d.Drafter = Drafter{Config: config.Default(), Bot: slackchat.New(slack.URL(), ours.BotToken), Mask: secret.New().Mask}
	d.Config.Slack = config.Slack{TestChannel: d.channel, APIURL: slack.URL()}
	d.Config.Scenarios = filepath.Join(t.TempDir(), "scenarios.yaml")
	return d
}

// talk adds a turn that ends well, and returns its ts and its link.
func (d *desk) talk(thread, text, reply string) (ts, link string) {
	ts = d.slack.Post(d.tess, d.channel, thread, strings.ReplaceAll(text, "NAVI", d.navi))
	if thread == "" {
		thread = ts
	}
	d.slack.Post(d.navi, d.channel, thread, reply)
	d.slack.React(d.navi, d.channel, ts, agent.Succeeded)
	return ts, "https://example.slack.com/archives/" + d.channel + "/p" + strings.Replace(ts, ".", "", 1)
}

// planned returns the steps of a file, having checked that a run by rules would send each, once it has a check on the reply.
func planned(t *testing.T, text string) []scenario.Step {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pasted.yaml")
	write(t, path, text)
	file, err := scenario.Load(path)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	plan, err := file.Plan(scenario.Selection{}, scenario.Settings{}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range plan.Steps {
		step.Scenario.ReplyContainsAny = []string{"as the draft's remark asks"}
		if _, err := judge.New(judge.Options{}).Expect(t.Context(), step.Scenario); err != nil || step.Skip != "" {
			t.Errorf("would not be sent: %v %s\n%s", err, step.SkipReason, text)
		}
	}
	return plan.Steps
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func FuzzTypedTextIsSentAgain(f *testing.F) {
	for _, seed := range []string{
		"PR #12: a & b < c > d", "&amp; &lt;", "{today} {{x}} {y}} {{z} {Up}", "  two\n\n\tlines \n- id: x", `"q" \n 'r'`, "null", "👀 é\u2028\u0085\x1b[2J\ufeff", "please cancel",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		source := "<@U1> " + strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(typed) + "."
		if !utf8.ValidString(typed) || len(source) > 1000 {
			return
		}
		d := Drafter{Config: config.Default(), Mask: func(text string) string { return text }}
		thread := d.split([]evidence.Message{{Source: source}}, slackchat.User{ID: "U1"})
		turn := evidence.Turn{Sent: source, Reactions: []string{agent.Succeeded}, Reply: []evidence.Message{{Text: typed}}}
		e := d.propose(thread.mention, turn)
		e.ID = "T-1"
		if sent := planned(t, e.String())[0].Scenario.Text("U1"); sent != source && e.remarks == nil {
			t.Errorf("sent %q for %q, with no remark", sent, source)
		}
	})
}

func TestMessages(t *testing.T) {
	const link = " see <https://example.com/?a=1&amp;b=2|this &amp; that>, <#C0123ABC> and <@U0123ABC>"
	for name, c := range map[string]struct{ typed, sent, remark string }{
		"links":           {"<@NAVI>" + link, link, ""},
		"labelled":        {"<@NAVI|navi> hello", " hello", ""},
		"late mention":    {"hey <@NAVI> hello", " hey hello", "mention first"},
		"broadcast":       {"<@NAVI> tell <!here>", " tell &lt;!here&gt;", "notifies nobody"},
		"mention as text": {"<@NAVI> is &lt;@U0123ABC&gt; an id", " is &lt; @U0123ABC&gt; an id", "notifies nobody"},
		"placeholder":     {"<@NAVI> &lt;FILL ME&gt;", " &lt; FILL ME&gt;", "angle brackets"},
		"secret":          {"<@NAVI> use xox" + "b-1111-2222-obviouslyfake", " use [secret: slack token]", "is masked"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			_, link := d.talk("", c.typed, "It is xox"+"b-1111-2222-obviouslyfake")
			text, err := d.Draft(t.Context(), link)
			if err != nil {
				t.Fatal(err)
			}
			if sent := planned(t, text)[0].Scenario.Text(""); sent != "<@>"+c.sent || !strings.Contains(text, c.remark) || strings.Contains(text, "obviouslyfake") {
				t.Errorf("would send %q, from\n%s", sent, text)
			}
		})
	}
}

func TestDraftFitsTheFile(t *testing.T) {
	item := func(id string) string { return "- id: " + id + "\n  title: t\n  message: m\n  expect: e\n" }
	for name, c := range map[string]struct{ file, first, second string }{
		"empty":            {"# nothing yet\n", "T-001", "T-002"},
		"out of order":     {item("t-019") + item("T-004"), "T-020", "T-021"},
		"another series":   {item("T-1") + item("jira-09") + item("last"), "jira-10", "jira-11"},
		"numbers":          {item("7"), "8", "9"},
		"no final newline": {strings.TrimSpace(item("a")), "T-001", "T-002"},
		"BOM and CRLF":     {"\ufeff" + strings.ReplaceAll(item("T-5"), "\n", "\r\n"), "T-6", "T-7"},
		"indented":         {"  " + strings.ReplaceAll(item("T-5"), "\n ", "\n   "), "T-6", "T-7"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			write(t, d.Config.Scenarios, c.file)
			root, _ := d.talk("", "<@NAVI> one", "First.")
			d.slack.Post(d.tess, d.channel, root, "an aside")
			_, link := d.talk(root, "<@NAVI> two", "Second.")
			text, err := d.Draft(t.Context(), link)
			if err != nil {
				t.Fatal(err)
			}
			alone, appended := planned(t, text), planned(t, c.file+text)
			first, second := alone[0].Scenario, appended[len(appended)-1].Scenario
			if len(alone) != 2 || first.ID != c.first || second.ID != c.second || second.InThreadOf != c.first || !strings.HasSuffix(first.Expect, ": First.") {
				t.Errorf("got\n%s", text)
			}
			if len(appended) > 2 && appended[0].Scenario.Expect != "e" {
				t.Errorf("the file's own scenario became %+v", appended[0].Scenario)
			}
		})
	}
}

func TestTurnsThatCannotBeSentAreLeftOut(t *testing.T) {
	d := newDesk(t)
	root, link := d.talk("", "<@NAVI>", "Yes?")
	if _, err := d.Draft(t.Context(), link); err == nil || !strings.Contains(err.Error(), "no valid scenario") {
		t.Errorf("a bare mention: %v", err)
	}
	d.talk(root, "<@NAVI> "+strings.Repeat("long ", 799), "Hm.")
	d.talk(root, "<@NAVI> hello", "Hello.")
	text, err := d.Draft(t.Context(), link)
	if steps := planned(t, text); err != nil || len(steps) != 1 || steps[0].Scenario.InThreadOf != "" || strings.Count(text, "Left out") != 2 {
		t.Errorf("%v\n%s", err, text)
	}
}

func TestRefusals(t *testing.T) {
	d := newDesk(t)
	_, link := d.talk("", "no mention", "Hm.")
	for link, want := range map[string]string{
		link:      "mentions Navi",
		permalink: "only the test channel",
		"soon":    "Copy link",
		strings.Replace(permalink, "C012AB", d.channel, 1): "no such message",
	} {
		if _, err := d.Draft(t.Context(), link); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", link, err, want)
		}
	}
	for _, call := range d.slack.Calls() {
		if call.Channel == "C012AB" {
			t.Errorf("another channel was read: %+v", call)
		}
	}
}

func TestDraftsAnAgentThatOnlyReplies(t *testing.T) {
	d := newDesk(t)
	d.Config.Agent.Handle, d.Config.Agent.UserID, d.Config.Agent.Finishes = "Ada", d.navi, agent.ByReply
	d.Config.Trace.Source = config.SourceNone
	root, link := d.talk("", "<@NAVI> one", "It is 391.")
	d.talk(root, "and with no mention?", "It is 408.")
	d.talk(root, "<@NAVI> two", "Sorry, something went wrong.")
	d.talk(root, "<@NAVI> three", "Thinking…")
	text, err := d.Draft(t.Context(), link)
	if err != nil {
		t.Fatal(err)
	}
	steps := planned(t, text)
	if len(steps) != 3 || !strings.Contains(steps[0].Scenario.Expect, "391") || scenario.JoinEndings(steps[1].Scenario.Ends) != "error" ||
		strings.Contains(text, "408") || strings.Count(text, "Ada did not bring this turn to an end") != 1 || strings.Contains(strings.ToLower(text), "navi") {
		t.Errorf("got:\n%s", text)
	}
}

func TestReadsCustomReactionsAndPostsUnderACustomName(t *testing.T) {
	d := Drafter{Config: config.Default()}
	d.Config.Agent.Reactions.Error = "boom"
	turn := d.split([]evidence.Message{
		{User: "U2", Source: "<@U1> hi", Reactions: []evidence.Reaction{{Name: "boom", Users: []string{"U1"}}}},
		{BotID: "B1", Text: "ours"}, {BotID: "B2", Text: "another bot's"},
	}, slackchat.User{ID: "U1", BotID: "B1"}).turns[0]
	if d.ending(turn) != scenario.EndError || turn.ReplyText() != "ours" {
		t.Errorf("ending %q, reply %q", d.ending(turn), turn.ReplyText())
	}
}

func TestOffersTheKeysOfAConversation(t *testing.T) {
	d := newDesk(t)
	root, link := d.talk("", "<@NAVI> one", "It is 391.")
	d.slack.Post(d.slack.AddUser("ivo"), d.channel, root, "<@"+d.navi+"> two")
	text, err := d.Draft(t.Context(), link)
	if err != nil || len(planned(t, text)) != 2 || strings.Count(text, "as: NAME") != 1 || strings.Count(text, "ends: silent") != 1 {
		t.Errorf("got %v:\n%s", err, text)
	}

	request := evidence.Message{Source: "<@U1> Sum it", Files: []evidence.File{{Name: "sales.csv"}}}
	plan := evidence.Message{User: "U1", Text: "My plan", Buttons: []evidence.Button{{Label: "Approve"}}}
	thread := d.split([]evidence.Message{request, plan}, slackchat.User{ID: "U1"})
	e := d.propose(thread.mention, thread.turns[0])
	if d.offerSender(e, request, request); !strings.Contains(e.String(), "files: [sales.csv]") || !strings.Contains(e.String(), "press: Approve") {
		t.Errorf("got:\n%s", e)
	}
}

func TestDraftsAnAgentThatAnswersInTheChannel(t *testing.T) {
	d := newDesk(t)
	d.Config.Agent.AnswersIn, d.Config.Agent.Finishes = agent.InChannel, agent.ByReply
	root := d.slack.Post(d.tess, d.channel, "", "<@"+d.navi+"> one")
	d.slack.Post(d.navi, d.channel, "", "It is 391.")
	d.slack.Post(d.tess, d.channel, "", "<@"+d.navi+"> another")
	d.slack.Post(d.navi, d.channel, "", "It is four hundred.")
	text, err := d.Draft(t.Context(), "https://example.slack.com/archives/"+d.channel+"/p"+strings.Replace(root, ".", "", 1))
	if err != nil || !strings.Contains(text, "It is 391") || strings.Contains(text, "four hundred") {
		t.Errorf("got %v:\n%s", err, text)
	}
}
