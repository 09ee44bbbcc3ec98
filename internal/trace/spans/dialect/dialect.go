// Package dialect reads one OpenTelemetry span, whichever library wrote it, into what a turn's tree needs.
//
// Each library has a file, with the attributes that it uses and its quirks. A span often speaks several dialects at
// once, so all are consulted: of each list of attributes, the first that the span has is used.
package dialect

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Role is what a span stands for. Where dialects differ the later role wins, so that none hides a tool call.
type Role uint8

// The roles.
const (
	// Unknown is a span in no known dialect, such as an HTTP request.
	Unknown Role = iota
	// Step is a span in a known dialect that adds nothing to the tree.
	Step
	// Suspect is a span in no known dialect that may be a tool call.
	Suspect
	// Guardrail checks a request or an answer. What runs below it is not the agent.
	Guardrail
	// Workflow is an agent unless it only wraps other agents.
	Workflow
	// Chain is any step of LangChain. It is an agent if it is the outermost with its agent's name.
	Chain
	Agent
	Model
	Tool
)

// MayBeAgent reports whether a span of this role can stand for an agent.
func (r Role) MayBeAgent() bool { return r == Agent || r == Workflow || r == Chain }

// Span is what one span says. Its texts are bounded, and share no memory with the export.
type Span struct {
	Role Role
	// Label is the span's own name, and InLabel what is left of it without its operation.
	Label, InLabel string
	// Name is that of its agent or tool, if an attribute gives it.
	Name string
	// Writer tells apart two libraries that record the same work.
	Writer string
	// Failure is not empty if the span failed.
	Failure string
	// Outermost is set if the library never exports the span's parent.
	Outermost bool
	// OpenLLMetry is set on the spans of that library.
	OpenLLMetry bool

	// Call has a tool's id, arguments and result.
	Call Call
	// Held is set on a call that waits for approval. MayBeHeld is set where one that returned nothing looks the same.
	Held, MayBeHeld bool
	// Deferred is set on a call that is left to code outside the agent's run.
	Deferred bool
	// Handover is set on a call by which the framework itself gives the work to another agent.
	Handover bool
	// MCP is set on a span of MCP's client or server, where a tool lacks the prefix that a framework may give it.
	MCP bool

	// MayBeModel is set on a span in no known dialect whose name or attributes are those of a model call.
	MayBeModel bool
	// HandedOverBy names the agent that handed the turn to this one.
	HandedOverBy string
	Tokens       int
	// Input and Output are those of a model, an agent or a step.
	Input, Output Messages
	// OffersTools is set on a model call that was told of tools.
	OffersTools bool
	// ReadOnly names the tools that are marked as unable to change anything.
	ReadOnly []string
	// AnswerTools names those by which a model gives its answer in a fixed form. Nothing runs for them.
	AnswerTools []string
}

// dialect says which attributes hold what.
type dialect struct {
	// kind is the attribute whose value gives the role. A value that is not in roles is a step.
	kind  string
	roles map[string]Role

	agentName, toolName       []string
	callID, arguments, result []string
	// input and output hold messages. Their flat forms are the prefixes of one attribute for each field of a message.
	input, output             []string
	flatInput, flatOutput     []string
	finishReason              []string
	inputTokens, outputTokens []string
	// tools lists the tools that a model is offered.
	tools []string
	// content has the prefixes of all attributes that hold what was said or fetched.
	content []string

	// identify corrects the role and the name, before the content is read. amend corrects the rest.
	identify, amend func(*reading)
}

// dialects has the most specific first.
var dialects = []dialect{openInference, aiSDK, genAI, pydanticAI, adk, strands, openLLMetry, langSmith, langfuse, langChain, mcp}

// all has the attributes of every dialect.
var all = func() (all dialect) {
	for _, d := range dialects {
		for list, more := range map[*[]string][]string{
			&all.agentName: d.agentName, &all.toolName: d.toolName,
			&all.callID: d.callID, &all.arguments: d.arguments, &all.result: d.result,
			&all.input: d.input, &all.output: d.output, &all.flatInput: d.flatInput, &all.flatOutput: d.flatOutput,
			&all.finishReason: d.finishReason, &all.inputTokens: d.inputTokens, &all.outputTokens: d.outputTokens,
			&all.tools: d.tools, &all.content: d.content,
		} {
			*list = append(*list, more...)
		}
	}
	return all
}()

