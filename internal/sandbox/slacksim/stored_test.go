package slacksim_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"navismoke/internal/sandbox/slacksim"
)

// install adds an app with these scopes to the channel.
func (w *workspace) install(scopes string) (slacksim.Installation, *slack.Client) {
	in := w.Install(slacksim.App{Name: "other", BotScopes: strings.Fields(scopes)})
	w.Join(w.channel, in.BotUserID)
	return in, w.client(in.BotToken)
}

// read returns a thread as slack-go decodes it.
func (w *workspace) read(ts string) []slack.Message {
	w.t.Helper()
	thread, _, _, err := w.bot.GetConversationReplies(&slack.GetConversationRepliesParameters{ChannelID: w.channel, Timestamp: ts})
	ok(w.t, err)
	return thread
}

func TestEmojiInText(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	for sent, want := range map[string]string{
		"❌ no ✅🚫":                  ":x: no :white_check_mark::no_entry_sign:",
		"ℹ️ ↔️ 1️⃣ #️⃣":            ":information_source: :left_right_arrow: :one: :hash:",
		"👍🏽👍 ⚠":                    ":+1::skin-tone-4::+1: :warning:",
		"🤷🏿‍♀️ 🇨🇦":                 ":woman-shrugging::skin-tone-6: :flag-ca:",
		"1 # é → 語 :x:":            "1 # é → 語 :x:",
		"<http://127.0.0.1/❌|❌> ❌": "<http://127.0.0.1/❌|:x:> :x:",
	} {
		ts := w.say(w.replier, sent)
		equal(t, "posted", w.read(ts)[0].Text, want)
		_, _, _, err := w.replier.UpdateMessage(w.channel, ts, text(sent+"!"))
		ok(t, err)
		equal(t, "edited", w.read(ts)[0].Text, want+"!")
	}
}

func TestABareNameNotifiesOnlyWhereSlackLinksIt(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	const sent, linked = "@here, kim@channel.example `@here` *@channel*", "<!here>, kim@channel.example `@here` *<!channel>*"
	post := func(options ...slack.MsgOption) slack.Message {
		_, ts, err := w.replier.PostMessage(w.channel, options...)
		ok(t, err)
		return w.read(ts)[0]
	}
	inBlock := func(verbatim bool) string {
		section := slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, sent, false, verbatim), nil, nil)
		return post(slack.MsgOptionBlocks(section)).Blocks.BlockSet[0].(*slack.SectionBlock).Text.Text
	}
	equal(t, "text", post(text(sent)).Text, sent)
	equal(t, "link_names", post(text(sent), slack.MsgOptionLinkNames(true)).Text, linked)
	equal(t, "a block", inBlock(false), linked)
	equal(t, "a verbatim block", inBlock(true), sent)
}

func TestEmojiInRichText(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	root := w.Post(w.dana, w.channel, "", "hi")
	w.EndStream(w.channel, w.startStream(root, "**a 👍🏽** at 10:30:x: `❌`"), "completed")
	reply := w.read(root)[1]
	equal(t, "text", reply.Text, "*a :+1::skin-tone-4:* at 10:30:x: `:x:`")
	var got []string
	for _, element := range reply.Blocks.BlockSet[0].(*slack.RichTextBlock).Elements[0].(*slack.RichTextSection).Elements {
		switch e := element.(type) {
		case *slack.RichTextSectionTextElement:
			got = append(got, e.Text)
		case *slack.RichTextSectionEmojiElement:
			got = append(got, e.Name+"="+e.Unicode+strings.Repeat("*", e.SkinTone))
		}
	}
	equal(t, "elements", got, []string{"a ", "+1=1f44d-1f3fd****", " at 10:30", "x=274c", " ", "❌"})
}

func TestPreviews(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	const url = "http://127.0.0.1/page"
	ts := w.say(w.replier, "<"+url+">")
	l := w.listen(w.probe)
	for _, kind := range []slacksim.PreviewKind{slacksim.PagePreview, slacksim.AppPreview, slacksim.MessagePreview} {
		w.Unfurl(w.channel, ts, slacksim.Preview{Kind: kind, URL: url, Title: "Sums", Text: "391", Button: "Approve"})
		e := l.take()
		equal(t, "event", []string{e.Subtype, e.Message.TS, string(e.Message.Edited)}, []string{"message_changed", ts, ""})
	}
	type marks struct {
		From    string `json:"from_url"`
		App     bool   `json:"is_app_unfurl"`
		Message bool   `json:"is_msg_unfurl"`
	}
	var got []marks
	ok(t, json.Unmarshal(w.Thread(w.channel, ts)[0].Attachments, &got))
	equal(t, "marks", got, []marks{{From: url}, {App: true}, {From: url, Message: true}})
	read := w.read(ts)[0].Attachments
	equal(t, "the page", []string{read[0].OriginalURL, read[0].Text}, []string{url, "391"})
	equal(t, "the app's blocks", len(read[1].Blocks.BlockSet), 2)
}

