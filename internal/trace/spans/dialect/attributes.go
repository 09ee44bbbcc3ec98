package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// object is a JSON object as a library wrote it.
type object = map[string]any

// text returns the first of the attributes that has a value. A structured value becomes JSON.
func (r *reading) text(keys ...string) string {
	for _, key := range keys {
		if text := cmp.Or(textIn(r.raw.Attributes(), key), r.inEvents(detailsEvent, key)); text != "" {
			return text
		}
	}
	return ""
}

// inEvents returns an attribute of the last event that has it. An empty name stands for any event.
func (r *reading) inEvents(name, key string) (last string) {
	for _, event := range r.raw.Events().All() {
		if name == "" || event.Name() == name {
			last = cmp.Or(textIn(event.Attributes(), key), last)
		}
	}
	return last
}

func textIn(attributes pcommon.Map, key string) string {
	value, ok := attributes.Get(key)
	if !ok {
		return ""
	}
	if value.Type() == pcommon.ValueTypeBytes { // as LangSmith's exporter may send it
		return string(value.Bytes().AsRaw())
	}
	// OpenInference writes this word in place of what it is told to hide.
	if text := value.AsString(); text != "__REDACTED__" {
		return text
	}
	return ""
}

func (r *reading) has(key string) bool {
	_, ok := r.raw.Attributes().Get(key)
	return ok
}

func (r *reading) number(keys []string) int {
	n, _ := strconv.ParseUint(r.text(keys...), 10, 31) // What is no count reads as zero, and too much as the most.
	return int(n)
}

// unflatten puts together a list that is spread over attributes such as PREFIX0.message.role.
func (r *reading) unflatten(prefixes []string) any {
	const maxFields = 12
	tree := object{}
	for key, value := range r.raw.Attributes().All() {
		at := slices.IndexFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		if at < 0 || value.Str() == "__REDACTED__" {
			continue
		}
		node, path := tree, strings.SplitN(key[len(prefixes[at]):], ".", maxFields)
		for _, name := range path[:len(path)-1] {
			inner, ok := node[name].(object)
			if !ok {
				inner = object{}
				node[name] = inner
			}
			node = inner
		}
		node[path[len(path)-1]] = value.AsString()
	}
	return withLists(tree)
}

// withLists turns each object whose keys are numbers into a list.
func withLists(value any) any {
	node, ok := value.(object)
	if !ok {
		return value
	}
	numbered := map[int]any{}
	for key, inner := range node {
		node[key] = withLists(inner)
		if n, err := strconv.Atoi(key); err == nil {
			numbered[n] = node[key]
		}
	}
	if len(numbered) == 0 {
		return node
	}
	var list []any
	for _, n := range slices.Sorted(maps.Keys(numbered)) {
		list = append(list, numbered[n])
	}
	return list
}

// decode returns nil unless text is one JSON value. Numbers keep their digits.
func decode(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil || strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil
	}
	return value
}

func decodeObject(text string) object {
	value, _ := decode(text).(object)
	return value
}

// encode returns a string as it is, nothing as "", and any other value as JSON.
func encode(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return strings.TrimSpace(out.String())
}

// cutShort reports whether text begins as JSON and ends too soon, as after an SDK's limit on length.
func cutShort(text string) bool {
	if text == "" || !strings.ContainsRune(`{["`, rune(text[0])) {
		return false
	}
	var value json.RawMessage
	return errors.Is(json.NewDecoder(strings.NewReader(text)).Decode(&value), io.ErrUnexpectedEOF)
}

// field returns the first of an object's fields that is not null.
func field(value any, keys ...string) any {
	fields, _ := value.(object)
	for _, key := range keys {
		if inner := fields[key]; inner != nil {
			return inner
		}
	}
	return nil
}

// word is field for a string.
func word(value any, keys ...string) string {
	text, _ := field(value, keys...).(string)
	return text
}

// listOf returns a list as it is, and any other value as a list of one.
func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
