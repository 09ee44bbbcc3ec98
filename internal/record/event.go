package record

import (
	"slices"
	"time"

	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
)

// Kind names an event.
type Kind string

// The events of a run, each with the fields that it sets beside Kind and At.
const (
	RunQueued      Kind = "queued"    // Request; Setup, with the environment alone
	RunRefused     Kind = "refused"   // Text
	RunCancelled   Kind = "cancelled" // Text: why it must not go on, whoever takes it up
	RunStarted     Kind = "started"   // Setup, Plan, Programs
	ProgressPosted Kind = "progress"  // Post
	SenderMarked   Kind = "marked"    // Text: the test user's newest trace before the run, if there is one
	SetupBegun     Kind = "preparing" // Turn
	SetupEnded     Kind = "prepared"  // Turn, Command; Values: what it printed
	TurnFilled     Kind = "filled"    // Turn, Values: what is put into its scenario
	TurnSending    Kind = "sending"   // Turn, Intent, Expectation
	TurnUnsent     Kind = "unsent"    // Turn: Slack refused the send for certain
	TurnSent       Kind = "sent"      // Turn, TS
	TurnLimited    Kind = "limited"   // Turn
	TurnClaimed    Kind = "claimed"   // Turn, Text: the trace's id
	TurnCaptured   Kind = "captured"  // Turn, Values, NotCaptured
	TurnVerified   Kind = "verified"  // Turn, Command
	TeardownBegun  Kind = "tearing"   // Turn
	TeardownEnded  Kind = "torn"      // Turn, Command
	FamilyRetried  Kind = "retried"   // Turn: the family's first. The next try's turns are added to the run.
	TurnJudged     Kind = "judged"    // Turn, Verdict; Evidence and EndedAt if it was sent
	RunNoted       Kind = "noted"     // Text
	BreachRecalled Kind = "recalled"  // Text: a note that this re-run follows a safety breach
	RunFinished    Kind = "finished"  // Changes; Text: why it was cut short, if it was
	RunReported    Kind = "reported"  // Post; Text: what could not be posted
)

// OfRun reports whether events of this kind concern the whole run.
func (k Kind) OfRun() bool {
	return slices.Contains([]Kind{
		RunQueued, RunRefused, RunCancelled, RunStarted, ProgressPosted, SenderMarked, RunNoted, BreachRecalled, RunFinished, RunReported,
	}, k)
}

// OfTurn reports whether events of this kind concern one turn.
func (k Kind) OfTurn() bool {
	return slices.Contains([]Kind{
		SetupBegun, SetupEnded, TurnFilled, TurnSending, TurnUnsent, TurnSent, TurnLimited, TurnClaimed,
		TurnCaptured, TurnVerified, TeardownBegun, TeardownEnded, FamilyRetried, TurnJudged,
	}, k)
}

// Event is one step of a run. Its JSON form is the history's stored format.
type Event struct {
	Kind Kind      `json:"kind"`
	At   time.Time `json:"at"`
	// Turn is an index into Run.Turns.
	Turn int `json:"turn,omitempty"`

	Text        string            `json:"text,omitempty"`
	TS          evidence.TS       `json:"ts,omitempty"`
	EndedAt     time.Time         `json:"ended_at,omitzero"`
	Request     Request           `json:"request,omitzero"`
	Setup       Setup             `json:"setup,omitzero"`
	Plan        scenario.Plan     `json:"plan,omitzero"`
	Programs    map[string]string `json:"programs,omitempty"`
	Post        Post              `json:"post,omitzero"`
	Intent      Intent            `json:"intent,omitzero"`
	Expectation Expectation       `json:"expectation,omitzero"`
	Evidence    *evidence.Turn    `json:"evidence,omitempty"`
	Verdict     *Verdict          `json:"verdict,omitempty"`
	Values      map[string]string `json:"values,omitempty"`
	NotCaptured map[string]string `json:"not_captured,omitempty"`
	Command     *evidence.Command `json:"command,omitempty"`
	Changes     map[string]Change `json:"changes,omitempty"`

	// Folded, if set, is the run with this event in it, which spares a store folding it again.
	Folded *Run `json:"-"`
}

