package spans

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kyokomi/emoji/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// maxRequest holds Slack's longest message, 40,000 characters.
const maxRequest = 160 << 10

// input is what an agent or a model was given.
type input struct {
	// request is the last user message. A follow-up's input holds the earlier turns too.
	request string
	// toolResults counts the results of tools that follow it.
	toolResults int
}

// parseInput reads plain text, or a conversation in JSON as any of the frameworks writes it.
func parseInput(text string) input {
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		if cutShort(text) {
			return input{}
		}
		return input{request: text}
	}
	var in input
	switch value.(type) {
	case string, []any, map[string]any:
		in.read(value)
	default:
		in.request = text
	}
	return in
}

func (in *input) read(value any) {
	switch value := value.(type) {
	case string:
		in.add("user", value)
	case []any:
		// LangChain also takes a message as a pair.
		if len(value) == 2 && slices.Contains([]string{"user", "human", "assistant", "ai", "system"}, word(value[0])) {
			in.add(word(value[0]), value[1])
			return
		}
		for _, item := range value {
			in.read(item)
		}
	case map[string]any:
		in.readObject(value)
	}
}

func (in *input) readObject(object map[string]any) {
	if inner := field(object, "messages", "prompt", "input", "contents"); inner != nil && object["type"] == nil {
		in.read(inner)
		return
	}
	speaker := word(field(object, "role", "type"))
	// LangChain wraps a message, and may name its speaker only by its class.
	if inner, ok := field(object, "kwargs", "data").(map[string]any); ok {
		if class, _ := object["id"].([]any); len(class) > 0 {
			speaker = strings.TrimSuffix(word(class[len(class)-1]), "Message")
		}
		object = inner
	}
	in.add(speaker, field(object, "content", "parts"))
}

func (in *input) add(speaker string, content any) {
	switch strings.ToLower(speaker) {
	case "user", "human":
		if said, results := readParts(content); results > 0 {
			in.toolResults += results
		} else {
			*in = input{request: said}
		}
	case "tool", "function_call_result", "function_call_output":
		_, results := readParts(content)
		in.toolResults += max(1, results)
	}
}

// readParts returns a message's text, and how many results of tools it holds.
func readParts(content any) (said string, results int) {
	parts, ok := content.([]any)
	if !ok {
		parts = []any{content}
	}
	var texts []string
	for _, part := range parts {
		object, _ := part.(map[string]any)
		switch word(object["type"]) {
		case "tool_call_response", "tool-result", "tool_result":
			results++
		case "text", "input_text", "":
			if object != nil {
				part = field(object, "text", "content")
			}
			texts = append(texts, word(part))
		}
	}
	return strings.Join(texts, " "), results
}

func field(object map[string]any, keys ...string) any {
	for _, key := range keys {
		if value := object[key]; value != nil {
			return value
		}
	}
	return nil
}

// word returns a JSON value if it is a string, and else "".
func word(value any) string {
	text, _ := value.(string)
	return text
}

var numberedMessage = regexp.MustCompile(`^(?:llm\.input_messages\.(\d{1,4})\.message|gen_ai\.prompt\.(\d{1,4}))\.(role|content|contents\.0\.message_content\.text)$`)

// parseNumberedMessages reads a conversation that is spread over one attribute for each role and text.
func parseNumberedMessages(attributes pcommon.Map) input {
	speakers, texts := map[int]string{}, map[int]string{}
	for key, value := range attributes.All() {
		if m := numberedMessage.FindStringSubmatch(key); m != nil {
			n, _ := strconv.Atoi(m[1] + m[2])
			if m[3] == "role" {
				speakers[n] = value.Str()
			} else {
				texts[n] = value.Str()
			}
		}
	}
	var in input
	for _, n := range slices.Sorted(maps.Keys(speakers)) {
		in.add(speakers[n], texts[n])
	}
	return in
}

var (
	slackLink    = regexp.MustCompile(`<(?:https?|mailto|tel):[^|>]*\|([^>]*)>|<((?:https?|mailto|tel):[^|>]*)>|<(#\w+)(?:\|[^>]*)?>`)
	markdownLink = regexp.MustCompile(`\[([^\]]*)\]\((?:https?|mailto|tel):[^)]*\)`)
	skinTone     = regexp.MustCompile(`:skin-tone-\d:|[\x{1F3FB}-\x{1F3FF}]`)
	emojiName    = regexp.MustCompile(`:[a-z0-9_+-]+:`)
	// speakerPrefix is how frameworks say who wrote a message: "[Ada]: ".
	speakerPrefix = regexp.MustCompile(`^\[[^\]]{1,80}\]: `)
	unescape      = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
	// unformat removes the marks that differ between Slack's formatting and Markdown, and an emoji's variation selector.
	unformat = strings.NewReplacer("*", "", "_", "", "~", "", "`", "", `\`, "", "\uFE0F", "")
)

// mentionPattern matches a mention as Slack writes it, or rewritten to @ and a name.
func mentionPattern(agentName string) *regexp.Regexp {
	name := ""
	if strings.Contains(agentName, " ") {
		name = `(?i:` + regexp.QuoteMeta(strings.ToValidUTF8(agentName, "")) + `)|`
	}
	return regexp.MustCompile(`<[@!][^<>]*>|\B@(?:` + name + `[\pL\pN_]+(?:[.-][\pL\pN_]+)*)`)
}

// plain gives one form to the text that we posted and to what Slack and the agent make of it.
func plain(text string, mentions *regexp.Regexp) string {
	text = slackLink.ReplaceAllString(unescape.Replace(text), "$1$2$3")
	text = markdownLink.ReplaceAllString(text, "$1")
	text = mentions.ReplaceAllString(speakerPrefix.ReplaceAllString(text, ""), " ")
	text = emojiName.ReplaceAllStringFunc(skinTone.ReplaceAllString(text, ""), func(name string) string {
		return cmp.Or(emoji.CodeMap()[name], name)
	})
	return strings.TrimLeft(strings.Join(strings.Fields(unformat.Replace(text)), " "), ":, ")
}
