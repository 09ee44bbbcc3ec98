package scenario

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/text/match"
)

const maxUnknownIDs = 10

// Selection chooses the scenarios of a run. The zero value chooses all.
type Selection struct {
	// A scenario with any of the IDs or Tags, in any letter case, is chosen.
	IDs, Tags []string
	// SkipTags leaves out each scenario that has one of them, and its descendants.
	SkipTags []string
}

// Settings are what the settings file gives to every scenario.
type Settings struct {
	Vars     map[string]string
	Defaults Defaults
}

// Plan picks the selected scenarios and their ancestors, fills their
// placeholders and decides the skips. It leaves the file unchanged.
func (f *File) Plan(selection Selection, settings Settings, today time.Time) (Plan, error) {
	if err := f.CheckVars(settings.Vars); err != nil {
		return Plan{}, err
	}
	tagged, untagged := f.tagged(selection.Tags)
	asked, err := f.resolve(append(tagged, selection.IDs...))
	if err = errors.Join(err, untagged); err != nil {
		return Plan{}, err
	}
	if err := f.leaveOut(asked, selection); err != nil {
		return Plan{}, err
	}
	captured := map[string]bool{}
	for _, s := range f.Scenarios {
		for _, name := range s.Captures() {
			captured[name] = true
		}
	}
	if _, isVar := settings.Vars[RunIDValue]; !isVar {
		captured[RunIDValue] = true
	}
	if slices.ContainsFunc(f.Scenarios, func(s Scenario) bool { return s.Setup != nil }) {
		captured[SetupValue] = true
	}
	ancestors := map[string]bool{}
	for _, s := range slices.Backward(f.Scenarios) {
		if asked[s.ID] || ancestors[s.ID] {
			ancestors[s.InThreadOf] = true
		}
	}
	plan := Plan{InFile: len(f.Scenarios)}
	position := map[string]int{}
	var problems Problems
	for _, s := range f.Scenarios {
		if !asked[s.ID] && !ancestors[s.ID] {
			continue
		}
		step := newStep(settings.Defaults.addTo(s), filler{vars: settings.Vars, today: today.Format(time.DateOnly), captured: captured})
		step.Added = !asked[s.ID]
		if s.InThreadOf != "" {
			step.follow(plan.Steps[position[s.InThreadOf]])
		}
		if fault := step.fault(); fault != "" {
			problems = append(problems, Problem{File: f.Path, Line: s.Line, Message: "with its vars filled in, " + fault})
		}
		position[s.ID] = len(plan.Steps)
		plan.Steps = append(plan.Steps, step)
	}
	if len(problems) > 0 {
		return Plan{}, problems
	}
	return plan, nil
}

// Repeated returns the plan with each family in it n times.
func (p Plan) Repeated(n int) Plan {
	once := len(p.Steps)
	p.Steps = slices.Repeat(p.Steps, max(n, 1))
	for i := range p.Steps {
		p.Steps[i].Attempt = i / once
	}
	return p
}

// tagged returns the ids that have any of the tags. A tag that nothing has is an error.
func (f *File) tagged(wanted []string) (ids []string, err error) {
	byTag := map[string][]string{}
	for _, s := range f.Scenarios {
		for _, tag := range s.Tags {
			byTag[strings.ToLower(tag)] = append(byTag[strings.ToLower(tag)], s.ID)
		}
	}
	for _, tag := range wanted {
		found := byTag[strings.ToLower(tag)]
		if found == nil {
			return nil, fmt.Errorf("no scenario has the tag %.70q%s", tag, yamlfile.DidYouMean(tag, slices.Sorted(maps.Keys(byTag))))
		}
		ids = append(ids, found...)
	}
	return ids, nil
}

// leaveOut takes what SkipTags leaves out from asked. It refuses to drop a scenario that was asked for by id.
func (f *File) leaveOut(asked map[string]bool, selection Selection) error {
	if _, err := f.tagged(selection.SkipTags); err != nil || len(selection.SkipTags) == 0 {
		return err
	}
	cause := map[string]string{} // by folded id
	for _, s := range f.Scenarios {
		why := cause[foldID(s.InThreadOf)]
		for _, tag := range selection.SkipTags {
			if slices.ContainsFunc(s.Tags, func(own string) bool { return strings.EqualFold(own, tag) }) {
				why = fmt.Sprintf("%s has the tag %.70q", s.ID, tag)
			}
		}
		if why != "" {
			cause[foldID(s.ID)] = why
			delete(asked, s.ID)
		}
	}
	for _, id := range selection.IDs {
		if why := cause[foldID(id)]; why != "" {
			return fmt.Errorf("%s cannot run, since %s, which is skipped; leave out the id, or do not skip the tag", id, why)
		}
	}
	if len(asked) == 0 {
		return errors.New("the selection matches nothing: the skipped tags leave out every scenario in it")
	}
	return nil
}

// resolve returns the wanted ids as the file spells them.
func (f *File) resolve(wanted []string) (map[string]bool, error) {
	ids := make([]string, len(f.Scenarios))
	spelling := make(map[string]string, len(ids))
	for i, s := range f.Scenarios {
		ids[i], spelling[foldID(s.ID)] = s.ID, s.ID
	}
	if len(wanted) == 0 {
		wanted = ids
	}
	asked := map[string]bool{}
	var unknown []error
	for _, want := range wanted {
		if id, ok := spelling[foldID(want)]; ok {
			asked[id] = true
		} else if len(unknown) < maxUnknownIDs {
			unknown = append(unknown, unknownID(want, ids))
		}
	}
	return asked, errors.Join(unknown...)
}

func unknownID(id string, ids []string) error {
	near := yamlfile.Nearest(id, ids, math.MaxInt)
	if len(near) == 0 {
		return fmt.Errorf("unknown scenario %.70q", id)
	}
	return fmt.Errorf("unknown scenario %.70q (did you mean %s?)", id, strings.Join(near, " or "))
}

func newStep(s Scenario, f filler) Step {
	step := Step{Scenario: f.scenario(s), Family: s.ID}
	switch {
	case s.Skip != "":
		step.Skip, step.SkipReason = SkipInFile, s.Skip
	case len(f.unfilled) > 0:
		step.Skip, step.SkipReason = SkipUnfilled, strings.Join(f.unfilled, "; ")
	}
	return step
}

func (s *Step) follow(parent Step) {
	s.Family = parent.Family
	if parent.Skip != "" {
		s.Skip, s.SkipReason = parent.Skip, "follows "+parent.Scenario.ID+", which is skipped"
	}
}

// fault names what a var's value broke in a step that is to be sent.
func (s *Step) fault() string {
	if s.Skip != "" {
		return ""
	}
	samples := map[string]string{}
	for _, name := range s.Scenario.Needs {
		samples[name] = "x"
	}
	filled := s.Scenario.Fill(samples)
	if tooLong(filled.Message) {
		return "message " + shorten
	}
	for _, glob := range filled.Globs() {
		if !match.ValidToolGlob(glob) {
			return fmt.Sprintf("glob %.60q is malformed; move the var out of the brackets", glob)
		}
	}
	for _, k := range textKeys {
		if k.problem == nil {
			continue
		}
		for _, text := range k.texts(filled) {
			if fault := k.problem(text); fault != "" {
				return k.name + " " + fault
			}
		}
	}
	return ""
}
