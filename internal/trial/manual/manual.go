// Package manual hands tests the examples in the README and the docs, so that
// what a reader copies is what is run.
package manual

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// Examples returns the fenced blocks of a page that are in a language. There must be one.
func Examples(t testing.TB, page, language string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$").FindAllStringSubmatch(string(text), -1) {
		if indent := match[1]; match[2] == language {
			blocks = append(blocks, strings.ReplaceAll("\n"+match[3], "\n"+indent, "\n")[1:])
		}
	}
	if blocks == nil {
		t.Fatalf("%s has no %s example", page, language)
	}
	return blocks
}

// Example returns the one block of a page, in a language, that holds part.
func Example(t testing.TB, page, language, part string) string {
	t.Helper()
	var found []string
	for _, block := range Examples(t, page, language) {
		if strings.Contains(block, part) {
			found = append(found, block)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%d %s examples of %s hold %q, want one", len(found), language, page, part)
	}
	return found[0]
}

// WantExcerpt checks that each line of an example stands in the output, in order.
func WantExcerpt(t testing.TB, example, output string) {
	t.Helper()
	rest := output
	for line := range strings.Lines(example) {
		var found bool
		if _, rest, found = strings.Cut(rest, strings.TrimSpace(line)); !found {
			t.Fatalf("the example's line %q is missing, or out of order, in:\n%s", line, output)
		}
	}
}
