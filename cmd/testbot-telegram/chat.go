package main

import (
	"context"

	"github.com/gotd/td/telegram/message/peer"
	"github.com/gotd/td/telegram/query/dialogs"
	"github.com/gotd/td/tg"
)

// pageSize is the most that Telegram returns in one page.
const pageSize = 100

// A chat is a direct chat with the agent, or a group in which to address it.
type chat struct {
	api   *tg.Client
	peer  tg.InputPeerClass
	agent *tg.User
	group bool
}

func findChat(ctx context.Context, api *tg.Client, destination, agent address) (chat, error) {
	d := directory{
		api:     api,
		dialogs: dialogs.NewQueryBuilder(api).GetDialogs().BatchSize(pageSize).Iter(),
		known:   map[address]entry{},
	}
	who, err := d.find(ctx, agent)
	if err != nil {
		return chat{}, err
	}
	if who.user == nil {
		return chat{}, errAgent
	}
	where, err := d.find(ctx, destination)
	if err != nil {
		return chat{}, err
	}
	if where.user == nil {
		p, err := groupPeer(where.group)
		return chat{api: api, peer: p, agent: who.user, group: true}, err
	}
	if where.user.ID != who.user.ID {
		return chat{}, errNotAgent
	}
	return chat{api: api, peer: who.user.AsInputPeer(), agent: who.user}, nil
}

// groupPeer refuses a group where the agent would seem silent whatever it did.
func groupPeer(group tg.ChatClass) (tg.InputPeerClass, error) {
	switch g := group.(type) {
	case *tg.Chat:
		if g.Deactivated {
			return nil, errUpgraded
		}
		if !g.Left {
			return &tg.InputPeerChat{ChatID: g.ID}, nil
		}
	case *tg.Channel:
		if !g.Broadcast && !g.Left {
			return g.AsInputPeer(), nil
		}
	}
	return nil, errNotGroup
}

// An entry is a user or a group, with the access hash that addressing it takes.
type entry struct {
	user  *tg.User
	group tg.ChatClass
}

// A directory looks up addresses, asking Telegram nothing twice.
type directory struct {
	api     *tg.Client
	dialogs *dialogs.Iterator
	known   map[address]entry
}

func (d directory) find(ctx context.Context, a address) (entry, error) {
	for {
		if e, ok := d.known[a]; ok {
			return e, nil
		}
		if a.username != "" {
			found, err := d.api.ContactsResolveUsername(ctx, &tg.ContactsResolveUsernameRequest{Username: a.username})
			if err != nil {
				return entry{}, err
			}
			_, d.known[a] = describe(found.Peer, peer.EntitiesFromResult(found))
			continue
		}
		if !d.dialogs.Next(ctx) {
			break
		}
		next := d.dialogs.Value()
		if dialog, ok := next.Dialog.(*tg.Dialog); ok {
			at, e := describe(dialog.Peer, next.Entities)
			d.known[at] = e
		}
	}
	if err := d.dialogs.Err(); err != nil {
		return entry{}, err
	}
	return entry{}, errUnknownPeer
}

// describe gives p's numeric address and its entry, which is empty for a group
// that is closed to the account.
func describe(p tg.PeerClass, entities peer.Entities) (a address, e entry) {
	switch p := p.(type) {
	case *tg.PeerUser:
		a.id.User(p.UserID)
		e.user, _ = entities.User(p.UserID)
	case *tg.PeerChat:
		a.id.Chat(p.ChatID)
		if g, ok := entities.Chat(p.ChatID); ok {
			e.group = g
		}
	case *tg.PeerChannel:
		a.id.Channel(p.ChannelID)
		if g, ok := entities.Channel(p.ChannelID); ok {
			e.group = g
		}
	}
	return a, e
}