// IsContent reports whether an attribute is known to hold what was said or fetched.
func IsContent(key string) bool {
	return slices.ContainsFunc(all.content, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// reading is a span while it is read.
type reading struct {
	Span
	raw ptrace.Span
	// scope names the library that wrote it. Some stores do not keep that.
	scope string
}

// Read reads a span that a library of this name wrote.
func Read(raw ptrace.Span, scope string) Span {
	r := &reading{raw: raw, scope: scope}
	r.Label, r.InLabel, r.Writer, r.Failure = raw.Name(), raw.Name(), scope, r.failure()
	r.identify()
	switch r.Role {
	case Unknown, Suspect:
	case Model:
		r.readModel()
	case Tool:
		r.readCall()
	default:
		r.readMessages()
	}
	for _, d := range dialects {
		if d.amend != nil {
			d.amend(r)
		}
	}
	if r.Role == Tool {
		r.judgeCall()
	}
	return r.bounded()
}

func (r *reading) identify() {
	for _, d := range dialects {
		kind := r.text(d.kind)
		if kind == "" {
			continue
		}
		r.Role, r.Writer = max(r.Role, Step, d.roles[strings.ToLower(kind)]), r.Writer+" "+d.kind
		if operation, rest, _ := strings.Cut(r.Label, " "); operation == kind {
			r.InLabel = rest
		}
	}
	if r.InLabel == r.text("gen_ai.request.model") {
		r.InLabel = ""
	}
	// OpenInference gives a tool the kind of an agent if it has "agent" in its name.
	if r.Role < Agent && r.text(all.toolName...) != "" {
		r.Role = Tool
	}
	if r.Name = r.text(all.agentName...); r.Role == Tool {
		r.Name = r.text(all.toolName...)
	}
	for _, d := range dialects {
		if d.identify != nil {
			d.identify(r)
		}
	}
	switch {
	case r.Role == Workflow && r.Name != "":
		r.Role = Agent
	case r.Role == Unknown:
		r.guessRole()
	}
}

func (r *reading) readMessages() {
	r.Tokens = r.number(all.inputTokens) + r.number(all.outputTokens)
	if r.Role == Model || r.Role.MayBeAgent() {
		r.Input = parseInput(r.text(all.input...))
	}
	r.Output = parseOutput(r.text(all.output...))
}

func (r *reading) readModel() {
	r.readMessages()
	// With attributes dropped, any part of a flat list may be missing.
	hasAll := r.raw.DroppedAttributesCount() == 0
	if !r.Input.Recorded && hasAll {
		r.Input = either(readInput(r.unflatten(all.flatInput)), r.Input)
	}
	if len(r.Output.Calls) == 0 {
		flat := readOutput(r.unflatten(all.flatOutput))
		r.Output.Calls, r.Output.Recorded = flat.Calls, r.Output.Recorded || flat.Recorded && hasAll
		r.Output.CutOff, r.Output.WantsTool = r.Output.CutOff || flat.CutOff, r.Output.WantsTool || flat.WantsTool
	}
	r.Output.noteFinish(r.text(all.finishReason...))
	if r.Failure == "" && r.Tokens == 0 {
		r.Failure = r.exception()
	}
	tools := r.text(all.tools...)
	r.OffersTools, r.ReadOnly = r.Input.OffersTools || len(tools) > len("[]"), readOnlyTools(tools)
}

func either(first, second Messages) Messages {
	if first.Recorded {
		return first
	}
	return second
}

func (r *reading) readCall() {
	r.Call.ID = r.text(all.callID...)
	r.Call.setArguments(r.text(all.arguments...))
	if result := r.text(all.result...); result != "" {
		r.Call.setResult(result)
	}
}

// judgeCall finds a failure that the span's status does not show.
func (r *reading) judgeCall() {
	switch {
	case r.Held:
		r.Failure, r.Call.Result, r.Call.Answered = "", "", false
	case r.Failure != "":
	case r.Call.Failed:
		r.Failure = r.Call.Failure()
	case !r.Call.Answered: // An exception with no error status may have been handled, but then there would be a result.
		r.Failure = r.exception()
	}
}

func (r *reading) failure() string {
	errorType := r.text("error.type")
	escaped := strings.EqualFold(r.inEvents("", "exception.escaped"), "true")
	if r.raw.Status().Code() != ptrace.StatusCodeError && errorType == "" && !escaped {
		return ""
	}
	return cmp.Or(strings.TrimSpace(r.raw.Status().Message()), r.exception(), errorType, "the span has an error status and no message")
}

// exception returns the last exception that the span recorded, or "".
func (r *reading) exception() string {
	return cmp.Or(r.inEvents("", "exception.message"), r.inEvents("", "exception.type"))
}
