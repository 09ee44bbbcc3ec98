package runner

import (
	"maps"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

// lineage returns turn i and its ancestors, oldest first.
func (f *family) lineage(i int) (turns []record.Turn) {
	wanted := f.journal.Turn(i).Scenario.ID
	for _, earlier := range slices.Backward(f.turns) {
		if t := f.journal.Turn(earlier); t.Scenario.ID == wanted {
			turns, wanted = append(turns, t), t.Scenario.InThreadOf
		}
	}
	slices.Reverse(turns)
	return turns
}

// values returns all that can be filled into turn i.
func (f *family) values(i int) map[string]string { return f.captured(i) }

// captured returns what turn i and its ancestors have captured. Of two values with one name, the nearer one counts.
func (f *family) captured(i int) map[string]string {
	values := map[string]string{}
	for _, t := range f.lineage(i) {
		maps.Copy(values, t.Captured)
	}
	return values
}

// whyMissing returns ": " and the reason why turn i has no value of that name, or "" if nothing matched.
func (f *family) whyMissing(i int, name string) string {
	for _, t := range f.lineage(i) {
		if why := t.NotCaptured[name]; why != "" {
			return ": " + why
		}
	}
	return ""
}

// fill puts into turn i the values that it needs, or names one that is missing.
func (f *family) fill(i int) (missing string) {
	needs := f.journal.Turn(i).Scenario.Needs
	if len(needs) == 0 {
		return ""
	}
	values := f.values(i)
	if at := slices.IndexFunc(needs, func(name string) bool { return values[name] == "" }); at >= 0 {
		return needs[at]
	}
	f.journal.Record(record.Event{Kind: record.TurnFilled, Turn: i, Values: values})
	return ""
}

// capture records the values that the scenario's patterns take from a reply.
func (f *family) capture(i int, seen evidence.Turn) {
	t := f.journal.Turn(i)
	if len(t.Scenario.ReplyMatches) == 0 {
		return
	}
	v := f.Judge.Rules(f.caseOf(i, seen))
	changed := !maps.Equal(v.Captured, t.Captured) || !maps.Equal(v.NotCaptured, t.NotCaptured)
	if changed && len(v.Captured)+len(v.NotCaptured) > 0 {
		f.journal.Record(record.Event{Kind: record.TurnCaptured, Turn: i, Values: v.Captured, NotCaptured: v.NotCaptured})
	}
}
