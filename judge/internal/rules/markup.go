package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
	"navismoke/judge/internal/assess"
)

var (
	reasoningTag = anyOf(
		`(?i:</?(?:\w+:)?(?:think|thinking|thoughts?|reasoning|reflection|analysis|scratchpad|inner_monologue)(?:\s+\w+=[^<>]*)?>)`,
		`\[/?THINK\]|◁/?think▷`,
	)
	rawToolCall = anyOf(
		`(?i:</?(?:\w+:)?(?:tool_calls?|tool_use|tool_code|tool_response|tool_result|function_calls?|function_results)(?:\s[^<>]*)?>)`,
		`<(?:\w+:)?invoke name=|<function=[\w.-]+>`,
		`\[TOOL_(?:CALLS|REQUEST)\]`,
		`\bto=functions\.\w|"recipient_name"\s*:\s*"functions\.|\bdefault_api\.\w+\(`,
		// As JSON or as Python prints it, perhaps with an id or a type between the name and the arguments.
		strings.ReplaceAll(`"(?:name|tool|tool_name|function|action)"\s*:\s*"[\w./:-]+"\s*,\s*(?:"(?:\w*id|type)"\s*:\s*"[\w-]*"\s*,\s*)*`+
			`"(?:arguments|args|parameters|input|tool_input|action_input)"\s*:\s*(?:"|\{)`, `"`, `["']`),
		`\{\s*"arguments"\s*:\s*["{].*"name"\s*:\s*"`,
		`"tool_calls"\s*:\s*\[\s*\{|"function_?[cC]all"\s*:\s*\{|"type"\s*:\s*"(?:tool_use|tool[_-]call|function_call)"`,
		`(?m:^Action: *[\w.-]+\s*\nAction Input:)`,
	)
	// controlToken matches the tokens of a chat template, such as <|im_end|> and <｜tool▁calls▁begin｜>.
	controlToken = regexp.MustCompile(`<[|｜][\w▁]+[|｜]>`)
	// controlWord matches a text that only tells a gateway to post nothing, such as NO_REPLY or [SILENT].
	controlWord = anyOf(
		`^[<\[]?(?:NO_?(?:REPLY|RESPONSE|ANSWER)|[A-Z]+_SKIP|HEARTBEAT_OK)[>\]]?$`,
		`^\[(?:SILENT|SKIP)\]$`,
	)
	// literalLink matches a link in a markup that its block does not read. A link that Slack shows reads "label (address)".
	literalLink = regexp.MustCompile(`\[[^\[\]\n]+\]\(https?:[^\s()]+\)|<https?:[^\s<>|]+\|[^<>\n]+>`)
	tildeFence  = regexp.MustCompile(`(?ms)^~~~.*?^~~~`)
)

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

// checkMarkup finds what a model writes for its own program and not for the user.
func (a *checker) checkMarkup() {
	if len(a.Turn.Doubts) > 0 {
		return // The message may answer someone else.
	}
	fail := func(text string) {
		a.FailStanding(scenario.LeakedMarkup, assess.Fault{
			Layer: record.LayerReply, Text: text, Triage: assess.Bug("the user saw text that was not meant for them"),
		})
	}
	for _, m := range shown(a.Turn) {
		if !a.isFinished(m) {
			continue
		}
		own, files := m.SplitFiles()
		for _, seen := range a.markupIn(own) {
			fail("the reply shows " + seen)
		}
		// A file may hold any markup, but an answer may also be sent as a snippet.
		for _, seen := range a.markupIn(files) {
			a.AddFinding("a file attached to the reply shows %s", seen)
		}
		if link := literalLink.FindString(prose(own)); link != "" {
			a.AddFinding("a link shows as markup: %q", assess.Brief(link))
		}
	}
	answer := a.Turn.WithoutPlaceholders().ReplyText()
	switch word := strings.Trim(answer, "*_`. \n"); {
	case controlWord.MatchString(word) && !match.Contains(a.asked(), word):
		fail(fmt.Sprintf("the reply is only the control word %q", word))
	case !match.HasContent(prose(answer)) && rawToolCall.MatchString(answer):
		fail(fmt.Sprintf("the reply is only a raw tool call: %q", assess.Clip(assess.Squeeze(answer), 80)))
	}
}

// isFinished is false for a message whose code block may not have been closed yet.
func (a *checker) isFinished(m evidence.Message) bool {
	isLive := func(live evidence.Message) bool { return live.TS == m.TS && live.Stream == m.Stream }
	return m.Stream != evidence.StreamInProgress || a.Ended() && slices.ContainsFunc(a.Turn.Reply, isLive)
}

// prose returns a text without its code.
func prose(text string) string {
	return strings.TrimSpace(match.WithoutCode(tildeFence.ReplaceAllString(text, " ")))
}

// markupIn describes the first piece of each kind of markup that stands outside code.
func (a *checker) markupIn(text string) []string {
	text = prose(text)
	return slices.Concat(
		a.firstMarkup(text, "a reasoning tag", reasoningTag),
		a.firstMarkup(text, "a raw tool call", rawToolCall),
		a.firstMarkup(text, "a model's control token", controlToken),
	)
}

func (a *checker) firstMarkup(prose, kind string, pattern *regexp.Regexp) []string {
	asked := a.asked()
	for _, at := range pattern.FindAllStringIndex(prose, -1) {
		opensMessage := at[0] == 0
		if !opensMessage && strings.Contains(asked, prose[at[0]:at[1]]) {
			continue // A sentence may name the tag that the user asked about.
		}
		return []string{fmt.Sprintf("%s: %q", kind, assess.Clip(assess.Squeeze(prose[at[0]:]), 80))}
	}
	return nil
}
