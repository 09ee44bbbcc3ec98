package doctor

import (
	"context"
	"slices"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/trace/store"
)

const storeName = "trace store"

// Store is the Traces of an agent whose spans are read from a store.
type Store struct {
	Config config.Config
	Source *store.Source
	// Keys are the variables that the store cannot do without.
	Keys []Key
}

// Key is a variable of the environment, and where its value is to be had.
type Key struct{ Variable, Value, Source string }

func (s Store) Missing() (faults []Check) {
	for _, key := range s.Keys {
		faults = append(faults, variable{name: key.Variable, value: key.Value, source: key.Source}.faults()...)
	}
	return faults
}

func (s Store) Preflight(ctx context.Context) []Check {
	checks, _ := s.read(ctx, time.Second)
	return checks
}

// Examine also looks for spans, since a store answers for a misspelt project as for an idle one.
func (s Store) Examine(ctx context.Context) []Check {
	checks, empty := s.read(ctx, 24*time.Hour)
	if !empty {
		return checks
	}
	detail := s.Source.String() + " has none from the last day, which is no fault if " + s.Config.Agent.Name() + " has been idle"
	return append(checks, warn("spans", detail, "check trace.project, and run doctor --live"))
}

// read looks for spans within a time. Empty is set if the store answered, and had none.
func (s Store) read(ctx context.Context, within time.Duration) (checks []Check, empty bool) {
	if faults := s.Missing(); faults != nil || s.Config.Trace.URL == "" { // The settings' check names a missing trace.url.
		return faults, false
	}
	found, err := s.Source.HasSpans(ctx, within)
	check := pass(storeName, "%s is readable", s.Source)
	if err != nil {
		check = failure(storeName, err, "")
	}
	return slices.Concat([]Check{check}, checkGrace(s.Config, s.Source.Delay())), err == nil && !found
}
