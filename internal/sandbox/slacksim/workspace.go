package slacksim

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
)

// App is what a manifest says about an app.
type App struct {
	Name       string
	Installer  string // the user whom the user token acts as
	BotScopes  []string
	UserScopes []string
	Events     []string // such as message.channels; message and reaction events also need their scope
	UserEvents []string // the same, for the conversations of those who gave a user token; they need the user scope
	Commands   []string // with the slash; they need the commands scope
	EventsURL  string   // if set, events are posted there and not sent to sockets; see CheckEventsURL
}

// Installation is what installing an App yields.
type Installation struct {
	AppID     string
	BotUserID string
	BotID     string // on the posts of the bot token
	BotToken  string
	UserToken string // empty unless the App has an Installer and UserScopes
	AppToken  string
	// SigningSecret signs what is posted to the App's EventsURL.
	SigningSecret string
}

// TokenKind is a token's prefix.
type TokenKind string

// The kinds of token.
const (
	BotToken  TokenKind = "xoxb"
	UserToken TokenKind = "xoxp"
	AppToken  TokenKind = "xapp"
)

type user struct {
	id, name string
	app      *app // nil for a person
}

type app struct {
	App
	id           string
	bot          *token
	authorizers  []string   // the people who have given it a user token
	secret       string     // signs HTTP events
	verifying    sync.Mutex // guards verified, in place of Server.mu
	verified     bool       // EventsURL has answered its challenge
	sockets      []*socket
	turn         int                  // picks the socket for the next payload
	awaited      map[string]*delivery // by envelope id
	unacked      int
	wholeStreams bool
	faults
}

type token struct {
	kind    TokenKind
	app     *app
	user    string
	botID   string // stamped on posts; a user token has one of its own
	scopes  []string
	revoked bool
}

// A channelKind holds the two names that Slack has for a kind of conversation.
type channelKind struct {
	eventType string // the channel_type of its events
	family    string // the stem of its scopes and subscriptions
}

type channel struct {
	id, name string
	channelKind
	archived bool
	members  map[string]bool
	byTS     map[string]*message
	roots    []*message // oldest first
	timeline []*message // the roots, and the replies that were also sent to the channel
}

func (c *channel) public() bool { return c.eventType == "channel" }
func (c *channel) direct() bool { return c.eventType == "im" }

// AddUser adds a person and returns their id.
func (s *Server) AddUser(name string) string {
	defer s.write()()
	return s.addUser(name, nil)
}

func (s *Server) addUser(name string, a *app) string {
	id := s.newID("U")
	s.users[id] = &user{id: id, name: name, app: a}
	s.userIDs = append(s.userIDs, id)
	return id
}

// AddChannel adds a public channel and returns its id.
func (s *Server) AddChannel(name string, members ...string) string {
	defer s.write()()
	return s.addChannel("C", name, channelKind{"channel", "channels"}, members).id
}

// AddPrivateChannel adds a private channel and returns its id, which looks like a public one's.
func (s *Server) AddPrivateChannel(name string, members ...string) string {
	defer s.write()()
	return s.addChannel("C", name, channelKind{"group", "groups"}, members).id
}

// DM returns the id of the direct conversation between two users.
func (s *Server) DM(a, b string) string {
	defer s.read()() // nobody waits for an empty conversation, and a condition of Wait may call this
	return s.dm(a, b).id
}

func (s *Server) dm(a, b string) *channel {
	pair := [2]string{min(a, b), max(a, b)}
	if s.dms[pair] == nil {
		name := must(s.users, pair[0]).name + ", " + must(s.users, pair[1]).name
		s.dms[pair] = s.addChannel("D", name, channelKind{"im", "im"}, pair[:])
	}
	return s.dms[pair]
}

func (s *Server) addChannel(prefix, name string, kind channelKind, members []string) *channel {
	c := &channel{id: s.newID(prefix), name: name, channelKind: kind, members: map[string]bool{}, byTS: map[string]*message{}}
	for _, id := range members {
		c.members[must(s.users, id).id] = true
	}
	s.channels[c.id] = c
	return c
}

// Join makes a person or a bot user a member of a channel.
func (s *Server) Join(channel, user string) {
	defer s.write()()
	must(s.channels, channel).members[must(s.users, user).id] = true
}

// Leave undoes Join.
func (s *Server) Leave(channel, user string) {
	defer s.write()()
	delete(must(s.channels, channel).members, user)
}

// Archive makes a channel refuse posts.
func (s *Server) Archive(channel string) {
	defer s.write()()
	must(s.channels, channel).archived = true
}

// Install adds an app. Its bot user starts in no channel.
func (s *Server) Install(manifest App) Installation {
	defer s.write()()
	a := &app{App: manifest, id: s.newID("A"), secret: rand.Text(), awaited: map[string]*delivery{}}
	a.bot = &token{kind: BotToken, app: a, user: s.addUser(a.Name, a), botID: s.newID("B"), scopes: a.BotScopes}
	s.apps = append(s.apps, a)
	in := Installation{
		AppID: a.id, BotUserID: a.bot.user, BotID: a.bot.botID, BotToken: s.issue(a.bot), SigningSecret: a.secret,
		AppToken: s.issue(&token{kind: AppToken, app: a, scopes: []string{"connections:write"}}),
	}
	if a.Installer != "" && len(a.UserScopes) > 0 {
		in.UserToken = s.authorizeUser(a, a.Installer)
	}
	return in
}

// Authorize has another person grant an app its UserScopes, and returns their user token.
func (s *Server) Authorize(appID, user string) string {
	defer s.write()()
	return s.authorizeUser(s.app(appID), user)
}

func (s *Server) authorizeUser(a *app, user string) string {
	a.authorizers = append(a.authorizers, must(s.users, user).id)
	return s.issue(&token{kind: UserToken, app: a, user: user, botID: s.newID("B"), scopes: a.UserScopes})
}

func (s *Server) issue(t *token) string {
	secret := s.newID(string(t.kind) + "-sandbox-")
	s.tokens[secret] = t
	return secret
}

func (s *Server) app(id string) *app {
	i := slices.IndexFunc(s.apps, func(a *app) bool { return a.id == id })
	if i < 0 {
		panic(fmt.Sprintf("slacksim: unknown app %q", id))
	}
	return s.apps[i]
}

func (t *token) has(scope string) bool { return slices.Contains(t.scopes, scope) }
