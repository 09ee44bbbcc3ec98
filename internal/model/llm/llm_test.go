package llm

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"navismoke/internal/sandbox/modelsim"
)

// askOnce returns the answer's text or the error's, and what the server received.
func askOnce(t *testing.T, opts Options, answer modelsim.Answer) (string, modelsim.Request) {
	t.Helper()
	server := modelsim.Start(func(modelsim.Request) modelsim.Answer { return answer })
	defer server.Close()
	opts.Model, opts.BaseURL = "sim", server.URL
	if opts.Provider == "openai" {
		opts.BaseURL += "/v1"
	}
	text, _, err := New(opts).Ask(t.Context(), "Answer.", "Data.", json.RawMessage(`{"type":"object"}`))
	if err != nil {
		text = "error: " + err.Error()
	}
	if len(server.Requests()) == 0 {
		t.Fatalf("nothing was sent: %s", text)
	}
	return text, server.Requests()[0]
}

func TestSettingsReachTheServer(t *testing.T) {
	for want, opts := range map[string]Options{
		"json_schema 0 true":  {Provider: "openai"},
		"json_object 0 false": {Provider: "openai", ResponseFormat: FormatObject},
		" 0 false":            {Provider: "openai", ResponseFormat: FormatNone},
		" 16000 true":         {Provider: "anthropic"},
		" 64000 true":         {Provider: "anthropic", MaxTokens: 64_000},
	} {
		text, r := askOnce(t, opts, modelsim.Answer{Text: "{}"})
		if got := fmt.Sprintf("%s %d %t", r.Format, r.MaxTokens, r.Schema != nil); got != want || text != "{}" {
			t.Errorf("%+v: sent %q, want %q; answer %s", opts, got, want, text)
		}
	}
}

func TestTheCapGoesUnderTheNameThatTheServerObeys(t *testing.T) {
	for name, tc := range map[string]struct {
		model   string
		refuses bool
		want    []string
	}{
		"Ollama":                         {"llama3", false, []string{"500 0", "500 0"}},
		"a gateway to OpenAI":            {"judge", true, []string{"500 0", "0 500", "0 500"}},
		"a model that the library knows": {"gpt-5.5", true, []string{"0 500", "0 500"}},
	} {
		var got []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var in struct {
				Old int `json:"max_tokens"`
				New int `json:"max_completion_tokens"`
			}
			_ = json.NewDecoder(r.Body).Decode(&in)
			got = append(got, fmt.Sprint(in.Old, in.New))
			if in.Old != 0 && tc.refuses {
				http.Error(w, `{"error":{"message":"Use 'max_completion_tokens' instead."}}`, http.StatusBadRequest)
				return
			}
			fmt.Fprint(w, `{"choices":[{"message":{"content":"{}"},"finish_reason":"stop"}]}`)
		}))
		client := New(Options{Provider: "openai", Model: tc.model, BaseURL: server.URL, MaxTokens: 500})
		for range 2 {
			if _, _, err := client.Ask(t.Context(), "Answer.", "Data.", json.RawMessage(`{}`)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		server.Close()
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: max_tokens and max_completion_tokens were %q, want %q", name, got, tc.want)
		}
	}
}

func TestAWorkspaceIsNamedOnlyIfItIsSet(t *testing.T) {
	for workspace, want := range map[string][]string{"": nil, "wrkspc_01": {"wrkspc_01"}} {
		got := []string{"no request"}
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got = r.Header.Values("anthropic-workspace-id") }))
		_, _, _ = New(Options{Provider: "anthropic", BaseURL: server.URL, Workspace: workspace}).Ask(t.Context(), "Answer.", "Data.", json.RawMessage(`{}`))
		server.Close()
		if !slices.Equal(got, want) {
			t.Errorf("workspace %q: sent %q", workspace, got)
		}
	}
}

func TestWhereServersPutTheAnswer(t *testing.T) {
	choice := func(message, finish string) string {
		return `{"error":null,"choices":[{"message":{` + message + `},"finish_reason":` + finish + `}]}`
	}
	for body, want := range map[string]string{
		choice(`"content":"{}"`, `"eos"`):                                        "{}",
		choice(`"content":"{}"`, `"STOP"`):                                       "{}",
		choice(`"content":null,"reasoning_content":" {} "`, `"stop"`):            "{}",
		choice(`"content":"","reasoning":"{}"`, `"stop"`):                        "{}",
		choice(`"content":"{}","reasoning_content":"[1]"`, `"stop"`):             "{}",
		choice(`"content":"","reasoning_content":"Maybe {}, or not."`, `"stop"`): "",
		choice(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"{"},{"type":"text","text":"}"}]`, `"stop"`): "{}",
	} {
		if got, _ := askOnce(t, Options{Provider: "openai"}, modelsim.Answer{Body: body}); got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	refuses := func(text string) modelsim.Answer { return modelsim.Answer{Status: 400, Text: text} }
	for _, tc := range []struct {
		provider string
		answer   modelsim.Answer
		want     string
	}{
		{"openai", refuses("response_format type json_schema is unavailable"), "set judge.response_format to json_object or none"},
		{"openai", refuses("extra field: max_completion_tokens"), "judge.max_tokens, or set it to 0"},
		{"openai", refuses("the maximum context length is 8192, and 16000 were asked for"), "lower judge.max_tokens"},
		{"anthropic", refuses("max_tokens: 16000 > 8192"), "lower judge.max_tokens"},
		{"anthropic", refuses("anthropic-workspace-id is required for this key"), "set ANTHROPIC_WORKSPACE_ID"},
		{"openai", modelsim.Answer{Text: "{}", CutOff: true}, "raise judge.max_tokens"},
		{"anthropic", modelsim.Answer{Text: "{}", CutOff: true}, "raise judge.max_tokens"},
		{"openai", modelsim.Answer{Body: `{"choices":[{"message":{"content":"{}"},"finish_reason":"content_filter"}]}`}, "content_filter"},
		{"openai", modelsim.Answer{Body: `{"error":{"message":"no credit left"}}`}, "no credit left"},
		{"openai", modelsim.Answer{Body: `{"error":"no model is loaded"}`}, "no model is loaded"},
		{"openai", modelsim.Answer{Body: `{"object":"error","message":"engine died"}`}, "engine died"},
		{"openai", modelsim.Answer{Body: `{"choices":[{"error":{"message":"upstream left"},"message":{"content":"{}"},"finish_reason":"stop"}]}`}, "upstream left"},
		{"anthropic", modelsim.Answer{Body: `{"type":"error","error":{"message":"overloaded"}}`}, "overloaded"},
	} {
		if got, _ := askOnce(t, Options{Provider: tc.provider}, tc.answer); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, tc.want) {
			t.Errorf("%s, %+v: got %q, want %q", tc.provider, tc.answer, got, tc.want)
		}
	}
}
