package configmd

import (
	"regexp"
	"strings"

	"navismoke/internal/files/yamlfile"
)

// bullet is a line of the form "label: text", without its comments.
type bullet struct {
	line        int
	label, text string
	// listed and bold say how the line was marked up.
	listed, bold bool
}

var (
	labelled = regexp.MustCompile(`^[\s>]*((?:[-*+•]|\d+[.)])\s+)?(\*\*|__)?([^:]+):(?:\*\*|__)?(.*)$`)
	remark   = regexp.MustCompile(`\([^()]*\)`)
	nonWord  = regexp.MustCompile(`[^a-z0-9]+`)
)

func bullets(path, text string) ([]bullet, error) {
	text, err := uncomment(path, strings.NewReplacer("\r", "\n", "\u00a0", " ").Replace(text))
	var found []bullet
	fenced := false
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
		} else if m := labelled.FindStringSubmatch(line); m != nil && !fenced {
			found = append(found, bullet{
				line: i + 1, label: strings.Trim(m[3], "*_ "), text: strings.TrimSpace(m[4]),
				listed: m[1] != "", bold: m[2] != "",
			})
		}
	}
	return found, err
}

// uncomment removes comments. Their line ends move to the end of the line on
// which they began, so that a value after one stays with its label.
func uncomment(path, text string) (string, error) {
	var out strings.Builder
	owed := 0
	for {
		before, rest, opened := strings.Cut(text, "<!--")
		if head, tail, ended := strings.Cut(before, "\n"); ended {
			before, owed = head+strings.Repeat("\n", owed+1)+tail, 0
		}
		out.WriteString(before)
		if !opened {
			return out.String(), nil
		}
		comment, after, closed := strings.Cut(rest, "-->")
		if !closed {
			line := strings.Count(out.String(), "\n") + owed + 1
			return "", yamlfile.Problems{{File: path, Line: line, Message: "this comment never ends; close it with -->"}}
		}
		text, owed = after, owed+strings.Count(comment, "\n")
	}
}

// name is the label without its letter case, punctuation and remarks.
func (b bullet) name() string {
	return nonWord.ReplaceAllString(strings.ToLower(remark.ReplaceAllString(b.label, "")), "")
}

// aside opens a remark. A dash needs a word after it, or it may be a range.
var aside = regexp.MustCompile(`(?:^|\s)(?:\(|[-—–#]\s+\pL)`)

// value splits the text into the value and what follows it, up to any remark.
func (b bullet) value() (value, rest string) {
	upToRemark := func(text string) string { return strings.TrimSpace(aside.Split(text, 2)[0]) }
	if code, ok := strings.CutPrefix(b.text, "`"); ok {
		value, rest, _ = strings.Cut(code, "`")
		return strings.TrimSpace(value), upToRemark(rest)
	}
	return strings.Trim(upToRemark(b.text), `"'“”*`), ""
}
