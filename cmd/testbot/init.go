package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"navismoke"
	"navismoke/internal/config/configmd"
	"navismoke/internal/launch"
	"navismoke/internal/text/inert"
)

type initCmd struct {
	Dir      string `arg:"" optional:"" default:"." help:"Where to write. Default: here."`
	From     string `placeholder:"config.md" xor:"start" help:"Fill config.yaml from the manual procedure's settings file."`
	AnyAgent bool   `xor:"start" help:"Write a small start for any agent: no reactions, traces or model needed."`
	Launch   bool   `help:"Also write a launch matrix and its fixture page."`
}

func (initCmd) Help() string { return "A file that is there already is left as it is." }

// starterFile is a file that init writes.
type starterFile struct {
	name    string
	content []byte
}

func (c initCmd) Run(p *process) error {
	settings, err := c.settings(p)
	if err != nil {
		return err
	}
	for _, file := range c.files(settings.Config) {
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
	if c.From != "" {
		p.print(inert.Terminal("\nFrom " + c.From + ":"))
	}
	for _, line := range settings.Taken {
		p.print(inert.Terminal("took   " + line))
	}
	for _, line := range settings.Left {
		p.print(inert.Terminal("left   " + line))
	}
	heading := "\nNext:"
	if c.Launch {
		p.print(`
Next, for the launch checks:
  1. Serve launch-fixture.html where your agents' browser can reach it.
  2. Fill in each <FILL…> in launch-matrix.json, and set "isolated" once the deployment is disposable.
  3. Check it, sending nothing: testbot launch launch-matrix.json --report launch-report.json`)
		heading = "\nFor smoke runs:"
	}
	if c.AnyAgent {
		p.print(`
To test your agent on this machine, with no workspace and nothing to fill in:
  testbot run --sandbox -- npm start    (or whatever command starts it)
If that is red, this prints the settings that fit your agent:
  testbot doctor --live --sandbox -- npm start`)
		heading = "\nTo test it in your workspace:"
	}
	p.print(heading + `
  1. Create a Slack app from manifest.yaml, and install it as the test user.
  2. Fill in any <FILL…> in config.yaml, and set the secrets that it lists.` + c.lastSteps())
	return nil
}

func (c initCmd) lastSteps() string {
	if c.AnyAgent {
		return `
  3. Invite the app and your agent to the test channel.
  4. See how your agent ends a turn: testbot doctor --live
  5. Run the three scenarios: testbot run`
	}
	return `
  3. Fit scenarios.yaml to your agent, then: testbot run --dry-run`
}

// settings returns the starter config, filled from --from if that is given.
func (c initCmd) settings(p *process) (configmd.Import, error) {
	if c.AnyAgent {
		return configmd.Import{Config: anyAgentStarter("config.yaml")}, nil
	}
	example := starter("config.example.yaml")
	if c.From == "" {
		return configmd.Import{Config: example}, nil
	}
	target := filepath.Join(c.Dir, "config.yaml")
	if _, err := os.Lstat(target); err == nil {
		return configmd.Import{}, fmt.Errorf("%s is there already, so nothing was imported; move it away, or name another folder", target)
	}
	return configmd.Read(c.From, example, p.masker.Mask)
}

func (c initCmd) files(settings []byte) []starterFile {
	scenarios, schema := starterScenarios(c.AnyAgent)
	files := []starterFile{
		{"config.yaml", settings},
		{"scenarios.yaml", scenarios},
		{"scenarios.schema.json", schema},
		{"manifest.yaml", starter("manifest.yaml")},
	}
	if c.Launch {
		files = append(files, starterFile{"launch-matrix.json", []byte(launch.Example)}, starterFile{"launch-fixture.html", []byte(launch.Fixture)})
	}
	return files
}

// navisAgents matches the list of specialists in the starter schema.
var navisAgents = regexp.MustCompile(`Add your own specialists here.",\s*"enum": \[.*\]`)

// starterScenarios returns a scenario file and its schema: Navi's, or those for any agent.
func starterScenarios(anyAgent bool) (scenarios, schema []byte) {
	schema = starter("scenarios.schema.json")
	if !anyAgent {
		return starter("scenarios.yaml"), schema
	}
	const open = `To catch a misspelt name, add an enum that lists them.",` + "\n      " + `"type": "string"`
	return anyAgentStarter("scenarios.yaml"), navisAgents.ReplaceAll(schema, []byte(open))
}

func starter(name string) []byte { return embedded(navismoke.Starter, name) }

func anyAgentStarter(name string) []byte {
	return embedded(navismoke.AnyAgentStarter, "starter/any-agent/"+name)
}

func embedded(files fs.FS, name string) []byte {
	content, err := fs.ReadFile(files, name)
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
