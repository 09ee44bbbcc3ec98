package main

import (
	"context"
	"slices"
	"strconv"

	"github.com/gotd/td/tg"
)

const maxPages = 100

type reply struct {
	ID   string `json:"id"`
	Body string `json:"body"`
}

// history returns the agent's messages that belong to the request, oldest
// first: all that come before our next message, whatever they reply to, and
// later ones that reply to the request or to one of these.
func (c chat) history(ctx context.Context, reference int) ([]reply, error) {
	messages, err := c.after(ctx, reference)
	if err != nil {
		return nil, err
	}
	replies := []reply{}
	belongs, latest := map[int]bool{reference: true}, true
	for _, m := range messages {
		if m.Out {
			latest = false
		} else if c.fromAgent(m) && (latest || belongs[parent(m)]) {
			body, err := readBody(m)
			if err != nil {
				return nil, err
			}
			belongs[m.ID] = true
			replies = append(replies, reply{ID: strconv.Itoa(m.ID), Body: body})
		}
	}
	return replies, nil
}

// after returns every message newer than the reference, oldest first. Pages
// run backwards and may be short, so only meeting the reference itself proves
// that the read is complete.
func (c chat) after(ctx context.Context, reference int) ([]*tg.Message, error) {
	var messages []*tg.Message
	req := &tg.MessagesGetHistoryRequest{Peer: c.peer, MinID: reference - 1, Limit: pageSize}
	for range maxPages {
		result, err := c.api.MessagesGetHistory(ctx, req)
		if err != nil {
			return nil, err
		}
		page, ok := result.AsModified()
		if !ok || len(page.GetMessages()) == 0 {
			return nil, errIncomplete
		}
		for _, item := range page.GetMessages() {
			id := item.GetID()
			if id < reference || (req.OffsetID != 0 && id >= req.OffsetID) {
				return nil, errIncomplete
			}
			req.OffsetID = id
			m, isMessage := item.(*tg.Message)
			switch {
			case id == reference && isMessage && m.Out:
				slices.Reverse(messages)
				return messages, nil
			case id == reference:
				return nil, errNotOurs
			case isMessage:
				messages = append(messages, m)
			}
		}
	}
	return nil, errTooLong
}

// fromAgent reports who wrote an incoming message. Direct chats omit the sender.
func (c chat) fromAgent(m *tg.Message) bool {
	from, ok := m.FromID.(*tg.PeerUser)
	return !c.group || (ok && from.UserID == c.agent.ID)
}

// noParent stands for the message that an unthreaded message replies to.
const noParent = 0

// parent is the message in this chat that m replies to. A quote from another
// chat has none: its id is from a different sequence.
func parent(m *tg.Message) int {
	header, ok := m.ReplyTo.(*tg.MessageReplyHeader)
	if !ok || (header.ReplyToPeerID != nil && header.ReplyToPeerID.String() != m.PeerID.String()) {
		return noParent
	}
	return header.ReplyToMsgID
}
