package layout

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// make test leaves out what has the tag "full", and make test-full runs only TestFull*.
func TestNoTestFallsBetweenTheSuites(t *testing.T) {
	test, slow := regexp.MustCompile(`(?m)^func (Test\w*)\(t `), 0
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(root + "/" + path)
		if strings.HasPrefix(string(text), "//go:build full") {
			for _, match := range test.FindAllStringSubmatch(string(text), -1) {
				if slow++; !strings.HasPrefix(match[1], "TestFull") {
					t.Errorf("%s: no suite runs %s", path, match[1])
				}
			}
		}
		return err
	})
	if err != nil || slow == 0 {
		t.Errorf("%d slow tests were found: %v", slow, err)
	}
}
