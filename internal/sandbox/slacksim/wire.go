package slacksim

import (
	"encoding/json"
	"regexp"
	"strings"
)

// object is a JSON object on the wire. Blocks are kept in this form so that kinds unknown here pass through.
type object = map[string]any

func str(o object, key string) string {
	s, _ := o[key].(string)
	return s
}

func child(o object, key string) object {
	c, _ := o[key].(object)
	return c
}

// objects reads a decoded JSON array. An item that is not an object becomes nil.
func objects(array any) []object {
	items, _ := array.([]any)
	return each(items, func(item any) object {
		o, _ := item.(object)
		return o
	})
}

// decode reads an array that was checked on its way in. An absent one is empty.
func decode(raw json.RawMessage) []object {
	var array []object
	_ = json.Unmarshal(raw, &array)
	return array
}

// encode is for values built in this package, which always marshal.
func encode(v any) json.RawMessage {
	raw, _ := json.Marshal(v)
	return raw
}

// each never returns nil, so that an empty result is [] on the wire.
func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

var (
	escaper   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	unescaper = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	reference = regexp.MustCompile(`<((?:[@#!]|https?://|mailto:)[^<>|\s]+)(?:\|([^<>]*))?>`)
	markup    = regexp.MustCompile(reference.String() + `|&(?:amp|lt|gt);|[&<>]`)
)

// escapeStrays escapes each &, < and > that is not part of an entity, a mention or a link.
func escapeStrays(text string) string {
	return markup.ReplaceAllStringFunc(text, func(found string) string {
		if len(found) > 1 {
			return found
		}
		return escaper.Replace(found)
	})
}
