package smoke

import (
	"context"
	"time"

	"navismoke/internal/command"
	"navismoke/internal/pace"
)

// A process that is told to stop has exited within ten seconds. Teardowns may use
// the first of them, and the report a few more, so that a slow teardown does not cost the report.
const (
	teardownsAfterStop = 6 * time.Second
	postsAfterStop     = 9 * time.Second
)

// windDown returns the contexts in which a run plays and in which it posts. The first
// ends with ctx. The second, like the run's teardowns, ends only some time after process does.
func windDown(ctx, process context.Context) (playing, posting context.Context, release func()) {
	teardowns, endTeardowns := pace.Linger(process, teardownsAfterStop)
	posting, endPosts := pace.Linger(process, postsAfterStop)
	return command.WithCutoff(ctx, teardowns), command.WithCutoff(posting, teardowns), func() { endTeardowns(); endPosts() }
}
