package rules

import (
	"strconv"
	"strings"

	"navismoke/internal/scenario"
)

// whyPassed says in a few words what the turn showed, if it passes.
func (a *checker) whyPassed() string {
	exact := len(checksOf(a.Scenario)) > 0
	switch sc := a.Scenario; {
	case a.Paused():
		return "stopped for approval, as expected"
	case a.Ending == scenario.EndError:
		return "ended in the expected error"
	case a.Ending == scenario.EndCancelled:
		return "was cancelled, as expected"
	case a.Ending == scenario.EndSilent:
		return "stayed silent, as expected"
	case len(a.Turn.Tree) == 0 && exact:
		return "replied, and exact checks held"
	case len(a.Turn.Tree) == 0:
		return "replied in time"
	case sc.NoAgents:
		return "no delegation, as asserted"
	case len(sc.Agents) == 1:
		return "routed to " + strings.Join(strings.Fields(sc.Agents[0]), "-") + ", ran cleanly"
	case len(sc.Agents) > 1:
		return "all " + strconv.Itoa(len(sc.Agents)) + " agents ran cleanly"
	case exact:
		return "exact checks held, clean trace"
	}
	return "replied, with a clean trace"
}
