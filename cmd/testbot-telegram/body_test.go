package main

import (
	"testing"

	"github.com/gotd/td/tg"
)

func (s *server) testContent(t *testing.T) {
	shows := func(more string) outcome { return answered(`{"messages":[{"id":"11","body":"text 11` + more + `"}]}`) }
	inline := &tg.ReplyInlineMarkup{Rows: []tg.KeyboardInlineButtonRow{{Buttons: []tg.KeyboardInlineButton{
		{Text: "open", Type: &tg.InlineButtonTypeURL{URL: "http://127.0.0.1/code"}},
		{Text: "copy", Type: &tg.InlineButtonTypeCopy{CopyText: "code"}},
	}}}}
	keyboard := &tg.ReplyKeyboardMarkup{Rows: []tg.KeyboardButtonRow{{Buttons: []tg.KeyboardButton{{Text: "code", Type: &tg.ButtonTypeDefault{}}}}}}
	for name, c := range map[string]struct {
		content tg.Message
		want    outcome
	}{
		"document":       {tg.Message{Media: &tg.MessageMediaDocument{}}, failed(errUnreadable)},
		"poll":           {tg.Message{Media: &tg.MessageMediaPoll{}}, failed(errUnreadable)},
		"photo":          {tg.Message{Media: &tg.MessageMediaPhoto{}}, shows("")},
		"link preview":   {tg.Message{Media: &tg.MessageMediaWebPage{Webpage: &tg.WebPage{Title: "code"}}}, shows(`\ncode`)},
		"text link":      {tg.Message{Entities: []tg.MessageEntityClass{&tg.MessageEntityTextURL{URL: "http://127.0.0.1/code"}}}, shows(`\nhttp://127.0.0.1/code`)},
		"inline buttons": {tg.Message{ReplyMarkup: inline}, shows(`\nopen\nhttp://127.0.0.1/code\ncopy\ncode`)},
		"keyboard":       {tg.Message{ReplyMarkup: keyboard}, shows(`\ncode`)},
		"foreign quote":  {tg.Message{ReplyTo: &tg.MessageReplyHeader{ReplyToPeerID: &tg.PeerUser{UserID: 1}, QuoteText: "code"}}, shows(`\ncode`)},
		"quoted prompt":  {tg.Message{ReplyTo: &tg.MessageReplyHeader{ReplyToMsgID: 10, QuoteText: "code"}}, shows("")},
	} {
		t.Run(name, func(t *testing.T) {
			m := c.content
			m.ID, m.PeerID, m.Message = 11, &tg.PeerUser{UserID: agentID}, "text 11"
			equal(t, "outcome", s.drive(t.Context(), &world{messages: []tg.MessageClass{ours(10), &m}}, historyOf("70", "10")), c.want)
		})
	}
}
