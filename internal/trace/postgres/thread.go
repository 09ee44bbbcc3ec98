package postgres

import (
	"context"
	"errors"
	"fmt"

	"navismoke/internal/evidence"
	"navismoke/internal/trace"
)

var _ trace.Archive = (*Source)(nil)

// Trees pairs a thread's traces with its messages. A trace names its thread but not its message, so order is all there is to go by.
func (s *Source) Trees(ctx context.Context, refs []trace.Ref) ([]evidence.Tree, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	roots, err := s.Roots(ctx, refs[0])
	if err != nil {
		return nil, err
	}
	if len(roots) != len(refs) {
		return nil, fmt.Errorf("the counts differ (messages: %d, root traces: %d)", len(refs), len(roots))
	}
	trees := make([]evidence.Tree, len(roots))
	for i, id := range roots {
		if trees[i], err = s.Tree(ctx, id); err != nil {
			return nil, err
		}
		if trees[i].Root().Unlinked {
			return nil, errors.New("a trace of the thread is linked to nothing")
		}
	}
	return trees, nil
}
