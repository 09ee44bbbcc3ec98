package layout

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// The examples of settings, scenarios, matrices and commands are loaded by the tests of the packages that read them.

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

func TestExamplesParse(t *testing.T) {
	block, found := regexp.MustCompile("(?s)```(yaml|json)\n(.*?)```"), 0
	for path, text := range pages(t) {
		for _, match := range block.FindAllStringSubmatch(text, -1) {
			found++
			if err := yaml.Unmarshal([]byte(match[2]), new(yaml.Node)); err != nil || match[1] == "json" && !json.Valid([]byte(match[2])) {
				t.Errorf("%s: this is not %s (%v):\n%s", path, match[1], err, match[2])
			}
		}
	}
	if found == 0 {
		t.Error("no examples were found")
	}
}
