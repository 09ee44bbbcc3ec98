package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"navismoke/internal/record"
)

// anthropicMaxTokens leaves room for thinking.
const anthropicMaxTokens = 16_000

const workspaceHeader = "anthropic-workspace-id"

func (c *Client) askAnthropic(ctx context.Context, instructions, data string, schema json.RawMessage) (string, record.Tokens, error) {
	var format anthropic.JSONOutputFormatParam
	if err := json.Unmarshal(schema, &format.Schema); err != nil {
		return "", record.Tokens{}, fmt.Errorf("read the answer's schema: %w", err)
	}
	// Without a timeout of its own, the SDK refuses a large cap. The context sets the real limit.
	options := []option.RequestOption{
		option.WithoutEnvironmentDefaults(), option.WithoutOpenTelemetry(), option.WithRequestTimeout(time.Hour),
	}
	if c.opts.APIKey != "" {
		options = append(options, option.WithAPIKey(c.opts.APIKey))
	}
	if c.opts.Workspace != "" {
		options = append(options, option.WithHeader(workspaceHeader, c.opts.Workspace))
	}
	if c.opts.BaseURL != "" {
		options = append(options, option.WithBaseURL(c.opts.BaseURL))
	}
	client := anthropic.NewClient(options...)
	message, err := client.Messages.New(ctx, anthropic.MessageNewParams{
		Model:        c.opts.Model,
		MaxTokens:    int64(cmp.Or(c.opts.MaxTokens, anthropicMaxTokens)),
		System:       []anthropic.TextBlockParam{{Text: instructions}},
		Messages:     []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(data))},
		OutputConfig: anthropic.OutputConfigParam{Format: format},
	})
	if err != nil {
		return "", record.Tokens{}, err
	}
	if message == nil { // The body was a JSON null.
		return "", record.Tokens{}, unfinished("")
	}
	tokens := record.Tokens{Input: int(message.Usage.InputTokens), Output: int(message.Usage.OutputTokens)}
	if err := errorInBody([]byte(message.RawJSON())); err != nil {
		return "", tokens, err
	}
	if message.StopReason != anthropic.StopReasonEndTurn {
		return "", tokens, unfinished(string(message.StopReason))
	}
	var text strings.Builder
	for _, block := range message.Content {
		if block.Type == "text" {
			text.WriteString(block.Text)
		}
	}
	return text.String(), tokens, nil
}
