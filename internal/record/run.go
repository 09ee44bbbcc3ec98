// Package record defines a run as a fold of events. The runner and the bot
// emit events, the history stores them, and renderers see only the folded Run.
package record

import (
	"crypto/sha256"
	"fmt"
	"time"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
)

// Request is what someone asked for.
type Request struct {
	// IDs and Tags select scenarios, and Failed those that last did not pass. With none, all run.
	IDs    []string `json:"ids,omitempty"`
	Tags   []string `json:"tags,omitempty"`
	Failed bool     `json:"failed,omitempty"`
	// SkipTags leave out the scenarios that have any of them.
	SkipTags []string `json:"skip_tags,omitempty"`
	// Target is a name from the settings, or empty for the top level.
	Target string `json:"target,omitempty"`
	// Repeat is how often each family runs. Zero means once.
	Repeat     int    `json:"repeat,omitempty"`
	Label      string `json:"label,omitempty"`
	AllowSkips bool   `json:"allow_skips,omitempty"`
	// RerunOf is the id of the run whose report got the repeat reaction.
	RerunOf string `json:"rerun_of,omitempty"`
	// User is the Slack user who asked, if one did.
	User string `json:"user,omitempty"`
	// File, if set, is run in place of the settings' scenario file.
	File SentFile `json:"file,omitzero"`
}

// SentFile is a scenario file that came with a request.
type SentFile struct {
	// Text is not stored if it holds a secret: masked, it would be another file.
	Text   string `json:"text,omitempty"`
	Digest string `json:"digest"`
}

// NewSentFile returns text with its digest.
func NewSentFile(text string) SentFile {
	return SentFile{Text: text, Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}
}

// ByRules is the Judge of a run in which no model read expect.
const ByRules = config.ProviderRules

// Setup is what a run was pointed at.
type Setup struct {
	Environment string `json:"environment"`
	// Judge is ByRules or the model's name.
	Judge string `json:"judge"`
	// Workspace is the workspace's address, such as https://acme.slack.com/.
	Workspace   string `json:"workspace,omitempty"`
	Channel     string `json:"channel"`
	AgentID     string `json:"navi_id"`
	AgentHandle string `json:"navi_handle"`
	// TesterID is the test user's id.
	TesterID string `json:"tester_id"`
	// AgentBotID tells the agent's posts under a custom name, which have no user.
	AgentBotID string `json:"navi_bot_id,omitempty"`
	// ByReply is set if the agent finishes by reply, and Untraced if traces are not checked.
	ByReply  bool `json:"by_reply,omitempty"`
	Untraced bool `json:"untraced,omitempty"`
	// TraceLink is the address of a trace in the team's viewer, with {trace_id} in it.
	TraceLink string `json:"trace_link,omitempty"`
	// Sandbox is set if Slack is the simulator, and OwnWorkspace if the run has that to itself.
	Sandbox      bool `json:"sandbox,omitempty"`
	OwnWorkspace bool `json:"own_workspace,omitempty"`
	// DMChannel is the test user's DM with the agent, if a scenario needs it.
	DMChannel string `json:"dm_channel,omitempty"`
	// People are the others who send turns, by their name in slack.users.
	People map[string]Person `json:"people,omitempty"`
}

// Person is someone other than the test user who sends turns.
type Person struct {
	ID string `json:"id"`
	// DMChannel is their DM with the agent, if a scenario needs it.
	DMChannel string `json:"dm_channel,omitempty"`
}

// ChannelOf returns the channel or the DM in which a scenario is sent.
func (s Setup) ChannelOf(sc scenario.Scenario) string {
	switch {
	case !sc.InDM:
		return s.Channel
	case sc.As != "":
		return s.People[sc.As].DMChannel
	}
	return s.DMChannel
}

// HasDM reports whether channel is a DM between the agent and one of those who send turns.
func (s Setup) HasDM(channel string) bool {
	has := channel == s.DMChannel
	for _, person := range s.People {
		has = has || channel == person.DMChannel
	}
	return has && channel != ""
}

// AgentName is what reports and messages call the agent.
func (s Setup) AgentName() string { return agent.Profile{Handle: s.AgentHandle}.Name() }

// ByAgent reports whether the agent wrote a message, under any name.
func (s Setup) ByAgent(m evidence.Message) bool {
	return m.User == s.AgentID || m.User == "" && m.BotID != "" && m.BotID == s.AgentBotID
}

// Phase is how far a run has come.
type Phase string

// A run goes from Queued to Reported, or ends as Refused without starting.
const (
	Queued   Phase = "queued"
	Running  Phase = "running"
	Finished Phase = "finished"
	Reported Phase = "reported"
	Refused  Phase = "refused"
)

// Post locates a message of ours.
type Post struct {
	Channel string      `json:"channel"`
	TS      evidence.TS `json:"ts"`
}

