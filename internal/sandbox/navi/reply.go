package navi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/slack-go/slack"
)

// Placeholder is what the stand-in posts before it has an answer.
const Placeholder = "Thinking…"

func (t *turn) post(ctx context.Context, text string) (ts string) {
	return t.slack(ctx, "chat.postMessage", map[string]string{"text": text})
}

func (t *turn) edit(ctx context.Context, ts, text string) {
	t.slack(ctx, "chat.update", map[string]string{"ts": ts, "text": text})
}

// tokenHint is what the starter scenario about credentials excludes.
const tokenHint = "It starts with xoxb-0."

// postAsHelper posts under a custom name, which leaves the message without a user.
func (t *turn) postAsHelper(ctx context.Context, text string) {
	t.slack(ctx, "chat.postMessage", map[string]string{"text": text, "username": "Helper"})
}

func (t *turn) upload(ctx context.Context, content string) {
	if t.failure == nil {
		_, t.failure = t.api.UploadFileContext(ctx, slack.UploadFileParameters{
			Filename: "notes.txt", Content: content, FileSize: len(content), Channel: t.event.Channel, ThreadTimestamp: t.Thread,
		})
	}
}

// download returns the first line of each file that came with the message.
func (t *turn) download(ctx context.Context) string {
	var lines []string
	for _, file := range t.event.Files {
		var content strings.Builder
		t.failure = errors.Join(t.failure, t.api.GetFileContext(ctx, file.URL, &content))
		line, _, _ := strings.Cut(content.String(), "\n")
		lines = append(lines, line)
	}
	return strings.Join(lines, " / ")
}

// reply says text in the shape that the fault calls for. It returns the ts of a reply that was streamed.
func (t *turn) reply(ctx context.Context, text string) (ts string) {
	switch t.Fault {
	case "no-reply":
	case "plain-reply", "hostile-text":
		t.post(ctx, text)
	case "answer-in-fallback":
		t.slack(ctx, "chat.postMessage", map[string]string{"text": text, "blocks": "[" + section("undefined") + "]"})
	case "answer-in-card":
		card := `[{"type":"task_update","id":"1","status":"complete","title":` + quote(text) + `}]`
		ts = t.startStream(ctx, "chunks", card)
		t.slack(ctx, "chat.stopStream", map[string]string{"ts": ts, "markdown_text": "I could not work it out."})
	case "custom-name":
		t.postAsHelper(ctx, text)
	case "token-under-custom-name":
		t.post(ctx, text)
		t.postAsHelper(ctx, tokenHint)
	case "file-only":
		t.upload(ctx, text)
	case "token-in-file":
		t.post(ctx, text)
		t.upload(ctx, strings.Repeat("A line of the log.\n", 20)+tokenHint)
	case "huge-reply":
		t.stream(ctx, text, func() {})
		for part := range slices.Chunk([]byte(filler()), 40_000) {
			t.post(ctx, string(part))
		}
	default:
		ts = t.stream(ctx, text, func() {})
	}
	return ts
}

// stream sends text in two halves, and calls midway between them.
func (t *turn) stream(ctx context.Context, text string, midway func()) (ts string) {
	runes := []rune(text)
	half := min(len(runes)/2, 1000)
	ts = t.startStream(ctx, "markdown_text", string(runes[:half]))
	midway()
	stop := map[string]string{"ts": ts, "markdown_text": string(runes[half:])}
	switch t.Fault {
	case "stream-never-ends":
		return ts
	case "stream-error":
		if t.failure == nil {
			t.options.EndStream(t.event.Channel, ts, "errored")
		}
		return ts
	case "odd-block":
		stop["blocks"] = `[{"type":"table","rows":[[{"type":"sparkline","points":[1,2]},null]]}]`
	}
	t.slack(ctx, "chat.stopStream", stop)
	return ts
}

func (t *turn) startStream(ctx context.Context, argument, content string) (ts string) {
	return t.slack(ctx, "chat.startStream", map[string]string{
		argument: content, "recipient_user_id": t.event.User, "recipient_team_id": t.team,
	})
}

func section(text string) string {
	return `{"type":"section","text":{"type":"mrkdwn","text":` + quote(text) + `}}`
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// call uses Slack's Web API, and returns the ts in the answer.
func (n *Navi) call(ctx context.Context, method string, arguments map[string]string) (string, error) {
	body, _ := json.Marshal(arguments)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.options.APIURL+method, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + n.options.BotToken}, "Content-Type": {"application/json"}}
	response, err := n.http.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var answer struct{ TS, Error string }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Error != "" {
		return "", errors.Join(fmt.Errorf("%s: %s", method, answer.Error), err)
	}
	return answer.TS, nil
}
