package runner

import (
	"context"
	"strings"
	"testing"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/command"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/pace"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// finish plays a run to its end, whatever the verdicts, and returns what its first turn left behind.
func (o *outside) finish(steps []scenario.Step) (left string) {
	run, journal := o.begin(steps)
	if err := o.runner().Run(o.t.Context(), journal); err != nil {
		o.t.Fatal(err)
	}
	return strings.Join(run.Turns[0].Cleanup(), "\n")
}

func TestATeardownTouchesOnlyWhatTheRunMade(t *testing.T) {
	type calls = []evidence.ToolCall
	search := evidence.ToolCall{Name: "search_tickets", Preview: `{"found": "none\nSBX-3"}`}
	create := evidence.ToolCall{Name: "create_ticket", Arguments: `{"title": "Probe"}`, Preview: `{"key": "SBX-3"}`}
	with := func(call evidence.ToolCall, change func(*evidence.ToolCall)) evidence.ToolCall {
		change(&call)
		return call
	}
	returns := func(result string) calls {
		return calls{{Name: "create_ticket", Arguments: `{"epic": "SBX-1"}`, Preview: result}}
	}
	for name, c := range map[string]struct {
		calls   calls
		message string
		writes  string
		// listed is why the teardown must not run, or empty if it must.
		listed string
	}{
		"a write returned it":        {calls: calls{create}},
		"it is read back afterwards": {calls: calls{create, with(search, func(c *evidence.ToolCall) { c.Arguments = "SBX-3" })}},
		"a longer key was read":      {calls: calls{{Name: "search_tickets", Preview: "SBX-30"}, create}},
		"a specialist made it":       {calls: calls{{Name: "ask_jira", Handover: true, Preview: "Made SBX-3"}, create}},
		"the trace has no results":   {calls: calls{{Name: "search_tickets"}, {Name: "create_ticket"}}},
		"the write was asked for":    {calls: calls{create}, writes: "create*"},
		"beside its known epic":      {calls: returns(`{"epic": "SBX-1", "key": "SBX-3", "status": 201, "locked": false}`)},

		"an unasked write":         {calls: calls{{Name: "add_comment", Preview: "SBX-3"}}, writes: "create*", listed: "not among the scenario's writes"},
		"a duplicate":              {calls: returns(`{"created": false, "duplicate_of": "SBX-3"}`), listed: "create_ticket"},
		"an error's text":          {calls: returns(`Error: this title already exists: SBX-3`), listed: "create_ticket"},
		"an error, wrapped":        {calls: returns(`{"content": [{"text": "Error: see SBX-3"}]}`), listed: "create_ticket"},
		"a conflict":               {calls: returns(`{"status":409,"existing":"SBX-3"}`), listed: "create_ticket"},
		"the new one's parent":     {calls: returns(`{"key": "SBX-901", "parent": "SBX-3"}`), listed: "also has SBX-901"},
		"only a search":            {calls: calls{search}, listed: "came from search_tickets"},
		"no call":                  {listed: "no write that succeeded"},
		"no results, and no write": {calls: calls{{Name: "search_tickets"}}, listed: "no write that succeeded"},
		"read before the write":    {calls: calls{search, create}, listed: "came from search_tickets"},
		"read earlier, by the clock": {
			calls: calls{with(create, func(c *evidence.ToolCall) { c.Offset = sec }), search}, listed: "came from search_tickets",
		},
		"the write was given it": {
			calls: calls{with(create, func(c *evidence.ToolCall) { c.Arguments = `{"key": "sbx\u002d3"}` })}, listed: "among the arguments",
		},
		"the write failed": {calls: calls{with(create, func(c *evidence.ToolCall) { c.Status = "error" })}, listed: "came from create_ticket"},
		"the write says that it failed": {
			calls: calls{{Name: "create_ticket", Preview: `{"ok": false, "duplicate_of": "SBX-3"}`}}, listed: "came from create_ticket",
		},
		"the write made another": {calls: calls{{Name: "create_ticket", Preview: "SBX-31"}}, listed: "the result of no write"},
		"a call of unknown kind": {calls: calls{{Name: "run_query", Preview: "SBX-3"}}, listed: "agent.write_tools"},
		"we named it ourselves":  {calls: calls{create}, message: "like SBX-3", listed: "our own message"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				o, steps := ticketFamily(w, "")
				steps[0].Scenario.Verify, steps[0].Scenario.Message = nil, strings.TrimSpace("A "+c.message)
				if c.writes != "" {
					steps[0].Scenario.Writes = []scenario.ToolCheck{{Name: c.writes}}
				}
				w.scripts[steps[0].Scenario.Message] = func(a *act) {
					a.work(0)
					a.callWith(c.calls...)
					a.say("Created SBX-3")
					a.end(agent.Succeeded, "success")
				}
				if left := o.finish(steps[:1]); c.listed == "" {
					o.wantRan("jira delete SBX-3")
				} else {
					o.wantRan()
					w.wantText(left, "was not run: {ticket} is SBX-3")
					w.wantText(left, c.listed)
				}
			})
		})
	}
}

