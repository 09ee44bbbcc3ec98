package yamlfile

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// texts returns the keys of a map of texts with their values, and its problems.
func texts(content string) string {
	doc, err := Parse("f.yaml", []byte(content))
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, f := range doc.Fields(doc.Root) {
		text, _ := doc.Text(f)
		all = append(all, f.Key+"="+text)
	}
	return fmt.Sprint(all, doc.Err())
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "title: café\nversion: 1.10\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, content := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "\n---\n" + clean + "\n\n", wide} {
		if got := texts(content); got != "[title=café version=1.10] <nil>" {
			t.Errorf("%q gives %s", content, got)
		}
	}
}

func TestBadInputNamesItsFileAndLine(t *testing.T) {
	bomb := "a: &a0 [x, x, x, x, x, x, x, x]\n"
	for n := range 12 {
		bomb += fmt.Sprintf("b%d: &a%d [%s]\n", n, n+1, strings.Repeat(fmt.Sprintf("*a%d, ", n), 8))
	}
	for name, c := range map[string]struct{ content, want string }{
		"a key twice":   {"a: x\na: y\n", "f.yaml:2"},
		"a tab":         {"a: x\nb:\n\t- y\n", "f.yaml:3"},
		"two documents": {"a: x\n---\nb: y\n", "document"},
		"too deep":      {"a: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "nest"},
		"an alias bomb": {bomb, "alias"},
		"too large":     {"a: " + strings.Repeat("x", maxBytes), "5 MB"},
	} {
		if got := texts(c.content); !strings.Contains(got, c.want) || !strings.Contains(got, "f.yaml") {
			t.Errorf("%s: got %.200s, want %q", name, got, c.want)
		}
	}
}

func TestDurations(t *testing.T) {
	for typed, want := range map[string]time.Duration{"250ms": 250 * time.Millisecond, "90": 90 * time.Second, "soon": 0, "25h": 0} {
		doc, err := Parse("f.yaml", []byte("wait: "+typed))
		if err != nil {
			t.Fatal(err)
		}
		got := doc.Duration(doc.Fields(doc.Root)[0], time.Millisecond)
		if refused := doc.Err() != nil; refused != (want == 0) || !refused && got != want {
			t.Errorf("%s gives %s, %v", typed, got, doc.Err())
		}
	}
}

func TestAWrittenLineReadsBackAsItsText(t *testing.T) {
	for _, text := range []string{"word", "null", "yes", "1.10", "*glob*", "a: b #c", "two\nlines", `"q" \ 'r'`, "{var}", "é\u2028\x1b"} {
		line := Line("key", Text(text))
		if got := texts(line); got != "[key="+text+"] <nil>" || strings.Contains(line, "\n") {
			t.Errorf("%q is written as %q, and read as %q", text, line, got)
		}
	}
}

func TestSuggestions(t *testing.T) {
	known := []string{"writes", "tools"}
	if near, far := DidYouMean("Wirtes", known), DidYouMean("banana", known); near != " (did you mean writes?)" || far != "" {
		t.Errorf("got %q and %q", near, far)
	}
}
