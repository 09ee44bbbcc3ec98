package scenario

// This file reads and shows the keys tools and writes. Each entry is a glob, or a map that says more of the call.

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
)

// callList gives the entries of tools or of writes, and the flag that says that there are none.
type callList func(*Scenario) (entries *[]ToolCheck, isNone *bool)

func toolsOf(s *Scenario) (*[]ToolCheck, *bool)  { return &s.Tools, &s.NoTools }
func writesOf(s *Scenario) (*[]ToolCheck, *bool) { return &s.Writes, &s.NoWrites }

// asCalls sets up a key that holds a list of calls, or none.
func (k key) asCalls(list callList) key {
	k.fill, k.problem = mustFillGlob, globProblem
	k.edit = list.edit(func(c *ToolCheck, change func(string) string) { c.Name = change(c.Name) })
	k.show = func(s *Scenario) string {
		entries, isNone := list(s)
		if *isNone {
			return none
		}
		return showCalls(*entries, k.name == "tools" && s.ToolsInOrder)
	}
	k.write = func(s *Scenario) *yaml.Node {
		entries, isNone := list(s)
		return writeList(*entries, *isNone, writeCall)
	}
	k.read = func(l *loader, e *entry, f yamlfile.Field) any {
		entries, isNone := list(&e.Scenario)
		*entries, *isNone = l.calls(f)
		return jsonList(globsOf(*entries))
	}
	return k
}

func (l *loader) calls(f yamlfile.Field) (entries []ToolCheck, isNone bool) {
	if blank(f) || emptyList(f) {
		l.Failf(f.Line, "%[1]s is empty, which checks nothing; fill it in, or write `%[1]s: none` if there must be none", f.Key)
		return nil, false
	}
	for _, item := range l.Items(f) {
		if check := l.toolCheck(item); strings.EqualFold(check.Name, none) && !check.detailed() {
			isNone = true
		} else if check.Name != "" {
			entries = append(entries, check)
		}
	}
	if isNone && entries != nil {
		l.Failf(f.Line, "%s has none beside other entries; keep either none or the entries", f.Key)
	}
	return entries, isNone
}

func (c ToolCheck) detailed() bool { return c.Args != nil || c.Result != "" || c.Times != nil }

func globsOf(entries []ToolCheck) (globs []string) {
	for _, c := range entries {
		globs = append(globs, c.Name)
	}
	return globs
}

func (l *loader) toolCheck(f yamlfile.Field) (check ToolCheck) {
	// An unquoted {var} is a map too, of one key with no value.
	if n := f.Value; n.Kind != yaml.MappingNode || len(n.Content) == 2 && yamlfile.IsNull(n.Content[1]) {
		return ToolCheck{Name: l.glob(f)}
	}
	before := len(l.Problems)
	for _, field := range l.Fields(f.Value) {
		switch field.Key {
		case "name":
			check.Name = l.glob(field)
		case "args":
			check.Args = l.toolArgs(field)
		case "result":
			check.Result = l.phrase(field)
		case "times":
			check.Times = new(l.number(field, 0, maxCount))
		default:
			known := []string{"name", "args", "result", "times"}
			l.Failf(field.Line, "unknown key %.60q%s in an entry of %s; its keys are %s",
				field.Key, l.Suggest(field.Key, known), f.Key, strings.Join(known, ", "))
		}
	}
	if check.Name == "" && len(l.Problems) == before {
		l.Failf(f.Line, `this entry of %s has no name; add one, as in {name: "*create*", times: 1}`, f.Key)
	}
	for _, path := range slices.Sorted(maps.Keys(check.Args)) {
		// Under any other count, a value that never matches fails loudly.
		if value := check.Args[path]; check.Never() && globInValue.MatchString(value) {
			l.Failf(f.Line, "args %.60q has %.60q, and a value is no glob, so `times: 0` would never catch a call; "+
				"give each value its own entry, or say under writes which call is right", path, value)
		}
	}
	return check
}

// globInValue leaves out the question mark of a sentence.
var globInValue = regexp.MustCompile(`\*|^\S*(\?|\[.+\])\S*$`)

func (l *loader) toolArgs(f yamlfile.Field) map[string]string {
	if f.Value.Kind != yaml.MappingNode || len(f.Value.Content) == 0 {
		l.Failf(f.Line, "args must map dotted paths to values, as in {fields.project: SBX}")
		return nil
	}
	args := map[string]string{}
	for _, arg := range l.Fields(f.Value) {
		path, n := arg.Key, arg.Value
		arg.Key = fmt.Sprintf("args %.60q", path)
		switch {
		case !isDottedPath(path):
			l.reject(arg, "is not a dotted path; write it as in fields.project or labels.0")
		case n.Kind != yaml.ScalarNode:
			l.reject(arg, `must be one value; reach into a map or list with a dotted path, as in labels.0, and quote a "{var}"`)
		case n.Style == 0 && curlyQuoted.MatchString(n.Value):
			l.reject(arg, areCurly)
		case n.Tag == "!!bool":
			args[path] = strings.ToLower(n.Value)
		case yamlfile.IsNull(n) && n.Value != "":
			args[path] = "null"
		case n.Tag == "!!str" && n.Value == "":
			args[path] = ""
		default:
			args[path], _ = l.Text(arg)
		}
	}
	return args
}

// edit returns a key's edit function, which changes a copy of each entry.
func (list callList) edit(one func(*ToolCheck, func(string) string)) func(*Scenario, func(string) string) {
	return func(s *Scenario, change func(string) string) {
		entries, _ := list(s)
		*entries = slices.Clone(*entries)
		for i := range *entries {
			one(&(*entries)[i], change)
		}
	}
}

// detailKeys describes the texts under args and result, which are filled in otherwise than a glob.
func detailKeys(name string, list callList) []key {
	return []key{
		{name: name, fill: mustFill, edit: list.edit(editArgs)},
		{name: name, fill: mustFillPhrase, problem: phraseProblem, edit: list.edit(editResult)},
	}
}

func editArgs(c *ToolCheck, change func(string) string) {
	c.Args = maps.Clone(c.Args)
	for _, path := range slices.Sorted(maps.Keys(c.Args)) {
		c.Args[path] = change(c.Args[path])
	}
}

func editResult(c *ToolCheck, change func(string) string) {
	if c.Result != "" {
		c.Result = change(c.Result)
	}
}

// showCalls gives the entries as in `*search*, then *create* (times: 1)`.
func showCalls(checks []ToolCheck, inOrder bool) string {
	var entries []string
	for _, check := range checks {
		var details []string
		if check.Times != nil {
			details = append(details, "times: "+strconv.Itoa(*check.Times))
		}
		for _, path := range slices.Sorted(maps.Keys(check.Args)) {
			details = append(details, path+" = "+check.Args[path])
		}
		if check.Result != "" {
			details = append(details, "result holds "+check.Result)
		}
		if details != nil {
			check.Name += " (" + strings.Join(details, ", ") + ")"
		}
		entries = append(entries, check.Name)
	}
	if inOrder {
		return strings.Join(entries, ", then ")
	}
	return strings.Join(entries, ", ")
}

// isDottedPath reports whether path is plain names with a dot between each two.
func isDottedPath(path string) bool {
	hasEmptyName := slices.Contains(strings.Split(path, "."), "")
	return !hasEmptyName && !strings.ContainsAny(path, "[]{}*"+curlyQuotes) && !strings.ContainsFunc(path, hidden)
}
