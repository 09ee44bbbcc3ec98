package slackchat

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"navismoke/internal/evidence"
)

// reading collects what a person sees in blocks. It visits each value once and
// only appends, so its work is linear however the blocks are nested.
type reading struct {
	// cardsAsText puts all that a card shows into text, instead of listing it in cards.
	cardsAsText bool
	// marksStyle puts backticks around the code of rich text, and tildes around what is struck out, as mrkdwn has them.
	marksStyle bool

	text strings.Builder
	// pieces is text with a space after each styled run. The text field splits a
	// word whose style changes midway, and is compared with this.
	pieces  strings.Builder
	buttons []evidence.Button
	cards   []evidence.Card
	// lastCardAt is where in text the last card stands.
	lastCardAt int
	hasTable   bool
	// notifiesAll is set by a mention of the whole channel.
	notifiesAll bool

	ended bool // a line has ended, and the next write starts another
	inRow bool // a table row stays on one line
}

func (r *reading) String() string { return strings.TrimSpace(r.text.String()) }

func (r *reading) write(text string) {
	if text == "" {
		return
	}
	if r.ended && !strings.HasSuffix(r.text.String(), "\n") {
		text = "\n" + text
	}
	if r.inRow {
		text = strings.ReplaceAll(text, "\n", " ")
	}
	r.ended = false
	r.text.WriteString(text)
	r.pieces.WriteString(text + " ")
}

func (r *reading) line(text string) {
	r.write(text)
	r.ended = r.ended || text != ""
}

var mentionOfAll = regexp.MustCompile(`<!(channel|group|here|everyone)[|>]`)

func (r *reading) mrkdwn(text string) {
	r.notifiesAll = r.notifiesAll || mentionOfAll.MatchString(text)
	r.line(readable(text))
}

// block reads any value that stands on lines of its own.
func (r *reading) block(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			r.block(item)
		}
	case object:
		r.object(v)
	case bool:
	default:
		r.line(str(v))
	}
}

func (r *reading) object(o object) {
	text, isText := o["text"].(string)
	switch kind := str(o["type"]); {
	case isText && kind == "mrkdwn":
		r.mrkdwn(text)
	case isText && kind == "plain_text":
		r.line(readable(text))
	case isText && kind == "markdown":
		r.notifiesAll = r.notifiesAll || mentionOfAll.MatchString(text)
		r.line(text)
	case kind == "raw_number":
		r.line(cmp.Or(str(o["text"]), str(o["value"])))
	case kind == "rich_text_quote":
		r.write("> ")
		r.paragraph(o["elements"])
	case kind == "rich_text_preformatted" && r.marksStyle:
		code := reading{cardsAsText: r.cardsAsText}
		code.paragraph(o["elements"])
		r.line(asCode(code.text.String(), "```"))
		r.ended = true
	case kind == "rich_text_section", kind == "rich_text_preformatted":
		r.paragraph(o["elements"])
	case kind == "rich_text_list":
		r.list(o)
	case kind == "task_card" && !r.cardsAsText:
		r.card(o)
	case kind == "plan" && !r.cardsAsText:
		r.plan(o)
	case kind == "button", kind == "workflow_button":
		label := cmp.Or(text, str(obj(o["text"])["text"]))
		r.buttons = append(r.buttons, evidence.Button{ID: cmp.Or(str(o["action_id"]), str(o["name"])), Label: readable(label)})
	case kind == "checkboxes", kind == "radio_buttons":
		r.block(o["options"]) // a menu's options show only after a click, but these are always in view
	case kind == "feedback_buttons", kind == "icon_button":
	default:
		r.fields(o)
	}
}

func (r *reading) card(o object) {
	title := reading{cardsAsText: true}
	title.block(o["title"])
	r.cards = append(r.cards, evidence.Card{Title: title.String(), Status: str(o["status"])})
	r.lastCardAt = r.text.Len()
}

func (r *reading) endsInCard() bool {
	return r.cards != nil && strings.TrimSpace(r.text.String()[r.lastCardAt:]) == ""
}

// plan lists a plan's tasks. A plan that has none yet counts as one card.
func (r *reading) plan(o object) {
	tasks := list(o["tasks"])
	if len(tasks) == 0 {
		r.card(o)
	}
	for _, task := range tasks {
		r.card(obj(task))
	}
}

