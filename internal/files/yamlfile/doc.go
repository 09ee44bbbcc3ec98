package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

const (
	maxBytes = 5 << 20
	maxDepth = 32
	// Aliases may stand for maxAliased bytes, counting nodeBytes for each node.
	maxAliased = 4 * maxBytes
	nodeBytes  = 16
)

// Doc is a parsed file and what is wrong with it so far.
type Doc struct {
	Path string
	// Root holds no aliases. It is nil for an empty file.
	Root     *yaml.Node
	Problems Problems
	Warnings []Problem

	lines       []string // of the source
	suggestions int
}

// ReadText returns a file as UTF-8 with LF line ends. One over 5 MB gives [Problems].
func ReadText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if err != nil {
		return nil, err
	}
	return decode(path, data)
}

func decode(path string, data []byte) ([]byte, error) {
	if len(data) > maxBytes {
		return nil, Problems{{File: path, Message: "the file is over the limit of 5 MB; split it"}}
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), err
}

// Read parses a file. The error is [Problems] unless the file is unreadable.
func Read(path string) (*Doc, error) {
	data, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

// Parse is [Read] for the bytes of a file that is not on this disk. The name is for messages.
func Parse(name string, content []byte) (*Doc, error) {
	data, err := decode(name, content)
	if err != nil {
		return nil, err
	}
	return parse(name, data)
}

func parse(path string, data []byte) (*Doc, error) {
	d := &Doc{Path: path, lines: strings.Split(string(data), "\n")}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return d, d.resolve()
		case err != nil:
			return nil, Problems{syntaxProblem(path, data, err)}
		case IsNull(document.Content[0]):
		case d.Root != nil:
			d.Failf(document.Line, "a second YAML document starts here and would be ignored; remove the --- line")
			return d, d.resolve()
		default:
			d.Root = document.Content[0]
		}
	}
}

// IsMarkdown reports, from what [Read] returned, whether a file is named as
// Markdown and holds neither keys nor a list of entries with keys.
func IsMarkdown(path string, d *Doc, err error) bool {
	if !slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(path))) {
		return false
	}
	if err != nil {
		_, invalid := errors.AsType[Problems](err)
		return invalid
	}
	isMapping := func(n *yaml.Node) bool { return n.Kind == yaml.MappingNode }
	return d.Root == nil || !isMapping(d.Root) && !slices.ContainsFunc(d.Root.Content, isMapping)
}

// SpansLines reports whether an unquoted text was typed on several lines, which YAML may have joined.
func (d *Doc) SpansLines(n *yaml.Node) bool {
	text := strings.TrimSpace(n.Value)
	switch {
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return false
	case strings.Contains(text, "\n"):
		return true
	case n.Anchor != "" || !strings.Contains(text, " ") || n.Line > len(d.lines):
		return false
	}
	if n.Style == 0 {
		line := d.lines[n.Line-1]
		return !strings.Contains(line[min(n.Column-1, len(line)):], text)
	}
	// After a | or >, the text starts on the next line that is not blank.
	for _, line := range d.lines[n.Line:] {
		if strings.TrimSpace(line) != "" {
			return !strings.Contains(line, text)
		}
	}
	return false
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func syntaxProblem(path string, data []byte, err error) Problem {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // zero where the parser names none
	cause := parts[2]
	remedy := `at or just below this line, indent with spaces and quote text that holds ": " or starts with one of { [ " ' * @ % ` + "`"
	switch {
	case strings.Contains(cause, "UTF-"), strings.Contains(cause, "control characters"):
		remedy = "save the file as plain UTF-8 text"
	case strings.Contains(cause, "unknown anchor"):
		cause, remedy = "an alias has no anchor", "quote text that starts with *"
	case bytes.HasPrefix(data, []byte("```")):
		line, remedy = 1, "remove the ``` lines around the text"
	case bytes.Contains(data, []byte(":\u00a0")):
		before, _, _ := bytes.Cut(data, []byte(":\u00a0"))
		line, remedy = 1+bytes.Count(before, []byte("\n")), "replace the no-break space after the colon with a plain one"
	default:
		line = max(line, 1)
	}
	return Problem{path, line, fmt.Sprintf("invalid YAML: %s; %s", cause, remedy)}
}

func (d *Doc) resolve() error {
	if d.Root == nil {
		return nil
	}
	r := resolver{doc: d, sizes: map[*yaml.Node]int{}, used: map[*yaml.Node]bool{}}
	if _, err := r.walk(d.Root, 0); err != nil {
		return err
	}
	for _, n := range r.anchored {
		if !r.used[n] && n.Kind == yaml.ScalarNode {
			d.Warnf(n.Line, "YAML drops a first word that starts with &; quote the text to keep it")
		}
	}
	return nil
}

// A resolver replaces each alias with the node that it names, sharing its children.
type resolver struct {
	doc      *Doc
	sizes    map[*yaml.Node]int // of anchored nodes that are fully walked
	used     map[*yaml.Node]bool
	anchored []*yaml.Node
	aliased  int
}

// walk returns the size that n would have with its aliases written out.
func (r *resolver) walk(n *yaml.Node, depth int) (int, error) {
	if depth > maxDepth {
		return 0, r.refuse(n, "this is nested over 32 levels deep; flatten it")
	}
	if n.Kind == yaml.AliasNode {
		return r.replace(n)
	}
	size := nodeBytes + len(n.Value)
	for _, child := range n.Content {
		childSize, err := r.walk(child, depth+1)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if n.Anchor != "" {
		r.sizes[n] = size
		r.anchored = append(r.anchored, n)
	}
	return size, nil
}

func (r *resolver) replace(alias *yaml.Node) (int, error) {
	size, walked := r.sizes[alias.Alias]
	if !walked {
		return 0, r.refuse(alias, "this alias lies inside its own anchor; write the value out")
	}
	if r.aliased += size; r.aliased > maxAliased {
		return 0, r.refuse(alias, "the aliases stand for over 20 MB; use fewer of them")
	}
	r.used[alias.Alias] = true
	line := alias.Line
	*alias = *alias.Alias
	alias.Line = line
	return size, nil
}

func (r *resolver) refuse(n *yaml.Node, message string) error {
	return Problems{{r.doc.Path, n.Line, message}}
}
