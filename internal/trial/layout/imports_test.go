// Package layout holds the tests of the project as a whole: its imports and its docs.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const root = "../../.."

// layers lists the product's packages from the bottom up. Each may import only from the layers below its own.
var layers = [][]string{
	{"internal/files/atomicfile", "internal/text/lists", "internal/text/match", "internal/text/secret"},
	{"internal/agent"},
	{".", "internal/evidence", "internal/text/inert", "internal/pace", "internal/files/yamlfile"},
	{"internal/command", "internal/scenario", "internal/trace", "internal/trace/spans/dialect"},
	{"internal/config", "internal/trace/spans"},
	{"internal/record", "internal/config/configmd", "internal/trace/postgres", "internal/trace/otlp", "internal/trace/store", "internal/turn"},
	{"judge/internal/assess", "internal/record/history", "internal/model/llm", "internal/report", "internal/slackchat", "internal/record/trend",
		"internal/record/cause", "internal/slackchat/inbox"},
	{"judge/internal/rules", "judge/internal/claims", "internal/conversation"},
	{"judge"},
	{"runner", "internal/rejudge", "internal/model/calibrate", "internal/draft", "internal/launch"},
	{"internal/doctor", "internal/audit"},
	{"internal/smoke"},
	{"bot", "internal/smoke/gate"},
	{"cmd/testbot"},
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, pkg) })
}

// sources calls visit with the package, path and text of each Go file of the main module that is not a test.
func sources(t *testing.T, visit func(pkg, path, text string)) {
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{"testbot-telegram", "trial", "examples", "testdata", ".git"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(filepath.Join(root, path))
		visit(filepath.Dir(path), path, string(text))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsPointOneWay(t *testing.T) {
	inSandbox := func(pkg string) bool { return strings.HasPrefix(pkg, "internal/sandbox") }
	sources(t, func(pkg, path, text string) {
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		if !inSandbox(pkg) && layerOf(pkg) < 0 {
			t.Fatalf("%s is in no layer", pkg)
		}
		for _, spec := range file.Imports {
			full, _ := strconv.Unquote(spec.Path.Value)
			imported := filepath.Clean("./" + strings.TrimPrefix(full, "navismoke"))
			var allowed bool
			switch {
			case strings.Contains(full, "anthropic-sdk-go") || strings.Contains(full, "go-openai"):
				allowed = pkg == "internal/model/llm"
			case !strings.HasPrefix(full, "navismoke"):
				allowed = !strings.Contains(full, "gotd")
			case inSandbox(imported):
				allowed = inSandbox(pkg) || pkg == "cmd/testbot"
			default:
				allowed = !inSandbox(pkg) && layerOf(imported) >= 0 && layerOf(imported) < layerOf(pkg)
			}
			if !allowed {
				t.Errorf("%s imports %s", path, full)
			}
		}
	})
}

func TestOnlyTheCommandReadsTheEnvironmentOrExits(t *testing.T) {
	sources(t, func(pkg, path, text string) {
		for _, call := range []string{"os.Getenv(", "os.LookupEnv(", "os.Environ(", "os.Exit("} {
			if strings.Contains(text, call) && pkg != "cmd/testbot" {
				t.Errorf("%s calls %s)", path, call)
			}
		}
	})
}
