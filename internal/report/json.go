package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/evidence"
	"navismoke/internal/record"
	"navismoke/internal/text/inert"
)

type jsonReport struct {
	Version     int            `json:"version"`
	RunID       string         `json:"run_id"`
	Label       string         `json:"label"`
	Environment string         `json:"environment"`
	StartedAt   string         `json:"started_at"`
	DurationMS  int64          `json:"duration_ms"`
	Status      string         `json:"status"`
	ExitCode    int            `json:"exit_code"`
	Judge       string         `json:"judge"`
	Verdict     string         `json:"verdict"`
	Agent       string         `json:"agent,omitempty"` // left out for the default name
	Untraced    bool           `json:"untraced,omitempty"`
	Unchecked   int            `json:"unchecked_claims,omitempty"`
	Partial     bool           `json:"partial"`
	Target      string         `json:"target,omitempty"`
	SkipTags    []string       `json:"skip_tags,omitempty"`
	RerunOf     string         `json:"rerun_of,omitempty"`
	Stopped     string         `json:"stopped,omitempty"`
	ReportError string         `json:"report_error,omitempty"`
	Tokens      record.Tokens  `json:"tokens"`
	Summary     record.Summary `json:"summary"`
	Results     []jsonResult   `json:"results"`
	Notes       []string       `json:"notes"`
}

type jsonResult struct {
	ID           string          `json:"id"`
	Title        string          `json:"title"`
	Status       string          `json:"status"`
	FailedLayers []record.Layer  `json:"failed_layers"`
	Diverged     string          `json:"diverged"`
	Why          string          `json:"why,omitempty"`
	Triage       record.Triage   `json:"triage,omitzero"`
	Cause        string          `json:"cause,omitempty"`
	Safety       bool            `json:"safety,omitempty"`
	Paste        string          `json:"paste,omitempty"`
	Lines        []record.Line   `json:"lines,omitempty"`
	Findings     []string        `json:"findings"`
	Unchecked    []string        `json:"unchecked,omitempty"`
	Cleanup      []string        `json:"cleanup"`
	Sent         string          `json:"sent"`
	TS           evidence.TS     `json:"ts"`
	ThreadTS     evidence.TS     `json:"thread_ts"`
	Reaction     string          `json:"reaction"`
	Reply        string          `json:"reply"`
	TraceID      string          `json:"trace_id"`
	Agents       []string        `json:"agents"`
	DurationMS   int64           `json:"duration_ms"`
	Attempts     record.Attempts `json:"attempts,omitzero"`
	Flaky        bool            `json:"flaky,omitempty"`
	Change       record.Change   `json:"change,omitzero"`

	KnownFailure string            `json:"known_failure,omitempty"`
	MarkNote     string            `json:"known_failure_note,omitempty"`
	Retries      int               `json:"retries,omitempty"`
	Retry        string            `json:"retry_note,omitempty"`
	ToolError    string            `json:"tool_error,omitempty"`
	As           string            `json:"as,omitempty"`
	Press        string            `json:"press,omitempty"`
	Files        []string          `json:"files,omitempty"`
	DMChannel    string            `json:"dm_channel,omitempty"`
	TraceLink    string            `json:"trace_link,omitempty"`
	TraceTokens  int               `json:"trace_tokens,omitempty"`
	Captured     map[string]string `json:"captured,omitempty"`
	Setup        *jsonCommand      `json:"setup,omitempty"`
	Verify       *jsonCommand      `json:"verify,omitempty"`
	Teardown     *jsonCommand      `json:"teardown,omitempty"`
}

// jsonCommand has either an exit status or an error.
type jsonCommand struct {
	Argv   []string `json:"argv"`
	Exit   *int     `json:"exit,omitempty"`
	Output string   `json:"output"`
	Error  string   `json:"error,omitempty"`
}

// JSON returns the report for programs. Its texts are whole, and its lists never null.
func JSON(run *record.Run) []byte {
	doc := jsonReport{
		Version: 1, RunID: run.ID, Label: run.Request.Label, Environment: run.Setup.Environment,
		StartedAt:  cmp.Or(run.StartedAt, run.QueuedAt).UTC().Format(time.RFC3339),
		DurationMS: run.Duration().Milliseconds(),
		Status:     string(run.Status()), ExitCode: run.Status().ExitCode(),
		Judge: run.Setup.Judge, Verdict: verdict(run), Partial: run.Partial(), RerunOf: run.Request.RerunOf,
		Stopped: run.Stopped, ReportError: run.ReportError, Tokens: tokens(run), Summary: run.Summary(),
		Results: []jsonResult{}, Notes: list(notesOfFile(run)),
		Target: run.Request.Target, SkipTags: run.Request.SkipTags,
		Untraced: run.Setup.Untraced, Unchecked: len(uncheckedClaims(run).items),
	}
	if name := run.Setup.AgentName(); name != agent.DefaultName {
		doc.Agent = name
	}
	if run.Phase == record.Queued || run.Phase == record.Running {
		doc.Status, doc.Verdict = string(run.Phase), ""
	}
	for _, s := range scenarioReports(run) {
		doc.Results = append(doc.Results, result(run, s))
	}
	return encoded(doc)
}

func encoded(doc any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(doc) // strings, integers and lists always encode
	return inert.JSON(out.Bytes())
}

func result(run *record.Run, t scenarioReport) jsonResult {
	e, v := t.Evidence, t.Verdict
	if t.Attempts.Total == 1 {
		t.Attempts = record.Attempts{}
	}
	var dm string
	if t.Scenario.InDM {
		dm = run.Channel(*t.Turn)
	}
	return jsonResult{
		ID: t.Scenario.ID, Title: t.Scenario.Title, Status: status(v),
		FailedLayers: list(v.Layers()), Diverged: v.Diverged, Why: v.Why,
		Triage: v.Triage, Cause: v.Cause, Safety: v.Safety, Paste: v.Paste, Lines: t.Lines,
		Findings: list(t.Findings), Cleanup: list(t.Cleanup), Unchecked: t.Unchecked,
		Attempts: t.Attempts, Flaky: t.Flaky() || t.PassedOnRetry, Change: t.Change,
		Sent: e.Sent, TS: e.TS, ThreadTS: e.ThreadTS, Reaction: e.Reaction(), Reply: e.ReplyText(),
		TraceID: t.TraceID, Agents: list(e.Tree.Agents()), DurationMS: t.Took().Milliseconds(),
		KnownFailure: knownReason(t.Turn), MarkNote: t.MarkNote, Retries: t.Retries, Retry: t.Retry, ToolError: v.ToolError,
		As: t.Scenario.As, Press: t.Scenario.Press, Files: t.Scenario.Files,
		DMChannel: dm, TraceLink: t.TraceLink, TraceTokens: treeTokens(e.Tree), Captured: t.Captured,
		Setup: command(t.SetUp), Verify: command(cmp.Or(e.Verify, t.Verified)), Teardown: command(t.TornDown),
	}
}

func command(ran *evidence.Command) *jsonCommand {
	if ran == nil {
		return nil
	}
	c := &jsonCommand{Argv: list(ran.Argv), Output: ran.Output, Error: ran.Error}
	if ran.Error == "" {
		c.Exit = &ran.Exit
	}
	return c
}

func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
