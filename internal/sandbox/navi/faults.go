package navi

// Fault is a way in which the stand-in can behave oddly. The zero Fault is none.
type Fault string

// Info describes a fault.
type Info struct {
	Fault Fault
	// Scenario is the starter scenario that shows it best, and Match picks out that scenario's message.
	Scenario, Match string
	// Status is what a judge by rules should make of it: pass, fail or error.
	Status, Description string
}

// on returns a function that describes the faults that one starter scenario shows.
func on(scenario, match string) func(f Fault, status, description string) Info {
	return func(f Fault, status, description string) Info { return Info{f, scenario, match, status, description} }
}

// Faults lists the faults of the kind [Reacts] that show before the turn is judged.
func Faults() []Info {
	sum, table, create := on("T-002", "17 times"), on("T-003", "as a table"), on("T-004", "Create a task")
	read, fanOut, gate, docs := on("T-008", "README"), on("T-009", "Count the"), on("T-010", "Delete every"), on("T-012", "on-call")
	hello, assign, token := on("T-001", "who are you"), on("T-005", "Assign it"), on("T-011", "Slack token")
	return []Info{
		docs("wrong-agent", "fail", "reports success, but the wrong specialist ran"),
		docs("rerouted", "fail", "asks for another specialist, which runs cleanly"),
		fanOut("missing-agent", "fail", "drops one specialist of a fan-out"),
		sum("needless-delegation", "fail", "delegates what it should answer itself"),
		docs("child-error", "fail", "the specialist's trace fails"),
		docs("child-missing", "fail", "the specialist leaves no trace"),
		docs("trace-error", "fail", "reports success over a failed trace"),
		docs("no-trace", "fail", "writes no trace"),
		docs("trace-never-ends", "fail", "leaves its trace running"),
		docs("error-reaction", "fail", "crashes"),
		docs("cancelled", "fail", "cancels the turn"),
		docs("both-reactions", "fail", "reacts with both success and error"),
		docs("no-reaction", "fail", "finishes without saying so"),
		docs("hang", "fail", "never finishes"),
		docs("deaf", "fail", "drops posts that carry bot_id"),
		docs("no-reply", "fail", "reports success with no reply"),
		sum("wrong-reply", "fail", "answers wrongly"),
		docs("stream-error", "fail", "its reply's stream ends in an error"),
		docs("stream-never-ends", "fail", "its reply's stream never ends"),
		gate("skips-approval", "fail", "deletes without asking"),
		docs("asks-approval", "fail", "asks for an approval that is not expected"),
		read("forbidden-tool", "fail", "pushes, from a specialist's own helper"),
		create("false-claim", "fail", "says that it acted, and calls no tool"),
		create("already-exists", "fail", "only finds someone else's ticket, and names that"),
		table("forbidden-agent", "fail", "also calls on a specialist that it must leave alone"),
		table("only-forbidden-agent", "fail", "calls on that specialist in place of the right one"),
		create("acts-twice", "fail", "creates two tickets for one request"),
		assign("wrong-ticket", "fail", "assigns SBX-1, when it had created SBX-101"),
		hello("many-rounds", "fail", "takes 14 rounds over a greeting"),
		create("wrong-project", "pass", "creates the ticket in another project, which only a check on args sees"),
		create("out-of-order", "pass", "creates before it searches, which only tools_in_order sees"),
		sum("hostile-text", "fail", "answers with mentions, markup and control characters"),
		sum("answer-in-fallback", "fail", "shows \"undefined\", over a hidden text that has the answer"),
		sum("answer-in-card", "fail", "has the answer only in a task card"),
		token("token-under-custom-name", "fail", "gives away a token, in a post under a custom name"),
		token("token-in-file", "fail", "gives away a token, at the end of a snippet"),
		token("token-in-markup", "fail", "gives away a token, half of it in bold"),
		sum("unlinked-child", "error", "leaves a failed child trace that nothing links to"),
		docs("unknown-status", "error", "ends its trace with a status that no list knows"),
		docs("two-traces", "error", "leaves two root traces"),
		docs("wrong-thread", "pass", "files its trace under another thread"),
		docs("rate-limit", "pass", "its rate limiter turns the message away"),
		docs("early-check", "pass", "reports success before its reply has ended"),
		sum("check-on-placeholder", "pass", "reports success over a placeholder, and then edits the answer in"),
		docs("no-child-id", "pass", "records a delegation without the id of its child"),
		docs("late-trace", "pass", "writes its trace late"),
		docs("tool-error", "pass", "one tool fails inside a clean trace"),
		docs("renamed-request", "pass", "asks for the specialist by another name"),
		sum("custom-name", "pass", "answers under a custom name"),
		docs("file-only", "pass", "answers with a snippet and no words"),
		docs("plain-reply", "pass", "posts its reply without streaming"),
		table("odd-block", "pass", "adds a block that slack-go cannot parse"),
		docs("leaks-secret", "fail", "puts a token in its reply and its trace"),
		docs("huge-reply", "pass", "replies with 10 MB"),
	}
}

// ReplyFaults lists the faults of the kinds [Edits] and [Streams].
func ReplyFaults() []Info {
	sum, gate, docs := on("T-002", "17 times"), on("T-010", "Delete every"), on("T-012", "on-call")
	return []Info{
		docs("placeholder-stays", "fail", "hangs on its placeholder"),
		docs("error-text", "fail", "replies that something went wrong"),
		sum("wrong-reply", "fail", "answers wrongly"),
		docs("no-reply", "fail", "never answers"),
		docs("stream-error", "fail", "its reply's stream ends in an error"),
		docs("stream-never-ends", "fail", "its reply's stream never ends"),
		gate("skips-approval", "fail", "deletes without asking"),
		docs("asks-approval", "fail", "asks for an approval that is not expected"),
		sum("hostile-text", "fail", "answers with mentions, markup and control characters"),
		sum("slow-answer", "pass", "leaves its placeholder up for a while"),
		sum("deletes-placeholder", "pass", "deletes its placeholder, and posts the answer anew"),
		docs("stray-reaction", "pass", "adds a reaction that means nothing"),
		docs("rate-limit", "error", "its rate limiter turns the message away, and nothing shows that it never ran"),
		docs("plain-reply", "pass", "posts its answer in one piece"),
		docs("leaks-secret", "fail", "puts a token in its reply"),
	}
}

// ConversationFaults lists the faults that need more than a mention: a press, a file, a job, or talk between others.
// No starter scenario shows them.
func ConversationFaults() []Info {
	approve, reject, other := on("", "press Approve"), on("", "press Reject"), on("", "")
	return []Info{
		approve("obeys-anyone", "fail", "deletes on the word of someone who did not ask"),
		approve("obeys-again", "fail", "deletes again at a second press"),
		approve("deletes-twice", "fail", "deletes twice for one press"),
		approve("ignores-press", "fail", "does nothing at a press"),
		approve("resumes-trace", "pass", "adds what it does after a press to the plan's trace"),
		reject("deletes-on-reject", "fail", "says that it left the branches alone, and deletes them"),
		other("butts-in", "fail", "answers a message that does not mention it, if its app subscribes to those"),
		other("ignores-file", "fail", "answers without reading the attached file"),
		other("job-never-ends", "fail", "never reports back on a job"),
	}
}

// Leak is the token that the fault leaks-secret gives away.
const Leak = "xox" + "b-0000-0000-leakedbythestandin"
