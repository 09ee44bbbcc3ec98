// Package draft turns a thread with the agent into scenarios to paste. What it
// returns is valid as it stands. What it cannot know, or the user's schema would
// refuse, it leaves to a comment.
package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"navismoke/internal/config"
	"navismoke/internal/slackchat"
	"navismoke/internal/trace"
)

// Drafter reads threads of the test channel.
type Drafter struct {
	Config config.Config
	Bot    *slackchat.Client
	// Traces is nil if the agent keeps none.
	Traces trace.Archive
	// Mask removes secrets from a text.
	Mask func(string) string
	// TempDir is where a draft lies while it is validated. Empty means the system's.
	TempDir string
}

// Draft returns the scenarios for the thread that holds the linked message.
func (d Drafter) Draft(ctx context.Context, link string) (string, error) {
	t, err := d.read(ctx, link)
	if err != nil {
		return "", err
	}
	file, err := openFile(d.Config.Scenarios, d.TempDir)
	if err != nil {
		return "", err
	}
	defer file.close()

	var entries []*entry
	var parent, refusal string
	for i, turn := range t.turns {
		e := d.propose(t.mention, turn)
		d.offerSender(e, t.requests[i], t.requests[0])
		e.ID, entries = file.nextID(), append(entries, e)
		if why := file.refusal(e.String()); why != "" {
			e.remark("Left out: %s", why)
			e.leftOut, refusal = true, cmp.Or(refusal, why)
			continue
		}
		d.route(e, turn, file)
		e.InThreadOf, parent = parent, e.ID
	}
	heading := d.heading(t, file)
	text := file.layOut(heading, d.withChecks(entries))
	if parent != "" {
		refusal = file.refusal(text)
	}
	if parent != "" && refusal != "" {
		text = file.layOut(heading+comment("Counts and captures are left out: "+refusal), entries)
		refusal = file.refusal(text)
	}
	if refusal != "" {
		return "", errors.New("that thread makes no valid scenario: " + refusal)
	}
	return text, nil
}

func (d Drafter) name() string { return d.Config.Agent.Name() }

func (d Drafter) heading(t *thread, file *file) string {
	lines := []string{
		fmt.Sprintf("Drafted from the thread %s. Check each expect: it says what %s did, which may not be", t.root, d.name()),
		"what it should do. Take out what changes from run to run, such as keys, counts and dates.",
	}
	if t.unpaired != nil {
		lines = append(lines, "agents is left out, since the traces cannot be paired with the messages: "+d.Mask(t.unpaired.Error())+".")
	}
	if t.others > 0 {
		lines = append(lines, fmt.Sprintf("Messages that do not mention %s, and its answers to them, are left out (%d). It may have read them.", d.name(), t.others),
			"To test one, write a turn with mention: false, and with ends: silent if it must get no answer.")
	}
	if file.bracketed {
		lines = append(lines, `The scenario file is one [...] list. Rewrite it as "- id:" entries before you append this.`)
	}
	return comment(lines...)
}
