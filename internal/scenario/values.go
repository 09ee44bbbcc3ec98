package scenario

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
)

const (
	none       = "none"
	maxRetries = 2
	maxCount   = 1_000_000_000
)

func storeList(to *[]string, list []string) any {
	*to = list
	return jsonList(list)
}

func jsonList(list []string) []any {
	values := make([]any, len(list))
	for i, text := range list {
		values[i] = text
	}
	return values
}

// asWritten keeps the shape of a key that takes a list or one word.
func asWritten(f yamlfile.Field, list []string) any {
	if f.Value.Kind == yaml.ScalarNode && len(list) == 1 {
		return list[0]
	}
	return jsonList(list)
}

func (l *loader) text(f yamlfile.Field) string {
	text, _ := l.Text(f)
	return strings.TrimSpace(text)
}

// prose is text that is sent or checked, so even a spaced comment earns a warning
// unless it follows a finished sentence.
func (l *loader) prose(f yamlfile.Field) string {
	text, ok := l.Text(f)
	if ok && f.Value.Style == 0 && f.Comment != "" && !f.Cut() && strings.TrimRight(text, ".!?") == text {
		l.WarnCut(f)
	}
	return strings.TrimRight(text, "\n")
}

func blank(f yamlfile.Field) bool {
	n := f.Value
	return !f.Cut() && (yamlfile.IsNull(n) || n.Tag == "!!str" && strings.TrimSpace(n.Value) == "")
}

func emptyList(f yamlfile.Field) bool {
	return f.Value.Kind == yaml.SequenceNode && len(f.Value.Content) == 0
}

func (l *loader) title(f yamlfile.Field) string { return strings.Join(strings.Fields(l.text(f)), " ") }

func (l *loader) skip(f yamlfile.Field) string {
	reason := l.text(f)
	if on, isFlag := truth(reason); on {
		return "no reason given"
	} else if isFlag {
		return ""
	}
	return reason
}

var idShape = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (l *loader) id(f yamlfile.Field) string {
	id := l.text(f)
	if id != "" && (!idShape.MatchString(id) || len(id) > 64) {
		l.Failf(f.Line, "%s %.70q is not an id; use up to 64 letters, digits, - and _, as in T-004", f.Key, id)
		return ""
	}
	return id
}

func (l *loader) message(f yamlfile.Field) string {
	message := l.prose(f)
	if tooLong(message) {
		l.Failf(f.Line, "message %s", shorten)
	}
	return message
}

func (l *loader) list(f yamlfile.Field, read reader) []string {
	if emptyList(f) {
		l.Failf(f.Line, "%s is an empty list, which checks nothing; fill it in or remove the key", f.Key)
	}
	var list []string
	for _, item := range l.Items(f) {
		if text := read(l, item); text != "" {
			list = append(list, text)
		}
	}
	return list
}

func (l *loader) tags(e *entry, f yamlfile.Field) any {
	if blank(f) || emptyList(f) {
		return nil
	}
	if n := f.Value; n.Style == 0 && strings.Contains(n.Value, " ") && !l.SpansLines(n) {
		l.Warnf(f.Line, "tags is read as one tag with a space in it; write several as [a, b], or quote it")
	}
	return storeList(&e.Tags, l.list(f, (*loader).name))
}

func (l *loader) agents(e *entry, f yamlfile.Field) any {
	if blank(f) || emptyList(f) {
		l.Failf(f.Line, "agents is empty; write `agents: none` to forbid delegation, or remove the key to leave routing unchecked")
		return nil
	}
	names := l.list(f, (*loader).agent)
	switch {
	case !slices.Contains(names, none):
		e.Agents = names
	case len(names) > 1:
		l.Failf(f.Line, "agents has none beside other names; keep either none or the names")
	default:
		e.NoAgents = true
	}
	return asWritten(f, names)
}

