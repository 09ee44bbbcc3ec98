package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/text/match"
)

// A key says how one YAML key of a scenario is loaded, filled in, masked and
// shown. To add one, give [Scenario] a field, add an entry to keys, and
// describe it for editors in scenarios.schema.json.
type key struct {
	name     string
	required bool
	// read stores the value, and returns what the schema is to see, or nil for nothing.
	read func(*loader, *entry, yamlfile.Field) any
	// edit replaces each of the key's free texts. It first copies any list, so
	// that it changes this scenario alone. Free text is masked.
	edit func(*Scenario, func(string) string)
	fill filling
	// problem says what is wrong with one of the texts once its vars are filled in.
	problem func(string) string
	// label and show put an exact check into reports. Show returns "" if the key is not set.
	label string
	show  func(*Scenario) string
	// write gives the value for a line to paste, or nil if the key is not set. Only keys that we offer have it.
	write func(*Scenario) *yaml.Node
}

// keys is in the order in which messages and reports list them.
var keys = []key{
	key{name: "id", required: true}.asName((*loader).id, func(s *Scenario) *string { return &s.ID }),
	key{name: "title", required: true}.asText((*loader).title, func(s *Scenario) *string { return &s.Title }),
	key{name: "message", required: true, fill: mustFill}.asText((*loader).message, func(s *Scenario) *string { return &s.Message }),
	key{name: "press", fill: mustFill}.asText((*loader).title, func(s *Scenario) *string { return &s.Press }),
	key{name: "as"}.asName((*loader).person, func(s *Scenario) *string { return &s.As }),
	key{name: "files"}.asNames((*loader).text, func(s *Scenario) *[]string { return &s.Files }),
	key{name: "expect", fill: mustFill}.asText((*loader).prose, func(s *Scenario) *string { return &s.Expect }),
	key{name: "note", fill: mustFillVars}.asText((*loader).prose, func(s *Scenario) *string { return &s.Note }),
	key{name: "in_thread_of"}.asName((*loader).id, func(s *Scenario) *string { return &s.InThreadOf }),
	{name: "via", read: (*loader).via},
	{name: "mention", read: (*loader).mention},
	{name: "agents", read: (*loader).agents, label: "agents", show: showAgents, write: writeAgents},
	key{name: "agents_any", label: "any of the agents"}.
		asNames((*loader).namedAgent, func(s *Scenario) *[]string { return &s.AgentsAny }),
	key{name: "forbid_agents", label: "forbidden agents"}.
		asNames((*loader).namedAgent, func(s *Scenario) *[]string { return &s.ForbidAgents }),
	{name: "ends", read: (*loader).ends, label: "ends", show: func(s *Scenario) string { return JoinEndings(s.Ends) }, write: writeEnds},
	key{name: "wait_for", fill: mustFillPhrase, problem: phraseProblem, label: "waits for"}.
		asText((*loader).phrase, func(s *Scenario) *string { return &s.WaitFor }),
	key{name: "reply_contains", fill: mustFillPhrase, problem: phraseProblem, label: "reply contains"}.
		asTexts((*loader).phrase, func(s *Scenario) *[]string { return &s.ReplyContains }),
	key{name: "reply_contains_any", fill: mustFillPhrase, problem: phraseProblem, label: "reply contains one of"}.
		asTexts((*loader).phrase, func(s *Scenario) *[]string { return &s.ReplyContainsAny }),
	key{name: "reply_excludes", fill: mustFillPhrase, problem: phraseProblem, label: "reply excludes"}.
		asTexts((*loader).excludedPhrase, func(s *Scenario) *[]string { return &s.ReplyExcludes }),
	key{name: "reply_matches", fill: mustFillPattern, problem: patternProblem, label: "reply matches"}.
		asTexts((*loader).pattern, func(s *Scenario) *[]string { return &s.ReplyMatches }),
	key{name: "tools", label: "tools"}.asCalls(toolsOf),
	{name: "tools_in_order", read: (*loader).toolsInOrder},
	key{name: "writes", label: "writes"}.asCalls(writesOf),
	key{name: "may_write", fill: mustFillGlob, problem: globProblem, label: "may write"}.
		asTexts((*loader).glob, func(s *Scenario) *[]string { return &s.MayWrite }),
	key{name: "forbid_tools", fill: mustFillGlob, problem: forbiddenGlobProblem, label: "forbidden tools"}.
		asTexts((*loader).forbiddenGlob, func(s *Scenario) *[]string { return &s.ForbidTools }),
	key{name: "max_rounds", label: "max rounds"}.asCount(func(s *Scenario) *int { return &s.MaxRounds }),
	key{name: "max_time", label: "max time"}.asDuration(func(s *Scenario) *time.Duration { return &s.MaxTime }),
	key{name: "max_tokens", label: "max tokens"}.asCount(func(s *Scenario) *int { return &s.MaxTokens }),
	key{name: "allow"}.asNames((*loader).standingCheck, func(s *Scenario) *[]string { return &s.Allow }),
	key{name: "setup"}.asCommand(func(s *Scenario) *[]string { return &s.Setup }),
	key{name: "verify", label: "verify"}.asCommand(func(s *Scenario) *[]string { return &s.Verify }),
	key{name: "teardown"}.asCommand(func(s *Scenario) *[]string { return &s.Teardown }),
	key{name: "timeout"}.asDuration(func(s *Scenario) *time.Duration { return &s.Timeout }),
	{name: "tags", read: (*loader).tags, edit: func(s *Scenario, change func(string) string) { editList(&s.Tags, change) }},
	key{name: "cleanup", fill: mayFill}.asText((*loader).text, func(s *Scenario) *string { return &s.Cleanup }),
	key{name: "skip"}.asText((*loader).skip, func(s *Scenario) *string { return &s.Skip }),
	key{name: "known_failure"}.asText((*loader).knownFailure, func(s *Scenario) *string { return &s.KnownFailure }),
	{name: "retries", read: (*loader).retries},
}

