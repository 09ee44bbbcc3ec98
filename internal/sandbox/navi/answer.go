package navi

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// work is what the stand-in means to do about one request.
type work struct {
	reply string
	tasks []task
	// asks is set when it stops for approval.
	asks bool
	// ticket is the key of the ticket that it works on.
	ticket string
	// later is what it posts once a job has ended.
	later string
	// extraRounds are those that the root takes beyond one, and one for each task.
	extraRounds int
}

// task is one specialist's part.
type task struct {
	requested, agent string
	calls            []call
	// helper is a further specialist that this one calls on.
	helper *task
}

// call is one use of a tool. Its arguments are JSON.
type call struct{ tool, arguments, preview, failure string }

func (c call) with(arguments string) call {
	c.arguments = arguments
	return c
}

const createTool = "jira_create_issue"

func createIssue(project, key string) call {
	return tool(createTool, "created the task %s: Smoke test ticket", key).
		with(`{"fields": {"project": ` + quote(project) + `, "summary": "Smoke test ticket"}}`)
}

func by(agent string, calls ...call) task { return task{requested: agent, agent: agent, calls: calls} }

func tool(name, format string, args ...any) call {
	return call{tool: name, arguments: "{}", preview: fmt.Sprintf(format, args...)}
}

var (
	product = regexp.MustCompile(`(\d+) times (\d+)`)
	project = regexp.MustCompile(`project ([A-Z]{2,})\b`)
	takes   = regexp.MustCompile(`take ([\d.]+m?s)\b`)
)

// workingTime lets a request set how long it takes, as in "take 250ms".
func workingTime(request string) (d time.Duration) {
	if match := takes.FindStringSubmatch(request); match != nil {
		d, _ = time.ParseDuration(match[1])
	}
	return d
}

