package scenario

import (
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
)

const maxScenarios = 10_000

// Problem is one fault or warning. It prints as "file:line: message".
type Problem = yamlfile.Problem

// Problems is the error for a file that was read and is invalid.
type Problems = yamlfile.Problems

// File is a valid scenario file.
type File struct {
	Path      string
	Scenarios []Scenario
	Warnings  []Problem
}

// Load reads and validates a scenario file, and applies the schema beside it.
// The error is [Problems] unless one of the two is unreadable.
func Load(path string) (*File, error) {
	doc, err := yamlfile.Read(path)
	if yamlfile.IsMarkdown(path, doc, err) {
		return nil, Problems{{File: path, Message: "this is Markdown, and scenarios are written in YAML; " +
			"name your scenarios.yaml, or run `testbot init` for an example"}}
	}
	if err != nil {
		return nil, err
	}
	return loadDoc(doc)
}

// Parse validates the bytes of a scenario file that is not on this disk, and so has no schema beside it. The error is [Problems].
func Parse(name string, content []byte) (*File, error) {
	doc, err := yamlfile.Parse(name, content)
	if err != nil {
		return nil, err
	}
	return (&loader{Doc: doc}).file()
}

func loadDoc(doc *yamlfile.Doc) (*File, error) {
	folder, err := filepath.Abs(filepath.Dir(doc.Path))
	if err != nil {
		return nil, err
	}
	l := &loader{Doc: doc, folder: folder}
	if err := l.loadSchema(); err != nil {
		return nil, err
	}
	return l.file()
}

func (l *loader) file() (*File, error) {
	doc := l.Doc
	if !l.checkRoot() {
		return nil, doc.Err()
	}
	for _, node := range doc.Root.Content {
		l.entries = append(l.entries, l.entry(node))
	}
	l.link()
	l.checkCaptures()
	l.checkSetups()
	l.applySchema()
	if err := doc.Err(); err != nil {
		return nil, err
	}
	file := &File{Path: doc.Path, Warnings: doc.Warnings, Scenarios: make([]Scenario, len(l.entries))}
	for i, e := range l.entries {
		file.Scenarios[i] = e.Scenario
	}
	return file, nil
}

type loader struct {
	*yamlfile.Doc
	entries []*entry
	schema  schema
	// folder holds the file. It is empty if the file is not on this disk.
	folder string
}

// An entry is a scenario with what validation needs to know of its source.
type entry struct {
	Scenario
	lines map[string]int
	// values is what the schema sees: the sound keys, tidied.
	values map[string]any
	// faulty holds the keys with a problem, which the schema must not report again.
	faulty []string
	// parent is the entry that in_thread_of names.
	parent   *entry
	captures []string
}

func (l *loader) checkRoot() bool {
	switch root := l.Root; {
	case root == nil || root.Kind == yaml.SequenceNode && len(root.Content) == 0:
		l.Failf(1, "the file holds no scenarios; add one with id, title, message and a check such as reply_contains")
	case root.Kind != yaml.SequenceNode:
		l.Failf(root.Line, `the file must be a bare list; start each scenario with "- id:", under no other key`)
	case len(root.Content) > maxScenarios:
		l.Failf(root.Content[maxScenarios].Line, "the file is over the limit of 10,000 scenarios; split it")
	default:
		return true
	}
	return false
}

func (l *loader) entry(node *yaml.Node) *entry {
	e := &entry{Scenario: Scenario{Line: node.Line}, lines: map[string]int{}, values: map[string]any{}}
	if node.Kind != yaml.MappingNode {
		l.Failf(node.Line, "this entry is not a scenario; give it id, title and message as `key: value` lines")
		e.faulty = keyNames()
		return e
	}
	for _, f := range l.Fields(node) {
		before := len(l.Problems)
		e.lines[f.Key] = f.Line
		value := l.set(e, f)
		if len(l.Problems) > before {
			e.faulty = append(e.faulty, f.Key)
		} else if value != nil {
			e.values[f.Key] = value
		}
	}
	for _, k := range keys {
		required := k.required && (k.name != "message" || e.Press == "")
		if required && e.lines[k.name] == 0 && !slices.Contains(e.faulty, k.name) {
			l.Failf(node.Line, "this scenario has no %s; add one", k.name)
			e.faulty = append(e.faulty, k.name)
		}
	}
	l.checkConflicts(e)
	l.checkFiles(e)
	return e
}

// set stores one key and returns the value that the schema is to see, or nil for none.
func (l *loader) set(e *entry, f yamlfile.Field) any {
	if i := slices.IndexFunc(keys, func(k key) bool { return k.name == f.Key }); i >= 0 {
		return keys[i].read(l, e, f)
	}
	names := keyNames()
	hint := l.Suggest(f.Key, names)
	l.Failf(f.Line, "unknown key %.60q%s; correct or remove it. A scenario's keys are %s", f.Key, hint, strings.Join(names, ", "))
	if hint != "" { // A misspelt key is not also a missing one.
		e.faulty = append(e.faulty, yamlfile.Nearest(f.Key, names, len(f.Key))...)
	}
	return nil
}

// link checks that ids are unique and that each thread's parent comes first.
func (l *loader) link() {
	var ids []string
	index := map[string]int{}
	for i, e := range l.entries {
		if first, taken := index[foldID(e.ID)]; taken {
			l.Failf(e.lines["id"], "id %q repeats line %d; ids must differ by more than letter case", e.ID, l.entries[first].lines["id"])
		} else if e.ID != "" {
			index[foldID(e.ID)] = i
			ids = append(ids, e.ID)
		}
	}
	for i, e := range l.entries {
		if e.InThreadOf == "" {
			e.defaultMention()
			continue
		}
		line := e.lines["in_thread_of"]
		switch parent, found := index[foldID(e.InThreadOf)]; {
		case !found:
			l.Failf(line, "in_thread_of names unknown id %q%s; name an earlier scenario", e.InThreadOf, l.Suggest(e.InThreadOf, ids))
		case parent == i:
			l.Failf(line, "in_thread_of names this scenario itself; name an earlier one")
		case parent > i:
			l.Failf(line, "in_thread_of names %s, which comes later, on line %d; move it above this scenario",
				e.InThreadOf, l.entries[parent].Line)
		default:
			e.InThreadOf = l.entries[parent].ID
			e.values["in_thread_of"] = e.InThreadOf
			l.follow(e, l.entries[parent])
			continue
		}
		e.faulty = append(e.faulty, "in_thread_of")
	}
}

// follow puts an entry into its parent's thread.
func (l *loader) follow(e, parent *entry) {
	e.parent, e.InDM, e.DMThread = parent, parent.InDM, parent.DMThread
	e.defaultMention()
	if e.InDM {
		if e.As != "" && e.As != parent.As {
			l.Failf(e.lines["as"], "only one person can write in a DM; move as to the thread's first scenario, or use the channel")
		}
		e.As = parent.As
	}
	if e.Press == "" && slices.Equal(slices.Compact(slices.Clone(parent.Ends)), []Ending{EndApproval}) {
		l.Warnf(e.lines["in_thread_of"], "%s will be skipped on every run: %s can only end waiting for approval; "+
			"follow it with a press, or put this scenario in another thread", e.ID, e.InThreadOf)
	}
}

// defaultMention leaves the mention out in a DM, unless the scenario asks for it.
func (e *entry) defaultMention() {
	if e.lines["mention"] == 0 {
		e.NoMention = e.InDM
	}
}

func foldID(id string) string { return strings.ToLower(id) }
