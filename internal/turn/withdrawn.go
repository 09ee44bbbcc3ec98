package turn

import (
	"slices"
	"strings"

	"navismoke/internal/evidence"
)

// maxWithdrawn bounds the earlier versions that a turn keeps, since a progress line may be edited for minutes.
const maxWithdrawn = 100

// keepWithdrawn keeps what the previous read showed and this one does not. People may have seen it too.
func (s *State) keepWithdrawn(before evidence.Turn) {
	seen := &s.Evidence
	reactions := before.Terminal()
	if s.rules.Silence > 0 {
		reactions = before.Reactions
	}
	for _, name := range reactions {
		if !slices.Contains(seen.Reactions, name) && !slices.Contains(seen.WithdrawnReactions, name) {
			seen.WithdrawnReactions = append(slices.Clip(seen.WithdrawnReactions), name)
		}
	}
	for _, old := range before.Reply {
		stillShown := func(m evidence.Message) bool {
			if before.Masked || before.Cut { // the stored text is not what Slack showed
				return m.TS == old.TS
			}
			return strings.Contains(m.Text, old.Text)
		}
		known := slices.ContainsFunc(seen.Reply, stillShown) || slices.ContainsFunc(seen.Withdrawn, stillShown)
		if !old.Empty() && !known && len(seen.Withdrawn) < maxWithdrawn {
			seen.Withdrawn = append(slices.Clip(seen.Withdrawn), old)
		}
	}
}
