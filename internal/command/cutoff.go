package command

import "context"

type cutoffKey struct{}

// WithCutoff returns a context whose clean-up may go on after it has ended, until cutoff ends too.
func WithCutoff(ctx, cutoff context.Context) context.Context {
	return context.WithValue(ctx, cutoffKey{}, cutoff)
}

// Cleanup returns the context for a command that must not be stopped with ctx: its cutoff, or one that never ends.
func Cleanup(ctx context.Context) context.Context {
	if cutoff, ok := ctx.Value(cutoffKey{}).(context.Context); ok {
		return WithCutoff(cutoff, cutoff) // so that a clean-up within a clean-up ends too
	}
	return context.WithoutCancel(ctx)
}
