package match

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Tool reports whether a tool's name matches a glob, in any letter case.
// Unlike in a path, * also matches a slash, as in "github/create_pr".
func Tool(glob, name string) bool {
	ok, _ := path.Match(foldTool(glob), foldTool(name)) // the loaders refuse a malformed glob
	return ok
}

// AnyTool reports whether a tool's name matches one of the globs.
func AnyTool(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return Tool(glob, name) })
}

// ValidToolGlob reports whether a glob is well formed.
func ValidToolGlob(glob string) bool {
	_, err := path.Match(foldTool(glob), "")
	return err == nil
}

// specialInGlob matches what would act in a glob, in YAML or in Slack.
var specialInGlob = regexp.MustCompile(`[^\pL\pN_./:-]`)

// GlobFor returns a glob that stands for one tool, and is safe to paste.
func GlobFor(name string) string { return specialInGlob.ReplaceAllString(name, "?") }

func foldTool(s string) string { return strings.ReplaceAll(strings.ToLower(s), "/", "\x00") }
