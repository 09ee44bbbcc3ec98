package inert

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/slack-go/slack/slackutilsx"
)

// pictographs are the characters that Slack may draw as emoji.
const pictographs = `\x{203C}\x{2049}\x{2139}\x{2194}-\x{2199}\x{21A9}\x{21AA}\x{231A}\x{231B}\x{2328}\x{23CF}` +
	`\x{23E9}-\x{23FA}\x{24C2}\x{25AA}\x{25AB}\x{25B6}\x{25C0}\x{25FB}-\x{25FE}\x{2600}-\x{2712}\x{2714}-\x{2716}` +
	`\x{2719}-\x{27BF}\x{2934}\x{2935}\x{2B05}-\x{2B07}\x{2B1B}\x{2B1C}\x{2B50}\x{2B55}\x{3030}\x{303D}\x{3297}` +
	`\x{3299}\x{1F000}-\x{1FAFF}`

var (
	// symbols spells out the emoji that carry meaning, and drops the marks that
	// turn a plain character into one.
	symbols = strings.NewReplacer("✅", "(check mark)", "❌", "(cross mark)", "👀", "(eyes)", "🚫", "(no entry)",
		"⚠", "(warning)", "🔁", "(repeat)", "©", "(c)", "®", "(R)", "™", "(TM)", "\ufe0f", "", "\u20e3", "", "`", "'")
	emoji = regexp.MustCompile(`[` + pictographs + `][` + pictographs + `\x{200D}\x{E0020}-\x{E007F}]*`)
	// emojiName leaves out the digits of a time, but for the names that are numbers.
	emojiName = regexp.MustCompile(`(?i):(?:[\w+'-]*[a-z][\w+'-]*|[+-]1|100|1234):`)
	// schemeAsName matches where the colon of a scheme would close an emoji's name.
	schemeAsName = regexp.MustCompile(`(:[\w+'-]*)(https?://)`)

	reference = regexp.MustCompile(`<([@#!]|https?://|mailto:)([^<>|\s]+)(?:\|([^<>]*))?>`)
	address   = regexp.MustCompile(`\bhttps?://[a-zA-Z0-9][^\s<>|*]*[a-zA-Z0-9/=:]`)
	handle    = regexp.MustCompile(`^\pL[\pL\pN ._-]*$`)
	marks     = regexp.MustCompile(`_+|[@*~]`)
	quoteMark = regexp.MustCompile(`(?m)^( *)>`)

	// mrkdwn has no escape for its marks, so characters that look alike stand in.
	lookalikes = strings.NewReplacer("*", "∗", "_", "＿", "~", "∼", "@", "＠", ":", "∶")
)

// Slack returns text for quoting in a message: it mentions nobody, hides no
// link's target, and holds no emoji, backtick or formatting. The agent appears by its
// plain name. Names in snake_case, times and addresses stay as they are.
func Slack(text, agentID, agentHandle string) string {
	if !strings.ContainsFunc(text, special) && !strings.Contains(text, agentID) {
		return text
	}
	text = emoji.ReplaceAllString(symbols.Replace(Terminal(text)), "(emoji)")
	text = reference.ReplaceAllStringFunc(text, func(ref string) string { return spellOut(ref, agentID) })
	if agentID != "" {
		name := strings.TrimPrefix(agentHandle, "@")
		if !handle.MatchString(name) || strings.Contains(name, agentID) {
			name = "the agent"
		}
		text = strings.NewReplacer("@"+agentID, name, agentID, name, "@"+name, name).Replace(text)
	}
	text = schemeAsName.ReplaceAllString(quoteMark.ReplaceAllString(text, "$1›"), "$1 $2")

	var out strings.Builder
	done := 0
	for _, at := range address.FindAllStringIndex(text, -1) {
		out.WriteString(plainWords(text[done:at[0]]))
		out.WriteString(plainAddress(text[at[0]:at[1]]))
		done = at[1]
	}
	out.WriteString(plainWords(text[done:]))
	return slackutilsx.EscapeMessage(out.String())
}

// special reports whether r could be a part of anything that [Slack] rewrites.
func special(r rune) bool { return r < ' ' || r >= '~' || strings.ContainsRune("<>&@:*_`", r) }

// SlackLine is [Slack] on one line, of at most maxBytes once escaped.
func SlackLine(text, agentID, agentHandle string, maxBytes int) string {
	line := Slack(Line(text, 2*maxBytes), agentID, agentHandle)
	if len(line) <= maxBytes {
		return line
	}
	// What is left of an address after the cut must not be taken for a link.
	line = strings.TrimSuffix(Cut(line, maxBytes), ellipsis)
	if at := address.FindAllStringIndex(line, -1); at != nil && !strings.Contains(line[at[len(at)-1][0]:], " ") {
		line = line[:at[len(at)-1][0]]
	}
	return Cut(unclosed.ReplaceAllString(line, "")+ellipsis, maxBytes)
}

// spellOut turns a mention or a link in Slack's syntax into words.
func spellOut(ref, agentID string) string {
	m := reference.FindStringSubmatch(ref)
	kind, target, label := m[1], m[2], strings.TrimLeft(m[3], "@")
	switch {
	case kind == "@" && target == agentID:
		return agentID
	case kind == "@":
		return cmp.Or(label, "user "+target)
	case kind == "#":
		return "#" + cmp.Or(label, target)
	case kind == "!":
		return "(" + cmp.Or(label, target) + ")"
	case label == "" || label == target || label == kind+target:
		return kind + target
	}
	return label + " (" + kind + target + ")"
}

func plainAddress(link string) string {
	link = emojiName.ReplaceAllStringFunc(link, url.QueryEscape)
	return strings.ReplaceAll(link, "@", "%40")
}

func plainWords(text string) string {
	text = replaceEach(emojiName, text, func(name string, wordBefore, wordAfter bool) string {
		if wordBefore && wordAfter { // as in arn:aws:iam
			return strings.ReplaceAll(name, ":", lookalikes.Replace(":"))
		}
		return "(" + strings.Trim(name, ":") + ")"
	})
	return replaceEach(marks, text, func(mark string, wordBefore, wordAfter bool) string {
		if wordBefore && wordAfter && mark != "*" && mark != "~" { // snake_case, or an email address
			return mark
		}
		return lookalikes.Replace(mark)
	})
}

// replaceEach replaces each match, given whether a letter or digit is on either side.
func replaceEach(pattern *regexp.Regexp, text string, with func(match string, wordBefore, wordAfter bool) string) string {
	var out strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		out.WriteString(text[done:at[0]])
		out.WriteString(with(text[at[0]:at[1]], alphanumeric(text, at[0]-1), alphanumeric(text, at[1])))
		done = at[1]
	}
	return out.String() + text[done:]
}

func alphanumeric(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
