// Package modelsim is a scripted model server on loopback. It speaks
// Anthropic's Messages API at URL and OpenAI's Chat Completions at URL/v1.
package modelsim

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// The token counts that every answer reports.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// Request is one question, in either format.
type Request struct {
	Model, Key, System, User string
	Schema                   json.RawMessage
	// Format is OpenAI's response_format type, and MaxTokens the cap. Each is zero if none was sent.
	Format    string
	MaxTokens int
}

// Answer is what the server does with a request.
type Answer struct {
	// Text is the model's answer, or the error's message when Status is set.
	Text string
	// Refused and CutOff send Text under that stop reason.
	Refused, CutOff bool
	// Status is an HTTP error, sent with RetryAfter ("0" if empty).
	Status     int
	RetryAfter string
	// Body replaces the whole of a successful response.
	Body string
	// Hang answers nothing until the client gives up.
	Hang bool
	// Delay is how long the answer takes. The delays of several requests run side by side.
	Delay time.Duration
}

// Server records its requests. Close it when done.
type Server struct {
	*httptest.Server
	script func(Request) Answer

	mu       sync.Mutex // guards requests, and runs one script call at a time
	requests []Request
}

// Start serves what script returns.
func Start(script func(Request) Answer) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(readAnthropic, anthropicBody))
	mux.Handle("POST /v1/chat/completions", s.handler(readOpenAI, openAIBody))
	s.Server = httptest.NewServer(mux)
	return s
}

// Requests returns the well-formed requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) answer(request Request) Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	return s.script(request)
}

type object = map[string]any

func (s *Server) handler(read func([]byte) (Request, bool), write func(Answer) object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a := Answer{Status: http.StatusBadRequest, Text: "malformed request"}
		if request, ok := read(body); ok {
			request.Key = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
			a = s.answer(request)
		}
		select {
		case <-time.After(a.Delay):
		case <-r.Context().Done():
		}
		w.Header().Set("Content-Type", "application/json")
		switch {
		case a.Hang:
			<-r.Context().Done()
		case a.Status != 0:
			w.Header().Set("Retry-After", cmp.Or(a.RetryAfter, "0"))
			w.WriteHeader(a.Status)
			_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"type": "api_error", "message": a.Text}})
		case a.Body != "":
			_, _ = io.WriteString(w, a.Body)
		default:
			_ = json.NewEncoder(w).Encode(write(a))
		}
	}
}

func readAnthropic(body []byte) (Request, bool) {
	type blocks []struct{ Text string }
	var in struct {
		Model       string
		Temperature *float64
		MaxTokens   int `json:"max_tokens"`
		System      blocks
		Messages    []struct{ Content blocks }
		Output      struct {
			Format struct{ Schema json.RawMessage }
		} `json:"output_config"`
	}
	err := json.Unmarshal(body, &in)
	oneOfEach := len(in.System) == 1 && len(in.Messages) == 1 && len(in.Messages[0].Content) == 1
	if err != nil || in.Temperature != nil || !oneOfEach {
		return Request{}, false
	}
	return Request{
		Model: in.Model, System: in.System[0].Text, User: in.Messages[0].Content[0].Text,
		Schema: in.Output.Format.Schema, MaxTokens: in.MaxTokens,
	}, true
}

func anthropicBody(a Answer) object {
	stop := "end_turn"
	if a.Refused {
		stop = "refusal"
	} else if a.CutOff {
		stop = "max_tokens"
	}
	return object{
		"id": "msg_sim", "type": "message", "role": "assistant", "stop_reason": stop,
		"content": []object{{"type": "thinking", "thinking": "Weighing it.", "signature": "sim"}, {"type": "text", "text": a.Text}},
		"usage":   object{"input_tokens": InputTokens, "output_tokens": OutputTokens},
	}
}

func readOpenAI(body []byte) (Request, bool) {
	var in struct {
		Model       string
		Temperature *float64
		Messages    []struct{ Content string }
		MaxTokens   int `json:"max_completion_tokens"`
		OlderCap    int `json:"max_tokens"`
		Format      struct {
			Type  string
			Named struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	if json.Unmarshal(body, &in) != nil || in.Temperature != nil || len(in.Messages) != 2 {
		return Request{}, false
	}
	return Request{
		Model: in.Model, System: in.Messages[0].Content, User: in.Messages[1].Content,
		Schema: in.Format.Named.Schema, Format: in.Format.Type, MaxTokens: cmp.Or(in.MaxTokens, in.OlderCap),
	}, true
}

func openAIBody(a Answer) object {
	message, finish := object{"role": "assistant", "content": a.Text}, "stop"
	if a.Refused {
		message["refusal"] = "I cannot help with that."
	} else if a.CutOff {
		finish = "length"
	}
	return object{
		"id": "chatcmpl-sim", "object": "chat.completion",
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
		"usage":   object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens},
	}
}
