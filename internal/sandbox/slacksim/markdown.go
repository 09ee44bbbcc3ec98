package slacksim

import (
	"regexp"
	"slices"
	"strings"
)

var (
	tableRule = regexp.MustCompile(`^\s*\|(\s*:?-+:?\s*\|)*\s*:?-+:?\s*\|?\s*$`)
	tableCell = regexp.MustCompile(`\|((?:\\\||[^|])*)`)
	heading   = regexp.MustCompile(`^#{1,6} +(.+)`)
	bullet    = regexp.MustCompile(`^\s*[-*+] +`)
	numbered  = regexp.MustCompile(`^\s*\d+\. +`)
	quoted    = regexp.MustCompile(`^> ?`)
	span      = regexp.MustCompile("`([^`\n]+)`" + `|\*\*(.+?)\*\*|~~(.+?)~~|\*([^*\s][^*\n]*)\*` +
		`|\[([^\]\n]+)\]\((\S+?)\)|<@(\w+)>|<#(\w+)>`)
)

// setMarkdown stores markdown as Slack does: as blocks, between any others, with a text that leaves out the tables.
// Where there is a table or a button, the text says so at its end.
func (m *Message) setMarkdown(markdown string, before, after []object) {
	blocks := parseMarkdown(markdown)
	var text []string
	for _, block := range blocks {
		if str(block, "type") == "rich_text" {
			text = append(text, mrkdwn(block))
		}
	}
	m.Text, m.Blocks = strings.Join(text, "\n"), nil
	if all := slices.Concat(before, blocks, after); len(all) > 0 {
		m.Blocks = encode(all)
	}
	if slices.ContainsFunc(slices.Concat(blocks, after), interactive) {
		m.Text += ", with interactive elements"
	}
	m.storeEmoji()
}

func interactive(block object) bool {
	return slices.Contains([]string{"table", "actions", "context_actions"}, str(block, "type"))
}

// parseMarkdown knows paragraphs, headings, flat lists, quotes, fenced code, and tables whose rows start with a pipe.
func parseMarkdown(markdown string) []object {
	var blocks []object
	for lines := strings.Split(markdown, "\n"); len(lines) > 0; {
		if strings.TrimSpace(lines[0]) == "" {
			lines = lines[1:]
			continue
		}
		if startsTable(lines) {
			n := leading(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "|") })
			blocks, lines = append(blocks, table(slices.Concat(lines[:1], lines[2:n]))), lines[n:]
			continue
		}
		element, n := container(lines)
		lines = lines[n:]
		if last := len(blocks) - 1; last >= 0 && str(blocks[last], "type") == "rich_text" {
			blocks[last]["elements"] = append(blocks[last]["elements"].([]any), element)
		} else {
			blocks = append(blocks, holding("rich_text", element))
		}
	}
	return blocks
}

func startsTable(lines []string) bool {
	return len(lines) > 1 && strings.HasPrefix(strings.TrimSpace(lines[0]), "|") && tableRule.MatchString(lines[1])
}

func fence(line string) bool { return strings.HasPrefix(line, "```") }

// leading counts the lines at the start that match.
func leading(lines []string, match func(string) bool) int {
	n := 0
	for n < len(lines) && match(lines[n]) {
		n++
	}
	return n
}

func holding(kind string, elements ...any) object { return object{"type": kind, "elements": elements} }

// container reads one rich text container from the start of lines, and says how many it used.
func container(lines []string) (object, int) {
	switch first := lines[0]; {
	case fence(first):
		n := leading(lines[1:], func(line string) bool { return !fence(line) })
		return holding("rich_text_preformatted", leaf(strings.Join(lines[1:1+n], "\n"), "")), min(n+2, len(lines))
	case bullet.MatchString(first):
		return list(lines, bullet, "bullet")
	case numbered.MatchString(first):
		return list(lines, numbered, "ordered")
	case quoted.MatchString(first):
		body := unmarked(lines, quoted)
		return holding("rich_text_quote", inline(strings.Join(body, "\n"))...), len(body)
	}
	n := 1
	for n < len(lines) && !startsTable(lines[n:]) && !fence(lines[n]) &&
		!bullet.MatchString(lines[n]) && !numbered.MatchString(lines[n]) && !quoted.MatchString(lines[n]) {
		n++
	}
	prose := each(lines[:n], func(line string) string { return heading.ReplaceAllString(line, "**$1**") })
	return section(strings.TrimRight(strings.Join(prose, "\n"), "\n")), n
}

// unmarked returns the leading lines that have a marker, without it.
func unmarked(lines []string, marker *regexp.Regexp) []string {
	return each(lines[:leading(lines, marker.MatchString)], func(line string) string { return marker.ReplaceAllString(line, "") })
}

func list(lines []string, marker *regexp.Regexp, style string) (object, int) {
	items := each(unmarked(lines, marker), func(item string) any { return section(item) })
	return object{"type": "rich_text_list", "style": style, "elements": items}, len(items)
}

func table(lines []string) object {
	return object{"type": "table", "rows": each(lines, func(line string) []object {
		cells := tableCell.FindAllStringSubmatch(strings.TrimSuffix(strings.TrimSpace(line), "|"), -1)
		return each(cells, func(cell []string) object {
			text := strings.ReplaceAll(strings.TrimSpace(cell[1]), `\|`, "|")
			switch {
			case text == "":
				return nil
			case span.MatchString(text):
				return holding("rich_text", section(text))
			}
			return object{"type": "raw_text", "text": text}
		})
	})}
}

func section(text string) object { return holding("rich_text_section", inline(text)...) }

func inline(text string) []any {
	leaves, done := []any{}, 0
	for _, at := range span.FindAllStringIndex(text, -1) {
		if at[0] > done {
			leaves = append(leaves, leaf(text[done:at[0]], ""))
		}
		leaves, done = append(leaves, spanLeaf(span.FindStringSubmatch(text[at[0]:at[1]]))), at[1]
	}
	if done < len(text) {
		leaves = append(leaves, leaf(text[done:], ""))
	}
	return leaves
}

// spanLeaf turns the groups of a match of span into an element.
func spanLeaf(groups []string) object {
	for i, style := range []string{"code", "bold", "strike", "italic"} {
		if groups[i+1] != "" {
			return leaf(groups[i+1], style)
		}
	}
	label, url, user, channel := groups[5], groups[6], groups[7], groups[8]
	switch {
	case url != "":
		return object{"type": "link", "text": label, "url": url}
	case user != "":
		return object{"type": "user", "user_id": user}
	}
	return object{"type": "channel", "channel_id": channel}
}

func leaf(text, style string) object {
	if style == "" {
		return object{"type": "text", "text": text}
	}
	return object{"type": "text", "text": text, "style": object{style: true}}
}
