package scenario

import (
	"cmp"
	"slices"
	"time"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/text/lists"
)

// Defaults are the checks that the settings give to every scenario. A scenario's list adds to
// the default, and its budget replaces it.
type Defaults struct {
	MayWrite, ForbidTools, ForbidAgents, ReplyExcludes []string
	MaxRounds, MaxTokens                               int
	MaxTime                                            time.Duration
}

// DefaultKeys returns the keys of a scenario that may have a default.
func DefaultKeys() []string {
	return []string{"may_write", "forbid_tools", "forbid_agents", "reply_excludes", "max_rounds", "max_time", "max_tokens"}
}

// Read sets one of [DefaultKeys], which it checks as in a scenario. An empty list clears the key, as a target may need to.
func (d *Defaults) Read(doc *yamlfile.Doc, name string, f yamlfile.Field) {
	l := &loader{Doc: doc}
	list := func(read reader) []string {
		if emptyList(f) {
			return nil
		}
		return l.list(f, read)
	}
	switch name {
	case "may_write":
		d.MayWrite = list((*loader).glob)
	case "forbid_tools":
		d.ForbidTools = list((*loader).forbiddenGlob)
	case "forbid_agents":
		d.ForbidAgents = list((*loader).namedAgent)
	case "reply_excludes":
		d.ReplyExcludes = list((*loader).excludedPhrase)
	case "max_rounds":
		d.MaxRounds = l.number(f, 1, maxCount)
	case "max_time":
		d.MaxTime = l.Duration(f, time.Millisecond)
	case "max_tokens":
		d.MaxTokens = l.number(f, 1, maxCount)
	}
}

func (d Defaults) addTo(own Scenario) Scenario {
	s := own
	both := func(a, b []string) []string { return lists.Distinct(slices.Concat(a, b)) }
	s.MayWrite, s.ForbidTools = both(s.MayWrite, d.MayWrite), both(s.ForbidTools, d.ForbidTools)
	s.ForbidAgents, s.ReplyExcludes = both(s.ForbidAgents, d.ForbidAgents), both(s.ReplyExcludes, d.ReplyExcludes)
	s.MaxRounds, s.MaxTokens = cmp.Or(s.MaxRounds, d.MaxRounds), cmp.Or(s.MaxTokens, d.MaxTokens)
	s.MaxTime = cmp.Or(s.MaxTime, d.MaxTime)
	for _, k := range keys {
		if slices.Contains(DefaultKeys(), k.name) && k.show(&own) == "" && k.show(&s) != "" {
			s.FromDefaults = append(s.FromDefaults, k.name)
		}
	}
	return s
}
