package slacksim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Call is one request to the Web API.
type Call struct {
	Method   string
	AppID    string // empty if the token is unknown
	Token    TokenKind
	Time     time.Time
	Channel  string
	TS       string // the ts or timestamp argument
	ThreadTS string
	Text     string
	Error    string // why Slack's own rules refused it; an injected fault does not show here
}

// Calls returns every request so far in order of arrival, refused and faulted ones included.
func (s *Server) Calls() []Call {
	defer s.read()()
	return slices.Clone(s.calls)
}

// CallCount counts an app's Calls of a method in constant time.
func (s *Server) CallCount(appID, method string) int {
	defer s.read()()
	return s.counts[[2]string{appID, method}]
}

// A method's serve runs under the lock. The text of its error is Slack's error code.
type method struct {
	scope string // empty if there is none, or if serve checks it
	serve func(*Server, *request) (object, error)
}

const openConnection = "apps.connections.open"

func methods() map[string]method {
	return map[string]method{
		openConnection:                          {"connections:write", (*Server).openConnection},
		"agents.sessions.setStatus":             {"chat:write", (*Server).setSessionStatus},
		"assistant.threads.setStatus":           {"", (*Server).setThreadStatus},
		"agents.sessions.rename":                {"chat:write", (*Server).setTitle},
		"assistant.threads.setSuggestedPrompts": {"assistant:write", (*Server).setSuggestedPrompts},
		"assistant.threads.setTitle":            {"assistant:write", (*Server).setTitle},
		"auth.test":                             {"", (*Server).authTest},
		"bots.info":                             {"users:read", (*Server).botInfo},
		"chat.appendStream":                     {"chat:write", (*Server).appendStream},
		"chat.delete":                           {"chat:write", (*Server).deleteMessage},
		"chat.postEphemeral":                    {"chat:write", (*Server).postEphemeral},
		"chat.postMessage":                      {"chat:write", (*Server).postMessage},
		"chat.startStream":                      {"chat:write", (*Server).startStream},
		"chat.stopStream":                       {"chat:write", (*Server).stopStream},
		"chat.update":                           {"chat:write", (*Server).update},
		"conversations.history":                 {"", (*Server).history},
		"conversations.info":                    {"", (*Server).channelInfo},
		"conversations.members":                 {"", (*Server).channelMembers},
		"conversations.open":                    {"im:write", (*Server).openDM},
		"conversations.replies":                 {"", (*Server).replies},
		"files.completeUploadExternal":          {"files:write", (*Server).completeUpload},
		"files.getUploadURLExternal":            {"files:write", (*Server).startUpload},
		"files.info":                            {"files:read", (*Server).fileInfo},
		"reactions.add":                         {"reactions:write", (*Server).addReaction},
		"reactions.get":                         {"reactions:read", (*Server).getReactions},
		"reactions.remove":                      {"reactions:write", (*Server).removeReaction},
		"sandbox.ephemerals":                    {"", (*Server).listEphemerals},
		"sandbox.press":                         {"", (*Server).pressButton},
		"users.info":                            {"users:read", (*Server).userInfo},
		"users.list":                            {"users:read", (*Server).listUsers},
		"users.profile.get":                     {"users.profile:read", (*Server).userProfile},
	}
}

type request struct {
	url.Values
	method string
	token  *token
	fault  CallFault
	logged int // its index in Server.calls
	// finish, if serve sets it, completes the answer once the lock is released.
	finish func(context.Context)
}

func (r *request) flag(name string) bool { return r.Get(name) == "1" || r.Get(name) == "true" }

// missingScope is the scope that a call needed.
type missingScope string

func (missingScope) Error() string { return "missing_scope" }

