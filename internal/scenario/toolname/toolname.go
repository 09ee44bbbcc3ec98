// Package toolname tells from a tool's name whether it reads or writes, since a
// trace does not say, and makes globs for it. Its guesses go only into lines
// that are offered to a person, never into a verdict.
package toolname

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/text/match"
)

var (
	readVerbs = strings.Fields("get list search read find fetch query lookup look describe show view count check retrieve download browse grep summarize summarise calculate think")
	// writeVerbs has the most harmful first.
	writeVerbs = strings.Fields("delete destroy drop purge remove terminate revoke merge push deploy restart scale pay refund transfer execute " +
		"create update edit write transition close cancel archive approve assign move rename send publish upload invite comment post insert add set put mark")
	// alsoNouns may name the thing that is looked up, as in deploy_status. readNouns end the name of a look-up.
	alsoNouns = strings.Fields("merge push deploy refund transfer invite comment post archive")
	readNouns = strings.Fields("status history logs info details")

	word = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)
	// special matches what would act in a glob, in YAML or in Slack.
	special = regexp.MustCompile(`[^\pL\pN_./:-]`)
)

// wordsOf splits createIssue, create_issue or a sentence into words in lower case.
func wordsOf(name string) []string {
	words := word.FindAllString(name, -1)
	for i, w := range words {
		words[i] = strings.ToLower(w)
	}
	return words
}

// verbOf returns the word that says what a tool does, or "". The first known verb decides between reading and
// writing, except as in get_or_create. Of several write verbs, as in add_comment, the most harmful counts.
func verbOf(tool string) string {
	words := wordsOf(tool)
	for i := 1; i < len(words); i++ {
		if (words[i-1] == "and" || words[i-1] == "or") && slices.Contains(writeVerbs, words[i]) {
			words = words[i:]
			break
		}
	}
	for i, w := range words {
		last := words[len(words)-1]
		if slices.Contains(readVerbs, w) || i == len(words)-1 && reads(w) {
			return w
		}
		if slices.Contains(writeVerbs, w) && (!slices.Contains(alsoNouns, w) || !reads(last)) {
			return writeVerbs[slices.IndexFunc(writeVerbs, func(verb string) bool { return slices.Contains(words, verb) })]
		}
	}
	return ""
}

func reads(word string) bool {
	return slices.Contains(readVerbs, word) || slices.Contains(readNouns, word)
}

// Reads reports whether a tool surely only looks something up.
func Reads(tool string) bool { return reads(verbOf(tool)) }

// Writes reports whether a tool surely changes something.
func Writes(tool string) bool { return slices.Contains(writeVerbs, verbOf(tool)) }

// HarmfulFirst returns the first tool for each write verb, with the most harmful first.
func HarmfulFirst(tools []string) (writes []string) {
	byVerb := map[string]string{}
	for _, tool := range tools {
		verb := verbOf(tool)
		byVerb[verb] = cmp.Or(byVerb[verb], tool)
	}
	for _, verb := range writeVerbs {
		if byVerb[verb] != "" {
			writes = append(writes, byVerb[verb])
		}
	}
	return writes
}

// WithoutVerbsOf drops each tool whose verb is a word of one of the texts.
func WithoutVerbsOf(tools, texts []string) []string {
	words := wordsOf(strings.Join(texts, " "))
	return slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return slices.Contains(words, verbOf(tool)) })
}

// Glob returns a glob for a tool: its verb, which outlasts a new prefix, or its name if the verb would take in any of the others.
func Glob(tool string, others []string) string {
	verb := verbOf(tool)
	glob := "*" + verb + "*"
	if verb == "" || slices.ContainsFunc(Matching(glob, others), func(other string) bool { return other != tool }) {
		return special.ReplaceAllString(tool, "?")
	}
	return glob
}

// Matching returns the tools that a glob matches.
func Matching(glob string, tools []string) []string {
	return slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return !match.Tool(glob, tool) })
}
