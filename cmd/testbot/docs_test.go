package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestTheCommandsInTheDocsParse(t *testing.T) {
	paths, _ := filepath.Glob("../../docs/*.md")
	command, found := regexp.MustCompile("(?m)(?:^ *|run: |\\* |`)(?:bin/)?testbot ([a-z][^`#\n|<>&]*)"), 0
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range command.FindAllStringSubmatch(string(text), -1) {
			found++
			args, _ := splitAgentCommand(strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(match[1])))
			// Prose may name a command without its arguments.
			_, err := kong.Must(new(cli), kong.Vars{"version": ""}).Parse(args)
			if err != nil && (strings.Contains(err.Error(), "unknown flag") || strings.Contains(err.Error(), "unexpected argument")) {
				t.Errorf("%s: testbot %s: %v", path, match[1], err)
			}
		}
	}
	if found < 20 {
		t.Errorf("only %d commands were found", found)
	}
}