// fields reads a block of any type, known or not: every field that is not
// known to be hidden, the familiar ones first.
func (r *reading) fields(o object) {
	familiar := []string{"title", "subtitle", "label", "text", "fields", "elements", "rows", "tasks", "details", "output"}
	rank := func(key string) uint { return uint(slices.Index(familiar, key)) } // -1 wraps round to last
	keys := slices.SortedFunc(maps.Keys(o), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	for _, key := range keys {
		if rows := list(o[key]); key == "rows" && rows != nil {
			r.table(rows)
		} else if optionValue := key == "value" && obj(o["text"]) != nil; !hidden(key) && !optionValue {
			r.block(o[key])
		}
	}
}

// hidden reports whether a field holds layout, an id, or what shows only after a click.
func hidden(key string) bool {
	switch key {
	case "type", "id", "style", "border", "level", "column_settings",
		"confirm", "options", "option_groups", "slack_file", "fallback", "alt_text":
		return true
	}
	return strings.HasSuffix(key, "_id") || strings.HasSuffix(key, "_url") || strings.HasPrefix(key, "image_")
}

func (r *reading) paragraph(elements any) {
	if list(elements) == nil {
		r.block(elements)
	}
	var struck strings.Builder // neighbours that are struck out get one pair of marks
	endStrike := func() {
		r.write(wordsOfLine.ReplaceAllString(struck.String(), "~$0~"))
		struck.Reset()
	}
	for _, element := range list(elements) {
		text, style := inline(obj(element)), obj(obj(element)["style"])
		r.notifiesAll = r.notifiesAll || obj(element)["type"] == "broadcast"
		if r.marksStyle && style["strike"] == true && text != "" {
			struck.WriteString(text)
			continue
		}
		switch endStrike(); {
		case text == "":
			r.block(element)
		case r.marksStyle && style["code"] == true:
			r.write(asCode(text, "`"))
		default:
			r.write(text)
		}
	}
	endStrike()
	r.ended = true
}

// wordsOfLine matches a line without the space around it, which is all that a mark of mrkdwn can span.
var wordsOfLine = regexp.MustCompile(`\S(.*\S)?`)

// asCode puts a mark on each side of code that is not blank.
func asCode(code, mark string) string {
	if strings.TrimSpace(code) == "" {
		return code
	}
	return mark + code + mark
}

// inline returns a leaf of rich text, or "" for what is not one.
func inline(o object) string {
	switch str(o["type"]) {
	case "user":
		return "<@" + str(o["user_id"]) + ">"
	case "channel":
		return "<#" + str(o["channel_id"]) + ">"
	case "usergroup":
		return "<!subteam^" + str(o["usergroup_id"]) + ">"
	case "broadcast":
		return "<!" + str(o["range"]) + ">"
	case "emoji":
		return ":" + str(o["name"]) + ":"
	case "date":
		return cmp.Or(str(o["fallback"]), str(o["timestamp"]))
	case "color":
		return str(o["value"])
	}
	return link(str(o["text"]), str(o["url"]))
}

func (r *reading) list(o object) {
	const deepest = 8
	indent, _ := strconv.Atoi(str(o["indent"]))
	offset, _ := strconv.Atoi(str(o["offset"]))
	items := list(o["elements"])
	if items == nil {
		r.block(o["elements"])
	}
	for i, item := range items {
		marker := "•"
		if o["style"] == "ordered" {
			marker = strconv.Itoa(offset+i+1) + "."
		}
		r.write(strings.Repeat("  ", min(max(indent, 0), deepest)) + marker + " ")
		r.block(item)
		r.ended = true
	}
}

func (r *reading) table(rows []any) {
	r.hasTable = true
	nested := r.inRow
	for _, row := range rows {
		cells := list(row)
		if cells == nil {
			cells = []any{row}
		}
		r.write("|")
		r.inRow = true
		for _, cell := range cells {
			r.write(" ")
			r.block(cell)
			r.ended = false
			r.write(" |")
		}
		r.inRow, r.ended = nested, true
	}
}

// attachment reads a legacy attachment, whose strings are mrkdwn.
func (r *reading) attachment(a object) {
	before := r.text.Len()
	for _, key := range []string{"pretext", "author_name"} {
		r.mrkdwn(str(a[key]))
	}
	r.line(link(readable(str(a["title"])), str(a["title_link"])))
	r.mrkdwn(str(a["text"]))
	for _, field := range list(a["fields"]) {
		title, value := str(obj(field)["title"]), str(obj(field)["value"])
		r.mrkdwn(strings.TrimPrefix(title+": "+value, ": "))
	}
	r.block(a["blocks"])
	r.block(a["actions"])
	r.line(readable(str(a["footer"])))
	showsNothing := r.text.Len() == before && !hasBlocks(a["blocks"]) && !hasBlocks(a["actions"]) && str(a["image_url"]) == ""
	if showsNothing {
		r.line(readable(str(a["fallback"])))
	}
}

// hasBlocks reports whether there are blocks to show. They hide the fallback text beside them.
func hasBlocks(v any) bool {
	return slices.ContainsFunc(list(v), func(block any) bool { return obj(block) != nil })
}

// isPreview reports whether Slack or another app made the attachment from a link.
func isPreview(a object) bool {
	return slices.ContainsFunc([]string{
		"from_url", "original_url", "app_unfurl_url", "is_app_unfurl", "is_msg_unfurl", "is_reply_unfurl", "is_thread_root_unfurl",
		"is_share",
	}, func(key string) bool { return a[key] == true || str(a[key]) != "" })
}