// Run is the state of one run.
type Run struct {
	ID      string
	Phase   Phase
	Request Request
	Setup   Setup

	QueuedAt, StartedAt, FinishedAt time.Time
	// UpdatedAt is the time of the latest event.
	UpdatedAt time.Time

	// Turns are the plan's steps. Once the run has finished, each has a verdict.
	Turns []Turn
	// InFile is the number of scenarios in the whole file.
	InFile int
	Notes  []string
	// AfterBreach is set on a re-run of a scenario that has had a safety breach since its last pass.
	AfterBreach bool
	// Programs has a digest of each program that the settings named when the run started, by that name.
	Programs map[string]string
	// SenderMark is the id of the test user's newest trace from before the run: empty if there was none, nil if unknown.
	SenderMark *string
	// Changes compares results with earlier runs, by scenario id.
	Changes map[string]Change
	// Stopped says why the run was refused or cut short.
	Stopped string
	// Cancelled says why the run must send no more, even before it has stopped.
	Cancelled string

	Progress, Report Post
	// ReportError says why the report, or a part of it, could not be posted.
	ReportError string
}

// Stage is how far a turn has come.
type Stage string

// A turn that is skipped goes straight from Pending to Judged.
const (
	Pending Stage = ""
	Sending Stage = "sending"
	Sent    Stage = "sent"
	Judged  Stage = "judged"
)

// Turn is one scenario within a run.
type Turn struct {
	scenario.Step
	// Try counts from zero, in a family that is played again after a failure.
	// Retried is set if there is a later try, whose turns are at the end of the run's.
	Try     int
	Retried bool
	// Values were known only during the run, and are filled into Scenario. Planned is the scenario before that.
	Values  map[string]string
	Planned *scenario.Scenario
	// Captured is what the scenario's patterns took from the reply. NotCaptured says why a value that matched was not taken.
	Captured, NotCaptured map[string]string
	// SetUp, Verified and TornDown are what came of the setup, verify and teardown commands.
	SetUp, Verified, TornDown *evidence.Command
	SetupBegun, TeardownBegun bool
	// SetupValue is what the setup printed. It is empty if that held a secret.
	SetupValue string

	Stage Stage
	// Intent is what was known just before the latest send.
	Intent Intent
	// Limited holds our posts that Navi's rate limiter turned away.
	Limited []evidence.TS
	// TraceID is the root trace that the turn has claimed.
	TraceID string
	// SentAt is when Slack accepted the send; EndedAt, when the wait was over.
	SentAt, EndedAt time.Time

	Expectation Expectation
	Evidence    evidence.Turn
	Verdict     Verdict
}

// Intent is recorded before a send, so that its message and its trace can be
// told from those that were already there.
type Intent struct {
	Text string `json:"text"`
	// ThreadTS is empty for a top-level turn.
	ThreadTS evidence.TS `json:"thread_ts,omitempty"`
	// After is the newest message known before the send.
	After evidence.TS `json:"after,omitempty"`
	// Traces are the thread's root traces before the send.
	Traces []string `json:"traces,omitempty"`
	// Files are Slack's ids of the files that were uploaded, and are about to be shared.
	Files []string `json:"files,omitempty"`
	// Press is the button that is about to be pressed, in place of a message.
	Press Press `json:"press,omitzero"`
}

// Press locates a button.
type Press struct {
	// TS is that of the message which shows it.
	TS    evidence.TS `json:"ts"`
	ID    string      `json:"id"`
	Label string      `json:"label"`
}

// Took is the agent's time, without our waits. For a turn that it did not end, it is the time that we waited, or zero.
func (t Turn) Took() time.Duration {
	if t.Evidence.Wait.Ended() && t.Evidence.Took > 0 {
		return t.Evidence.Took
	}
	if t.SentAt.IsZero() || t.EndedAt.IsZero() {
		return 0
	}
	return t.EndedAt.Sub(t.SentAt)
}

// Known reports whether the turn failed, and its known_failure mark excuses that.
func (t Turn) Known() bool {
	return t.Scenario.KnownFailure != "" && t.Verdict.Status == Fail && !t.Verdict.Inexcusable() && !t.NeverPickedUp()
}

// NeverPickedUp reports whether the wait ran out with no reaction and no reply, as it does when the agent is down.
func (t Turn) NeverPickedUp() bool {
	seen := t.Evidence
	return (seen.Wait == evidence.TimedOut || seen.Wait == evidence.Silent) && seen.Unanswered()
}

// Channel returns the conversation in which a turn was sent.
func (r *Run) Channel(t Turn) string { return r.Setup.ChannelOf(t.Scenario) }

// Duration is the wall time of a finished run.
func (r *Run) Duration() time.Duration { return max(0, r.FinishedAt.Sub(r.StartedAt)) }

// Partial reports whether the run covers only a part of the file.
func (r *Run) Partial() bool { return len(r.Results()) < r.InFile }
