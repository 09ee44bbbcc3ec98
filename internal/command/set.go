package command

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"navismoke/internal/evidence"
)

// maxOutput is how much of a scenario command's output is kept, in bytes.
const maxOutput = 64 << 10

// Set is the programs that scenarios may run. The zero Set runs none.
type Set struct {
	// Programs has the argv of each, by its name in the settings.
	Programs map[string][]string
	// Dir is the folder of the settings file.
	Dir string
	// Env is the whole environment, which must hold none of our own secrets.
	Env     []string
	Timeout time.Duration
}

// Run runs the program that argv[0] names, with the rest as further arguments.
func (s Set) Run(ctx context.Context, argv []string) evidence.Command {
	ran := evidence.Command{Argv: argv}
	program, named := s.Programs[argv[0]]
	if !named {
		ran.Error = "was not run: the settings name no such program under commands"
		return ran
	}
	result, err := Command{
		Argv: slices.Concat(program, argv[1:]), Dir: s.Dir, Env: s.Env,
		Timeout: s.Timeout, MaxOutput: maxOutput, KeepStderr: true,
	}.Run(ctx)
	ran.Exit, ran.Output = result.ExitCode, string(result.Output)+string(result.Stderr)
	if !result.Cut {
		ran.Stdout = string(result.Output)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		ran.Error = "was cut off, since the bot was told to stop"
	case err != nil:
		ran.Error = "could not be run: " + err.Error()
	case result.TimedOut:
		ran.Error = fmt.Sprintf("did not end within %s", s.Timeout)
	case result.ExitCode < 0:
		ran.Error = "was ended by a signal"
	}
	return ran
}

// Digests returns, by name, a text for each program that differs if its arguments or its folder do.
// It can be stored, although an argument may be a secret.
func Digests(programs map[string][]string, dir string) map[string]string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	digests := map[string]string{}
	for name, argv := range programs {
		digests[name] = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", dir, argv)))
	}
	return digests
}
