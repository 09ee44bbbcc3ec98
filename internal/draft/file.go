package draft

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/scenario"
)

const schemaName = "scenarios.schema.json"

// file is the user's scenario file, which a draft must fit into.
type file struct {
	taken map[string]bool // ids, in lower case
	// The next id is prefix and a number above last, of at least width digits.
	prefix      string
	last, width int

	indent    int
	bracketed bool

	schema string
	// scratch is a temporary folder with a copy of the schema, where drafts are validated.
	scratch string
}

// openFile needs the file only to be YAML: it may be missing, empty or invalid.
func openFile(path, tempDir string) (*file, error) {
	f := &file{taken: map[string]bool{}, prefix: "T-", width: 3, schema: filepath.Join(filepath.Dir(path), schemaName)}
	doc, err := yamlfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the ids that are taken: %w", err)
	}
	if err == nil && doc.Root != nil && doc.Root.Kind == yaml.SequenceNode {
		if f.bracketed = doc.Root.Style&yaml.FlowStyle != 0; !f.bracketed {
			f.indent = doc.Root.Column - 1
		}
		f.continueFrom(ids(doc))
	}
	schema, err := yamlfile.ReadText(f.schema)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if f.scratch, err = os.MkdirTemp(tempDir, "navi-smoke-draft"); err == nil && schema != nil {
		err = os.WriteFile(filepath.Join(f.scratch, schemaName), schema, 0o600)
	}
	if err != nil {
		f.close()
		return nil, fmt.Errorf("validate the draft: %w; set TMPDIR to a folder that you can write", err)
	}
	return f, nil
}

func (f *file) close() { _ = os.RemoveAll(f.scratch) }

func ids(doc *yamlfile.Doc) []string {
	var all []string
	for _, node := range doc.Root.Content {
		if node.Kind != yaml.MappingNode {
			continue
		}
		for _, field := range doc.Fields(node) {
			if field.Key == "id" {
				all = append(all, strings.TrimSpace(field.Value.Value))
			}
		}
	}
	return all
}

var numbered = regexp.MustCompile(`^([\w-]{0,50}?)(\d{1,9})$`)

// continueFrom takes up the series of the last id that ends in a number.
func (f *file) continueFrom(ids []string) {
	highest := map[string]int{}
	for _, id := range ids {
		f.taken[strings.ToLower(id)] = true
		if parts := numbered.FindStringSubmatch(id); parts != nil {
			n, _ := strconv.Atoi(parts[2])
			series := strings.ToLower(parts[1])
			highest[series] = max(highest[series], n)
			f.prefix, f.width, f.last = parts[1], len(parts[2]), highest[series]
		}
	}
}

func (f *file) nextID() string {
	for {
		f.last++
		if id := fmt.Sprintf("%s%0*d", f.prefix, f.width, f.last); !f.taken[strings.ToLower(id)] {
			return id
		}
	}
}

var lineStart = regexp.MustCompile(`(?m)^.`)

// layOut indents a draft as the file is. Its empty first line keeps it apart from a file with no final newline.
func (f *file) layOut(heading string, entries []*entry) string {
	text := "\n" + heading
	for _, e := range entries {
		text += "\n" + e.String()
	}
	return lineStart.ReplaceAllString(text, strings.Repeat(" ", f.indent)+"$0")
}

// refusal returns the first thing that validation has against text, or "".
func (f *file) refusal(text string) string {
	path := filepath.Join(f.scratch, "draft.yaml")
	err := os.WriteFile(path, []byte(text), 0o600)
	if err == nil {
		_, err = scenario.Load(path)
	}
	if err == nil {
		return ""
	}
	why := err.Error()
	if problems, ok := errors.AsType[scenario.Problems](err); ok {
		why = problems[0].Message
	}
	return strings.ReplaceAll(why, filepath.Join(f.scratch, schemaName), f.schema)
}