func TestCustomName(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	in, api := w.install("chat:write chat:write.customize users.profile:read")
	author := func(ts string) []string {
		m := w.read(ts)[0]
		return []string{m.SubType, m.User, m.Username, m.BotID}
	}
	equal(t, "a name", author(w.say(api, "hi", slack.MsgOptionUsername("Jira"))), []string{"bot_message", "", "Jira", in.BotID})
	equal(t, "an icon", author(w.say(api, "hi", slack.MsgOptionIconEmoji(":x:"))), []string{"bot_message", "", "other", in.BotID})
	equal(t, "no scope", author(w.say(w.replier, "hi", slack.MsgOptionUsername("Jira"))), []string{"", w.agent.BotUserID, "", w.agent.BotID})

	user, err := w.bot.GetUserInfo(in.BotUserID)
	ok(t, err)
	profile, err := api.GetUserProfile(&slack.GetUserProfileParameters{UserID: in.BotUserID})
	ok(t, err)
	bot, err := w.bot.GetBotInfo(slack.GetBotInfoParameters{Bot: in.BotID})
	ok(t, err)
	equal(t, "ids", []string{user.Profile.BotID, profile.BotID, bot.UserID}, []string{in.BotID, in.BotID, in.BotUserID})
}

func TestReadingFiles(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	const log = "1\n2\n3\n4\n5\nTraceback\n"
	ts := w.PostAsBot(w.agent.AppID, w.channel, slacksim.Message{Files: []slacksim.File{
		{Name: "run 1.log", Content: []byte(log)}, {Name: "chart.png", Content: []byte("\x89PNG\r\n\x1a\n")},
	}})
	files := w.read(ts)[0].Files
	snippet := files[0]
	equal(t, "snippet", []any{snippet.Mode, snippet.Preview, snippet.LinesMore}, []any{"snippet", "1\n2\n3\n4\n5", 1})
	equal(t, "image", []string{files[1].Mode, files[1].Mimetype, files[1].Preview}, []string{"hosted", "image/png", ""})

	download := func(api *slack.Client) string {
		var got bytes.Buffer
		ok(t, api.GetFile(snippet.URLPrivateDownload, &got))
		return got.String()
	}
	in, reader := w.install("files:read")
	equal(t, "download", download(reader), log)
	info, _, _, err := reader.GetFileInfo(snippet.ID, 0, 0)
	ok(t, err)
	equal(t, "files.info", info.URLPrivate, snippet.URLPrivate)

	equal(t, "files.info with no scope", w.form(w.probe.BotToken, "files.info", "file", snippet.ID).Needed, "files:read")
	w.Leave(w.channel, in.BotUserID)
	for who, api := range map[string]*slack.Client{"no scope": w.bot, "no member": reader, "wrong token": w.client("xoxb-wrong")} {
		equal(t, who+" gets the sign-in page", strings.Contains(download(api), "Sign in"), true)
	}
}

func TestBroadcastAndDelete(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	root := w.Post(w.dana, w.channel, "", "question")
	answer := w.say(w.replier, "answer", slack.MsgOptionTS(root), slack.MsgOptionBroadcast())
	w.say(w.replier, "more", slack.MsgOptionTS(root))
	history := func() (subtypes []string) {
		page, err := w.bot.GetConversationHistory(&slack.GetConversationHistoryParameters{ChannelID: w.channel})
		ok(t, err)
		for _, m := range page.Messages {
			subtypes = append(subtypes, m.SubType)
		}
		return subtypes
	}
	equal(t, "history", history(), []string{"thread_broadcast", ""})
	equal(t, "another's message", w.form(w.probe.BotToken, "chat.delete", "channel", w.channel, "ts", answer).Error, "cant_delete_message")

	l := w.listen(w.probe)
	_, _, err := w.replier.DeleteMessage(w.channel, answer)
	ok(t, err)
	e := l.take()
	equal(t, "event", []string{e.Subtype, e.DeletedTS}, []string{"message_deleted", answer})
	equal(t, "reply count", w.read(root)[0].ReplyCount, 1)

	w.Delete(w.channel, root)
	equal(t, "history", history(), []string{"tombstone"})
	equal(t, "texts", w.texts(), []string{"This message was deleted.", "more"})
}

func TestStatus(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	root := w.Post(w.dana, w.channel, "", "question")
	status := func() []string {
		line, session := w.Status(w.channel, root)
		return []string{line, session}
	}
	setSession := func(state string) string {
		return w.form(w.agent.BotToken, "agents.sessions.setStatus", "channel_id", w.channel, "thread_ts", root, "status", state).Error
	}
	ok(t, w.replier.SetAssistantThreadsStatus(slack.AssistantThreadsSetStatusParameters{ChannelID: w.channel, ThreadTS: root, Status: "is thinking..."}))
	equal(t, "errors", []string{setSession("processing"), setSession("thinking")}, []string{"", "invalid_arguments"})
	equal(t, "at work", status(), []string{"is thinking...", "processing"})
	_, _, err := w.replier.StopStream(w.channel, w.startStream(root, "answer"))
	ok(t, err)
	equal(t, "after the answer", status(), []string{"", "active"})
}

func TestTaskCardsAndButtonsInAStream(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	root := w.Post(w.dana, w.channel, "", "question")
	_, _, err := w.replier.StopStream(w.channel, w.startStream(root, "Done."),
		slack.MsgOptionChunks(slack.TaskUpdateChunk{Type: "task_update", ID: "1", Title: "Search", Status: "error", Output: "timed out"}),
		slack.MsgOptionBlocks(slack.NewActionBlock("", slack.NewButtonBlockElement("go", "", slack.NewTextBlockObject("plain_text", "Retry", false, false)))))
	ok(t, err)
	reply := w.read(root)[1]
	card := reply.Blocks.BlockSet[0].(*slack.TaskCardBlock)
	equal(t, "card", []any{card.Title, string(card.Status), card.Output != nil}, []any{"Search", "error", true})
	equal(t, "text", reply.Text, "Done., with interactive elements")
}
