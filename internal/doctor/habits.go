package doctor

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
)

// view is what the agent showed in Slack, from a time after the send.
type view struct {
	at time.Duration
	// reactions are the agent's own on our message.
	reactions []string
	reply     []evidence.Message
}

func (v view) text() string { return evidence.Turn{Reply: v.reply}.ReplyText() }

// answered reports whether the reply would be taken for a whole answer.
func (v view) answered(profile agent.Profile) bool {
	turn := evidence.Turn{Reply: slices.Clone(v.reply)}
	for i, m := range turn.Reply {
		turn.Reply[i].Placeholder = len(m.Files) == 0 && profile.IsPlaceholder(m.Text)
	}
	return turn.HasAnswer() && !turn.Streams(evidence.StreamInProgress) && !turn.HasCard(evidence.CardInProgress)
}

// add notes a read, and keeps it if it differs from the one before.
func (o *observation) add(at time.Duration, read evidence.Turn) {
	last := o.last()
	sameReply := len(read.Reply)+len(last.reply) == 0 || reflect.DeepEqual(read.Reply, last.reply)
	if o.watched = at; !sameReply || !slices.Equal(read.Reactions, last.reactions) {
		o.views = append(o.views, view{at, read.Reactions, read.Reply})
	}
}

func (o observation) last() view {
	if len(o.views) == 0 {
		return view{}
	}
	return o.views[len(o.views)-1]
}

// reactionRoles says which reaction showed work and which ended the turn, and
// when that came. Either may be empty. Known are the names in the settings.
func (o observation) reactionRoles(known agent.Reactions) (working, end string, endedAt time.Duration) {
	var order []string
	firstSeen := map[string]time.Duration{}
	for _, v := range o.views {
		for _, name := range v.reactions {
			if !slices.Contains(order, name) {
				order, firstSeen[name] = append(order, name), v.at
			}
		}
	}
	if order == nil {
		return "", "", 0
	}
	final := o.last().reactions
	for _, signs := range []agent.Reactions{known, {}} {
		end = cmp.Or(end, evidence.Turn{Reactions: final, Meanings: signs}.Reaction())
	}
	// Any other reaction ends the turn if it came last, stayed, and was not just the first sign of life.
	newest := order[len(order)-1]
	firstSign := len(order) == 1 && o.replyChangedAfter(firstSeen[newest])
	if end == "" && slices.Contains(final, newest) && !firstSign && newest != known.Working && newest != agent.Working {
		end = newest
	}
	if order[0] != end {
		working = order[0]
	}
	return working, end, firstSeen[end]
}

func (o observation) replyChangedAfter(at time.Duration) bool {
	return slices.ContainsFunc(o.views, func(v view) bool { return v.at >= at && v.text() != o.last().text() })
}

// cameTogether returns the reactions that the settings lack, if the first of them came in one read. Their order is then unknown.
func (o observation) cameTogether(known agent.Reactions) []string {
	names := slices.Concat(known.Terminal(), agent.Reactions{}.Terminal(), []string{known.Working, agent.Working})
	for _, v := range o.views {
		unknown := slices.DeleteFunc(slices.Clone(v.reactions), func(name string) bool { return slices.Contains(names, name) })
		if len(unknown) > 1 {
			return unknown
		} else if len(unknown) == 1 {
			break
		}
	}
	return nil
}

// placeholder is a text that the agent showed and then took back.
type placeholder struct {
	text    string
	deleted bool
}

// placeholders leaves out a text that only grew, as a stream's does.
func (o observation) placeholders() []placeholder {
	final := map[evidence.TS]string{}
	for _, m := range o.last().reply {
		final[m.TS] = m.Text
	}
	var found []placeholder
	for _, v := range o.views {
		for _, m := range v.reply {
			text, kept := final[m.TS]
			p := placeholder{strings.TrimSpace(m.Text), !kept}
			grew := kept && (p.text == strings.TrimSpace(text) || letters(p.text) != "" && strings.HasPrefix(letters(text), letters(p.text)))
			if p.text != "" && m.Stream == "" && !grew && !slices.Contains(found, p) {
				found = append(found, p)
			}
		}
	}
	return found
}

// letters drops what comes and goes while a text grows, such as a cursor or unclosed markup.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, emojiName.ReplaceAllString(text, ""))
}

var (
	emojiName = regexp.MustCompile(`:[a-z0-9_+-]+:`)
	// changing matches what may differ next time: a count, and every line after the first.
	changing = regexp.MustCompile(`\d+|(?s)\n.*`)
)

// glob matches the placeholder and, unless that would take in the answer, its likely variants.
func (p placeholder) glob(answer string) string {
	loose := changing.ReplaceAllString(p.text, "*")
	if letters(loose) == "" || (agent.Profile{Placeholders: []string{loose}}).IsPlaceholder(answer) {
		return p.text
	}
	return loose
}

// longestPause is the longest time for which the reply looked whole, and then went on.
func (o observation) longestPause(profile agent.Profile) (longest time.Duration) {
	var before view
	for _, v := range o.views {
		if reflect.DeepEqual(v.reply, before.reply) {
			continue
		}
		if before.answered(profile) {
			longest = max(longest, v.at-before.at)
		}
		before = v
	}
	return longest
}
