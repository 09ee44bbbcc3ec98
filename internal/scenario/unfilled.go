package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
)

// Filled is what [Scenario.Fill] started from.
type Filled struct {
	Before Scenario
	Values map[string]string
}

// BeforeFill returns the scenario with {name} in place of each captured value.
func (s Scenario) BeforeFill() Scenario {
	if s.Filled != nil {
		return s.Filled.Before
	}
	return s
}

// Prose is the part of a scenario from which a model draws claims.
type Prose struct {
	Message string `json:"request"`
	Expect  string `json:"expect"`
	Note    string `json:"note"`
}

func (s Scenario) prose() Prose { return Prose{Message: s.Request(), Expect: s.Expect, Note: s.Note} }

func (p Prose) replace(r *strings.Replacer) Prose {
	return Prose{Message: r.Replace(p.Message), Expect: r.Replace(p.Expect), Note: r.Replace(p.Note)}
}

var isoDate = regexp.MustCompile(`\b\d{4}-\d\d-\d\d`)

// Unfilled returns the scenario's prose as it is on every run: with {name} in place of a captured
// value, and {date1}, {date2} in place of dates, since any may be {today}.
// Refill puts this run's values into any text.
func (s Scenario) Unfilled() (prose Prose, refill func(string) string) {
	prose, values := s.prose(), map[string]string{}
	if s.Filled != nil {
		names := map[string]string{}
		for name := range s.Filled.Values {
			names[name] = "{" + name + "}"
		}
		prose = s.Filled.Before.Fill(names).prose()
		maps.Copy(values, s.Filled.Values)
	}
	dates := map[string]string{}
	for _, text := range []*string{&prose.Message, &prose.Expect, &prose.Note} {
		*text = isoDate.ReplaceAllStringFunc(*text, func(date string) string {
			if dates[date] == "" {
				dates[date] = fmt.Sprint("date", len(dates)+1)
				values[dates[date]] = date
			}
			return "{" + dates[date] + "}"
		})
	}
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "{"+name+"}", value)
	}
	// The prose may hold such braces as plain text, or have been edited since it was filled.
	if filler := strings.NewReplacer(pairs...); prose.replace(filler) == s.prose() {
		return prose, filler.Replace
	}
	return s.prose(), verbatim
}
