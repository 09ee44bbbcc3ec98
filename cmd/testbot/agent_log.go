package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"navismoke/internal/text/inert"
	"navismoke/internal/text/secret"
)

const (
	keptAgentLogs   = 50
	shownAgentLines = 20
)

// newAgentLog makes an empty file for an agent's output, and removes the oldest.
func newAgentLog(stateDir string) (path string, err error) {
	dir := filepath.Join(stateDir, "agent-logs")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	logs, _ := os.ReadDir(dir) // sorted by name, and so by age
	for _, old := range logs[:max(0, len(logs)-keptAgentLogs+1)] {
		_ = os.Remove(filepath.Join(dir, old.Name())) // another run may have been first
	}
	file, err := os.CreateTemp(dir, time.Now().UTC().Format("20060102-150405")+"-*.log")
	if err != nil {
		return "", err
	}
	return file.Name(), file.Close()
}

var secretVariable = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$`)

// maskAgentOutput also masks the values of the agent's own secrets, which it may print with no name beside them.
func (a *sandboxedAgent) maskAgentOutput(output string) string {
	var values []secret.Value
	for _, entry := range agentEnvironment(os.Environ(), nil, a.env) {
		if name, value, _ := strings.Cut(entry, "="); secretVariable.MatchString(name) {
			values = append(values, secret.Value{Kind: secret.APIKey, Text: value})
		}
	}
	return secret.New(values...).Mask(a.masker.Mask(output))
}

// outputEnd shows the last lines of the agent's output.
func (a *sandboxedAgent) outputEnd(output string) string {
	if strings.TrimSpace(output) == "" {
		return "The agent printed nothing."
	}
	lines := strings.Split(strings.TrimRight(output, "\r\n"), "\n")
	text := "The end of its output, which is kept in " + a.logPath + ":"
	for _, line := range lines[max(0, len(lines)-shownAgentLines):] {
		text += "\n  | " + inert.Line(line, 300)
	}
	return text
}
