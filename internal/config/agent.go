package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/files/yamlfile"
	"navismoke/internal/text/match"
)

var reactionName = regexp.MustCompile(`^[\p{L}\p{M}\p{N}_+'-]+(::skin-tone-[2-6])?$`)

// agentKeys lists the keys of the section that describes the agent. It was released as navi.
func (l *loader) agentKeys(section string) map[string]setter {
	a := &l.config.Agent
	return map[string]setter{
		section:                          l.subsection,
		section + ".user_id":             optional(&a.UserID, l.shaped(&a.UserID, userID, "a user id; "+findUser)),
		section + ".handle":              l.handle,
		section + ".rate_limit_text":     l.text(&a.RateLimitText),
		section + ".approval_button":     l.text(&a.ApprovalButton),
		section + ".finishes":            l.oneOf(&a.Finishes, agent.ByReaction, agent.ByReply),
		section + ".answers_in":          l.oneOf(&a.AnswersIn, agent.InThread, agent.InChannel),
		section + ".quiet":               l.duration(&a.Quiet, time.Millisecond),
		section + ".placeholders":        l.placeholders,
		section + ".error_texts":         l.texts(&a.ErrorTexts),
		section + ".read_tools":          l.toolGlobs(&a.ReadTools),
		section + ".write_tools":         l.toolGlobs(&a.WriteTools),
		section + ".reactions":           l.subsection,
		section + ".reactions.working":   l.reaction(&a.Reactions.Working),
		section + ".reactions.success":   l.reaction(&a.Reactions.Success),
		section + ".reactions.error":     l.reaction(&a.Reactions.Error),
		section + ".reactions.cancelled": l.reaction(&a.Reactions.Cancelled),
	}
}

func (l *loader) handle(f yamlfile.Field) {
	l.text(&l.config.Agent.Handle)(f)
	l.config.Agent.Handle = strings.TrimPrefix(l.config.Agent.Handle, "@")
}

func (l *loader) reaction(to *string) setter {
	return func(f yamlfile.Field) {
		if *to = strings.ToLower(strings.Trim(f.Value.Value, ": ")); !reactionName.MatchString(*to) {
			l.Failf(f.Line, "%s must be the name that Slack shows for a reaction, such as white_check_mark", f.Key)
		}
	}
}

func (l *loader) placeholders(f yamlfile.Field) {
	l.texts(&l.config.Agent.Placeholders)(f)
	if slices.ContainsFunc(l.config.Agent.Placeholders, func(glob string) bool { return strings.Trim(glob, "*") == "" }) {
		l.Failf(f.Line, `%s has a glob that matches every message, so nothing would be an answer; write it as in "Thinking*"`, f.Key)
	}
}

func (l *loader) toolGlobs(to *[]string) setter {
	return func(f yamlfile.Field) {
		l.texts(to)(f)
		for _, glob := range *to {
			if !match.ValidToolGlob(glob) {
				l.Failf(f.Line, "%s has the malformed glob %.60q; close each [ with ]", f.Key, glob)
			}
		}
	}
}

// lineOf returns the first line that sets a key or anything under it, or zero.
func (l *loader) lineOf(key string) (first int) {
	for set, line := range l.lines {
		if set == key || strings.HasPrefix(set, key+".") {
			first = min(cmp.Or(first, line), line)
		}
	}
	return first
}

func (l *loader) checkAgent() {
	if current, released := l.lineOf("agent"), l.lineOf("navi"); current > 0 && released > 0 {
		l.Failf(max(current, released), "agent and navi are two names for one section; move all their keys under agent")
	}
	r := l.config.Agent.Reactions
	names := slices.Sorted(slices.Values([]string{r.Working, r.Success, r.Error, r.Cancelled}))
	if line := l.lineOf("agent.reactions") + l.lineOf("navi.reactions"); line > 0 && len(slices.Compact(names)) < 4 {
		l.Failf(line, "two of working, success, error and cancelled have the same reaction, defaults included; give each its own")
	}
}
