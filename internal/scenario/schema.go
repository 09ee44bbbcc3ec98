package scenario

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"navismoke/internal/files/yamlfile"
)

const schemaName = "scenarios.schema.json"

// schema is the user's schema. Without a usable one, only path is set.
type schema struct {
	path     string
	compiled *jsonschema.Schema
	agents   []string
}

func (l *loader) loadSchema() error {
	s := &l.schema
	s.path = filepath.Join(filepath.Dir(l.Path), schemaName)
	data, err := yamlfile.ReadText(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if s.compiled, err = compile(data); err != nil {
		l.Problems = append(l.Problems, schemaProblem(s.path, data, err))
		return nil
	}
	s.agents = knownAgents(s.compiled)
	return nil
}

// noFetch keeps a $ref from reading another file or the network.
type noFetch struct{}

func (noFetch) Load(string) (any, error) {
	return nil, errors.New("a $ref outside the schema is never fetched, so copy its target into $defs")
}

func compile(data []byte) (*jsonschema.Schema, error) {
	const location = "file:///" + schemaName
	var document any
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noFetch{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

func schemaProblem(path string, data []byte, err error) Problem {
	cause := strings.Join(strings.Fields(err.Error()), " ")
	p := Problem{File: path, Message: fmt.Sprintf("the schema is unusable: %.400s; correct it", cause)}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		p.Line = 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
	}
	return p
}

// knownAgents gathers every enum and const under the agents property.
func knownAgents(root *jsonschema.Schema) []string {
	var properties []*jsonschema.Schema
	for _, s := range reachable(root) {
		properties = append(properties, s.Properties["agents"])
	}
	var names []string
	for _, s := range reachable(properties...) {
		var values []any
		if s.Enum != nil {
			values = append(values, s.Enum.Values...)
		}
		if s.Const != nil {
			values = append(values, *s.Const)
		}
		for _, value := range values {
			if name, ok := value.(string); ok && name != none {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// reachable follows references, alternatives and list items, but not properties.
func reachable(queue ...*jsonschema.Schema) []*jsonschema.Schema {
	var found []*jsonschema.Schema
	seen := map[*jsonschema.Schema]bool{nil: true}
	for ; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if seen[s] {
			continue
		}
		seen[s] = true
		found = append(found, s)
		items, _ := s.Items.(*jsonschema.Schema)
		queue = append(queue, s.Ref, s.Then, s.Else, s.Items2020, items)
		queue = append(queue, slices.Concat(s.AllOf, s.AnyOf, s.OneOf)...)
	}
	return found
}

func (l *loader) applySchema() {
	if l.schema.compiled == nil {
		return
	}
	list := make([]any, len(l.entries))
	for i, e := range l.entries {
		list[i] = e.values
	}
	if refusal, ok := errors.AsType[*jsonschema.ValidationError](l.schema.compiled.Validate(list)); ok {
		r := refusals{loader: l, printer: message.NewPrinter(language.English)}
		r.walk(refusal)
	}
}

// refusals turns the schema's error tree into located problems.
type refusals struct {
	*loader
	printer *message.Printer
}

// ownValues are the keys whose values the loader alone judges.
var ownValues = []string{"ends", "via", "allow", "tools", "writes"}

// walk reports all but what the loader owns: which keys there are, which are required, and ownValues.
// So a schema file from an earlier release refuses nothing new.
func (r refusals) walk(err *jsonschema.ValidationError) {
	switch err.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range err.Causes {
			r.walk(cause)
		}
		return
	case *kind.AdditionalProperties, *kind.Required:
		return
	}
	at := err.InstanceLocation
	if len(at) == 0 {
		if len(r.Problems) == 0 {
			r.refuse(0, "the list", err)
		}
		return
	}
	index, _ := strconv.Atoi(at[0]) // The instance is a list.
	e := r.entries[index]
	switch {
	case len(at) == 1 && len(e.faulty) == 0:
		r.refuse(e.Line, "this scenario", err)
	case len(at) > 1 && !slices.Contains(ownValues, at[1]) && !slices.Contains(e.faulty, at[1]):
		e.faulty = append(e.faulty, at[1])
		r.refuse(cmp.Or(e.lines[at[1]], e.Line), at[1], err)
	}
}

func (r refusals) refuse(line int, what string, err *jsonschema.ValidationError) {
	for len(err.Causes) > 0 {
		err = err.Causes[0]
	}
	r.Failf(line, "%s refuses %s: %.200s; change it here, or allow it there",
		r.schema.path, what, err.ErrorKind.LocalizedString(r.printer))
}
