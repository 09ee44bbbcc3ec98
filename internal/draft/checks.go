package draft

// This file proposes the exact checks that a thread shows: the writes that
// were made, and the keys that one reply gives and a later turn uses.

import (
	"fmt"
	"regexp"
	"slices"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
	"navismoke/internal/text/lists"
	"navismoke/internal/text/match"
)

// issueKey matches a key such as SBX-107, whose first part stays the same from run to run.
var issueKey = regexp.MustCompile(`\b([A-Z][A-Z0-9]+)-\d+\b`)

// withChecks returns copies of the entries, with counts and captures.
func (d Drafter) withChecks(entries []*entry) []*entry {
	var copies, kept []*entry
	for _, e := range entries {
		c := new(*e)
		if copies = append(copies, c); !c.leftOut {
			d.listCalls(c)
			kept = append(kept, c)
		}
	}
	d.carryKeys(kept)
	for _, e := range kept {
		asksNothing := len(e.ReplyContains)+len(e.ReplyMatches) == 0 && (e.Ends == nil || e.Ends[0] == scenario.EndSuccess)
		if asksNothing && d.Config.Judge.Provider == config.ProviderRules {
			e.remark("No model reads expect here. Add reply_contains, with a text that only a right answer holds.")
		}
	}
	return copies
}

// listCalls puts each write under writes, and each call that may be one under tools. A look-up may be made any number of times.
func (d Drafter) listCalls(e *entry) {
	statuses, tree := d.Config.Trace.Statuses, e.turn.Tree.WithEffects(d.Config.Agent)
	waits := slices.Contains(e.Ends, scenario.EndApproval)
	if tree == nil || tree.Root().Unreadable != "" || !statuses.Stopped(tree) && !waits {
		return
	}
	made := func(effect agent.Effect) []string {
		return slices.DeleteFunc(statuses.Succeeded(tree.Calls(), effect), func(name string) bool {
			return d.Mask(name) != name || match.AnyTool(d.Config.Defaults.MayWrite, name)
		})
	}
	e.Writes, e.Tools = scenario.CallsTo(made(agent.Write)), scenario.CallsTo(lists.Distinct(made(agent.Unknown)))
	e.NoWrites = e.Writes == nil
	for _, call := range tree.Calls() {
		if call.Effect.MayWrite() && statuses.OfCall(call) == evidence.StateFailed {
			e.remark("The call to %s failed. If it was meant to work, list it under writes.", d.Mask(call.Name))
		}
	}
}

// carryKeys captures each key that a reply is the first to give, if a later turn has it too.
func (d Drafter) carryKeys(entries []*entry) {
	var seen, names []string
	for i, e := range entries {
		seen = append(seen, issueKey.FindAllString(e.Message, -1)...)
		given := lists.Distinct(issueKey.FindAllString(d.Mask(e.turn.ReplyText()), -1))
		// Of several keys in one reply, a pattern could take the wrong one.
		if len(given) == 1 && !slices.Contains(seen, given[0]) {
			if name := d.freeName(names); d.useKey(entries[i+1:], given[0], name) {
				series := issueKey.FindStringSubmatch(given[0])[1]
				e.ReplyMatches = []string{fmt.Sprintf(`(?P<%s>%s-\d+)`, name, series)}
				e.Expect = replaceKey(e.Expect, given[0], series+"-…")
				names = append(names, name)
			}
		}
		seen = append(seen, given...)
	}
}

// useKey puts a name in place of a key, and reports whether any message or reply has that key.
func (d Drafter) useKey(entries []*entry, key, name string) (used bool) {
	placeholder := "{" + name + "}"
	for _, e := range entries {
		if slices.Contains(issueKey.FindAllString(d.Mask(e.turn.ReplyText()), -1), key) {
			e.ReplyContains, used = append(e.ReplyContains, placeholder), true
		}
		message := replaceKey(e.Message, key, placeholder)
		used = used || message != e.Message
		e.Message, e.Expect = message, replaceKey(e.Expect, key, placeholder)
	}
	return used
}

func replaceKey(text, key, with string) string {
	return regexp.MustCompile(`\b`+key+`\b`).ReplaceAllLiteralString(text, with)
}

// freeName returns key, or key2 and so on, whichever is neither a var nor taken.
func (d Drafter) freeName(taken []string) string {
	for n, name := 2, "key"; ; n, name = n+1, fmt.Sprint("key", n) {
		if _, isVar := d.Config.Vars[name]; !isVar && !slices.Contains(taken, name) {
			return name
		}
	}
}
