package main

import (
	"context"
	"math/rand/v2"
	"strconv"
	"unicode/utf8"

	"github.com/gotd/td/telegram/message/unpack"
	"github.com/gotd/td/tg"
)

const maxMessageChars = 4096

// send posts body once, as plain text, and returns the message's id.
func (c chat) send(ctx context.Context, body string) (string, error) {
	req := &tg.MessagesSendMessageRequest{Peer: c.peer, Message: body, RandomID: rand.Int64(), NoWebpage: true}
	if c.group {
		text, entity := mention(c.agent)
		req.Message = text + " " + body
		req.Entities = []tg.MessageEntityClass{entity}
	}
	if utf8.RuneCountInString(req.Message) > maxMessageChars {
		return "", errBody
	}
	id, err := unpack.MessageID(c.api.MessagesSendMessage(ctx, req))
	return strconv.Itoa(id), err
}

// mention addresses the agent at the start of a message. The text is ASCII, so
// its length is also its length in the UTF-16 units that entities count.
func mention(agent *tg.User) (string, tg.MessageEntityClass) {
	if name := username(agent); name != "" {
		return "@" + name, &tg.MessageEntityMention{Length: 1 + len(name)}
	}
	const label = "Agent"
	return label, &tg.InputMessageEntityMentionName{Length: len(label), UserID: agent.AsInput()}
}

// username allows for a user with several names, whose Username is empty.
func username(u *tg.User) string {
	for _, name := range u.Usernames {
		if name.Active {
			return name.Username
		}
	}
	return u.Username
}
