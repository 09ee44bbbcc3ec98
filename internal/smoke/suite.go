// Package smoke takes a request for a run from the queue to its posted report.
// The bot and the run command both go through it, so they cannot drift apart.
// It builds no client: the command hands it a [Suite].
//
// If the history cannot be written, as on a full disk, the run stops sending and
// does not pass. It is reported once, from memory, and marked as ended so that a
// restart does not take it up again.
package smoke

import (
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"navismoke/internal/config"
	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/slackchat"
)

// Suite is the targets, and what they share: our Slack app and the history.
type Suite struct {
	// Target serves a request that names none. Others are the bot's further targets.
	Target *Target
	Others []*Target

	Secrets config.Secrets
	Log     zerolog.Logger
	Bot     *slackchat.Client
	History *history.Store
	// Mask removes secrets from a text.
	Mask func(string) string

	// OwnWorkspace is set if no other run can reach this Slack or this agent, as in the sandbox. A run then waits for no other.
	OwnWorkspace bool

	// reporting is held from the post of a report until the history knows its ts.
	reporting sync.RWMutex
}

// Close releases the connections and the history.
func (s *Suite) Close() error {
	for _, t := range s.Targets() {
		t.Close()
	}
	s.Bot.Close()
	return s.History.Close()
}

// HistoryOf returns the runs and results of a target's environment.
func (s *Suite) HistoryOf(t *Target) history.Environment {
	return s.History.In(t.Config.Trace.Environment)
}

// Create stores a request as a queued run, and returns its id.
func (s *Suite) Create(request record.Request, origin history.Origin) (string, error) {
	target, err := s.TargetNamed(request.Target)
	if err != nil {
		return "", err
	}
	request.Target = target.Name
	origin.Target, origin.Environment = target.Name, target.Config.Trace.Environment
	run, _, err := s.History.Create(s.asStored(request), origin)
	if err != nil {
		return "", err
	}
	return run.ID, nil
}

// asStored returns a request without its secrets.
func (s *Suite) asStored(request record.Request) record.Request {
	request.Label = s.Mask(request.Label)
	if s.Mask(request.File.Text) != request.File.Text {
		request.File.Text = ""
	}
	return request
}

// ReportedRun returns the run whose report is that message, or nil if there is
// none. A run of a target that the settings no longer have counts as none.
func (s *Suite) ReportedRun(post record.Post) (*record.Run, error) {
	s.reporting.RLock()
	defer s.reporting.RUnlock()
	run, err := s.History.ByReport(post)
	if errors.Is(err, history.ErrNotFound) || err == nil && run.RanOn(s.configs()) < 0 {
		return nil, nil
	}
	return run, err
}
