package runner

import (
	"maps"
	"slices"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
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
func (f *family) values(i int) map[string]string {
	values := map[string]string{}
	f.journal.View(func(run *record.Run) { values[scenario.RunIDValue] = run.ID })
	for _, t := range f.lineage(i) {
		if t.SetupBegun {
			values[scenario.SetupValue] = t.SetupValue
		}
	}
	maps.Copy(values, f.captured(i))
	return values
}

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
		if name == scenario.SetupValue && t.SetupBegun {
			return ": " + noSetupValue
		}
	}
	return ""
}

// missing names a value that turn i needs, and that its own setup will not give it, or returns "".
func (f *family) missing(i int) string {
	s, values := f.journal.Turn(i).Scenario, f.values(i)
	for _, name := range s.Needs {
		if values[name] == "" && (name != scenario.SetupValue || s.Setup == nil) {
			return name
		}
	}
	return ""
}

// fill puts into turn i the values that it needs.
func (f *family) fill(i int) {
	needs, values := f.journal.Turn(i).Scenario.Needs, f.values(i)
	if len(needs) > 0 {
		maps.DeleteFunc(values, func(name, _ string) bool { return !slices.Contains(needs, name) })
		f.journal.Record(record.Event{Kind: record.TurnFilled, Turn: i, Values: values})
	}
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
