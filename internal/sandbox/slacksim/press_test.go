package slacksim_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"navismoke/internal/sandbox/slacksim"
)

func plan() slack.MsgOption {
	button := func(id, label string) slack.BlockElement {
		return slack.NewButtonBlockElement(id, "SBX-1", slack.NewTextBlockObject(slack.PlainTextType, label, false, false))
	}
	return slack.MsgOptionBlocks(slack.NewActionBlock("plan", button("yes", "Approve"), button("no", "Reject")))
}

// screen is the answer of sandbox.press or sandbox.ephemerals.
type screen struct {
	Error        string
	ActionTS     string `json:"action_ts"`
	Acknowledged bool
	Messages     []slack.Msg
}

func (w *workspace) onScreen(token, method, query string) (s screen) {
	_, body := fetch(w.t, http.MethodGet, w.URL()+method+"?token="+token+"&channel="+w.channel+"&"+query, "")
	ok(w.t, json.Unmarshal([]byte(body), &s))
	return s
}

// press presses as the token's person, and acknowledges as the app.
func (l *listener) press(w *workspace, token, query string) (slack.InteractionCallback, screen) {
	l.t.Helper()
	answer := make(chan screen)
	go func() { answer <- w.onScreen(token, "sandbox.press", query) }()
	e := l.next(socketmode.EventTypeInteractive)
	ok(l.t, l.Ack(*e.Request))
	callback, _ := e.Data.(slack.InteractionCallback)
	return callback, <-answer
}

func respond(t *testing.T, to slack.InteractionCallback, body string) {
	t.Helper()
	status, answer := fetch(t, http.MethodPost, to.ResponseURL, body)
	equal(t, answer, status, http.StatusOK)
}

func TestPressOverTheSocket(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	lee := w.AddUser("lee")
	w.Join(w.channel, lee)
	leeToken, agent := w.Authorize(w.probe.AppID, lee), w.listen(w.agent)
	root := w.Post(w.dana, w.channel, "", "delete it")
	ts := w.say(w.replier, "Sure?", plan(), slack.MsgOptionTS(root))

	got, first := agent.press(w, leeToken, "key=1&button=Approve&ts="+ts)
	action := got.ActionCallback.BlockActions[0]
	equal(t, "the press",
		[]string{string(got.Type), got.User.ID, got.Channel.ID, got.Container.ThreadTs, got.Message.Timestamp, action.BlockID, action.ActionID, action.Value},
		[]string{"block_actions", lee, w.channel, root, ts, "plan", "yes", "SBX-1"})
	equal(t, "the answer", first, screen{ActionTS: action.ActionTs, Acknowledged: true})
	equal(t, "the same key", w.onScreen(leeToken, "sandbox.press", "key=1&button=Approve&ts="+ts), first)

	respond(t, got, `{"text":"Not yours","replace_original":false,"thread_ts":"`+root+`"}`)
	shown := w.onScreen(leeToken, "sandbox.ephemerals", "oldest="+first.ActionTS).Messages
	equal(t, "what lee sees", []string{shown[0].Text, shown[0].ThreadTimestamp}, []string{"Not yours", root})
	equal(t, "what dana sees", len(w.onScreen(w.probe.UserToken, "sandbox.ephemerals", "").Messages), 0)

	got, _ = agent.press(w, w.probe.UserToken, "button=yes&ts="+ts)
	equal(t, "the next to press", got.User.ID, w.dana)
	respond(t, got, `{"text":"Approved"}`)
	respond(t, got, `{"text":"Deleted","replace_original":"false","response_type":"in_channel","thread_ts":"`+root+`"}`)
	equal(t, "the thread", w.texts(), []string{"delete it", "Approved", "Deleted"})

	for query, want := range map[string]string{
		"button=yes&ts=" + ts: "button_gone", "button=Maybe&ts=" + ts: "button_not_found", "button=SBX-1&ts=" + ts: "button_ambiguous",
		"button=yes&ts=1.2": "message_not_found",
	} {
		equal(t, query, w.onScreen(leeToken, "sandbox.press", query).Error, want)
	}
	equal(t, "a bot", w.onScreen(w.probe.BotToken, "sandbox.press", "button=yes&ts="+ts).Error, "not_allowed_token_type")

	got, _ = agent.press(w, w.probe.UserToken, "stale=1&button=yes&ts="+ts)
	equal(t, "a double click shows", got.Message.Text, "Sure?")
	respond(t, got, `{"delete_original":true}`)
	equal(t, "the thread", w.texts(), []string{"delete it", "Deleted"})
}

