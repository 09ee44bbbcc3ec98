package calibrate

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestDocumentedCaseLoads(t *testing.T) {
	page, err := os.ReadFile("../../docs/judge.md")
	example := regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)
	if example == nil {
		t.Fatalf("no example was found: %v", err)
	}
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	if err := os.WriteFile(path, example[1], 0o600); err != nil {
		t.Fatal(err)
	}
	if cases, err := Load(path); err != nil || len(cases) != 1 || len(cases[0].Calls) != 1 {
		t.Errorf("got %+v, %v", cases, err)
	}
}
