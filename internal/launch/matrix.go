// Package launch runs the same six acceptance cases through every connector and
// backend of a disposable deployment. It is stricter than a smoke run: whatever
// it cannot confirm fails. It keeps no text: prompts, replies and the output of
// drivers never reach its report, its log or a command line.
package launch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/text/secret"
)

// Matrix is the matrix file.
type Matrix struct {
	Isolated           bool      `json:"isolated"`
	RequiredConnectors []string  `json:"required_connectors"`
	RequiredBackends   []string  `json:"required_backends"`
	Operator           []string  `json:"operator"`
	RestartCommand     []string  `json:"restart_command"`
	RestartDelay       Seconds   `json:"restart_delay_seconds"`
	ExecTool           string    `json:"exec_tool"`
	BrowserTools       string    `json:"browser_tools"`
	FixtureURL         string    `json:"browser_fixture_url"`
	Timeout            Seconds   `json:"timeout_seconds"`
	Poll               Seconds   `json:"poll_seconds"`
	DuplicateWindow    Seconds   `json:"duplicate_window_seconds"`
	CommandTime        Seconds   `json:"command_seconds"`
	Profiles           []Profile `json:"profiles"`

	// path is the file's own, and absolute. Its programs run in its folder.
	path string
}

// Profile is one agent, reached through one connector and pinned to one backend.
type Profile struct {
	Name        string   `json:"name"`
	Agent       string   `json:"agent"`
	Connector   string   `json:"connector"`
	ConnectorID string   `json:"connector_id"`
	Backend     string   `json:"backend"`
	Driver      []string `json:"driver"`
	AgentUser   string   `json:"agent_user"`
	Direct      string   `json:"direct"`
	Shared      string   `json:"shared,omitempty"`
	// SupportsShared is true unless the file says otherwise.
	SupportsShared *bool `json:"supports_shared,omitempty"`
}

func (p Profile) hasSharedRoom() bool { return p.SupportsShared == nil || *p.SupportsShared }

// Seconds is a time in the matrix. It may be fractional.
type Seconds float64

func (s Seconds) duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// defaultMatrix returns the values that apply where the file is silent.
func defaultMatrix() Matrix {
	return Matrix{
		RequiredConnectors: []string{"slack", "telegram"},
		RequiredBackends:   []string{"modal"},
		RestartDelay:       3,
		ExecTool:           "workspace_exec",
		BrowserTools:       "browser*",
		Timeout:            180,
		Poll:               2,
		DuplicateWindow:    10,
		CommandTime:        30,
	}
}

// Load reads a matrix and applies every guard that needs no operator. The masker
// knows the credentials that must not be in the file.
func Load(path string, masker *secret.Masker) (Matrix, error) {
	text, err := yamlfile.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Matrix{}, fmt.Errorf("%w; testbot init --launch writes an example", err)
	} else if err != nil {
		return Matrix{}, err
	}
	// This comes first, since the other messages quote the file.
	if line := credentialLine(string(text), masker); line > 0 {
		return Matrix{}, fmt.Errorf("%s:%d: this looks like a credential; remove it, and pass it in the environment", path, line)
	}
	m := defaultMatrix()
	if m.path, err = filepath.Abs(path); err != nil {
		return m, err
	}
	if err := decode(text, &m); err != nil {
		return m, fmt.Errorf("%s:%w", path, err)
	}
	var all yamlfile.Problems
	for _, problem := range m.problems() {
		all = append(all, yamlfile.Problem{File: path, Message: problem})
	}
	if len(all) > 0 {
		return m, all
	}
	return m, nil
}

// decode starts its errors with the line.
func decode(text []byte, m *Matrix) error {
	lineAt := func(offset int64) int {
		return 1 + bytes.Count(text[:min(max(0, offset), int64(len(text)))], []byte("\n"))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(m)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%d: not valid JSON (%w); it allows no comments and no trailing commas", lineAt(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%d: %s cannot be a JSON %s; ids go in quotes, times and true or false do not, and a command is a list",
			lineAt(wrong.Offset), cmp.Or(wrong.Field, "the matrix"), wrong.Value)
	}
	if err != nil {
		if key, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
			return fmt.Errorf("%d: unknown key %s; docs/launch-checks.md lists the keys",
				lineAt(int64(bytes.Index(text, []byte(key)))), key)
		}
		return fmt.Errorf("%d: the JSON ends too soon; the file must hold one whole object", lineAt(int64(len(text))))
	}
	if end := decoder.InputOffset(); len(bytes.TrimSpace(text[end:])) > 0 {
		return fmt.Errorf("%d: there is more after the matrix; keep one object", lineAt(end))
	}
	if key, offset := repeatedKey(json.NewDecoder(bytes.NewReader(text))); key != "" {
		return fmt.Errorf("%d: the key %q is repeated; keep one", lineAt(offset), key)
	}
	return nil
}

// repeatedKey finds a key given twice in the next value, which must be valid
// JSON. Left alone, a second "profiles" would silently drop the first.
func repeatedKey(decoder *json.Decoder) (key string, offset int64) {
	open, _ := decoder.Token()
	if open != json.Delim('{') && open != json.Delim('[') {
		return "", 0
	}
	for seen := map[string]bool{}; decoder.More(); {
		if open == json.Delim('{') {
			token, _ := decoder.Token()
			if key = strings.ToLower(fmt.Sprint(token)); seen[key] {
				return key, decoder.InputOffset()
			}
			seen[key] = true
		}
		if key, offset = repeatedKey(decoder); key != "" {
			return key, offset
		}
	}
	_, _ = decoder.Token()
	return "", 0
}