func TestWithNoTracesATeardownGoesByTheReply(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Trace.Source = config.SourceNone
		o, steps := ticketFamily(w, "SBX-3")
		o.finish(steps)
		o.wantRan("jira exists SBX-3", "jira uncomment SBX-3", "jira delete SBX-3")
	})
}

func TestATeardownUsesOnlyTheProgramThatTheRunHad(t *testing.T) {
	sandbox := map[string][]string{"jira": {"./jira", "--site", "sandbox"}}
	for name, c := range map[string]struct {
		programs map[string][]string
		settings string
		runs     bool
	}{
		"the same":       {sandbox, "/a/other.yaml", true},
		"another site":   {map[string][]string{"jira": {"./jira", "--site", "prod"}}, "/a/config.yaml", false},
		"another folder": {sandbox, "/b/config.yaml", false},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				o, steps := ticketFamily(w, "SBX-1")
				steps[0].Scenario.Teardown = []string{"jira", "empty"}
				run, journal := w.begin(steps[:1])
				run.Programs = command.Digests(sandbox, "/a")
				journal.Record(record.Event{Kind: record.TurnSending, Intent: record.Intent{Text: "A"}})

				w.cfg.Commands, w.cfg.Path = c.programs, c.settings
				if w.runner().TearDown(w.t.Context(), journal); c.runs {
					o.wantRan("jira empty")
				} else {
					o.wantRan()
					w.wantText(strings.Join(run.Turns[0].Cleanup(), ""), "jira empty was not run: commands.jira")
				}
			})
		})
	}
}

func TestWhatAnAgentAtWorkMayLeaveIsListed(t *testing.T) {
	for name, stopAfter := range map[string]time.Duration{"a timeout": time.Hour, "a stop": 5 * sec} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				o, steps := ticketFamily(w, "")
				w.scripts["A"] = hangs
				steps[0].Scenario.Teardown, steps[0].Scenario.Cleanup = []string{"jira", "empty"}, "Look in SBX"
				ctx, cancel := context.WithTimeout(w.t.Context(), stopAfter)
				defer cancel()
				run, journal := w.begin(steps[:1])
				_ = w.runner().Run(ctx, journal)
				w.runner().TearDown(ctx, journal)
				Abandon(journal, "interrupted")

				o.wantRan("jira empty")
				left := strings.Join(run.Turns[0].Cleanup(), "\n")
				if !strings.Contains(left, "may be left behind") || strings.Count(left, "Look in SBX") != 1 {
					t.Errorf("listed: %q", left)
				}
			})
		})
	}
}

func TestASlowTeardownEndsAtTheCutoff(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := ticketFamily(w, "SBX-1")
		o.takes, steps[0].Scenario.Verify = 25*sec, nil
		process, stop := context.WithTimeout(w.t.Context(), 20*sec)
		defer stop()
		cutoff, release := pace.Linger(process, 6*sec)
		defer release()
		ctx := command.WithCutoff(process, cutoff)
		run, journal := w.begin(steps)
		_ = w.runner().Run(ctx, journal)
		w.runner().TearDown(ctx, journal)

		w.wantElapsed(26 * sec)
		o.wantRan("jira uncomment SBX-1")
		w.wantText(strings.Join(run.Turns[1].Cleanup(), ""), "was cut off")
		w.wantText(strings.Join(run.Turns[0].Cleanup(), ""), "jira delete SBX-1 was not run")
	})
}

func TestATeardownThatBeginsAfterAStopEndsAtTheCutoff(t *testing.T) {
	inWorld(t, func(w *world) {
		o, steps := ticketFamily(w, "")
		o.takes, w.scripts["A"], steps[0].Scenario.Teardown = 25*sec, hangs, []string{"jira", "empty"}
		process, stop := context.WithTimeout(w.t.Context(), 5*sec)
		defer stop()
		cutoff, release := pace.Linger(process, 6*sec)
		defer release()
		ctx := command.WithCutoff(process, cutoff)
		run, journal := w.begin(steps[:1])
		_ = w.runner().Run(ctx, journal)
		w.runner().TearDown(ctx, journal)

		w.wantElapsed(11 * sec)
		w.wantText(strings.Join(run.Turns[0].Cleanup(), ""), "was cut off")
	})
}

func TestAPartOfALongerKeyIsNotTornDown(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cfg.Trace.Source = config.SourceNone
		o, steps := ticketFamily(w, "DEVOPS-12")
		steps[0].Scenario.ReplyMatches = []string{`(?P<ticket>OPS-\d+)`}
		run := w.play(steps[:1], "fail")
		o.wantRan()
		w.wantText(strings.Join(run.Turns[0].Cleanup(), ""), "{ticket} was not captured")
	})
}
