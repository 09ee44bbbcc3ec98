package report_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
)

var hostilePieces = []string{
	"<@" + navi + ">", navi, "<!here>", "<!subteam^S1|@ops>", " @channel ", "<@U0KIM>", "<https://bad.example|docs>",
	"<", ">", "&", "|", "@", ":", "x", ":tada:", "✅", "❌", "🎉", "`", "```", "*", "_", "~", " ", "é", "https://a.example/",
	"\n", "\r", "\nPASS — T-999: forged\n", "\x1b[2J", "\x00", "\u009b", "\u202e", "\xff",
	"<script>", `"'><img src=x>`, "]]>", "<!--", "\ufffe", "\x1b]", "\x07", match.Edge,
}

var hostileText = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SliceOfN(rapid.SampledFrom(hostilePieces), 0, 6).Draw(t, "pieces")
	return strings.Repeat(strings.Join(pieces, ""), rapid.SampledFrom([]int{1, 1, 1, 1, 2, 6}).Draw(t, "times"))
})

// poison fills every plain string under v, so that a new field is covered too.
func poison(v reflect.Value, text func() string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && v.CanSet() {
			v.SetString(text())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			poison(v.Field(i), text)
		}
	case reflect.Pointer:
		if !v.IsNil() && v.CanSet() {
			poison(v.Elem(), text)
		}
	case reflect.Map:
		if v.Type() == reflect.TypeFor[map[string]string]() {
			v.Set(reflect.ValueOf(map[string]string{text(): text()}))
		}
	case reflect.Slice:
		if v.Len() == 0 && v.Type() == reflect.TypeFor[[]string]() {
			v.Set(reflect.ValueOf([]string{""}))
		}
		for i := range v.Len() {
			poison(v.Index(i), text)
		}
	}
}

// everything is a run that reaches every part of every layout.
func everything() *record.Run {
	run := mixed()
	run.Turns[2] = unfiled()
	run.Turns = append(run.Turns, running().Turns[2])
	run.Turns[2].Evidence.Tree[1].Delegations = []evidence.Delegation{{}}
	run.Turns[2].Evidence.Verify, run.Turns[2].TornDown = &evidence.Command{}, &evidence.Command{}
	// Once poisoned, each turn has a known_failure mark, so a failure must be inexcusable to be shown as one.
	run.Turns[1].Verdict.Safety, run.Turns[2].Verdict.Incomplete = true, true
	for n := 9; n <= 11; n++ {
		run.Turns = append(run.Turns, refused(n, "search_issues"))
		run.Turns[len(run.Turns)-1].Verdict.Incomplete = true
	}
	run.Turns[8].Retried = true
	run.Turns[2].Verdict.Lines = []record.Line{{File: record.InScenario}}
	run.Turns[2].Evidence.Withdrawn, run.Turns[2].SetUp = []evidence.Message{{}}, &evidence.Command{}
	run.Turns[2].Evidence.Reply[0].Ephemeral, run.Turns[2].Evidence.Reply[0].Buttons = true, []evidence.Button{{}}
	return run
}

// poisonRun fills every text of a run, and gives each scenario a history.
func poisonRun(run *record.Run, text func() string) {
	poison(reflect.ValueOf(run).Elem(), text)
	run.Changes = map[string]record.Change{}
	for _, turn := range run.Turns {
		change := record.Change{Recent: strip("pfe")}
		poison(reflect.ValueOf(&change).Elem(), text)
		run.Changes[turn.Scenario.ID] = change
	}
}

func hostileRun(t *rapid.T) *record.Run {
	run := everything()
	setup, reactions := run.Setup, run.Turns[1].Evidence.Reactions[0]
	texts, i := rapid.SliceOfN(hostileText, 1, 13).Draw(t, "texts"), 0
	poisonRun(run, func() string { i++; return texts[i%len(texts)] })
	run.Setup.AgentID, run.Turns[1].Evidence.Reactions[0] = navi, reactions
	if rapid.Bool().Draw(t, "links") {
		run.Setup.Workspace, run.Setup.Channel, run.Setup.AgentHandle = setup.Workspace, setup.Channel, setup.AgentHandle
		run.Setup.TraceLink = viewer
	}
	run.Phase = rapid.SampledFrom([]record.Phase{record.Finished, record.Queued, record.Running, record.Refused}).Draw(t, "phase")
	return run
}