// Apply folds one event into the run.
func (r *Run) Apply(e Event) {
	r.UpdatedAt = e.At
	switch e.Kind {
	case RunQueued:
		r.Phase, r.Request, r.Setup, r.QueuedAt = Queued, e.Request, e.Setup, e.At
	case RunRefused:
		r.Phase, r.Stopped, r.FinishedAt = Refused, e.Text, e.At
	case RunCancelled:
		r.Cancelled = e.Text
	case RunStarted:
		r.Phase, r.Setup, r.StartedAt, r.InFile = Running, e.Setup, e.At, e.Plan.InFile
		r.Programs = e.Programs
		r.Turns = make([]Turn, len(e.Plan.Steps))
		for i, step := range e.Plan.Steps {
			r.Turns[i].Step = step
		}
	case ProgressPosted:
		r.Progress = e.Post
	case SenderMarked:
		r.SenderMark = &e.Text
	case RunNoted, BreachRecalled:
		r.AfterBreach = r.AfterBreach || e.Kind == BreachRecalled
		if !slices.Contains(r.Notes, e.Text) {
			r.Notes = append(r.Notes, e.Text)
		}
	case RunFinished:
		r.Phase, r.Stopped, r.FinishedAt, r.Changes = Finished, e.Text, e.At, e.Changes
	case RunReported:
		r.Phase, r.Report, r.ReportError = Reported, e.Post, e.Text
	case FamilyRetried:
		r.addTry(r.Turns[e.Turn])
	default:
		if e.Kind.OfTurn() {
			r.Turns[e.Turn].apply(e)
		}
	}
}

// addTry adds the turns of root's family again, as they were planned.
func (r *Run) addTry(root Turn) {
	for i := range len(r.Turns) {
		if t := r.Turns[i]; t.Family == root.Family && t.Attempt == root.Attempt && t.Try == root.Try {
			next := Turn{Step: t.Step, Try: t.Try + 1}
			if t.Planned != nil {
				next.Scenario = *t.Planned
			}
			r.Turns[i].Retried = true
			r.Turns = append(r.Turns, next)
		}
	}
}

func (t *Turn) apply(e Event) {
	switch e.Kind {
	case TurnSending:
		t.Stage, t.Intent, t.Expectation = Sending, e.Intent, e.Expectation
		t.Evidence = evidence.Turn{Sent: e.Intent.Text}
	case TurnUnsent:
		t.Stage, t.Evidence = Pending, evidence.Turn{}
	case TurnSent:
		t.Stage, t.SentAt = Sent, e.At
		t.Evidence.TS, t.Evidence.ThreadTS = e.TS, t.Intent.ThreadTS
		if t.Intent.ThreadTS == "" {
			t.Evidence.ThreadTS = e.TS
		}
	case TurnLimited:
		t.Stage, t.Limited = Pending, append(t.Limited, t.Evidence.TS)
	case TurnClaimed:
		t.TraceID = e.Text
	case SetupBegun:
		t.SetupBegun = true
	case SetupEnded:
		t.SetUp, t.SetupValue = e.Command, e.Values[scenario.SetupValue]
	case TurnFilled:
		t.Planned, t.Values, t.Scenario = new(t.Scenario), e.Values, t.Scenario.Fill(e.Values)
	case TurnCaptured:
		t.Captured, t.NotCaptured = e.Values, e.NotCaptured
	case TurnVerified:
		t.Verified = e.Command
	case TeardownBegun:
		t.TeardownBegun = true
	case TeardownEnded:
		t.TornDown = e.Command
	case TurnJudged:
		t.Stage, t.Verdict = Judged, *e.Verdict
		if e.Evidence != nil {
			t.Evidence, t.EndedAt = *e.Evidence, e.EndedAt
		}
	}
}
