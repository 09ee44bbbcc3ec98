package main

import (
	"navismoke/internal/config"
	"navismoke/internal/conversation"
	"navismoke/internal/slackchat"
)

// people has the Slack client of each name in slack.users, and the test user's under the empty name.
type people map[string]*slackchat.Client

func newPeople(cfg config.Config, secrets config.Secrets) people {
	all := people{"": slackchat.New(cfg.Slack.APIURL, secrets.UserToken)}
	for name, token := range secrets.People {
		all[name] = slackchat.New(cfg.Slack.APIURL, token)
	}
	return all
}

// chats has the bot read the test channel, and each person their own DM.
func (p people) chats(bot *slackchat.Client, apiURL, testChannel string) conversation.Chats {
	return func(channel, person string) conversation.Chat {
		writer := p[person]
		if writer == nil { // the settings lost the person in a restart, and Slack will say that there is no token
			writer = slackchat.New(apiURL, "")
		}
		if channel == testChannel {
			return slackchat.Conversation{ID: channel, Writer: writer, Reader: bot}
		}
		return slackchat.Conversation{ID: channel, Writer: writer, Reader: writer}
	}
}

func (p people) close() {
	for _, client := range p {
		client.Close()
	}
}
