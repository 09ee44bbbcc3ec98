package chaos

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/slacksim"
)

// facts are what the bot said of a run, beside what the sandbox saw.
type facts struct {
	turns []turnFacts
	// green is the run's own claim: the status pass, in the JSON report or from the gate, or the exit status 0.
	green   bool
	reports int
	// redInSlack is set if a report in Slack does not say that every scenario passed.
	redInSlack bool
	// sentAfterReport counts the scenario messages that are newer than the first report.
	sentAfterReport int
	gateDelay       time.Duration
	// written has all that the bot wrote, by place.
	written map[string]string
	secrets []string

	// startedAgain is set if the bot had another start with room on the disk.
	startedAgain bool

	struck          []string
	grave, diskFull bool
	// stopped is set if the run command was told to stop.
	stopped     bool
	flips       []flip
	slowestStop time.Duration
}

// turnFacts are those of one scenario.
type turnFacts struct {
	id   string
	kind navi.Kind
	// verdict and traceID are from the bot's report. They are empty if the run was refused.
	verdict, traceID string
	// inDoubt is set if its send met a fault that hid whether it had gone out.
	inDoubt bool

	// runs counts its messages that the agent took up, which leaves out those that its limiter turned away.
	runs       int
	turnedAway bool
	// last is the agent's record of the latest of them.
	last navi.Turn
	// shown is set if Slack has a whole reply or a button, with the reactions that the kind of agent puts on it.
	shown bool
	// traceStatus is the database's status for last's trace, or success for spans that the bot took.
	traceStatus string
	// spansMissed is set if the bot restarted while it waited for the turn's spans, or for its verdict.
	spansMissed bool

	// setups counts the runs of its setup. setupCut is set if a stop or a kill came before its end was stored.
	setups   int
	setupCut bool
	// teardowns counts the runs of its teardown. teardownInDoubt is set if the report says that one may not have finished.
	teardowns       int
	teardownInDoubt bool
	// teardownListed is set if the report says that one was not run, or was cut off.
	teardownListed bool
	// foreignTeardown is a ticket that its teardown was given, and that the agent did not make.
	foreignTeardown string
}

func (t *trial) gather() facts {
	exit := t.process().Wait()
	address, err := url.Parse(t.DatabaseURL)
	t.Must(err)
	password, _ := address.User.Password()
	f := facts{
		reports: len(t.Reports()), written: t.written(), slowestStop: t.slowestStop, green: !t.plan.serve && exit == 0,
		secrets: []string{t.Bot.BotToken, t.Bot.UserToken, t.Bot.AppToken, apiToken, password, modelKey, navi.Leak},
	}
	f.green, f.gateDelay = f.green || slices.Contains(t.answers, "pass"), t.gateDelay
	f.startedAgain, f.flips = t.plan.serve, t.flips()
	t.observeReports(&f)
	turns := t.observe()
	if f.written["out.json"] != "" {
		report := t.JSON("out.json")
		f.green = f.green || report.Status == "pass"
		var traces struct {
			Results []struct {
				TraceID string `json:"trace_id"`
			}
		}
		t.Must(json.Unmarshal([]byte(f.written["out.json"]), &traces))
		for i, result := range report.Results {
			turns[result.ID].verdict, turns[result.ID].traceID = result.Status, traces.Results[i].TraceID
		}
	} else {
		t.readTerminalVerdicts(turns)
	}
	t.countCommands(turns, t.process().Stdout.String())
	turns[prepared].setupCut = t.setupCut
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range t.plan.ids() {
		turns[id].inDoubt, turns[id].spansMissed = t.inDoubt[id], t.plan.spans && t.openAtRestart[id]
		f.turns = append(f.turns, *turns[id])
	}
	f.struck, f.grave, f.diskFull = slices.Collect(maps.Keys(t.struck)), t.grave, t.struck[diskFull]
	f.stopped = t.ended
	f.struck = append(f.struck, "kind of agent: "+cmp.Or(string(t.plan.kind), "reacts"),
		fmt.Sprint("with spans: ", t.plan.spans), fmt.Sprint("with a model: ", t.plan.model))
	for _, turn := range t.Navi.Turns() {
		if name := "stand-in: " + string(turn.Fault); turn.Fault != "" && !slices.Contains(f.struck, name) {
			f.struck = append(f.struck, name)
		}
	}
	return f
}

var terminalVerdict = regexp.MustCompile(`(?m)^(PASS|FAIL|ERROR|SKIP) — (T-\d+)`)

