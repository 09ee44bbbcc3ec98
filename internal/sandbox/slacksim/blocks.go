package slacksim

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxBlockText is the lowest total at which Slack is reported to refuse a message's blocks.
const maxBlockText = 11300

// blocks reads the blocks argument and holds it to Slack's limits.
func (r *request) blocks() (json.RawMessage, error) {
	raw, err := r.array("blocks")
	if err != nil {
		return nil, err
	}
	blocks := decode(raw)
	if len(blocks) > 50 || slices.ContainsFunc(blocks, invalid) {
		return nil, errors.New("invalid_blocks")
	}
	total := 0
	walk(blocks, func(o object) { total += length(o) })
	if total > maxBlockText {
		return nil, errors.New("msg_blocks_too_long")
	}
	return linkNamesIn(raw), nil
}

func length(text object) int { return utf8.RuneCountInString(str(text, "text")) }

func invalid(block object) bool {
	outside := func(most int) func(object) bool {
		return func(text object) bool { return length(text) == 0 || length(text) > most }
	}
	text, fields := child(block, "text"), objects(block["fields"])
	switch str(block, "type") {
	case "":
		return true
	case "header":
		return outside(150)(text)
	case "section":
		return (text != nil || len(fields) == 0) && outside(3000)(text) ||
			len(fields) > 10 || slices.ContainsFunc(fields, outside(2000))
	case "context":
		n := len(objects(block["elements"]))
		return n == 0 || n > 10
	case "table":
		table := rows(block)
		return len(table) > 100 || slices.ContainsFunc(table, func(row []object) bool { return len(row) > 20 })
	}
	return false
}

func rows(table object) [][]object {
	all, _ := table["rows"].([]any)
	return each(all, objects)
}

// walk visits every object in decoded JSON.
func walk(node any, visit func(object)) {
	switch node := node.(type) {
	case object:
		visit(node)
		for _, value := range node {
			walk(value, visit)
		}
	case []object:
		for _, item := range node {
			walk(item, visit)
		}
	case []any:
		for _, item := range node {
			walk(item, visit)
		}
	}
}

// mentions finds a mention anywhere in a message, code formatting included.
func (m *Message) mentions(user string) bool {
	in := func(text string) bool {
		return strings.Contains(text, "<@"+user+">") || strings.Contains(text, "<@"+user+"|")
	}
	found := in(m.Text)
	walk(append(decode(m.Blocks), decode(m.Attachments)...), func(o object) {
		literal := str(o, "type") == "text" || str(o, "type") == "plain_text" || str(o, "type") == "raw_text"
		found = found || str(o, "user_id") == user || !literal && in(str(o, "text"))
	})
	return found
}
