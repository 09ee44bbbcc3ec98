package bot

import (
	"fmt"
	"testing"

	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"
)

func TestTheMessageThatAnEventIsAbout(t *testing.T) {
	registerEvents()
	const (
		half  = `{"user":"U1","ts":"2.0","thread_ts":"1.0","text":"half","streaming_state":"in_progress"}`
		whole = `{"user":"U1","ts":"2.0","thread_ts":"1.0","text":"whole","streaming_state":"completed"}`
		odd   = `"blocks":[{"type":"table","rows":[[{"type":"dial"}]]}]`
	)
	for fields, want := range map[string]string{
		`"user":"U1","ts":"2.0","thread_ts":"1.0","text":"hi"`:                                   "U1 2.0  hi",
		`"user":"U1","ts":"2.0","thread_ts":"1.0","text":"hi",` + odd:                            "U1 2.0  hi",
		`"ts":"9.0","message":` + whole + `,"previous_message":` + half:                          "U1 2.0 completed whole",
		`"ts":"9.0","subtype":"message_deleted","previous_message":` + half:                      "U1 2.0 in_progress half",
		`"subtype":"bot_message","bot_id":"B1","ts":"2.0","thread_ts":"1.0","text":"alias"`:      " 2.0  alias",
		`"ts":"9.0","deleted_ts":"1.0","previous_message":{"user":"U1","ts":"1.0","text":"top"}`: "U1 1.0  top",
		`"ts":"9.0","deleted_ts":"1.0"`:                                                          " 1.0  ",
		`"ts":"9.0","message":{"subtype":"tombstone","ts":"1.0","thread_ts":"1.0"}`:              " 1.0  ",
		`"user":"U1","ts":"1.0","text":"top"`:                                                    "U1 1.0  top",
		`"ts":"9.0","message":{"ts":"1.0","thread_ts":"1.0"}`:                                    " 1.0  ",
	} {
		request := &socketmode.Request{Payload: []byte(`{"type":"event_callback","event_id":"Ev1","event":{"type":"message",` + fields + `}}`)}
		parsed, err := slackevents.ParseEvent(request.Payload, slackevents.OptionNoVerifyToken())
		if err != nil {
			t.Fatal(err)
		}
		// The second is how an envelope comes that slack-go gave up on.
		for _, envelope := range []socketmode.Event{{Data: parsed, Request: request}, {Request: request}} {
			id, e := unwrap(envelope)
			var got string
			if m, err := e.message(); err == nil {
				got = fmt.Sprintf("%s %s %s %s", m.User, m.TS, m.Stream, m.Source)
			}
			if id != "Ev1" || got != want {
				t.Errorf("%s: event %q is about %q, want %q", fields, id, got, want)
			}
		}
	}
}
