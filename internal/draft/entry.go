package draft

import (
	"fmt"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
	"navismoke/internal/text/inert"
)

// entry is a drafted scenario, with the comments above it.
type entry struct {
	scenario.Scenario
	turn    evidence.Turn
	remarks []string
	// leftOut is set if it makes no valid scenario, so that only its comments are written.
	leftOut bool
}

func (e *entry) remark(format string, args ...any) {
	e.remarks = append(e.remarks, fmt.Sprintf(format, args...))
}

// draftedKeys are in the order in which they are written.
var draftedKeys = []string{
	"id", "title", "in_thread_of", "message", "expect", "agents", "tools", "writes",
	"reply_contains", "reply_matches", "ends",
}

// String writes each key on one line.
func (e *entry) String() string {
	if e.leftOut {
		return comment(e.remarks...)
	}
	var lines []string
	for _, key := range draftedKeys {
		if line := e.YAML(key); line != "" {
			lines = append(lines, line)
		}
	}
	return comment(e.remarks...) + "- " + strings.Join(lines, "\n  ") + "\n"
}

func comment(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("# " + inert.Line(line, 600) + "\n")
	}
	return text.String()
}
