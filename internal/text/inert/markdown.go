package inert

import (
	"regexp"
	"strings"
)

var (
	// markdownMark matches the punctuation that GitHub's Markdown gives a meaning, and what could open a list or a rule.
	markdownMark = regexp.MustCompile(`[\\*_\[\]<>&|~#$` + "`" + `]|^[-+=]`)
	listNumber   = regexp.MustCompile(`^(\d+)([.)])`)
	// gitHubTrigger matches the start of what GitHub finds in text that is rendered already, where
	// no backslash helps: a mention, an address, a reference to an issue, an emoji's name or mathematics.
	gitHubTrigger = regexp.MustCompile(`(?i)([@#$]|gh-|www|:)(\S)`)
	backticks     = regexp.MustCompile("`+")
)

// MarkdownLine is [Line] for a place in GitHub's Markdown where code cannot stand, such as a heading.
// It reads the same, but formats nothing, links nothing and notifies nobody. maxBytes counts before escaping.
func MarkdownLine(text string, maxBytes int) string {
	const wordJoiner = "\u2060"
	line := Line(text, maxBytes)
	for range 2 { // The character after one trigger may be the next.
		line = gitHubTrigger.ReplaceAllString(line, "${1}"+wordJoiner+"${2}")
	}
	line = markdownMark.ReplaceAllString(strings.ReplaceAll(line, wordJoiner+wordJoiner, wordJoiner), `\$0`)
	return listNumber.ReplaceAllString(line, `$1\$2`)
}

// MarkdownBlock returns text as a fenced block that it cannot close. Within one, GitHub changes nothing.
func MarkdownBlock(language, text string) string {
	text, fence := strings.TrimRight(Terminal(text), "\n"), "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + language + "\n" + text + "\n" + fence
}
