package scenario

import (
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/text/match"
)

// YAML returns one key of the scenario as a line of the file, or "" if the key is not set.
func (s Scenario) YAML(name string) string {
	at := slices.IndexFunc(keys, func(k key) bool { return k.name == name })
	if value := keys[at].write(&s); value != nil {
		return yamlfile.Line(name, value)
	}
	return ""
}

func writeText(text string) *yaml.Node {
	if text == "" {
		return nil
	}
	return yamlfile.Text(text)
}

func writeList[T any](items []T, isNone bool, node func(T) *yaml.Node) *yaml.Node {
	switch {
	case isNone:
		return yamlfile.Text(none)
	case len(items) == 0:
		return nil
	}
	return yamlfile.List(items, node)
}

func writeAgents(s *Scenario) *yaml.Node { return writeList(s.Agents, s.NoAgents, yamlfile.Text) }

func writeEnds(s *Scenario) *yaml.Node {
	ending := func(e Ending) *yaml.Node { return yamlfile.Text(string(e)) }
	if len(s.Ends) == 1 {
		return ending(s.Ends[0])
	}
	return writeList(s.Ends, false, ending)
}

func writeCall(c ToolCheck) *yaml.Node {
	text := yamlfile.Text
	if !c.detailed() {
		return text(c.Name)
	}
	fields := []*yaml.Node{text("name"), text(c.Name)}
	if c.Times != nil {
		fields = append(fields, text("times"), yamlfile.Number(*c.Times))
	}
	if c.Args != nil {
		var args []*yaml.Node
		for _, path := range slices.Sorted(maps.Keys(c.Args)) {
			args = append(args, text(path), text(c.Args[path]))
		}
		fields = append(fields, text("args"), yamlfile.Map(args...))
	}
	if c.Result != "" {
		fields = append(fields, text("result"), text(c.Result))
	}
	return yamlfile.Map(fields...)
}

// CallsTo returns the entries that ask for just these calls: each tool once, with its count if that is not one.
func CallsTo(tools []string) (entries []ToolCheck) {
	count := map[string]int{}
	for _, tool := range tools {
		count[match.GlobFor(tool)]++
	}
	for _, tool := range tools {
		entry := ToolCheck{Name: match.GlobFor(tool)}
		if n := count[entry.Name]; n > 0 {
			if n > 1 {
				entry.Times = &n
			}
			entries, count[entry.Name] = append(entries, entry), 0
		}
	}
	return entries
}
