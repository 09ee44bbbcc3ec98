package spans

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kyokomi/emoji/v2"
)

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
func plain(text string, mentions *regexp.Regexp) string { return oneLine(plainLines(text, mentions)) }

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }

// plainLines is plain, but keeps the breaks between lines.
func plainLines(text string, mentions *regexp.Regexp) string {
	if text == "" {
		return ""
	}
	text = slackLink.ReplaceAllString(unescape.Replace(text), "$1$2$3")
	text = markdownLink.ReplaceAllString(text, "$1")
	text = mentions.ReplaceAllString(speakerPrefix.ReplaceAllString(text, ""), " ")
	text = emojiName.ReplaceAllStringFunc(skinTone.ReplaceAllString(text, ""), func(name string) string {
		return cmp.Or(emoji.CodeMap()[name], name)
	})
	var lines []string
	for line := range strings.Lines(unformat.Replace(text)) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.TrimLeft(strings.Join(lines, "\n"), ":, \n")
}

// decorates reports whether a request is our text with a speaker's name before it, or a template round it.
// The text must be set off by a mark or a line break, so that a longer sentence that holds it is not taken for it.
func decorates(request, text string) bool {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
	last, _ := utf8.DecodeLastRuneInString(text)
	flat := oneLine(request)
	for from := 0; text != ""; from++ {
		at := strings.Index(flat[from:], text)
		if at < 0 {
			break
		}
		from += at
		rest := request[from+len(text):]
		before, _ := utf8.DecodeLastRuneInString(strings.TrimRight(request[:from], " "))
		after, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, " "))
		introduced := from > 0 && strings.ContainsRune(".?!", last) && strings.HasPrefix(rest, " ")
		if !isWord(before) && (!isWord(after) || introduced) {
			return true
		}
	}
	return false
}
