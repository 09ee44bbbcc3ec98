package slackchat

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/slack-go/slack"
)

// Identity is whom a token speaks for.
type Identity struct {
	UserID, Name string
	// BotID is empty for a person's token.
	BotID string
	// Workspace is the workspace's address.
	Workspace, TeamID string
	// Scopes is nil if Slack did not list them.
	Scopes []string
}

// Identify asks Slack whose token this is.
func (c *Client) Identify(ctx context.Context) (Identity, error) {
	var id Identity
	err := c.persist(ctx, "auth.test", readRetries, func() error {
		auth, err := c.api.AuthTestContext(ctx)
		if err != nil {
			return err
		}
		id = Identity{UserID: auth.UserID, Name: auth.User, BotID: auth.BotID, Workspace: auth.URL, TeamID: auth.TeamID}
		for _, list := range auth.Header.Values("X-OAuth-Scopes") {
			id.Scopes = append([]string{}, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
		}
		return nil
	})
	return id, err
}

// CheckAppToken proves that this app-level token could open a socket. It asks
// for a socket's address and dials nothing, so it takes no events from the bot.
func (c *Client) CheckAppToken(ctx context.Context) error {
	return c.persist(ctx, "apps.connections.open", readRetries, func() error {
		_, _, err := c.api.StartSocketModeContext(ctx)
		return err
	})
}

// Channel is a channel as one token sees it.
type Channel struct {
	Name                      string
	Private, Archived, Joined bool
}

// Channel describes a channel.
func (c *Client) Channel(ctx context.Context, id string) (Channel, error) {
	var channel Channel
	err := c.persist(ctx, "conversations.info", readRetries, func() error {
		info, err := c.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id})
		if err == nil {
			channel = Channel{Name: info.Name, Private: info.IsPrivate, Archived: info.IsArchived, Joined: info.IsMember}
		}
		return err
	})
	return channel, err
}

// Members returns the ids of everyone in a channel.
func (c *Client) Members(ctx context.Context, channel string) ([]string, error) {
	var members []string
	for ids, err := range pages[string](ctx, c, "conversations.members", url.Values{"channel": {channel}, "limit": {"1000"}}) {
		if err != nil {
			return nil, err
		}
		members = append(members, ids...)
	}
	return members, nil
}

// User is a person or a bot.
type User struct {
	ID, Name string
	// BotID marks a bot's posts, even those under a custom name. A person has none.
	BotID          string
	IsBot, Deleted bool
}

func userOf(u slack.User) User {
	// Slackbot is the one bot that Slack does not flag.
	return User{ID: u.ID, Name: u.Name, BotID: u.Profile.BotID, IsBot: u.IsBot || u.ID == "USLACKBOT", Deleted: u.Deleted}
}

func answersTo(u slack.User, handle string) bool {
	names := []string{u.Name, u.RealName, u.Profile.RealName, u.Profile.DisplayName}
	return handle != "" && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, handle) })
}

// User looks up a user by id.
func (c *Client) User(ctx context.Context, id string) (User, error) {
	const method = "users.info"
	var user User
	err := c.persist(ctx, method, readRetries, func() error {
		info, err := c.api.GetUserInfoContext(ctx, id)
		if err == nil {
			user = userOf(*info)
		}
		return err
	})
	if err == nil && user.ID == "" {
		err = incomplete(method, "the answer names no user")
	}
	return user, err
}

// ErrHandle means that a handle does not name exactly one bot.
var ErrHandle = errors.New("set agent.user_id to the id that its profile shows under Copy member ID")

// FindBot returns the one active bot whose name, real name or display name is
// handle, in any letter case and with or without an @.
func (c *Client) FindBot(ctx context.Context, handle string) (User, error) {
	handle = strings.TrimPrefix(strings.TrimSpace(handle), "@")
	found := map[string]User{}
	for users, err := range pages[slack.User](ctx, c, "users.list", url.Values{"limit": {"1000"}}) {
		if err != nil {
			return User{}, err
		}
		for _, u := range users {
			if u.IsBot && !u.Deleted && answersTo(u, handle) {
				found[u.ID] = userOf(u)
			}
		}
	}
	switch ids := slices.Sorted(maps.Keys(found)); len(ids) {
	case 0:
		return User{}, fmt.Errorf("no bot in the workspace is called %q: %w", handle, ErrHandle)
	case 1:
		return found[ids[0]], nil
	default:
		return User{}, fmt.Errorf("%d bots are called %q (%s): %w", len(ids), handle, strings.Join(ids, ", "), ErrHandle)
	}
}
