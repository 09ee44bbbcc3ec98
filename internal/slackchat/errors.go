package slackchat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	postMessage = "chat.postMessage"

	codeRateLimited = "ratelimited"
	codeTooLarge    = "answer_too_large" // ours, not Slack's
)

// ErrGone means that a message can no longer be edited: post a new one.
var ErrGone = errors.New("the message can no longer be edited")

// Error is a failed call.
type Error struct {
	Method string
	// Code is Slack's error code. It is empty when Slack gave none.
	Code string

	cause  error
	needed string        // the missing scope
	wait   time.Duration // what is left of a Retry-After
	unsent bool          // no connection was made
	token  string        // masked, should the far side echo it
}

func (e *Error) Error() string { return e.Problem() + ": " + e.Remedy() }
func (e *Error) Unwrap() error { return e.cause }

// Problem says what went wrong.
func (e *Error) Problem() string {
	what := e.Code
	if e.cause != nil {
		what = e.cause.Error()
	}
	return e.quotable("slack " + e.Method + ": " + what)
}

// Remedy says what to do about it.
func (e *Error) Remedy() string {
	switch {
	case e.wait > 0:
		return fmt.Sprintf("try again in %s", max(time.Second, e.wait.Round(time.Second)))
	case e.Code == codeTooLarge:
		return fmt.Sprintf("an answer may hold %d MB at most", maxAnswerBytes>>20)
	case e.unsent:
		return "check the network and slack.api_url"
	case (e.Method == postMessage || e.Method == shareFiles) && e.permanent() == "":
		return "the message may have been posted, so look for it before sending it again"
	}
	return cmp.Or(e.permanent(), "try again, and if it lasts, check slack.api_url and Slack's status page")
}

// permanent returns the remedy if the code is known to mean that Slack did
// nothing and will answer the same next time, and otherwise "".
func (e *Error) permanent() string {
	if strings.HasPrefix(e.Code, "restricted_action") {
		return "the workspace limits who may post there; ask an admin, or use another channel"
	}
	switch e.Code {
	case "not_in_channel":
		return "invite this token's user to the channel with /invite"
	case "channel_not_found":
		return "check the channel id; if the channel is private, invite this token's user with /invite"
	case "is_archived":
		return "unarchive the channel, or use another"
	case "missing_scope":
		return "add the scope " + e.quotable(cmp.Or(e.needed, "from manifest.yaml")) + " under OAuth & Permissions, and reinstall the app"
	case "invalid_auth", "not_authed":
		return "copy the token again from the app's OAuth & Permissions page"
	case "token_revoked", "account_inactive":
		return "reinstall the app as an active test user, and set the new token"
	case "token_expired":
		return "set a new token, from an app with token rotation turned off"
	case "not_allowed_token_type":
		return "SLACK_BOT_TOKEN takes the xoxb- token, and SLACK_USER_TOKEN the xoxp- token"
	case "access_denied", "no_permission", "ekm_access_denied", "team_access_not_granted":
		return "ask a workspace admin to allow the app"
	case "msg_too_long", "msg_blocks_too_long":
		return "shorten the message"
	case "no_text", "invalid_blocks", "invalid_arguments":
		return "correct the message"
	case "thread_not_found", "message_not_found", "cannot_reply_to_message":
		return "the message was deleted or cannot take replies; run again"
	case "cant_update_message", "edit_window_closed":
		return "post a new message"
	case "button_not_found", "button_ambiguous":
		return "give press a label or an action_id that just one button of the message has"
	case "user_not_found":
		return "check the user id, which Slack shows in a profile under Copy member ID"
	case "user_not_in_channel":
		return "invite that user to the channel"
	case "cannot_dm_bot", "messages_tab_disabled":
		return "a direct message needs a person, and the Messages tab turned on under App Home"
	}
	return ""
}

// transient reports whether the same call may work a moment later.
func (e *Error) transient() bool {
	return slices.Contains([]string{"", "fatal_error", "internal_error", "service_unavailable", "request_timeout"}, e.Code)
}

// quotable makes words from the far side fit for a log or a terminal.
func (e *Error) quotable(text string) string {
	if e.token != "" {
		text = strings.ReplaceAll(text, e.token, "[secret: slack token]")
	}
	return fmt.Sprintf("%.300s", strings.Join(strings.FieldsFunc(text, unicode.IsControl), " "))
}

// HasCode reports whether err is Slack answering with one of the codes.
func HasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, failure.Code)
}

// ofPost returns a *Refusal if the call certainly posted nothing, and otherwise e.
func (e *Error) ofPost() error {
	if e.unsent || e.wait > 0 || e.permanent() != "" {
		return &Refusal{e}
	}
	return e
}

// Refusal is a post that certainly did not happen.
type Refusal struct{ failure *Error }

func (r *Refusal) Error() string { return r.failure.Error() }
func (r *Refusal) Unwrap() error { return r.failure }

// RetryAfter is how long to wait before posting again. Zero means that trying
// again will not help.
func (r *Refusal) RetryAfter() time.Duration {
	if r.failure.unsent {
		return defaultWait
	}
	return r.failure.wait
}
