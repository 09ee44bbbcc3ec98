package dialect

import (
	"cmp"
	"slices"
	"strings"
)

// Messages is what a conversation holds from its last user message on. A follow-up's input has the earlier turns too.
type Messages struct {
	// Request is that message.
	Request string
	// Calls are those that follow it, each with its result if that is there. A result alone is a call with no name.
	Calls []Call
	// Recorded is set if the messages could be read, and Cut if some are left out, as after an SDK's limit on length.
	Recorded, Cut bool
	// OffersTools is set if an input lists the tools that the model may call.
	OffersTools bool
	// CutOff is set if the model was stopped by a token limit or a content filter, and WantsTool if it stopped to call a tool.
	CutOff, WantsTool bool
	// LastWords are those of the model's last message.
	LastWords string
}

func (m *Messages) noteFinish(reason string) {
	switch strings.ToLower(strings.Trim(reason, `[]"`)) {
	case "length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "incomplete",
		"content_filter", "content-filter", "content_filtered", "safety", "recitation", "prohibited_content", "blocklist", "spii":
		m.CutOff = true
	case "tool_call", "tool_calls", "tool-calls", "tool_use", "function_call":
		m.WantsTool = true
	}
}

// parseInput reads plain text, or a conversation in JSON as any of the frameworks writes it.
func parseInput(text string) Messages {
	switch value := decode(text).(type) {
	case string, []any, object:
		return readInput(value)
	}
	if cutShort(text) {
		return Messages{Cut: true}
	}
	return Messages{Request: text}
}

func parseOutput(text string) Messages {
	m := readOutput(decode(text))
	m.Cut = m.Cut || !m.Recorded && cutShort(text)
	return m
}

func readInput(value any) Messages {
	r := messageReader{isInput: true, wrappers: []string{"messages", "message", "prompt", "input", "inputs", "contents", "args"}}
	r.read(value)
	return r.Messages
}

func readOutput(value any) Messages {
	r := messageReader{wrappers: []string{"messages", "message", "output", "outputs", "generations", "choices", "update", "content"}}
	r.read(value)
	return r.Messages
}

// messageReader walks down to the messages. It never enters arguments or results, which may hold anything.
type messageReader struct {
	Messages
	isInput bool
	// wrappers are the fields under which messages may lie.
	wrappers []string
}

func (r *messageReader) read(value any) {
	switch value := value.(type) {
	case string:
		if r.isInput {
			r.Request = value
		}
	case []any:
		// LangChain also takes a message as a pair.
		if len(value) == 2 && isSpeaker(encode(value[0])) {
			r.readMessage(encode(value[0]), object{"content": value[1]})
			return
		}
		for _, item := range value {
			r.read(item)
		}
	case object:
		if speaker, message := speakerOf(value); speaker != "" {
			r.readMessage(speaker, message)
		} else if !r.readItem(value) {
			r.read(field(value, r.wrappers...))
			r.readFinish(value)
			r.OffersTools = r.OffersTools || r.isInput && len(listOf(value["tools"]))+len(listOf(field(value["config"], "tools"))) > 0
		}
	}
}

func isSpeaker(name string) bool {
	return slices.Contains([]string{"user", "human", "assistant", "ai", "model", "system", "developer", "tool", "function"}, name)
}

// speakerOf returns who a message is from, or "" if the value is none.
func speakerOf(value object) (string, object) {
	speaker := word(value, "role", "type")
	// LangChain wraps a message, and may name its speaker only by its class.
	if inner, ok := field(value, "kwargs", "data").(object); ok {
		if class := listOf(value["id"]); len(class) > 0 && speaker == "constructor" {
			speaker, _, _ = strings.Cut(encode(class[len(class)-1]), "Message")
		}
		value = inner
	}
	if speaker = strings.ToLower(speaker); !isSpeaker(speaker) || value["function"] != nil {
		return "", nil
	}
	return speaker, value
}

func (r *messageReader) readMessage(speaker string, message object) {
	r.Recorded = true
	parts := listOf(field(message, "parts", "contents", "content"))
	switch speaker {
	case "user", "human":
		if said, hasResults := r.readParts(parts); !hasResults {
			r.Messages = Messages{Request: said, Recorded: true}
		}
	case "tool", "function":
		// Langfuse adds the definition of each of LangChain's tools as such a message.
		if len(message) == 2 && field(message["content"], "function", "input_schema", "type") != nil {
			r.OffersTools = true
		} else if _, hasResults := r.readParts(parts); !hasResults {
			r.addResult(resultOf(message, word(message, "tool_call_id"), message["content"]))
		}
	case "assistant", "ai", "model":
		r.readAnswer(message, parts)
	}
}

// lastWords bounds [Messages.LastWords], in bytes.
const lastWords = 60

// readAnswer reads a message of the model's.
func (r *messageReader) readAnswer(message object, parts []any) {
	listed := slices.Concat(listOf(field(message, "tool_calls", "function_call")), listOf(message["invalid_tool_calls"]))
	parts = slices.Concat(parts, listOf(field(message["additional_kwargs"], "tool_outputs")))
	// LangChain has each of the listed calls in the content too.
	said, _ := r.readParts(slices.DeleteFunc(parts, func(part any) bool { return len(listed) > 0 && isOwnCall(word(part, "type")) }))
	r.LastWords = strings.Clone(strings.ToValidUTF8(said[max(0, len(said)-lastWords):], ""))
	for _, call := range listed {
		r.addCall(callOf(call))
	}
	r.CutOff, r.WantsTool = false, false
	r.readFinish(message)
	r.readFinish(message["response_metadata"])
}

func (r *messageReader) readFinish(value any) {
	r.noteFinish(word(value, "finish_reason", "finishReason", "stop_reason", "status"))
}

// readParts returns a message's text, and whether it holds anything of a tool's.
func (r *messageReader) readParts(parts []any) (said string, hasItems bool) {
	var texts []string
	for _, part := range parts {
		if inner := field(part, "message_content"); inner != nil {
			part = inner
		}
		fields, isObject := part.(object)
		switch kind := word(part, "type"); {
		case !isObject:
			texts = append(texts, encode(part))
		case r.readItem(fields):
			hasItems = true
		case kind == "text" || kind == "input_text" || kind == "":
			texts = append(texts, word(part, "text", "content"))
		}
	}
	return strings.Join(texts, "\n"), hasItems
}

// readItem reads a call or a result, and reports whether the value is one.
func (r *messageReader) readItem(item object) bool {
	call, isResult, ok := itemOf(item)
	switch {
	case ok && isResult:
		r.addResult(call)
	case ok:
		r.addCall(call)
	}
	r.Recorded = r.Recorded || ok
	return ok
}

func (r *messageReader) addCall(call Call) {
	if r.Cut = len(r.Calls) >= maxCalls; !r.Cut {
		r.Calls = append(r.Calls, call)
	}
}

// addResult gives a result to the first call that waits for it. Some providers give no ids, or the same in each round.
func (r *messageReader) addResult(result Call) {
	at := slices.IndexFunc(r.Calls, func(call Call) bool {
		if call.ID != "" && result.ID != "" {
			return !call.Answered && call.ID == result.ID
		}
		return !call.Answered && (result.Name == "" || call.Name == result.Name)
	})
	if at < 0 {
		r.addCall(result)
		return
	}
	call := &r.Calls[at]
	result.ID, result.Name, result.Hosted = cmp.Or(call.ID, result.ID), call.Name, call.Hosted || result.Hosted
	result.Arguments, result.Digest = call.Arguments, call.Digest
	*call = result
}
