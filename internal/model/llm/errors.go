package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	openai "github.com/sashabaranov/go-openai"

	"navismoke/internal/config"
)

// Servers share no error codes, so these words of theirs choose a remedy. No verdict rests on them.
var (
	aboutContext = []string{
		"context length", "context size", "context window", "context_length", "max_model_len", "prompt is too long", "max_new_tokens",
	}
	aboutFormat = []string{
		"response_format", "response format", "json_schema", "json schema", "json_object", "json mode", "structured output", "grammar",
	}
)

// withRemedy names the setting that helps, if one does. It goes first, since a long error is cut at its end.
func (c *Client) withRemedy(err error) error {
	if remedy := c.remedy(err); remedy != "" {
		return fmt.Errorf("%s: %w", remedy, err)
	}
	return err
}

func (c *Client) remedy(err error) string {
	status, text := statusOf(err), strings.ToLower(err.Error())
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	isOpenAI := c.opts.Provider == config.ProviderOpenAI
	switch {
	case says(workspaceHeader):
		return "set " + WorkspaceVariable + " to the id of the workspace that the key is to act in"
	case status == http.StatusUnauthorized:
		return c.keyRemedy()
	case status == http.StatusTooManyRequests:
		return ""
	case errors.Is(err, errCutOff):
		return "raise judge.max_tokens or the server's context size, or choose a judge.model that comes to an end"
	case says(aboutContext...):
		return "the question and its answer do not fit the model's context; " +
			"raise the server's context size, or lower judge.max_tokens (0 sends no cap)"
	case says("max_completion_tokens", "max_tokens") && isOpenAI:
		return "the server refused the cap on the answer; lower judge.max_tokens, or set it to 0 to send none"
	case says("max_tokens"):
		return "the server refused the cap on the answer; lower judge.max_tokens"
	case says(aboutFormat...) && isOpenAI && c.opts.ResponseFormat != FormatNone:
		others := slices.DeleteFunc([]string{FormatSchema, FormatObject, FormatNone}, func(f string) bool { return f == c.opts.ResponseFormat })
		return fmt.Sprintf("the server refused %s; set judge.response_format to %s", c.opts.ResponseFormat, strings.Join(others, " or "))
	}
	return ""
}

func (c *Client) keyRemedy() string {
	variable, _, _ := config.Judge{Provider: c.opts.Provider}.Key(config.Secrets{})
	if c.opts.APIKey == "" {
		return "the server wants a key, and " + variable + " is not set"
	}
	return "the key in " + variable + " was refused"
}

// statusOf returns the HTTP status behind an error of either SDK, or 0.
func statusOf(err error) int {
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return e.StatusCode
	}
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		return e.HTTPStatusCode
	}
	if e, ok := errors.AsType[*openai.APIError](err); ok {
		return e.HTTPStatusCode
	}
	return 0
}

// errorInBody returns the error that a body reports, at its top or in a choice. Gateways send these with status 200.
func errorInBody(body []byte) error {
	var in struct {
		Object  string
		Error   json.RawMessage
		Choices []struct{ Error json.RawMessage }
	}
	_ = json.Unmarshal(body, &in) // The SDK reports a body that cannot be read.
	reports := []json.RawMessage{in.Error}
	for _, choice := range in.Choices {
		reports = append(reports, choice.Error)
	}
	if in.Object == "error" {
		reports = append(reports, body)
	}
	for _, report := range reports {
		if !slices.Contains([]string{"", "null", "false", `""`, "{}"}, string(report)) {
			return fmt.Errorf("the server answered with an error: %s", strings.Join(strings.Fields(string(report)), " "))
		}
	}
	return nil
}

var errCutOff = errors.New("the model was cut off")

func unfinished(reason string) error {
	if slices.Contains([]string{"length", "max_tokens", "model_length", "model_context_window_exceeded"}, strings.ToLower(reason)) {
		return fmt.Errorf("%w (stop reason %q)", errCutOff, reason)
	}
	return fmt.Errorf("the model refused or was cut off (stop reason %q)", reason)
}