// agent returns a name as the schema spells it.
func (l *loader) agent(f yamlfile.Field) string {
	name := l.name(f)
	if strings.EqualFold(name, none) {
		return none
	}
	known := l.schema.agents
	if name == "" || len(known) == 0 || slices.Contains(known, name) {
		return name
	}
	if i := slices.IndexFunc(known, func(agent string) bool { return strings.EqualFold(agent, name) }); i >= 0 {
		return known[i]
	}
	l.Failf(f.Line, "unknown agent %.60q%s; correct it, or add it to the enum of agents in %s",
		name, l.Suggest(name, slices.Concat(known, []string{none})), l.schema.path)
	return name
}

func (l *loader) ends(e *entry, f yamlfile.Field) any {
	known := []string{string(EndSuccess), string(EndApproval), string(EndCancelled), string(EndError), string(EndSilent)}
	words := l.list(f, func(l *loader, item yamlfile.Field) string {
		word := strings.ToLower(l.text(item))
		if word != "" && !slices.Contains(known, word) {
			l.Failf(item.Line, "unknown ending %.60q%s; use success, approval, cancelled, error or silent", word, l.Suggest(word, known))
		}
		e.Ends = append(e.Ends, Ending(word))
		return word
	})
	return asWritten(f, words)
}

// namedAgent reads an entry of agents_any or forbid_agents.
func (l *loader) namedAgent(f yamlfile.Field) string {
	if name := f.Value.Value; strings.ContainsAny(name, "*?{") && !slices.Contains(l.schema.agents, name) {
		l.Failf(f.Line, "%s takes whole names, not globs or vars; name each agent", f.Key)
		return ""
	}
	name := l.agent(f)
	if name == none {
		l.Failf(f.Line, "%s takes the names of agents; write `agents: none` to forbid all delegation, or remove the key", f.Key)
	}
	return name
}

// choice reads one of a few words, in any letter case. It returns "" for any other.
func (l *loader) choice(f yamlfile.Field, known ...string) string {
	word := strings.ToLower(l.text(f))
	if word != "" && !slices.Contains(known, word) {
		l.Failf(f.Line, "%s cannot be %.60q%s; use one of %s", f.Key, word, l.Suggest(word, known), strings.Join(known, ", "))
		return ""
	}
	return word
}

func (l *loader) standingCheck(f yamlfile.Field) string { return l.choice(f, StandingChecks()...) }

func (l *loader) via(e *entry, f yamlfile.Field) any {
	place := l.choice(f, "channel", "dm", "dm_thread")
	e.InDM, e.DMThread = place == "dm" || place == "dm_thread", place == "dm_thread"
	return place
}

// person reads a name from slack.users.
func (l *loader) person(f yamlfile.Field) string { return strings.ToLower(l.name(f)) }

// truth reads YAML's words for yes and no.
func truth(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

func (l *loader) flag(f yamlfile.Field) bool {
	text := l.text(f)
	value, ok := truth(text)
	if !ok && text != "" {
		l.Failf(f.Line, "%s must be true or false", f.Key)
	}
	return value
}

func (l *loader) mention(e *entry, f yamlfile.Field) any {
	e.NoMention = !l.flag(f)
	return !e.NoMention
}

func (l *loader) toolsInOrder(e *entry, f yamlfile.Field) any {
	e.ToolsInOrder = l.flag(f)
	return e.ToolsInOrder
}

// groupedDigits matches 20,000 and 20_000.
var groupedDigits = regexp.MustCompile(`^\d{1,3}([,_]\d{3})+$`)

func (l *loader) number(f yamlfile.Field, least, most int) int {
	text := l.text(f)
	if groupedDigits.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "").Replace(text)
	}
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < least || n > most) {
		l.Failf(f.Line, "%s must be a whole number from %d to %d", f.Key, least, most)
	}
	return n
}

func (l *loader) retries(e *entry, f yamlfile.Field) any {
	e.Retries = l.number(f, 1, maxRetries)
	return e.Retries
}

func (l *loader) knownFailure(f yamlfile.Field) string {
	reason := l.title(f)
	on, isFlag := truth(reason)
	if on {
		l.Failf(f.Line, "known_failure takes a reason, which reports show; write the bug's name or link")
	}
	if isFlag {
		return ""
	}
	return reason
}
