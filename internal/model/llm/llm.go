// Package llm asks a model one question, through Anthropic's API or any
// OpenAI-compatible server. It returns only an answer that the model finished,
// and never reads the environment.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"navismoke/internal/config"
	"navismoke/internal/record"
)

// The values of Options.ResponseFormat.
const (
	FormatSchema = "json_schema"
	FormatObject = "json_object"
	FormatNone   = "none"
)

// WorkspaceVariable names the environment variable for Options.Workspace.
const WorkspaceVariable = "ANTHROPIC_WORKSPACE_ID"

// Options says which model to ask.
type Options struct {
	// Provider is config.ProviderAnthropic or config.ProviderOpenAI.
	Provider string
	Model    string
	// BaseURL is as the provider's SDK takes it. Empty means the provider's own service.
	BaseURL string
	// APIKey may be empty for a server that needs none.
	APIKey string
	// Workspace is the id of an Anthropic workspace, which a key that reaches several needs.
	Workspace string
	// MaxTokens caps an answer, thinking included. Zero sends no cap, or 16,000 to Anthropic, which needs one.
	MaxTokens int
	// ResponseFormat is how an OpenAI-compatible server is asked for JSON. Empty means FormatSchema.
	ResponseFormat string
}

// Client is safe for concurrent use.
type Client struct {
	opts Options
	// refusesMaxTokens is set once an OpenAI-compatible server has asked for max_completion_tokens.
	refusesMaxTokens atomic.Bool
}

// New returns a client. It does no I/O.
func New(opts Options) *Client {
	opts.ResponseFormat = cmp.Or(opts.ResponseFormat, FormatSchema)
	return &Client{opts: opts}
}

// Ask returns the model's answer, and what it cost even when it is unusable. A
// brief outage is retried twice, within the context's deadline.
func (c *Client) Ask(ctx context.Context, instructions, data string, schema json.RawMessage) (string, record.Tokens, error) {
	var (
		text   string
		tokens record.Tokens
		err    error
	)
	switch c.opts.Provider {
	case config.ProviderAnthropic:
		text, tokens, err = c.askAnthropic(ctx, instructions, data, schema)
	case config.ProviderOpenAI:
		text, tokens, err = c.askOpenAI(ctx, instructions, data, schema)
	default:
		err = fmt.Errorf("unknown provider %q: set judge.provider to anthropic or openai", c.opts.Provider)
	}
	if err != nil {
		err = c.withRemedy(err)
	}
	// Some servers repeat a key that they reject.
	if key := c.opts.APIKey; err != nil && key != "" && strings.Contains(err.Error(), key) {
		err = errors.New(strings.ReplaceAll(err.Error(), key, "[secret: api key]"))
	}
	return text, tokens, err
}
