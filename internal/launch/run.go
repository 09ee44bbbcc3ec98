package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"navismoke/internal/command"
	"navismoke/internal/pace"
	"navismoke/internal/text/secret"
)

// cleanupTime is given, even after a signal, to a call that changes the deployment.
const cleanupTime = 30 * time.Second

// Options are what a launch run needs beside its matrix.
type Options struct {
	ReportPath string
	// Env is the environment of the matrix's programs.
	Env []string
	// Self stands in for a program named testbot that is not on the PATH.
	Self   string
	Masker *secret.Masker
	// Silence is how long a disabled agent is listened to. The default is the matrix's timeout.
	Silence time.Duration
	// Progress is told of each case as it ends.
	Progress func(profile string, result CaseResult)
}

type session struct {
	Matrix
	Options
	report Report
	pacer  *pace.Pacer
	// metered has the agents whose usage is configured.
	metered map[string]bool
}

func newSession(m Matrix, options Options) *session {
	return &session{Matrix: m, Options: options, pacer: pace.NewPacer(min(m.Poll.duration(), time.Second)), metered: map[string]bool{}}
}

func (s *session) check(profile int, name string) *check {
	return &check{session: s, profile: s.Profiles[profile], result: &s.report.Profiles[profile].Cases[slices.Index(caseNames(), name)]}
}

// Run attempts every case of every profile, one exchange at a time. An error
// is a refusal, an interruption or a report that cannot be written.
func Run(ctx context.Context, m Matrix, options Options) (Report, error) {
	// A second run would restart the deployment under the first, and enable what that has disabled.
	lock := flock.New(m.path, flock.SetFlag(os.O_RDONLY))
	if free, err := lock.TryLock(); err != nil {
		return Report{}, fmt.Errorf("lock %s: %w", m.path, err)
	} else if !free {
		return Report{}, fmt.Errorf("another launch run is using %s; wait for it to end", m.path)
	}
	defer lock.Close()
	return newSession(m, options).run(ctx)
}

func (s *session) run(ctx context.Context) (Report, error) {
	if err := s.recover(ctx); err != nil {
		return Report{}, err
	}
	if err := s.verify(ctx); err != nil {
		return Report{}, err
	}
	s.report = newReport(s.Profiles)
	if err := s.save(); err != nil {
		return Report{}, err
	}
	// A message sent to a disabled agent may be answered once it is enabled, so those cases come last.
	for _, names := range [][]string{{"reply", "privacy", "exec", "browser", "restart"}, {"disabled"}} {
		for i := range s.Profiles {
			for _, name := range names {
				if err := s.check(i, name).attempt(ctx); err != nil {
					return s.report, err
				}
			}
		}
	}
	if s.report.Status == Pending {
		s.report.Status = Pass
	}
	if err := s.save(); err != nil {
		return Report{}, err
	}
	return s.report, nil
}

// attempt runs one case and records it. An error ends the whole run.
func (c *check) attempt(ctx context.Context) error {
	err := map[string]func(context.Context) error{
		"reply": c.reply, "privacy": c.privacy, "exec": c.exec, "browser": c.browser, "disabled": c.disabled, "restart": c.restart,
	}[c.result.Name](ctx)
	why, failed := errors.AsType[reason](err)
	switch {
	case ctx.Err() != nil && !why.witnessed():
		c.result.Reason = "interrupted"
		return errors.Join(context.Cause(ctx), c.save())
	case why == noSharedRoom:
		c.result.Status, c.result.Reason = NotApplicable, string(why)
	case failed:
		c.result.Status, c.result.Reason, c.report.Status = Fail, string(why), Fail
	case err != nil:
		return err
	default:
		c.result.Status = Pass
	}
	c.Progress(c.profile.Name, *c.result)
	return errors.Join(context.Cause(ctx), c.save())
}

// recover enables the agents that a killed run left disabled.
func (s *session) recover(ctx context.Context) (err error) {
	if s.report, err = loadCheckpoint(s.ReportPath); err != nil {
		return err
	}
	for _, agent := range slices.Clone(s.report.Disabled) {
		if !strings.HasPrefix(agent, agentPrefix) {
			return fmt.Errorf("%s lists an agent that is not a launch-check agent; name another file", s.ReportPath)
		}
		if err := s.restore(ctx, agent); err != nil {
			return fmt.Errorf("an earlier run left %s disabled, and it could not be enabled (%w); enable it by hand and delete %s",
				agent, err, s.ReportPath)
		}
	}
	return nil
}

// restore enables an agent whatever has become of ctx, and takes it off the checkpoint.
func (s *session) restore(ctx context.Context, agent string) (err error) {
	ctx = context.WithoutCancel(ctx)
	patient := s.operator()
	patient.program.Timeout = max(patient.program.Timeout, cleanupTime)
	for range 3 {
		if err = patient.setEnabled(ctx, agent, true); err == nil {
			break
		}
		_ = pace.Sleep(ctx, min(s.Poll.duration(), time.Second))
	}
	if err != nil {
		return reason("not_enabled_again")
	}
	s.report.Disabled = slices.DeleteFunc(s.report.Disabled, func(name string) bool { return name == agent })
	return s.save()
}

func (s *session) save() error { return s.report.save(s.ReportPath) }

func (s *session) program(argv []string) command.Command {
	if _, err := exec.LookPath(argv[0]); err != nil && argv[0] == "testbot" {
		argv = append([]string{s.Self}, argv[1:]...)
	}
	return command.Command{Argv: argv, Dir: filepath.Dir(s.path), Env: s.Env, Timeout: s.Timeout.duration()}
}

func (s *session) operator() operator { return operator{s.program(s.Operator), s.Masker} }
