package agent

import (
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/text/match"
)

// Effect is what a tool call does. The zero Effect has not been worked out, and counts as Unknown.
type Effect string

// Only a Read or a Handover needs no line in a scenario.
const (
	Read    Effect = "read"
	Write   Effect = "write"
	Unknown Effect = "unknown"
	// Handover gives the work to a specialist, whose own calls are judged.
	Handover Effect = "hand-over"
)

// MayWrite reports whether a call with this effect could have changed something.
func (e Effect) MayWrite() bool { return e != Read && e != Handover }

// EffectOf says what a tool does. The settings decide; then what the trace marks the call as, if anything; then the verb in its name.
func (p Profile) EffectOf(tool string, marked Effect) Effect {
	switch {
	case match.AnyTool(p.WriteTools, tool):
		return Write
	case match.AnyTool(p.ReadTools, tool):
		return Read
	case marked != "":
		return marked
	}
	_, effect := Verb(tool)
	return effect
}

// role is what a word in a tool's name says about the tool.
type role int

const (
	reads role = iota + 1
	// readsOrNames may instead name the thing that is changed, as in wipe_list.
	readsOrNames
	writes
	// writesOrNames may instead name the thing that is looked up, as in get_comment.
	writesOrNames
	// either runs whatever it is given.
	either
)

var roles = func() map[string]role {
	all := map[string]role{}
	for r, words := range map[role]string{
		reads: "get read find fetch search lookup describe show retrieve download browse grep glob inspect explain compare " +
			"summarize summarise calculate calculator think",
		readsOrNames: "list view count check look",
		writes: "create delete destroy drop purge remove erase wipe clear truncate terminate kill revoke reset restore restart reboot " +
			"write edit modify replace rename move insert upsert append add put save send publish upload submit notify " +
			"pay buy cancel close approve reject assign enable disable activate deactivate install subscribe grant provision " +
			"rotate resolve reopen rebuild reindex reorder rerun revert rollback apply dismiss kick ban mute invalidate flush prune pop trim",
		writesOrNames: "update set change transition merge push deploy scale refund transfer charge invite comment post reply archive " +
			"mark start stop trigger schedule commit patch sync import copy fork share lock pin link attach forward",
		either: "run execute exec eval call invoke query request bash shell sh terminal sql graphql curl python script command",
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = r
		}
	}
	return all
}()

func roleOf(word string) role {
	if undone, ok := strings.CutPrefix(word, "un"); ok && (roles[undone] == writes || roles[undone] == writesOrNames) {
		return writes
	}
	return roles[word]
}

var nameWord = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)

// Words splits createIssue, create_issue or a sentence into words in lower case.
func Words(name string) []string {
	words := nameWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// changeRequest is a noun of GitHub's or GitLab's, as in pull_request_read.
var changeRequest = regexp.MustCompile(`\b(pull|merge) request\b`)

// Verb returns the word of a tool's name that says what it does, with its effect. A name with no known
// verb gives "" and Unknown. A wrong Read would hide a write, so a name that reads both ways is Unknown.
func Verb(tool string) (string, Effect) {
	words := Words(changeRequest.ReplaceAllString(strings.Join(Words(tool), " "), "pr"))
	at := slices.IndexFunc(words, func(word string) bool { return roleOf(word) != 0 })
	if at < 0 {
		return "", Unknown
	}
	verb, rest := words[at], words[at+1:]
	switch roleOf(verb) {
	case writes:
		return verb, Write
	case writesOrNames:
		return verbOrSubject(verb, rest)
	case either:
		return verb, Unknown
	case readsOrNames:
		if at > 0 && len(rest) == 0 {
			return "", Unknown
		}
	}
	return afterLookUp(verb, rest)
}

// verbOrSubject tells post_message from post_search, whose first word is only its subject.
func verbOrSubject(word string, rest []string) (string, Effect) {
	if len(rest) == 1 && (roleOf(rest[0]) == reads || roleOf(rest[0]) == readsOrNames) {
		return "", Unknown
	}
	return word, Write
}

// closingVerbs may end a name whose first words only say what is changed.
var closingVerbs = strings.Fields("update set sync start stop trigger archive share import mark")

// afterLookUp reads the rest of a name that begins as a look-up, as get_or_create_user does.
func afterLookUp(verb string, rest []string) (string, Effect) {
	if verb == "check" && len(rest) > 0 && slices.Contains([]string{"in", "out", "off"}, rest[0]) {
		return verb, Unknown
	}
	for i, word := range rest {
		secondVerb := i > 0 && slices.Contains([]string{"and", "or", "then"}, rest[i-1])
		switch r := roleOf(word); {
		case secondVerb && (r == writes || r == writesOrNames):
			return word, Write
		case secondVerb && r != reads && r != readsOrNames, r == writes:
			return word, Unknown
		case r == writesOrNames && roleOf(verb) == readsOrNames && i == 0: // list_update, view_set
			return "", Unknown
		case i == len(rest)-1 && verb != "get" && slices.Contains(closingVerbs, word): // saved_search_update
			return "", Unknown
		}
	}
	return verb, Read
}