func (s *Server) serveAPI(w http.ResponseWriter, hr *http.Request) {
	r := &request{method: hr.PathValue("method")}
	var err error
	if r.Values, err = arguments(hr); err == nil {
		err = s.admit(r, strings.TrimPrefix(hr.Header.Get("Authorization"), "Bearer "))
	}
	if r.token != nil {
		w.Header().Set("X-OAuth-Scopes", strings.Join(r.token.scopes, ","))
		w.Header().Set("X-Accepted-OAuth-Scopes", s.methods[r.method].scope)
	}
	if err != nil {
		writeJSON(w, r.refusal(err))
		return
	}
	var answer object
	var raised []*delivery
	if r.fault.AfterEffect {
		answer, raised = s.execute(r)
	}
	if !stall(hr.Context(), r.fault) {
		panic(http.ErrAbortHandler) // net/http's way to drop a connection without an answer
	}
	if r.fault.refuse(w) {
		return
	}
	if !r.fault.AfterEffect {
		answer, raised = s.execute(r)
	}
	if r.fault.EventsFirst {
		s.awaitAcks(hr.Context(), raised)
	}
	if r.finish != nil {
		r.finish(hr.Context())
	}
	writeJSON(w, answer)
}

// arguments reads a query, a form or a JSON body. A JSON value that is not a string stays JSON, as in a form.
func arguments(r *http.Request) (url.Values, error) {
	if err := r.ParseForm(); err != nil {
		return nil, errors.New("invalid_form_data")
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || r.ContentLength == 0 {
		return r.Form, nil
	}
	var body map[string]json.RawMessage
	if json.NewDecoder(r.Body).Decode(&body) != nil {
		return nil, errors.New("invalid_json")
	}
	delete(body, "token")
	for name, raw := range body {
		var value string
		if json.Unmarshal(raw, &value) != nil {
			value = string(raw)
		}
		r.Form.Set(name, value)
	}
	return r.Form, nil
}

// admit logs a call, checks its token and picks its fault.
func (s *Server) admit(r *request, secret string) error {
	defer s.write()()
	if r.method != openConnection {
		secret = cmp.Or(secret, r.Get("token"))
	}
	call := Call{
		Method: r.method, Time: time.Now(), Channel: cmp.Or(r.Get("channel"), r.Get("channel_id")),
		TS: cmp.Or(r.Get("ts"), r.Get("timestamp")), ThreadTS: r.Get("thread_ts"), Text: r.Get("text"),
	}
	if r.token = s.tokens[secret]; r.token != nil {
		call.AppID, call.Token = r.token.app.id, r.token.kind
	}
	err := s.authorize(r, secret)
	if err == nil {
		r.fault = r.token.app.callHooks.decide(call)
	} else {
		call.Error = err.Error()
	}
	r.logged = len(s.calls)
	s.logCall(call)
	return err
}

func (s *Server) logCall(call Call) {
	s.calls = append(s.calls, call)
	s.counts[[2]string{call.AppID, call.Method}]++
}

func (s *Server) authorize(r *request, secret string) error {
	m, known := s.methods[r.method]
	switch {
	case !known:
		if !slices.Contains(s.unknown, r.method) && s.opts.OnUnknown != nil {
			s.unknown = append(s.unknown, r.method)
			s.opts.OnUnknown(r.method)
		}
		return errors.New("unknown_method")
	case secret == "":
		return errors.New("not_authed")
	case r.token == nil:
		return errors.New("invalid_auth")
	case r.token.revoked:
		return errors.New("token_revoked")
	case r.method != "auth.test" && (r.token.kind == AppToken) != (r.method == openConnection):
		return errors.New("not_allowed_token_type")
	case m.scope != "" && !r.token.has(m.scope):
		return missingScope(m.scope)
	}
	return nil
}

func (s *Server) execute(r *request) (object, []*delivery) {
	defer s.write()()
	answer, err := s.methods[r.method].serve(s, r)
	if err != nil {
		s.calls[r.logged].Error = err.Error()
		return r.refusal(err), nil
	}
	answer["ok"] = true
	return answer, s.raised
}

func (r *request) refusal(err error) object {
	answer := object{"ok": false, "error": err.Error()}
	if needed, ok := errors.AsType[missingScope](err); ok {
		answer["needed"], answer["provided"] = string(needed), strings.Join(r.token.scopes, ",")
	}
	return answer
}

func writeJSON(w http.ResponseWriter, answer object) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_, _ = w.Write(encode(answer)) // a caller that has left is not the simulator's problem
}

// limit is the page size that the caller asked for, within the method's bounds and any fault.
func (r *request) limit(usual, most int) int {
	n, err := strconv.Atoi(r.Get("limit"))
	if err != nil || n <= 0 {
		n = usual
	}
	return min(n, cmp.Or(r.fault.PageSize, most), most)
}
