package dialect

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"slices"
	"strings"
)

// Call is a tool call, as its own span or a message tells of it. What the source does not say is empty.
type Call struct {
	ID, Name string
	// Arguments are a JSON object, or a text that is no JSON.
	Arguments string
	Result    string
	// Digest is the same for equal objects of arguments however they are written, and zero for anything else.
	Digest uint64
	// Answered is set if a result was recorded, and Partial if Result is only its start.
	Answered, Partial bool
	// Failed is set if the result says so. Denied is set too if it says that the call was not allowed to run.
	Failed, Denied bool
	// Hosted is set if the model's provider runs the tool, so that it has no span.
	Hosted bool
}

// Failure returns the error of a call that has Failed.
func (c Call) Failure() string {
	return clip(cmp.Or(strings.TrimSpace(c.Result), "its result is marked as an error"), maxError)
}

// setArguments takes text unless it is a bare value, in which a check would find no argument and so nothing wrong.
func (c *Call) setArguments(text string) {
	c.Arguments, c.Digest = "", 0
	switch value := decode(text).(type) {
	case object:
		// Python's decorators record how a function was called. Arguments by position have lost their names.
		if named, ok := value["kwargs"].(object); ok && len(value) == 2 && value["args"] != nil {
			if len(listOf(value["args"])) == 0 {
				c.setArguments(encode(named))
			}
			return
		}
		digest := fnv.New64a()
		digest.Write([]byte(encode(value)))
		c.Arguments, c.Digest = text, digest.Sum64()
	case string:
		if decodeObject(value) != nil {
			c.setArguments(value)
		}
	case nil:
		if !cutShort(text) && !json.Valid([]byte(text)) {
			c.Arguments = text
		}
	}
}

// setResult takes a result out of the envelopes in which frameworks hand it to a model.
func (c *Call) setResult(text string) {
	c.Answered, c.Result, c.Partial = true, text, cutShort(text)
	value := decode(text)
	if message := toolMessage(value); message != nil {
		c.ID, c.Failed = cmp.Or(c.ID, word(message, "tool_call_id")), c.Failed || saysFailed(message)
		c.setResult(encode(message["content"]))
		return
	}
	if inner, ok := textOfBlocks(value); ok {
		c.setResult(inner)
		return
	}
	c.Answered, c.Denied = word(value, "error") != adkHeld, isDenial(text, value)
	isErrorText := strings.HasPrefix(text, pydanticUnknownTool) || strings.HasPrefix(text, mcpError)
	c.Failed = c.Failed || c.Denied || isErrorText || field(value, "isError", "is_error") == true
}

// saysFailed reads the flags on a message or an item that holds a result.
func saysFailed(item any) bool {
	status := word(item, "status")
	return status == "error" || status == "failed" || field(item, "is_error", "isError") == true || encode(field(item, "error")) != ""
}

// isDenial knows the frameworks' own results for a call that a person turned down.
func isDenial(text string, value any) bool {
	begins := func(denial string) bool { return strings.HasPrefix(text, denial) }
	return begins(pydanticDenial) || begins(openAIDenial) || begins(strandsDenial) ||
		word(value, "error") == adkDenial || word(value, "type") == aiSDKDenial
}

// textOfBlocks joins a list of blocks of text. It returns false for any other value.
func textOfBlocks(value any) (string, bool) {
	var texts []string
	_, isList := value.([]any)
	for _, block := range listOf(value) {
		fields, _ := block.(object)
		text, isText := fields["text"].(string)
		isBlock := fields["type"] == "text" && len(fields) <= 3 || isList && len(fields) == 1
		if !isText || !isBlock {
			return "", false
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "\n"), len(texts) > 0
}

// readOnlyTools returns the names of those in a list of tools that have MCP's mark of one that changes nothing.
func readOnlyTools(definitions string) (names []string) {
	if !strings.Contains(definitions, "readOnlyHint") {
		return nil
	}
	value := decode(definitions)
	if tools := field(value, "function_tools"); tools != nil {
		value = tools
	}
	for _, tool := range listOf(value) {
		marked := func(holder any) bool { return field(field(holder, "annotations"), "readOnlyHint") == true }
		if slices.ContainsFunc([]any{tool, field(tool, "metadata")}, marked) {
			names = append(names, word(tool, "name"))
		}
	}
	return names
}
