package slackchat

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/evidence"
)

func section(leaves string) string { return `{"type":"rich_text_section","elements":[` + leaves + `]}` }
func leaf(text string) string      { return fmt.Sprintf(`{"type":"text","text":%q}`, text) }
func rich(parts string) string     { return `{"type":"rich_text","elements":[` + parts + `]}` }
func message(fields string) []byte { return []byte(`{"ts":"1.000100",` + fields + `}`) }

type decodeCase struct {
	name, fields string
	want         evidence.Message
}

func decodeCases() []decodeCase {
	text := func(s string) evidence.Message { return evidence.Message{Text: s} }
	pings := func(s string) evidence.Message { return evidence.Message{Text: s, NotifiesAll: true} }
	struck := func(s string) string { return fmt.Sprintf(`{"type":"text","text":%q,"style":{"strike":true}}`, s) }
	table := func(s string) evidence.Message { return evidence.Message{Text: s, HasTable: true} }
	return []decodeCase{
		{"text field alone", `"text":"a &lt;b&gt; &amp;lt; &copy; <@U1> <https://x.test/1|OPS-1> <http://x.test|x.test>"`,
			text("a <b> &lt; &copy; <@U1> OPS-1 (https://x.test/1) x.test")},
		{"empty lists", `"text":"","blocks":[],"attachments":[],"reactions":[]`, text("")},
		{"text field repeats the blocks", `"text":"*Un*done: R&amp;D\n• <https://x.test|site>","blocks":[` +
			rich(section(leaf("Un")+","+leaf("done: R&D\n"))+`,{"type":"rich_text_list","style":"bullet","elements":[`+
				section(`{"type":"link","url":"https://x.test","text":"site"}`)+`]}`) + `]`,
			text("Undone: R&D\n• site (https://x.test)")},
		{"blocks hide the text field", `"text":"It is 42","blocks":[` + rich(section(leaf("It is undefined"))) + `]`, text("It is undefined")},
		{"a stream's text field", `"text":"Done, with interactive elements","blocks":[` + rich(section(leaf("Done"))) + `]`, text("Done")},
		{"blocks with no words hide it too", `"text":"42","blocks":[{"type":"divider"}]`, text("")},
		{"an attachment's hidden fallback", `"attachments":[{"fallback":"42","blocks":[{"type":"divider"}]},{"fallback":"42","image_url":"https://x.test/i"}]`, text("")},
		{"stars that a person sees", `"text":"x","blocks":[` + rich(section(leaf("**a** ")+`,{"type":"text","text":"b*c","style":{"code":true}}`)) + `]`, text("**a** `b*c`")},
		{"struck out", `"blocks":[` + rich(section(struck("Do")+","+struck("ne \nfor now")+","+leaf(" Blocked"))) + `]`,
			text("~Done~ \n~for now~ Blocked")},
		{"a ping in the text", `"text":"<!here|here> hi"`, pings("<!here|here> hi")},
		{"a ping by its older name", `"text":"<!group>"`, pings("<!group>")},
		{"a ping in rich text", `"blocks":[` + rich(section(`{"type":"broadcast","range":"channel"}`)) + `]`, pings("<!channel>")},
		{"a ping in a section", `"blocks":[{"type":"section","text":{"type":"mrkdwn","text":"<!everyone>"}}]`, pings("<!everyone>")},
		{"a ping in Markdown", `"blocks":[{"type":"markdown","text":"<!channel>"}]`, pings("<!channel>")},
		{"a ping in an attachment", `"attachments":[{"text":"<!channel>"}]`, pings("<!channel>")},
		{"a ping in the notification alone", `"text":"<!channel>","blocks":[` + rich(section(leaf("hi"))) + `]`, pings("hi")},
		{"a ping that is escaped", `"text":"&lt;!channel&gt; or @here"`, text("<!channel> or @here")},
		{"a ping that is only spelt", `"blocks":[` + rich(section(leaf("<!channel>"))) + `]`, text("<!channel>")},
		{"previews", `"text":"See <https://x.test/1>","attachments":[{"from_url":"https://x.test/1","text":"391"},{"original_url":"https://x.test/1","title":"391"},
			{"is_msg_unfurl":true,"text":"391"},{"is_app_unfurl":true,"blocks":[{"type":"table","rows":[["391"]]},{"type":"task_card","title":"391"},
			{"type":"actions","elements":[{"type":"button","action_id":"approve","text":"Approve"}]}]},{"from_url":"","is_app_unfurl":false,"text":"mine"}]`,
			text("See https://x.test/1\nmine")},
		{"a card alone", `"text":"Searching SBX-4","blocks":[{"type":"task_card","title":"Searching SBX-4","status":"error"}]`,
			evidence.Message{EndsInCard: true, Cards: []evidence.Card{{Title: "Searching SBX-4", Status: evidence.CardFailed}}}},
		{"a plan with no tasks", `"blocks":[{"type":"plan","title":{"type":"plain_text","text":"Thinking"}}]`, evidence.Message{EndsInCard: true, Cards: []evidence.Card{{Title: "Thinking"}}}},
		{"a custom name", `"subtype":"bot_message","bot_id":"B1","username":"Helper","text":"hi"`, evidence.Message{BotID: "B1", Text: "hi"}},
		{"an edited broadcast", `"subtype":"thread_broadcast","edited":{"user":"U1","ts":"2.000000"}`, evidence.Message{Broadcast: true, Edited: "2.000000"}},
		{"Slack's own notice", `"subtype":"channel_join","user":"U1","text":"<@U1> has joined the channel"`, evidence.Message{User: "U1"}},
		{"a picture alone", `"text":"","files":[{"name":"chart.png","title":"chart","mimetype":"image/png"}]`, evidence.Message{Files: []evidence.File{{Name: "chart.png"}}}},
		{"a snippet that shows whole", `"files":[{"name":"a.txt","title":"The log","size":9,"preview":"Traceback"}]`,
			evidence.Message{Text: "The log\nTraceback", FileLines: 2, Files: []evidence.File{{Name: "a.txt"}}}},
		{"a snippet that does not", `"files":[{"name":"a.txt","size":900,"preview":"start"}]`,
			evidence.Message{Text: "start", FileLines: 1, Files: []evidence.File{{Name: "a.txt", Unread: errNotDownloaded.Error()}}}},
		{"leaves", `"blocks":[` + rich(section(`{"type":"user","user_id":"U1"},{"type":"channel","channel_id":"C1"},{"type":"emoji","name":"tada"},
			{"type":"broadcast","range":"here"},{"type":"usergroup","usergroup_id":"S1"},{"type":"date","timestamp":5,"fallback":"May 1"},
			{"type":"novel","text":" new "},{"type":"novel","caption":"newer"}`)) + `]`,
			pings("<@U1><#C1>:tada:<!here><!subteam^S1>May 1 new newer")},
		{"list, quote and code", `"blocks":[` + rich(section(leaf("Steps"))+`,{"type":"rich_text_list","style":"ordered","offset":2,"indent":1,"elements":[`+
			section(leaf("a"))+","+section(leaf("b"))+`]},{"type":"rich_text_quote","elements":[`+leaf("q")+`]},{"type":"rich_text_preformatted","elements":[`+leaf("x &amp; y")+`]}`) + `]`,
			text("Steps\n  3. a\n  4. b\n> q\n```x &amp; y```")},
		{"layout blocks", `"blocks":[{"type":"header","block_id":"h","text":{"type":"plain_text","text":"Head","emoji":true}},{"type":"divider"},
			{"type":"section","text":{"type":"mrkdwn","text":"a &amp; b"},"fields":[{"type":"mrkdwn","text":"f1"},{"type":"mrkdwn","text":"f2"}]},
			{"type":"context","elements":[{"type":"image","image_url":"https://x.test/i","alt_text":"logo"},{"type":"mrkdwn","text":"small"}]},
			{"type":"markdown","text":"**bold**"}]`,
			text("Head\na & b\nf1\nf2\nsmall\n**bold**")},
		{"choices", `"blocks":[{"type":"actions","elements":[{"type":"checkboxes","options":[{"text":{"type":"plain_text","text":"Box"},"value":"1"}]},
			{"type":"static_select","initial_option":{"text":{"type":"plain_text","text":"Chosen"},"value":"2"},"options":[{"text":{"type":"plain_text","text":"Other"}}]}]}]`,
			text("Box\nChosen")},
		{"table with every kind of cell", `"text":"Found two","blocks":[{"type":"table","column_settings":[{"align":"left"}],"rows":[
			[` + rich(section(leaf("Key"))+","+section(leaf("two\nlines"))) + `,null,{"type":"raw_text","text":"OPS-1"}],
			[{"type":"raw_number","value":3,"text":"3"},{"type":"raw_number","value":9007199254740993},{"type":"pill","label":"odd"},{"text":"untyped"},"bare"],7]}]`,
			table("| Key two lines |  | OPS-1 |\n| 3 | 9007199254740993 | odd | untyped | bare |\n| 7 |")},
		{"table in an attachment", `"text":"a","attachments":[{"fallback":"no preview","blocks":[{"type":"table","rows":[[{"type":"raw_text","text":"a"}]]}]}]`,
			table("a\n| a |")},
		{"plan", `"blocks":[{"type":"plan","title":"Work","tasks":[{"type":"task_card","task_id":"1","title":"Look","status":"complete",
			"output":` + rich(section(leaf("4 hits"))) + `,"details":` + rich(section(leaf("in Jira"))) + `},{"title":"Write","status":"pending"}]},{"type":"markdown","text":"Done"}]`,
			evidence.Message{Text: "Done", Cards: []evidence.Card{{Title: "Look", Status: "complete"}, {Title: "Write", Status: "pending"}}}},
		{"odd blocks among good ones", `"blocks":[null,true,{"type":5},{"type":"section","text":["x"]},{"type":"table","rows":"flat"},
			{"type":"hologram","block_id":"b","body":{"caption":"secret word"}},{"type":"markdown","text":"last"}],"attachments":7,"reactions":"no"`,
			text("x\nflat\nsecret word\nlast")},
		{"buttons", `"blocks":[{"type":"section","text":{"type":"mrkdwn","text":"Sure?"},"accessory":{"type":"button","action_id":"a","text":{"type":"plain_text","text":"R&amp;D"}}},
			{"type":"actions","elements":[{"type":"dial"},{"type":"button","action_id":"approve_1","value":"v","text":{"type":"plain_text","text":"Yes"}}]},
			{"type":"context_actions","elements":[{"type":"feedback_buttons","positive_button":{"text":{"type":"plain_text","text":"Approve of this"}}}]}],
			"attachments":[{"actions":[{"type":"button","name":"old","text":"No"}]}]`,
			evidence.Message{Text: "Sure?", Buttons: []evidence.Button{{ID: "a", Label: "R&D"}, {ID: "approve_1", Label: "Yes"}, {ID: "old", Label: "No"}}}},
		{"legacy attachments", `"attachments":[{"color":"good","pretext":"p","title":"T","title_link":"https://x.test","text":"a &gt; b",
			"fields":[{"title":"State","value":"open"},{"value":"v"}],"footer":"f","fallback":"unused"},{"fallback":"only this"}]`,
			text("p\nT (https://x.test)\na > b\nState: open\nv\nf\nonly this")},
		{"envelope", `"thread_ts":"1.000000","latest_reply":"3.0","user":"U1","streaming_state":"in_progress","reactions":[{"name":"eyes","users":["U2"],"count":1}]`,
			evidence.Message{ThreadTS: "1.000000", LatestReply: "3.0", User: "U1", Stream: evidence.StreamInProgress, Reactions: []evidence.Reaction{{Name: "eyes", Users: []string{"U2"}}}}},
	}
}

