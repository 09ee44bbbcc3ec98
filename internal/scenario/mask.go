package scenario

import "slices"

// Mask returns the step as it may be stored or shown. A scenario can hold a
// secret on purpose, as in a reply_excludes that looks for a leak.
func (step Step) Mask(mask func(string) string) Step {
	s := &step.Scenario
	texts := []*string{&s.Title, &s.Message, &s.Expect, &s.Note, &s.Cleanup, &s.Skip, &step.SkipReason}
	for _, list := range []*[]string{&s.ReplyContains, &s.ReplyExcludes, &s.Tools, &s.ForbidTools, &s.Tags} {
		*list = slices.Clone(*list)
		for i := range *list {
			texts = append(texts, &(*list)[i])
		}
	}
	for _, text := range texts {
		if masked := mask(*text); masked != *text {
			*text, step.Masked = masked, true
		}
	}
	return step
}
