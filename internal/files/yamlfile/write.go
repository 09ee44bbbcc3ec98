package yamlfile

import (
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Line writes a key and its value on one line, for a person to paste.
func Line(key string, value *yaml.Node) string {
	// Nodes from the functions below always encode.
	text, _ := yaml.Marshal(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, value}})
	return strings.TrimSuffix(string(text), "\n")
}

var word = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

// Text is a text. Anything but one word is quoted, so that it stays on its line.
func Text(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")}
	switch {
	case word.MatchString(text):
	case strings.Contains(text, `\`) && strconv.CanBackquote(text): // a pattern reads best without escapes
		node.Style = yaml.SingleQuotedStyle
	default:
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// Number is a whole number.
func Number(n int) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(n)} }

// List is a list in square brackets.
func List[T any](items []T, node func(T) *yaml.Node) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, item := range items {
		list.Content = append(list.Content, node(item))
	}
	return list
}

// Map is a map in braces. Its nodes are a key, its value, the next key and so on.
func Map(nodes ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: nodes}
}