func TestPressOnAnEphemeralMessage(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	agent := w.listen(w.agent)
	ts, err := w.replier.PostEphemeral(w.channel, w.dana, text("Sure?"), plan())
	ok(t, err)
	if err := w.Press(t.Context(), w.AddUser("lee"), w.channel, ts, "yes"); err == nil {
		t.Error("lee pressed a button that only dana was shown")
	}
	got, answer := agent.press(w, w.probe.UserToken, "button=yes&ts="+ts)
	equal(t, "ephemeral, and without its message", got.Container.IsEphemeral && got.Message.Text == "", true)
	respond(t, got, `{"text":"Approved","replace_original":true}`)
	equal(t, "shown since", w.onScreen(w.probe.UserToken, "sandbox.ephemerals", "oldest="+answer.ActionTS).Messages[0].Text, "Approved")
	equal(t, "the channel", len(w.texts()), 0)
}

func TestPressOverHTTP(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	var web slacksim.Installation
	pressed := make(chan string, 1)
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		verifier, _ := slack.NewSecretsVerifier(r.Header, web.SigningSecret)
		r.Body = io.NopCloser(io.TeeReader(r.Body, &verifier))
		var got slack.InteractionCallback
		if json.Unmarshal([]byte(r.FormValue("payload")), &got) == nil && verifier.Ensure() == nil {
			pressed <- got.ActionCallback.BlockActions[0].ActionID
		}
	}))
	defer app.Close()
	web = w.Install(slacksim.App{Name: "web", BotScopes: []string{"chat:write"}, EventsURL: app.URL})
	w.Join(w.channel, web.BotUserID)
	ok(t, w.Press(t.Context(), w.dana, w.channel, w.say(w.client(web.BotToken), "Sure?", plan()), "Reject"))
	equal(t, "signed presses", len(pressed), 1)
	equal(t, "the button", <-pressed, "no")
}

func TestPressThatNobodyAcknowledges(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{AckTimeout: time.Millisecond})
	if err := w.Press(t.Context(), w.dana, w.channel, w.say(w.replier, "Sure?", plan()), "yes"); !errors.Is(err, slacksim.ErrOperationTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestAPersonUploadsAFile(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	sender := w.client(w.Install(slacksim.App{Name: "sender", Installer: w.dana, UserScopes: []string{"files:write", "files:read"}}).UserToken)
	reader := w.Install(slacksim.App{Name: "reader", BotScopes: []string{"files:read"}, Events: []string{"app_mention"}})
	w.Join(w.channel, reader.BotUserID)
	events := w.listen(reader)
	file, err := sender.UploadFileContext(t.Context(), slack.UploadFileParameters{
		Channel: w.channel, Filename: "q3.csv", Content: "a,b", FileSize: 3, InitialComment: "<@" + reader.BotUserID + "> sum it",
	})
	ok(t, err)
	mention := events.take()
	var payload struct{ Event slack.Msg }
	ok(t, json.Unmarshal(mention.request.Payload, &payload))
	var content strings.Builder
	ok(t, w.client(reader.BotToken).GetFile(payload.Event.Files[0].URLPrivate, &content))
	info, _, _, err := sender.GetFileInfo(file.ID, 0, 0)
	ok(t, err)
	equal(t, "the share", []string{mention.User, content.String(), info.Shares.Public[w.channel][0].Ts}, []string{w.dana, "a,b", mention.TS})
}

func TestAnAssistantNamesItsThread(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	helper := w.Install(slacksim.App{Name: "helper", BotScopes: []string{"assistant:write", "chat:write"}})
	dm := w.DM(w.dana, helper.BotUserID)
	root := w.Post(w.dana, dm, "", "hello")
	for _, method := range []string{"assistant.threads.setTitle", "agents.sessions.rename"} {
		equal(t, method, w.form(helper.BotToken, method, "channel_id", dm, "thread_ts", root, "title", method).Error, "")
		equal(t, "the title", w.Title(dm, root), method)
	}
	prompts := slack.AssistantThreadsSetSuggestedPromptsParameters{ChannelID: dm, ThreadTS: root}
	prompts.AddPrompt("Tickets", "Which are open?")
	ok(t, w.client(helper.BotToken).SetAssistantThreadsSuggestedPrompts(prompts))
}
