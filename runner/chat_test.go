package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"navismoke/internal/conversation"
	"navismoke/internal/evidence"
)

const testChannel, testerDM, internID = "C1", "D1", "UINTERN"

// chat is one channel of the world, as one person has it.
type chat struct {
	*world
	channel, user string
}

func (w *world) chats(channel, person string) conversation.Chat {
	if person == "intern" {
		return chat{w, channel, internID}
	}
	return chat{w, channel, testerID}
}

// through returns a runner whose test channel is replaced.
func (w *world) through(wrapped conversation.Chat) Runner {
	r := w.runner()
	r.Chats = func(string, string) conversation.Chat { return wrapped }
	return r
}

func (c chat) Send(_ context.Context, thread evidence.TS, text string) (ts evidence.TS, err error) {
	err = c.attempt(func() { ts = c.deliver(evidence.Message{ThreadTS: thread, Text: text, Source: text}) })
	if err != nil {
		return "", err
	}
	return ts, nil
}

func (c chat) attempt(post func()) error {
	if c.attempts++; c.onSend != nil {
		return c.onSend(c.attempts, post)
	}
	post()
	return nil
}

func (c chat) deliver(m evidence.Message) evidence.TS {
	c.mu.Lock()
	defer c.mu.Unlock()
	m.User = c.user
	m = c.putIn(c.channel, m)
	c.startAgent(strings.TrimPrefix(m.Text, "<@"+naviID+"> "), m)
	return m.TS
}

// startAgent plays the script of that name. The caller holds mu.
func (c chat) startAgent(name string, m evidence.Message) {
	c.sends = append(c.sends, sent{name, time.Since(c.start), m.ThreadTS})
	a := &act{world: c.world, ts: m.TS, thread: cmp.Or(m.ThreadTS, m.TS), channel: c.channel, asked: m}
	script := c.scripts[name]
	if script == nil {
		script = answers(10 * sec)
	}
	c.agents.Go(func() { script(a) })
}

func (c chat) matching(keep func(evidence.Message) bool) (found []evidence.Message, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.chatErr != nil {
		return nil, c.chatErr
	}
	for _, m := range c.messages {
		if m.Reactions = slices.Clone(m.Reactions); c.channelOf[m.TS] == c.channel && keep(m) {
			found = append(found, m)
		}
	}
	return found, nil
}

func (c chat) Thread(_ context.Context, root evidence.TS) ([]evidence.Message, error) {
	c.with(func() { c.reads++ })
	return c.matching(func(m evidence.Message) bool { return m.TS == root || m.ThreadTS == root })
}

func (c chat) History(_ context.Context, after evidence.TS) ([]evidence.Message, error) {
	return c.matching(func(m evidence.Message) bool { return m.ThreadTS == "" && m.TS.After(after) })
}

func (c chat) Newest(ctx context.Context) (evidence.TS, error) {
	all, err := c.History(ctx, "")
	if len(all) == 0 {
		return "", err
	}
	return all[len(all)-1].TS, nil
}

func (c chat) Upload(_ context.Context, name string, content []byte) (id string, err error) {
	c.with(func() { c.uploads = append(c.uploads, name+": "+string(content)); id = fmt.Sprint("F", len(c.uploads)) })
	return id, nil
}

func (c chat) Share(_ context.Context, thread evidence.TS, text string, ids []string) error {
	return c.attempt(func() {
		c.agents.Go(func() {
			time.Sleep(sec / 2)
			c.deliver(evidence.Message{ThreadTS: thread, Text: text, FileIDs: ids})
		})
	})
}

// Press plays the script with the button's name.
func (c chat) Press(_ context.Context, message evidence.TS, button, key string) (evidence.TS, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.presses[key] == "" {
		c.presses[key] = c.now()
		c.startAgent(button, evidence.Message{TS: message, ThreadTS: c.find(message).ThreadTS, User: c.user})
	}
	return c.presses[key], nil
}

func (c chat) Ephemerals(_ context.Context, after evidence.TS) ([]evidence.Message, error) {
	return chat{world: c.world, channel: "shown to " + c.user}.matching(func(m evidence.Message) bool { return m.TS.After(after) })
}

func (c chat) OpenDM(context.Context, string) (string, error) { return "DM of " + c.user, nil }
