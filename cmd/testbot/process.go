package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"

	"navismoke/internal/config"
	"navismoke/internal/text/inert"
	"navismoke/internal/text/secret"
)

// process is what a command is given: its settings file, its secrets and its streams.
type process struct {
	configPath string
	// target is the value of --target. settings is the whole file, once it has been read.
	target   string
	settings *config.Config
	// sandboxed is set by --sandbox, and agentCommand is what follows its "--".
	sandboxed    bool
	agentCommand []string

	getenv func(string) string
	// secrets has the default variable's database. A target's own is in secretsOf.
	secrets config.Secrets
	masker  *secret.Masker

	// spanDelay is zero, for the OTLP receiver's own default, unless the exporter has been told to send at once.
	spanDelay time.Duration
	// startedAgent is set if the agent runs in the sandbox of this process, and so has no other users.
	startedAgent bool
	// stdout and stderr mask what is written to them.
	stdout, stderr io.Writer
	// rawStdout does not, for the sandbox's own tokens.
	rawStdout io.Writer
	// columns is the width of the terminal on standard error, or zero if that is not one.
	columns int
}

func newProcess(configPath string, getenv func(string) string, stdout, stderr io.Writer) *process {
	p := &process{configPath: configPath, getenv: getenv, rawStdout: stdout, masker: new(secret.Masker)}
	p.readSecrets()
	p.stdout, p.stderr = p.masker.Writer(stdout), zerolog.SyncWriter(p.masker.Writer(stderr))
	if file, ok := stderr.(*os.File); ok {
		p.columns, _, _ = term.GetSize(int(file.Fd()))
	}
	return p
}

// say writes a line for a person to standard error.
func (p *process) say(format string, args ...any) {
	fmt.Fprintln(p.stderr, inert.Terminal(fmt.Sprintf(format, args...)))
}

// print writes a result to standard output, ending it with one newline.
func (p *process) print(text string) { fmt.Fprintln(p.stdout, strings.TrimRight(text, "\n")) }

// logger writes for a person at a terminal, and JSON lines elsewhere.
func (p *process) logger() zerolog.Logger {
	out := io.Writer(inert.JSONWriter{Out: p.stderr})
	if p.columns > 0 {
		out = zerolog.ConsoleWriter{Out: p.stderr, TimeFormat: time.TimeOnly, NoColor: p.getenv("NO_COLOR") != ""}
	}
	return zerolog.New(out).Level(zerolog.InfoLevel).With().Timestamp().Logger()
}

// loadConfig reads the settings of the target that the command line names.
func (p *process) loadConfig() (config.Config, error) {
	if p.settings == nil {
		load := config.Load
		if p.sandboxed {
			load = config.LoadForSandbox
		}
		top, err := load(p.configPath)
		if err != nil {
			return top, err
		}
		p.settings = &top
		p.maskSecrets()
	}
	cfg, err := p.settings.ForTarget(p.target)
	return p.withStateDir(cfg), err
}

// withStateDir lets the environment move the state, as the container image does.
func (p *process) withStateDir(cfg config.Config) config.Config {
	cfg.StateDir = cmp.Or(p.getenv("NAVI_SMOKE_STATE_DIR"), cfg.StateDir)
	return cfg
}

// optionalConfig is loadConfig for a command that can do with the defaults when there is no config.yaml.
func (p *process) optionalConfig() (config.Config, error) {
	if _, err := os.Stat(p.configPath); errors.Is(err, os.ErrNotExist) && p.configPath == "config.yaml" && p.target == "" {
		return config.Default(), nil
	}
	return p.loadConfig()
}
