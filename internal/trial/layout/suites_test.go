package layout

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A suite is a line of the Makefile that runs tests behind the build tag full.
type suite struct {
	run *regexp.Regexp
	// folders is empty if the line finds its packages by itself.
	folders []string
}

func (s suite) runs(folder, test string) bool {
	return s.run.MatchString(test) && (len(s.folders) == 0 || slices.Contains(s.folders, "./"+folder))
}

func suites(t *testing.T) (all []suite) {
	makefile, err := os.ReadFile(root + "/Makefile")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range regexp.MustCompile(`\$\(TEST\).*-tags full.*`).FindAllString(string(makefile), -1) {
		pattern := ""
		if flag := regexp.MustCompile(`-run '(.*?)'`).FindStringSubmatch(line); flag != nil {
			pattern = strings.ReplaceAll(flag[1], "$$", "$")
		}
		all = append(all, suite{regexp.MustCompile(pattern), regexp.MustCompile(`\./\S+`).FindAllString(line, -1)})
	}
	return all
}

// make test does not compile a file behind the tag full, so a test there runs only if a suite picks it.
func TestNoTestFallsBetweenTheSuites(t *testing.T) {
	test, slow, suites := regexp.MustCompile(`(?m)^func (Test\w*)\(t `), 0, suites(t)
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, "_test.go") {
			return err
		}
		text, err := os.ReadFile(root + "/" + file)
		if strings.HasPrefix(string(text), "//go:build full") {
			for _, match := range test.FindAllStringSubmatch(string(text), -1) {
				slow++
				if !slices.ContainsFunc(suites, func(s suite) bool { return s.runs(path.Dir(file), match[1]) }) {
					t.Errorf("%s: no suite runs %s", file, match[1])
				}
			}
		}
		return err
	})
	if err != nil || slow == 0 {
		t.Errorf("%d slow tests were found: %v", slow, err)
	}
}
