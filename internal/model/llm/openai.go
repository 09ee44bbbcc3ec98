package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cenkalti/backoff/v5"
	openai "github.com/sashabaranov/go-openai"

	"navismoke/internal/record"
)

func (c *Client) askOpenAI(ctx context.Context, instructions, data string, schema json.RawMessage) (string, record.Tokens, error) {
	settings := openai.DefaultConfig(c.opts.APIKey)
	settings.BaseURL = cmp.Or(strings.TrimRight(c.opts.BaseURL, "/"), settings.BaseURL)
	sender := &transport{}
	settings.HTTPClient = sender
	response, err := c.completeWithCap(ctx, openai.NewClientWithConfig(settings), openai.ChatCompletionRequest{
		Model: c.opts.Model,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: instructions},
			{Role: openai.ChatMessageRoleUser, Content: data},
		},
		ResponseFormat: c.responseFormat(schema),
	})
	if e, ok := errors.AsType[*openai.RequestError](err); ok && e.Err == nil {
		e.Err = errors.New("see the body") // the library would print %!s(<nil>)
	}
	if err != nil {
		return "", record.Tokens{}, err
	}
	tokens := record.Tokens{Input: response.Usage.PromptTokens, Output: response.Usage.CompletionTokens}
	if len(response.Choices) == 0 {
		return "", tokens, errors.New("the server's answer has no choices")
	}
	choice := response.Choices[0]
	if choice.Message.Refusal != "" {
		return "", tokens, unfinished("refusal")
	}
	// Servers have several words for an answer that the model itself ended.
	if !slices.Contains([]string{"stop", "eos", "eos_token", "end_turn", "stop_sequence"}, strings.ToLower(string(choice.FinishReason))) {
		return "", tokens, unfinished(string(choice.FinishReason))
	}
	choice.Message.ReasoningContent = cmp.Or(choice.Message.ReasoningContent, sender.reasoning())
	return answerIn(choice.Message), tokens, nil
}

// completeWithCap sends the cap on the answer under the name that the server obeys. Ollama ignores max_completion_tokens
// in silence, while OpenAI's models refuse max_tokens aloud. So any server but OpenAI's own is given max_tokens first.
func (c *Client) completeWithCap(
	ctx context.Context, client *openai.Client, request openai.ChatCompletionRequest,
) (openai.ChatCompletionResponse, error) {
	if c.opts.BaseURL != "" && !c.refusesMaxTokens.Load() {
		older := request
		older.MaxTokens = c.opts.MaxTokens //nolint:staticcheck // Deprecated by OpenAI alone.
		response, err := client.CreateChatCompletion(ctx, older)
		if !wantsMaxCompletionTokens(err) {
			return response, err
		}
		c.refusesMaxTokens.Store(true)
	}
	request.MaxCompletionTokens = c.opts.MaxTokens
	return client.CreateChatCompletion(ctx, request)
}

func wantsMaxCompletionTokens(err error) bool {
	byServer := err != nil && strings.Contains(err.Error(), "max_completion_tokens")
	return byServer || errors.Is(err, openai.ErrReasoningModelMaxTokensDeprecated)
}

func (c *Client) responseFormat(schema json.RawMessage) *openai.ChatCompletionResponseFormat {
	switch c.opts.ResponseFormat {
	case FormatNone:
		return nil
	case FormatObject:
		return &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	}
	return &openai.ChatCompletionResponseFormat{
		Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
		JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Strict: true, Schema: schema},
	}
}

// answerIn returns a message's text. A server that waits in vain for the end of the
// thinking files the answer as reasoning. That counts only if it holds nothing else,
// since an object in the middle of real reasoning may be a draft.
func answerIn(m openai.ChatCompletionMessage) string {
	var text strings.Builder
	text.WriteString(m.Content)
	for _, part := range m.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			text.WriteString(part.Text)
		}
	}
	reasoning := strings.TrimSpace(m.ReasoningContent)
	fenced := strings.HasPrefix(reasoning, "```") && strings.HasSuffix(reasoning, "```")
	if strings.TrimSpace(text.String()) == "" && (fenced || json.Valid([]byte(reasoning))) {
		return reasoning
	}
	return text.String()
}

// maxBody is far more than any answer needs.
const maxBody = 16 << 20

// transport gives the OpenAI library retries, and reports an error that comes with status 200.
type transport struct{ body []byte }

// reasoning returns the first choice's reasoning under its other name, which the library does not know.
func (t *transport) reasoning() string {
	var in struct {
		Choices []struct{ Message struct{ Reasoning string } }
	}
	if json.Unmarshal(t.body, &in) != nil || len(in.Choices) == 0 {
		return ""
	}
	return in.Choices[0].Message.Reasoning
}

func (t *transport) Do(request *http.Request) (*http.Response, error) {
	response, err := sendWithRetries(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBody))
	if err != nil {
		return nil, fmt.Errorf("read the server's answer: %w", err)
	}
	if err := errorInBody(body); err != nil && response.StatusCode == http.StatusOK {
		return nil, err
	}
	t.body, response.Body = body, io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func sendWithRetries(request *http.Request) (*http.Response, error) {
	const tries = 3
	try := 0
	return backoff.Retry(request.Context(), func() (*http.Response, error) {
		try++
		attempt := request.Clone(request.Context())
		attempt.Body, _ = request.GetBody() // The body is in memory.
		response, err := http.DefaultClient.Do(attempt)
		if err != nil || try == tries || !temporary(response.StatusCode) {
			return response, err
		}
		response.Body.Close()
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
			return nil, backoff.RetryAfter(seconds)
		}
		return nil, errors.New(response.Status)
	}, backoff.WithMaxTries(tries))
}

func temporary(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
}
