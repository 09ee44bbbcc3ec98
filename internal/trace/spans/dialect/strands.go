package dialect

import "strings"

// strandsDenial is the result of a call that a hook turned down.
const strandsDenial = "Tool cancelled by hook"

// strands follows the GenAI conventions as they were when each message was an event.
var strands = dialect{amend: readMessageEvents}

func readMessageEvents(r *reading) {
	const choice = "gen_ai.choice"
	switch r.Role {
	case Tool:
		if arguments := r.inEvents("gen_ai.tool.message", "content"); r.Call.Arguments == "" {
			r.Call.setArguments(arguments)
		}
		if result := r.inEvents(choice, "message"); !r.Call.Answered && result != "" {
			r.Call.setResult(result)
		}
		r.Call.Failed = r.Call.Failed || r.text("gen_ai.tool.status") == "error"
	case Model, Agent:
		r.OffersTools = r.OffersTools || len(r.text("gen_ai.agent.tools")) > len("[]")
		r.Input = either(readInput(r.messageEvents()), r.Input)
	}
	if answer := r.inEvents(choice, "message"); r.Role == Model && answer != "" {
		r.Output = readOutput(object{"role": "assistant", "content": blocksOrText(answer)})
		r.Output.Cut = cutShort(answer)
		r.Output.noteFinish(r.inEvents(choice, "finish_reason"))
	}
}

// messageEvents returns the events named gen_ai.SPEAKER.message, as messages.
func (r *reading) messageEvents() (messages []any) {
	for _, event := range r.raw.Events().All() {
		speaker, isMessage := strings.CutSuffix(strings.TrimPrefix(event.Name(), "gen_ai."), ".message")
		content := textIn(event.Attributes(), "content")
		if isMessage && content != "" {
			messages = append(messages, object{"role": speaker, "content": blocksOrText(content)})
		}
	}
	return messages
}

func blocksOrText(content string) any {
	if blocks, ok := decode(content).([]any); ok {
		return blocks
	}
	return content
}
