package slacksim

import (
	"encoding/json"
	"regexp"
	"strings"
)

// bareName matches @channel and its likes, and before them what is left alone: code, a link or a mention.
var bareName = regexp.MustCompile("(?s)```.*?```|`[^`\n]+`|<[^<>]*>|" + `\B@(?:channel|here|everyone)\b`)

// linkNames turns @channel, @here and @everyone into the mentions that notify.
func linkNames(text string) string {
	return bareName.ReplaceAllStringFunc(text, func(found string) string {
		if name, bare := strings.CutPrefix(found, "@"); bare {
			return "<!" + name + ">"
		}
		return found
	})
}

// linkNamesIn does that to each mrkdwn text of the blocks that is not verbatim, as Slack does unasked.
func linkNamesIn(raw json.RawMessage) json.RawMessage {
	blocks, changed := decode(raw), false
	walk(blocks, func(o object) {
		if text := str(o, "text"); str(o, "type") == "mrkdwn" && o["verbatim"] != true && linkNames(text) != text {
			o["text"], changed = linkNames(text), true
		}
	})
	if changed {
		return encode(blocks)
	}
	return raw
}
