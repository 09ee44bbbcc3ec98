package doctor

import "context"

// Traces is what the doctor asks of a trace source. The command picks the kind that the settings name.
type Traces interface {
	// Missing returns the faults of its variables and settings. It uses no network.
	Missing() []Check
	// Preflight is the check before each run, and includes Missing.
	Preflight(ctx context.Context) []Check
	// Examine is Preflight, and all that is too slow or too mild for it.
	Examine(ctx context.Context) []Check
}

// Untraced is the Traces of an agent that keeps none.
type Untraced struct{}

var untraced = pass("traces", "not checked, as trace.source is none")

func (Untraced) Missing() []Check                  { return nil }
func (Untraced) Preflight(context.Context) []Check { return []Check{untraced} }
func (Untraced) Examine(context.Context) []Check   { return []Check{untraced} }
