package slacksim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"navismoke/internal/sandbox/slacksim"
)

func TestStartNeedsLoopback(t *testing.T) {
	if _, err := slacksim.Start(slacksim.Options{Addr: ":0"}); err == nil || !strings.Contains(err.Error(), "loopback") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestCloseEndsWait(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	w.Close()
	if err := w.Wait(t.Context(), func() bool { return false }); !errors.Is(err, slacksim.ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
}

func TestIdentities(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	bot, err := w.bot.AuthTest()
	ok(t, err)
	user, err := w.user.AuthTest()
	ok(t, err)
	equal(t, "who", []string{bot.UserID, user.UserID, user.BotID}, []string{w.probe.BotUserID, w.dana, ""})
	equal(t, "url", bot.URL+"api/", w.URL())
	equal(t, "scopes", user.Header.Get("X-OAuth-Scopes"), "chat:write")

	m := w.Thread(w.channel, w.say(w.user, "a < b &amp; <@U1>"))[0]
	equal(t, "post", []string{m.User, m.AppID, m.Text}, []string{w.dana, w.probe.AppID, "a &lt; b &amp; <@U1>"})
	if m.BotID == "" || m.BotID == bot.BotID {
		t.Errorf("a user-token post has bot_id %q, want one other than the bot's", m.BotID)
	}
	last := w.Calls()[2]
	equal(t, "call", []string{last.Method, last.AppID, string(last.Token)}, []string{"chat.postMessage", w.probe.AppID, "xoxp"})
	equal(t, "count", w.CallCount(w.probe.AppID, "auth.test"), 2)
}

func TestRefusals(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	bot, lab := w.probe.BotToken, w.channel
	outside, secret := w.AddChannel("outside"), w.AddPrivateChannel("secret")
	private, old := w.AddPrivateChannel("private", w.probe.BotUserID), w.AddChannel("old", w.probe.BotUserID)
	w.Archive(old)
	hers, ours := w.Post(w.dana, lab, "", "hers"), w.say(w.bot, "ours")
	w.React(w.probe.BotUserID, lab, hers, "eyes")
	section := func(n int) string {
		return `{"type":"section","text":{"type":"mrkdwn","text":"` + strings.Repeat("x", n) + `"}}`
	}
	for _, c := range []struct {
		want, token, method string
		args                []string
	}{
		{"not_authed", "", "auth.test", nil},
		{"invalid_auth", "wrong", "auth.test", nil},
		{"unknown_method", bot, "chat.shout", nil},
		{"not_authed", w.probe.AppToken, "apps.connections.open", nil},
		{"not_allowed_token_type", w.probe.AppToken, "chat.postMessage", nil},
		{"not_in_channel", bot, "chat.postMessage", []string{"channel", outside, "text", "x"}},
		{"not_in_channel", bot, "conversations.history", []string{"channel", outside}},
		{"channel_not_found", bot, "conversations.info", []string{"channel", secret}},
		{"missing_scope", bot, "conversations.history", []string{"channel", private}},
		{"is_archived", bot, "chat.postMessage", []string{"channel", old, "text", "x"}},
		{"no_text", bot, "chat.postMessage", []string{"channel", lab}},
		{"markdown_text_conflict", bot, "chat.postMessage", []string{"channel", lab, "text", "x", "markdown_text", "y"}},
		{"invalid_blocks", bot, "chat.postMessage", []string{"channel", lab, "blocks", "[" + section(3001) + "]"}},
		{"invalid_blocks", bot, "chat.postMessage", []string{"channel", lab, "blocks", "[" + strings.Repeat(section(1)+",", 50) + section(1) + "]"}},
		{"msg_blocks_too_long", bot, "chat.postMessage", []string{"channel", lab, "blocks", "[" + strings.Repeat(section(3000)+",", 3) + section(3000) + "]"}},
		{"msg_too_long", bot, "chat.update", []string{"channel", lab, "ts", ours, "text", strings.Repeat("x", 4001)}},
		{"cant_update_message", bot, "chat.update", []string{"channel", lab, "ts", hers, "text", "x"}},
		{"message_not_found", bot, "chat.update", []string{"channel", lab, "ts", "1.2", "text", "x"}},
		{"user_not_in_channel", bot, "chat.postEphemeral", []string{"channel", lab, "user", w.AddUser("lee"), "text", "x"}},
		{"missing_recipient_user_id", bot, "chat.startStream", []string{"channel", lab, "thread_ts", hers}},
		{"message_not_in_streaming_state", bot, "chat.appendStream", []string{"channel", lab, "ts", ours}},
		{"thread_not_found", bot, "conversations.replies", []string{"channel", lab, "ts", "1.2"}},
		{"invalid_cursor", bot, "conversations.history", []string{"channel", lab, "cursor", "?"}},
		{"invalid_ts_oldest", bot, "conversations.history", []string{"channel", lab, "oldest", "noon"}},
		{"already_reacted", bot, "reactions.add", []string{"channel", lab, "timestamp", hers, "name", "eyes"}},
		{"no_reaction", bot, "reactions.remove", []string{"channel", lab, "timestamp", ours, "name", "eyes"}},
		{"user_not_found", bot, "users.info", []string{"user", "U0"}},
		{"invalid_arguments", bot, "files.getUploadURLExternal", []string{"filename", "a", "length", "0"}},
	} {
		equal(t, c.method, w.form(c.token, c.method, c.args...).Error, c.want)
	}
	equal(t, "scope", w.form(w.probe.UserToken, "users.list"), answer{Error: "missing_scope", Needed: "users:read", Provided: "chat:write"})
	w.Leave(lab, w.dana)
	equal(t, "after leaving", w.form(w.probe.UserToken, "chat.postMessage", "channel", lab, "text", "x").Error, "not_in_channel")
	equal(t, "channel", w.texts(), []string{"hers", "ours"})
}

func TestJSONBody(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	body := `{"channel":"` + w.channel + `","text":"hi","blocks":[{"type":"divider"}]}`
	equal(t, "answer", w.request("chat.postMessage", w.probe.BotToken, "application/json", body), answer{OK: true})
	equal(t, "blocks", string(w.Messages(w.channel)[0].Blocks), `[{"type":"divider"}]`)
	equal(t, "cut short", w.request("chat.postMessage", w.probe.BotToken, "application/json", body[:9]).Error, "invalid_json")
}

func TestLongPostIsSplit(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	full, line := strings.Repeat("é", 4000), strings.Repeat("a", 3000)+"\n"
	w.say(w.bot, full)
	w.say(w.bot, line+full+"z")
	equal(t, "parts", w.texts(), []string{full, line, full, "z"})
}

func TestDirectMessage(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	dm, ts, err := w.bot.PostMessage(w.dana, text("one"))
	ok(t, err)
	equal(t, "id", dm, w.DM(w.dana, w.probe.BotUserID))
	equal(t, "update by user id", w.form(w.probe.BotToken, "chat.update", "channel", w.dana, "ts", ts, "text", "x").Error, "channel_not_found")
	_, _, _, err = w.bot.UpdateMessage(dm, ts, text("two"))
	ok(t, err)
	m := w.Messages(dm)[0]
	equal(t, "edited", fmt.Sprint(m.Text, " ", m.Edits), "two 1")
}

func TestPaging(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	ts := map[string]string{}
	for _, name := range strings.Fields("a b c d e") {
		ts[name] = w.Post(w.dana, w.channel, "", name)
	}
	for _, name := range strings.Fields("1 2 3") {
		ts[name] = w.Post(w.dana, w.channel, ts["a"], name)
	}
	history := func(p slack.GetConversationHistoryParameters) (pages string) {
		for p.ChannelID = w.channel; ; {
			page, err := w.bot.GetConversationHistory(&p)
			ok(t, err)
			pages += joined(page.Messages)
			if p.Cursor = page.ResponseMetaData.NextCursor; p.Cursor == "" {
				return pages
			}
		}
	}
	replies := func(p slack.GetConversationRepliesParameters) (pages string) {
		for p.ChannelID, p.Timestamp = w.channel, ts["a"]; ; {
			page, _, cursor, err := w.bot.GetConversationReplies(&p)
			ok(t, err)
			pages += joined(page)
			if p.Cursor = cursor; cursor == "" {
				return pages
			}
		}
	}
	equal(t, "history", history(slack.GetConversationHistoryParameters{Limit: 2, Oldest: "0"}), "ed|cb|a|")
	equal(t, "exclusive", history(slack.GetConversationHistoryParameters{Oldest: ts["b"], Latest: ts["d"]}), "c|")
	equal(t, "inclusive", history(slack.GetConversationHistoryParameters{Oldest: ts["b"], Latest: ts["d"], Inclusive: true, Limit: 2}), "dc|b|")
	equal(t, "short ts", history(slack.GetConversationHistoryParameters{Oldest: "99.5"}), "edcba|")
	equal(t, "replies", replies(slack.GetConversationRepliesParameters{}), "a123|")
	equal(t, "later replies", replies(slack.GetConversationRepliesParameters{Oldest: ts["2"]}), "a3|")
	w.FailCalls(w.probe.AppID, "conversations.replies", 0, slacksim.CallFault{PageSize: 1})
	equal(t, "short pages", replies(slack.GetConversationRepliesParameters{Limit: 200}), "a1|a2|a3|")
}

func joined(page []slack.Message) (texts string) {
	for _, m := range page {
		texts += m.Text
	}
	return texts + "|"
}

func TestDirectory(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	users, err := w.bot.GetUsers(slack.GetUsersOptionLimit(2))
	ok(t, err)
	var got []string
	for _, u := range users {
		got = append(got, fmt.Sprint(u.Name, " ", u.IsBot))
	}
	equal(t, "users", got, []string{"dana false", "probe true", "navi true"})
	agent, err := w.bot.GetUserInfo(w.agent.BotUserID)
	ok(t, err)
	equal(t, "app", agent.Profile.ApiAppID, w.agent.AppID)
	members, _, err := w.bot.GetUsersInConversation(&slack.GetUsersInConversationParameters{ChannelID: w.channel})
	ok(t, err)
	equal(t, "members", members, []string{w.dana, w.probe.BotUserID, w.agent.BotUserID})
	info, err := w.bot.GetConversationInfo(&slack.GetConversationInfoInput{ChannelID: w.AddChannel("other")})
	ok(t, err)
	equal(t, "info", fmt.Sprint(info.Name, " ", info.IsMember), "other false")
}

func TestUpload(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	root := w.say(w.bot, "report")
	_, err := w.bot.UploadFile(slack.UploadFileParameters{
		Filename: "run.html", Reader: strings.NewReader("<p>"), FileSize: 3, Channel: w.channel, ThreadTimestamp: root,
	})
	ok(t, err)
	f := w.Files()[0]
	equal(t, "file", []string{f.Name, string(f.Content), f.ThreadTS}, []string{"run.html", "<p>", root})
	equal(t, "share", w.Thread(w.channel, root)[1].Files, w.Files())
}

// The time of a call must not depend on the size of the channel.
func BenchmarkReadThread(b *testing.B) {
	for _, size := range []int{100, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s, err := slacksim.Start(slacksim.Options{})
			ok(b, err)
			defer s.Close()
			in := s.Install(slacksim.App{Name: "probe", BotScopes: []string{"channels:history"}})
			p := slack.GetConversationRepliesParameters{ChannelID: s.AddChannel("lab", in.BotUserID)}
			for range size {
				p.Timestamp = s.Post(in.BotUserID, p.ChannelID, "", "hello")
			}
			api := slack.New(in.BotToken, slack.OptionAPIURL(s.URL()))
			for b.Loop() {
				_, _, _, err := api.GetConversationReplies(&p)
				ok(b, err)
			}
		})
	}
}