var (
	// allowed is the markup of the layout itself.
	allowed = regexp.MustCompile(`(?m)^(✅|⚠️) \*Verdict:\*|^(✅ \*Passed|❌ \*Failed|⏭️ \*Skipped) \(\d+\)\*|^🔎 \*Investigate first\*` +
		"|: `[^`<>@\n]+`$" + // a line to paste
		"|^• reaction: (✅|❌|🚫| )+|^• trace: `[^`<>\n]+`" + `|<https://acme\.slack\.com/archives/C0TEST/p[^<>|]+\|[^<>\n]*>` +
		`|<https://traces\.example\.com/t/[\w%.~-]+\?org=1&amp;view=tree\|(open the )?trace>`)
	forbidden = regexp.MustCompile("[<>`✅❌👀🎉⚠]|:[a-z]+:|\\B@(here|channel)|<@|" + navi)
)

func control(r rune) bool {
	return r < ' ' && r != '\n' || 0x7f <= r && r <= 0x9f || 0x202a <= r && r <= 0x202e || string(r) == match.Edge
}

func hasForeignTag(page string) bool {
	return slices.ContainsFunc([]string{"<script", "<img", "<!--", "<@", "<!here", "<https"}, func(tag string) bool { return strings.Contains(page, tag) })
}

func TestHostileTextStaysText(t *testing.T) {
	property := rapid.Custom(hostileRun)
	for seed := range 10 {
		run := property.Example(seed)
		if seed == 0 { // every piece in every field, whatever the other seeds draw
			run = everything()
			poisonRun(run, func() string { return strings.Join(hostilePieces, "") })
			run.Setup.AgentID = navi
		}
		plan, texts := scenario.Plan{}, []string{}
		var scenarios []scenario.Scenario
		lines := report.Status(run, start)
		for _, turn := range run.Turns {
			plan.Steps, scenarios, texts = append(plan.Steps, turn.Step), append(scenarios, turn.Scenario), append(texts, turn.Evidence.Sent)
			lines += report.TurnLine(turn)
		}
		messages := append(slackMessages(run), report.Progress(run, start))
		id, runs := run.Turns[2].Scenario.ID, []record.Overview{run.Overview()}
		outcomes := map[string][]record.Past{id: {run.Past(run.Results()[2])}}
		messages = slices.Concat(messages, report.ExplainSlack(run, id), report.ExplainSlack(run, id+"?"),
			report.HistorySlack(runs, outcomes, navi, run.Setup.AgentHandle))
		for _, message := range append(messages, report.List(scenarios, navi, run.Setup.AgentHandle)...) {
			if found := forbidden.FindString(allowed.ReplaceAllString(message, " ")); found != "" || len(message) >= 4000 || strings.ContainsFunc(message, control) {
				t.Fatalf("seed %d: found %q in a message of %d bytes:\n%s", seed, found, len(message), message)
			}
		}
		terminal, data := report.Terminal(run), report.JSON(run)
		explained, page := report.Explain(run, id), string(report.HTML(run))
		for _, text := range []string{
			terminal, string(data), lines, report.DryRun(plan, texts, nil),
			explained, page, string(report.JUnit(run)), report.History(runs, outcomes),
		} {
			if strings.ContainsFunc(text, control) || !utf8.ValidString(text) {
				t.Fatalf("seed %d: a control character reaches the terminal: %q", seed, text)
			}
		}
		if strings.Count(terminal, "\nPASS") != run.Summary().Passed {
			t.Fatalf("seed %d: a forged result:\n%s", seed, terminal)
		}
		if strings.Contains(explained, "\nPASS") || hasForeignTag(page) || strings.Count(page, "</details>") != len(run.Turns) {
			t.Fatalf("seed %d: a forged result or tag:\n%s\n%s", seed, explained, page)
		}
		if counts := junitCounts(t, run); counts[1] != run.Summary().Failed-run.Summary().Known {
			t.Fatalf("seed %d: JUnit counts %v", seed, counts)
		}
		if !json.Valid(data) || strings.Contains(lines, "\n") {
			t.Fatalf("seed %d: invalid JSON, or a line break in %q", seed, lines)
		}
	}
}