func readMessage(body []byte) (evidence.Message, error) {
	var raw RawMessage
	if err := decode(bytes.NewReader(body), &raw); err != nil {
		return evidence.Message{}, err
	}
	return raw.Read()
}

func TestReadMessage(t *testing.T) {
	for _, c := range decodeCases() {
		t.Run(c.name, func(t *testing.T) {
			got, err := readMessage(message(c.fields))
			if err != nil {
				t.Fatal(err)
			}
			c.want.TS, c.want.Source = "1.000100", got.Source
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTranscriptKeepsWhatIsNotTheReply(t *testing.T) {
	var raw RawMessage
	if err := decode(bytes.NewReader(message(`"text":"notified","blocks":[{"type":"plan","title":"planned","tasks":[{"type":"task_card","title":"carded",
		"output":`+rich(section(leaf("found")))+`}]}],"attachments":[{"from_url":"https://x.test","text":"previewed","actions":[{"type":"button","text":"clicked"}]},
		{"fallback":"pictured","image_url":"https://x.test/i"}],"files":[{"name":"named","preview":"filed"}]`)), &raw); err != nil {
		t.Fatal(err)
	}
	body := utterance(raw).Body
	for _, word := range strings.Fields("notified planned carded found previewed clicked pictured named filed") {
		if strings.Count(body, word) != 1 {
			t.Errorf("want %q once in %q", word, body)
		}
	}
}

func TestReadMessageKeepsTheSourceEscaped(t *testing.T) {
	if m, _ := readMessage(message(`"text":"a &amp; b"`)); m.Source != "a &amp; b" {
		t.Errorf("Source = %q", m.Source)
	}
}

func nestedTables(depth int) []byte {
	return message(`"blocks":` + strings.Repeat(`{"rows":[[`, depth) + `"core"` + strings.Repeat(`]]}`, depth))
}

func TestReadMessageRefuses(t *testing.T) {
	for _, raw := range []string{``, `null`, `[]`, `{"text":"no ts"}`, `{"ts":"1.0"`, string(nestedTables(4000))} {
		if m, err := readMessage([]byte(raw)); err == nil {
			t.Errorf("%.30s gave %+v", raw, m)
		}
	}
}

func TestReadMessageReadsDeepNesting(t *testing.T) {
	if m, err := readMessage(nestedTables(3000)); err != nil || !strings.Contains(m.Text, "core") {
		t.Errorf("the innermost cell is lost: %v", err)
	}
}

func FuzzReadMessage(f *testing.F) {
	for _, c := range decodeCases() {
		f.Add(message(c.fields))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		m, err := readMessage(raw)
		if err != nil {
			return
		}
		if again, _ := readMessage(raw); !cmp.Equal(m, again) {
			t.Errorf("two readings differ: %s", cmp.Diff(m, again))
		}
		if len(m.Text) > 32*len(raw) {
			t.Errorf("%d bytes grew to %d", len(raw), len(m.Text))
		}
		var parts RawMessage
		if err := decode(bytes.NewReader(raw), &parts); err != nil {
			t.Fatal(err)
		}
		text := strings.ToLower(utterance(parts).Body)
		for word := range words(readable(m.Source)) {
			if !strings.Contains(text, word) {
				t.Errorf("%q of the text field is not in the transcript, %q", word, text)
			}
		}
	})
}

func BenchmarkReadMessage(b *testing.B) {
	for _, lines := range []int{1_000, 100_000} {
		var text strings.Builder
		for i := range lines {
			fmt.Fprintf(&text, "row %d of the reply\n", i)
		}
		raw := message(fmt.Sprintf(`"text":%q,"blocks":[%s]`, text.String(), rich(section(leaf(text.String())))))
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			for b.Loop() {
				if _, err := readMessage(raw); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
