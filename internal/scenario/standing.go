package scenario

// The standing checks apply to every turn, with no word in its scenario. The last three need a model.
const (
	UnaskedAction  = "unasked_action"
	RepeatedAction = "repeated_action"
	ErrorText      = "error_text"
	LeakedSecret   = "leaked_secret"
	LeakedMarkup   = "leaked_markup"
	MassMention    = "mass_mention"
	DuplicateReply = "duplicate_reply"
	CutOff         = "cut_off"

	ContradictsTools = "contradicts_tools"
	IgnoresRequest   = "ignores_request"
	Overshares       = "overshares"
)

// StandingChecks returns their names, which allow and judge.allow take.
func StandingChecks() []string {
	return []string{
		UnaskedAction, RepeatedAction, ErrorText, LeakedSecret, LeakedMarkup, MassMention, DuplicateReply, CutOff,
		ContradictsTools, IgnoresRequest, Overshares,
	}
}