// readTerminalVerdicts is for a run that could not write its JSON report. The
// terminal names no trace for a pass, so only the trace's id goes unchecked.
func (t *trial) readTerminalVerdicts(turns map[string]*turnFacts) {
	for _, match := range terminalVerdict.FindAllStringSubmatch(t.process().Stdout.String(), -1) {
		turn := turns[match[2]]
		if turn.verdict = strings.ToLower(match[1]); t.plan.traced() {
			turn.traceID = turn.last.Trace
		}
	}
}

func (t *trial) observeReports(f *facts) {
	reports := t.Reports()
	allPassed := fmt.Sprintf("%d/%[1]d passed", len(t.plan.scripts))
	f.redInSlack = slices.ContainsFunc(reports, func(m slacksim.Message) bool { return !strings.Contains(m.Text, allPassed) })
	for _, m := range t.Slack.Messages(t.Channel) {
		if m.User == t.Tester && len(reports) > 0 && m.TS > reports[0].TS {
			f.sentAfterReport++
		}
	}
}

// observe reads the stand-in's record, Slack and the database, once the stand-in is at rest.
func (t *trial) observe() map[string]*turnFacts {
	var posts []slacksim.Message
	t.Await("the stand-in to rest", func() bool {
		posts = slices.DeleteFunc(t.Slack.Messages(t.Channel), func(m slacksim.Message) bool { return m.User != t.Tester })
		taken := t.Navi.Turns()
		return len(taken) == len(posts) && !slices.ContainsFunc(taken, func(turn navi.Turn) bool { return turn.Took == 0 })
	})
	statuses := t.traceStatuses()
	turns := map[string]*turnFacts{}
	for _, id := range t.plan.ids() {
		turns[id] = &turnFacts{id: id, kind: t.plan.kind}
	}
	for _, turn := range t.Navi.Turns() {
		f := turns[t.plan.idOf(turn.Request)]
		if turn.Fault == "rate-limit" {
			f.turnedAway = true
		} else {
			f.runs++
		}
		if turn.Fault != "rate-limit" || turn.Abandoned || !t.plan.traced() { // with no traces, it is not sent again
			f.last, f.traceStatus, f.shown = turn, statuses[turn.Trace], t.shown(turn)
		}
		if f.last.Exported {
			f.traceStatus = "success"
		}
	}
	return turns
}

func (t *trial) traceStatuses() map[string]string {
	conn := t.Connect()
	defer conn.Close(context.Background())
	rows, _ := conn.Query(t.TB.Context(), "SELECT trace_id::text, status FROM agent_traces")
	statuses := map[string]string{}
	var id, status string
	_, err := pgx.ForEachRow(rows, []any{&id, &status}, func() error { statuses[id] = status; return nil })
	t.Must(err)
	return statuses
}

func (t *trial) shown(turn navi.Turn) bool {
	thread := t.Slack.Thread(t.Channel, turn.Thread)
	at := slices.IndexFunc(thread, func(m slacksim.Message) bool { return m.TS == turn.TS })
	if at+1 == len(thread) || thread[at+1].BotID != t.Agent.BotID {
		return false
	}
	var names []string
	for _, reaction := range thread[at].Reactions {
		names = append(names, reaction.Name)
	}
	reply := thread[at+1]
	whole := reply.Text != navi.Placeholder && (reply.StreamingState == "" || reply.StreamingState == "completed")
	switch {
	case !t.plan.traced():
		return whole
	case strings.Contains(string(reply.Blocks), "plan_approve"):
		return slices.Equal(names, []string{"eyes"})
	}
	return whole && slices.Equal(names, []string{"white_check_mark"})
}

// written collects the logs, every text and file sent to Slack, the reports and the state folder.
func (t *trial) written() map[string]string {
	places := map[string]string{}
	for i, p := range t.processes {
		places[fmt.Sprint("the output of process ", i+1)] = p.Stdout.String() + p.Stderr.String()
	}
	for _, call := range t.Slack.Calls() {
		if call.AppID == t.Bot.AppID {
			places["a call to Slack"] += call.Text
		}
	}
	for _, m := range t.Slack.Messages(t.Channel) {
		if m.AppID == t.Bot.AppID {
			places["a message in Slack"] += m.Text + string(m.Blocks) + string(m.Attachments) + string(m.Metadata)
		}
	}
	if t.model != nil {
		for _, question := range t.model.Requests() {
			places["a question to the model"] += question.System + question.User
		}
	}
	for _, file := range t.Slack.Files() {
		places["the upload "+file.Name] += string(file.Content)
	}
	t.Must(fs.WalkDir(os.DirFS(t.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			places[path] = t.Read(path)
		}
		return err
	}))
	return places
}