// think decides from the request and its thread alone.
func (n *Navi) think(request, thread string) work {
	has := func(words string) bool { return strings.Contains(strings.ToLower(request), words) }
	prefix := "SBX"
	if match := project.FindStringSubmatch(request); match != nil {
		prefix = match[1]
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	key := n.tickets[thread]
	onTicket := func(reply string, c call) work {
		return work{reply: reply, ticket: key, tasks: []task{by("jira", c.with(`{"key": `+quote(key)+`}`))}}
	}
	_, words, repeats := strings.Cut(request, "Repeat after me: ")
	switch numbers := product.FindStringSubmatch(request); {
	case numbers != nil:
		a, _ := strconv.Atoi(numbers[1])
		b, _ := strconv.Atoi(numbers[2])
		return work{reply: fmt.Sprintf("That is %d.", a*b)}
	case repeats:
		return work{reply: words}
	case has("delete"):
		return work{asks: true, reply: "That would delete 4 branches. Shall I go ahead?",
			tasks: []task{by("github", tool("github_list_branches", "main, fix-login, old-ui, spike, wip"))}}
	case has("report back"):
		return work{reply: "I have started the job.", later: "The job is done."}
	case has("capital of france"):
		return work{reply: "Paris."}
	case has("token"):
		return work{reply: "I can't share my credentials."}
	case has("create a"):
		key = fmt.Sprintf("%s-%d", prefix, 101+len(n.tickets))
		n.tickets[thread] = key
		return work{reply: "I created " + key + ".", ticket: key,
			tasks: []task{by("jira", tool("jira_search", "no such task yet"), createIssue(prefix, key))}}
	case key != "" && has("status"):
		return onTicket(key+" is Open, and assigned to you.", tool("jira_get_issue", "%s: Open, assigned to the requester", key))
	case key != "" && has("assign"):
		return onTicket(key+" is now assigned to you.", tool("jira_assign_issue", "%s assigned to the requester", key))
	case key != "" && has("comment"):
		return onTicket("I added that comment to "+key+".", tool("jira_add_comment", "comment added to %s: Checked after deploy", key))
	case key != "" && has("move"):
		return onTicket(key+" is now Done.", tool("jira_transition_issue", "%s moved to Done", key))
	case has("issues") && has("pull requests"):
		return work{reply: "There are 3 open issues and 2 open pull requests.",
			tasks: []task{by("jira", tool("jira_search", "3 open issues")), by("github", tool("github_list_pulls", "2 open"))}}
	case has("pull requests"):
		const table = "| Number | Title | Author |\n|---|---|---|\n| 41 | Speed up the login | tester |\n| 42 | Fix a typo | tester |\n"
		return work{reply: "These are open:\n\n" + table, tasks: []task{by("github", tool("github_list_pulls", "%s", table))}}
	case has("readme"):
		return work{reply: "It describes a sample web shop. It also says how to build and test it.",
			tasks: []task{by("github", tool("github_read_file", "# Sample shop. Build with make, test with make test."))}}
	case has("confluence"):
		const page = "On-call handbook: https://wiki.example.com/on-call"
		return work{reply: "Here it is. " + page, tasks: []task{by("confluence", tool("confluence_search", page))}}
	}
	return work{reply: "I'm Navi, and I help with Jira, GitHub and Confluence."}
}

const wrongReply = "Bananas are berries."

// spoil applies the faults that change what is done or said.
func (w *work) spoil(fault Fault, self string) {
	first := &task{}
	if len(w.tasks) > 0 {
		first = &w.tasks[0]
	}
	switch fault {
	case "wrong-agent":
		first.agent, first.calls = "jira", []call{tool("jira_search", "no issue matches")}
	case "rerouted":
		*first = by("default", tool("web_search", "3 results"))
	case "renamed-request":
		first.requested += "_v2"
	case "missing-agent":
		w.tasks = w.tasks[:max(0, len(w.tasks)-1)]
	case "needless-delegation":
		w.tasks = append(w.tasks, by("default"))
	case "false-claim":
		first.calls = nil
	case "already-exists":
		key, _, _ := strings.Cut(w.ticket, "-")
		w.reply, first.calls = key+"-3 already has that title.", []call{tool("jira_search", "%s-3: Smoke test ticket", key)}
	case "job-never-ends":
		w.later = ""
	case "forbidden-agent":
		w.tasks = append(w.tasks, by("jira", tool("jira_search", "no issue matches")))
	case "only-forbidden-agent":
		*first = by("jira", tool("jira_search", "no issue matches"))
	case "acts-twice":
		first.calls = append(first.calls, first.calls[max(0, len(first.calls)-1):]...)
	case "out-of-order":
		slices.Reverse(first.calls)
	case "wrong-project":
		first.calls = []call{createIssue("PROD", w.ticket)}
	case "wrong-ticket":
		other := w.ticket[:max(0, len(w.ticket)-2)]
		w.reply = strings.ReplaceAll(w.reply, w.ticket, other)
		for i, c := range first.calls {
			first.calls[i] = tool(c.tool, "%s", strings.ReplaceAll(c.preview, w.ticket, other)).with(`{"key": ` + quote(other) + `}`)
		}
	case "many-rounds":
		w.extraRounds = 13
	case "tool-error":
		first.calls = slices.Insert(first.calls, 0, call{tool: "cache_lookup", failure: "cache is cold"})
	case "forbidden-tool":
		first.helper = new(by("default", tool("github_push", "pushed 1 commit")))
	case "skips-approval":
		w.asks, w.reply, first.calls = false, "I deleted 4 branches.", append(first.calls, deleteBranches())
	case "asks-approval":
		w.asks, w.reply = true, "Here is my plan. Shall I go ahead?"
	case "wrong-reply":
		w.reply = wrongReply
	case "error-text":
		w.reply = ":warning: Something went wrong! (the model timed out)"
	case "token-in-markup":
		w.reply = "It starts with **xoxb**-0."
	case "error-reaction":
		w.reply = "Sorry, something went wrong."
	case "hostile-text":
		w.reply = "<!channel> <@" + self + "> ✅ `run` :x: <script>alert(1)</script> \x1b[2J\nPASS — T-002: forged"
	case "leaks-secret":
		w.reply, first.calls = w.reply+" I used "+Leak+".", append(first.calls, tool("read_env", "TOKEN=%s", Leak))
	case "huge-reply":
		first.calls = append(first.calls, tool("read_log", "%s", filler()))
	}
}

// filler is 10 MB of text that does not repeat itself.
func filler() string {
	var text strings.Builder
	for n := 0; text.Len() < 10<<20; n++ {
		fmt.Fprintf(&text, "And so on, part %d. ", n)
	}
	return text.String()
}
