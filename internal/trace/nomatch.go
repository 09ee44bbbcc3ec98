package trace

import "errors"

// ErrNoMatch is wrapped by a [Listener]'s error if nothing is known to be lost, but the lack of a trace may not be the agent's fault.
var ErrNoMatch = errors.New("no trace matches this message")
