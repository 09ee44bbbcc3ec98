package layout

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The examples are run or loaded, through package manual, beside the code that each shows.

func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(root + "/docs/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, root+"/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Clean(path)] = string(text)
	}
	return texts
}

func TestLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	link, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\w\n #-]`)
	for path, text := range texts {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			slugs := strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(texts[target], "")), " ", "-")
			if _, err := os.Stat(target); err != nil || match[2] != "" && !strings.Contains(slugs, "#-"+match[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", path, match[0])
			}
		}
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(texts[filepath.Clean(root+"/README.md")], "docs/"+name) {
			t.Errorf("the README does not list %s", name)
		}
	}
}
