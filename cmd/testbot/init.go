package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"navismoke"
	"navismoke/internal/inert"
)

type initCmd struct {
	Dir string `arg:"" optional:"" default:"." help:"Where to write. Default: here."`
}

func (initCmd) Help() string { return "A file that is there already is left as it is." }

// starterFile is a file that init writes.
type starterFile struct {
	name    string
	content []byte
}

func (c initCmd) Run(p *process) error {
	for _, file := range starterFiles() {
		path := filepath.Join(c.Dir, file.name)
		switch err := create(path, file.content); {
		case errors.Is(err, fs.ErrExist):
			p.print(inert.Terminal("kept   " + path + " (it is there already)"))
		case err != nil:
			return err
		default:
			p.print(inert.Terminal("wrote  " + path))
		}
	}
	p.print(`
Next:
  1. Create a Slack app from manifest.yaml, and install it as the test user.
  2. Fill in each <FILL…> in config.yaml, and set the secrets that it lists.
  3. Fit scenarios.yaml to your agent, then: testbot run --dry-run`)
	return nil
}

func starterFiles() []starterFile {
	return []starterFile{
		{"config.yaml", starter("config.example.yaml")},
		{"scenarios.yaml", starter("scenarios.yaml")},
		{"scenarios.schema.json", starter("scenarios.schema.json")},
		{"manifest.yaml", starter("manifest.yaml")},
	}
}

func starter(name string) []byte {
	content, err := navismoke.Starter.ReadFile(name)
	if err != nil {
		panic(err) // the names are fixed at build time
	}
	return content
}

// create writes a new file, and never an existing one.
func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
