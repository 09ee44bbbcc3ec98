package dialect

import (
	"slices"
	"strings"
)

// What is kept of a span's texts, in bytes.
const (
	maxName      = 256
	maxError     = 4 << 10
	maxResult    = 32 << 10
	maxArguments = 256 << 10
	// maxRequest holds Slack's longest message, 40,000 characters.
	maxRequest = 160 << 10
)

// maxCalls limits the calls that are read from one list of messages.
const maxCalls = 1000

// bounded cuts the span's texts to their limits, and drops what only a model's input is read for.
func (s Span) bounded() Span {
	if s.Role != Model {
		s.Input.Calls = nil
	}
	s.Input.Request, s.Output.Request = clip(s.Input.Request, maxRequest), clip(s.Output.Request, maxRequest)
	s.Failure = clip(s.Failure, maxError)
	for _, name := range s.names() {
		*name = clip(*name, maxName)
	}
	for _, c := range s.calls() {
		// Half of the arguments could pass a check that the whole would fail, so they are kept whole or not at all.
		if len(c.Arguments) > maxArguments {
			c.Arguments = ""
		}
		c.Partial = c.Partial || len(c.Result) > maxResult
		c.ID, c.Name = clip(c.ID, maxName), clip(c.Name, maxName)
		c.Arguments, c.Result = clip(c.Arguments, maxArguments), clip(c.Result, maxResult)
	}
	return s
}

func (s *Span) names() []*string {
	names := []*string{&s.Label, &s.InLabel, &s.Name, &s.Writer, &s.HandedOverBy}
	for _, list := range [][]string{s.ReadOnly, s.AnswerTools} {
		for i := range list {
			names = append(names, &list[i])
		}
	}
	return names
}

func (s *Span) calls() []*Call {
	calls := []*Call{&s.Call}
	for _, list := range [][]Call{s.Input.Calls, s.Output.Calls} {
		for i := range list {
			calls = append(calls, &list[i])
		}
	}
	return calls
}

// Texts returns the span's texts. Each round of a model repeats those before it, so a holder may share them between spans.
func (s *Span) Texts() []*string {
	texts := append(s.names(), &s.Failure, &s.Input.Request, &s.Output.Request)
	for _, c := range s.calls() {
		texts = append(texts, &c.ID, &c.Name, &c.Arguments, &c.Result)
	}
	return slices.DeleteFunc(texts, func(text *string) bool { return *text == "" })
}

// clip returns a valid copy of the start of text, so that the rest can be freed.
func clip(text string, limit int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}
