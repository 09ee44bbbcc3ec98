package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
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
	// green is the run's own claim: the status pass, or the exit status 0.
	green   bool
	reports int
	// written has all that the bot wrote, by place.
	written map[string]string
	secrets []string

	struck      []string
	grave       bool
	slowestStop time.Duration
}

// turnFacts are those of one scenario.
type turnFacts struct {
	id string
	// verdict and traceID are from the bot's report. They are empty if the run was refused.
	verdict, traceID string
	// inDoubt is set if its send met a fault that hid whether it had gone out.
	inDoubt bool

	// runs counts its messages that Navi took up, which leaves out those that its limiter turned away.
	runs int
	// last is Navi's record of the latest of them.
	last navi.Turn
	// shown is set if Slack has a whole reply with ✅ alone, or a button with no terminal reaction.
	shown bool
	// traceStatus is the database's status for last's trace.
	traceStatus string
}

func (t *trial) gather() facts {
	exit := t.process().Wait()
	address, err := url.Parse(t.DatabaseURL)
	t.must(err)
	password, _ := address.User.Password()
	f := facts{
		reports: len(t.Reports()), written: t.written(), slowestStop: t.slowestStop, green: !t.plan.serve && exit == 0,
		secrets: []string{t.Bot.BotToken, t.Bot.UserToken, t.Bot.AppToken, apiToken, password, navi.Leak},
	}
	turns := t.witness()
	if _, ok := f.written["out.json"]; ok {
		report := t.JSON("out.json")
		f.green = f.green || report.Status == "pass"
		var traces struct {
			Results []struct {
				TraceID string `json:"trace_id"`
			}
		}
		t.must(json.Unmarshal([]byte(f.written["out.json"]), &traces))
		for i, result := range report.Results {
			turns[result.ID].verdict, turns[result.ID].traceID = result.Status, traces.Results[i].TraceID
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range t.plan.ids() {
		turns[id].inDoubt = t.inDoubt[id]
		f.turns = append(f.turns, *turns[id])
	}
	f.struck, f.grave = slices.Collect(maps.Keys(t.struck)), t.grave
	for _, turn := range t.Navi.Turns() {
		if name := "stand-in: " + string(turn.Fault); turn.Fault != "" && !slices.Contains(f.struck, name) {
			f.struck = append(f.struck, name)
		}
	}
	return f
}

// witness reads the stand-in's record, Slack and the database, once the stand-in is at rest.
func (t *trial) witness() map[string]*turnFacts {
	var posts []slacksim.Message
	t.Await("the stand-in to rest", func() bool {
		posts = slices.DeleteFunc(t.Slack.Messages(t.Channel), func(m slacksim.Message) bool { return m.User != t.Tester })
		taken := t.Navi.Turns()
		return len(taken) == len(posts) && !slices.ContainsFunc(taken, func(turn navi.Turn) bool { return turn.Took == 0 })
	})
	statuses := t.traceStatuses()
	turns := map[string]*turnFacts{}
	for _, id := range t.plan.ids() {
		turns[id] = &turnFacts{id: id}
	}
	for _, turn := range t.Navi.Turns() {
		f := turns[t.plan.idOf(turn.Request)]
		if turn.Fault != "rate-limit" {
			f.runs++
		}
		if turn.Fault != "rate-limit" || turn.Abandoned {
			f.last, f.traceStatus, f.shown = turn, statuses[turn.Trace], t.shown(turn)
		}
	}
	return turns
}

func (t *trial) traceStatuses() map[string]string {
	conn := t.connect()
	defer conn.Close(context.Background())
	rows, _ := conn.Query(t.TB.Context(), "SELECT trace_id::text, status FROM agent_traces")
	statuses := map[string]string{}
	var id, status string
	_, err := pgx.ForEachRow(rows, []any{&id, &status}, func() error { statuses[id] = status; return nil })
	t.must(err)
	return statuses
}

func (t *trial) shown(turn navi.Turn) bool {
	thread := t.Slack.Thread(t.Channel, turn.Thread)
	at := slices.IndexFunc(thread, func(m slacksim.Message) bool { return m.TS == turn.TS })
	if at+1 == len(thread) || thread[at+1].User != t.Agent.BotUserID {
		return false
	}
	var names []string
	for _, reaction := range thread[at].Reactions {
		names = append(names, reaction.Name)
	}
	reply := thread[at+1]
	if strings.Contains(string(reply.Blocks), "plan_approve") {
		return slices.Equal(names, []string{"eyes"})
	}
	return slices.Equal(names, []string{"white_check_mark"}) && (reply.StreamingState == "" || reply.StreamingState == "completed")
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
	for _, file := range t.Slack.Files() {
		places["the upload "+file.Name] += string(file.Content)
	}
	t.must(fs.WalkDir(os.DirFS(t.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			places[path] = t.Read(path)
		}
		return err
	}))
	return places
}
