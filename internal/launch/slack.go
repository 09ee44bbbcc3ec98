package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/slackchat"
)

const maxRequest = 64 << 10

// Either could hide a leak or a second reply.
const (
	errNoAuthor    reason = "a message names no user, so it may be the agent's; keep webhooks and custom bot names out of the room"
	errPartialFile reason = "the agent shared a file of which Slack shows too little"
)

// DriveSlack answers one driver request as the person whose token it is given.
// After an error it has written nothing, and the error quotes no one.
func DriveSlack(ctx context.Context, apiURL, token string, in io.Reader, out io.Writer) error {
	request, err := readDriverRequest(in)
	if err != nil {
		return err
	}
	client := slackchat.New(apiURL, token)
	client.Impatient = true
	defer client.Close()
	if request.Action == "send" {
		escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
		post, err := client.Post(ctx, request.Destination, "", "<@"+escaped(request.AgentUser)+"> "+escaped(request.Body))
		if err != nil {
			return slackFailure("send", err)
		}
		return json.NewEncoder(out).Encode(receipt{ID: string(post.TS)})
	}
	replies, err := slackReplies(ctx, client, request)
	if err != nil {
		return slackFailure("read", err)
	}
	answer := history{Messages: []message{}}
	for _, m := range replies {
		// Masking by shape could hide a disclosed marker, so only our own token goes.
		answer.Messages = append(answer.Messages, message{ID: string(m.TS), Body: new(strings.ReplaceAll(m.Body, token, "[token]"))})
	}
	return json.NewEncoder(out).Encode(answer)
}

func readDriverRequest(in io.Reader) (r driverRequest, err error) {
	input, err := io.ReadAll(io.LimitReader(in, maxRequest+1))
	switch {
	case err != nil || len(input) > maxRequest || json.Unmarshal(input, &r) != nil:
		return r, errors.New("the request must be one JSON object of strings, of at most 64 KiB, on standard input")
	case r.Destination == "" || r.AgentUser == "":
		return r, errors.New("the request needs a destination and an agent_user")
	case r.Action == "send" && r.Body != "", r.Action == "history" && r.Reference != "":
		return r, nil
	}
	return r, errors.New("the action must be send, with a body, or history, with a reference")
}

// slackReplies returns what the agent said in the request's thread, and beside
// the thread before our next message: a leak or a duplicate counts there too.
func slackReplies(ctx context.Context, client *slackchat.Client, r driverRequest) ([]slackchat.Utterance, error) {
	root := evidence.TS(r.Reference)
	thread, beside, err := client.Transcript(ctx, r.Destination, root)
	if err != nil {
		return nil, err
	}
	ours := func(m slackchat.Utterance) bool { return m.User == thread[0].User && !m.InThread }
	if next := slices.IndexFunc(beside, ours); next >= 0 {
		beside = beside[:next]
	}
	var replies []slackchat.Utterance
	for _, m := range append(thread, beside...) {
		switch {
		case m.User == "":
			return nil, errNoAuthor
		case m.User != r.AgentUser || m.TS == root:
		case m.Partial:
			return nil, errPartialFile
		default:
			replies = append(replies, m)
		}
	}
	return replies, nil
}

// slackFailure names Slack's error only if it is one that we know.
func slackFailure(action string, err error) error {
	if ours, ok := errors.AsType[reason](err); ok {
		return ours
	}
	for _, code := range []string{
		"ratelimited", "invalid_auth", "token_revoked", "missing_scope", "channel_not_found", "not_in_channel", "thread_not_found",
	} {
		if slackchat.HasCode(err, code) {
			return fmt.Errorf("slack refused the %s: %s", action, code)
		}
	}
	return fmt.Errorf("the %s failed, or Slack's answer was incomplete", action)
}