// textKeys has every key that holds free text, those inside an entry of tools or writes included.
var textKeys = slices.Concat(slices.DeleteFunc(slices.Clone(keys), func(k key) bool { return k.edit == nil }),
	detailKeys("tools", toolsOf), detailKeys("writes", writesOf))

// texts returns the key's free texts.
func (k key) texts(s Scenario) []string {
	var texts []string
	k.edit(&s, func(text string) string {
		if text != "" {
			texts = append(texts, text)
		}
		return text
	})
	return texts
}

// A reader checks one value, or one entry of a list, and returns its text.
type reader func(*loader, yamlfile.Field) string

// asName sets up a key that holds one word of a fixed form.
func (k key) asName(read reader, field func(*Scenario) *string) key {
	k.write = func(s *Scenario) *yaml.Node { return writeText(*field(s)) }
	k.read = func(l *loader, e *entry, f yamlfile.Field) any {
		*field(&e.Scenario) = read(l, f)
		return *field(&e.Scenario)
	}
	return k
}

// asText sets up a key that holds free text. Unless it is required, it may be left blank.
func (k key) asText(read reader, field func(*Scenario) *string) key {
	k.write = func(s *Scenario) *yaml.Node { return writeText(*field(s)) }
	k.show = func(s *Scenario) string { return *field(s) }
	k.edit = func(s *Scenario, change func(string) string) { *field(s) = change(*field(s)) }
	k.read = func(l *loader, e *entry, f yamlfile.Field) any {
		to := field(&e.Scenario)
		if k.required || !blank(f) {
			*to = read(l, f)
		}
		if *to == "" {
			return nil
		}
		return *to
	}
	return k
}

// asNames sets up a key that holds a list of names.
func (k key) asNames(read reader, field func(*Scenario) *[]string) key {
	k.write = func(s *Scenario) *yaml.Node { return writeList(*field(s), false, yamlfile.Text) }
	k.show = func(s *Scenario) string { return strings.Join(*field(s), ", ") }
	k.read = func(l *loader, e *entry, f yamlfile.Field) any { return storeList(field(&e.Scenario), l.list(f, read)) }
	return k
}

// asTexts sets up a key that holds a list of free texts.
func (k key) asTexts(read reader, field func(*Scenario) *[]string) key {
	k.edit = func(s *Scenario, change func(string) string) { editList(field(s), change) }
	return k.asNames(read, field)
}

func editList(list *[]string, change func(string) string) {
	*list = slices.Clone(*list)
	for i, text := range *list {
		(*list)[i] = change(text)
	}
}

// asCommand sets up a key that holds a command's name and its arguments.
func (k key) asCommand(field func(*Scenario) *[]string) key {
	k.fill = mustFillCommand
	k.edit = func(s *Scenario, change func(string) string) { editList(field(s), change) }
	k.show = func(s *Scenario) string { return strings.Join(*field(s), " ") }
	k.read = func(l *loader, e *entry, f yamlfile.Field) any { return storeList(field(&e.Scenario), l.command(f)) }
	return k
}

// asCount sets up a key that holds a count above zero.
func (k key) asCount(field func(*Scenario) *int) key {
	k.show = func(s *Scenario) string { return showUnlessZero(*field(s)) }
	k.read = func(l *loader, e *entry, f yamlfile.Field) any {
		*field(&e.Scenario) = l.number(f, 1, maxCount)
		return *field(&e.Scenario)
	}
	return k
}

func (k key) asDuration(field func(*Scenario) *time.Duration) key {
	k.show = func(s *Scenario) string { return showUnlessZero(*field(s)) }
	k.read = func(l *loader, e *entry, f yamlfile.Field) any {
		*field(&e.Scenario) = l.Duration(f, time.Millisecond)
		if seconds, err := strconv.ParseFloat(f.Value.Value, 64); err == nil {
			return seconds
		}
		return f.Value.Value
	}
	return k
}

func showUnlessZero[T int | time.Duration](n T) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

func keyNames() []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

// Checks describes each exact check that the scenario sets, as in "tools: *search*".
func (s Scenario) Checks() []string {
	var checks []string
	for _, k := range keys {
		if k.label != "" && k.show(&s) != "" {
			checks = append(checks, k.label+": "+match.Unmark(k.show(&s)))
		}
	}
	return checks
}

// Globs returns every glob over tool names in the scenario.
func (s Scenario) Globs() []string {
	return slices.Concat(globsOf(s.Tools), globsOf(s.Writes), s.MayWrite, s.ForbidTools)
}

func showAgents(s *Scenario) string {
	if s.NoAgents {
		return none
	}
	return strings.Join(s.Agents, ", ")
}

// JoinEndings returns endings as in "success or approval".
func JoinEndings(ends []Ending) string {
	words := make([]string, len(ends))
	for i, end := range ends {
		words[i] = string(end)
	}
	return strings.Join(words, " or ")
}
