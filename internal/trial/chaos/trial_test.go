package chaos

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/sandbox/modelsim"
	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/postgres"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trial/rig"
)

const apiToken = "chaos-" + "gate-token-0000"

// trial is one plan in play. One goroutine begins the faults and, like a
// supervisor, starts the bot again whenever it is down.
type trial struct {
	*rig.Rig
	plan  plan
	model *modelsim.Server
	runID string
	// todo takes work from the simulator's hooks, which must not block.
	todo      chan func()
	processes []*rig.Process
	// remedies end the faults that keep the bot from starting.
	remedies    []func()
	slowestStop time.Duration
	// openAtRestart has the scenarios that were sent, and not yet judged, when a process ended.
	openAtRestart map[string]bool
	// setupCut is set if a process ended before it had stored that its setup succeeded.
	setupCut bool
	// answers are the final statuses that the gate gave.
	answers []string
	// gateDelay is the time from the post of the report to the first of them.
	gateDelay time.Duration

	mu           sync.Mutex // guards the rest
	struck       map[string]bool
	grave, ended bool
	inDoubt      map[string]bool
	modelHooks   []modelHook
}

func play(tb *testing.T, p plan, servers spares) facts {
	t := &trial{Rig: newRig(tb, p, servers), plan: p, todo: make(chan func(), 64), struck: map[string]bool{}, inDoubt: map[string]bool{}}
	t.openAtRestart = map[string]bool{}
	if t.addCommands(); p.model {
		t.startModel()
	}
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Logf("%s\nreplay: go test -tags full ./internal/trial/chaos -run TestFullChaos -runs 1 -seed %d\n%s", p, p.seed, t.logs())
		}
	})
	mended := map[string]bool{}
	t.Navi.Choose(func(request string) navi.Fault {
		id := p.idOf(request)
		if mended[id] {
			return ""
		}
		mended[id] = p.quirks[id].Fault == "rate-limit" || id == flaky.id
		return p.quirks[id].Fault
	})
	if p.serve {
		t.processes = append(t.processes, t.Serve("--listen", "127.0.0.1:0"))
		t.schedule()
		t.submit()
	} else {
		t.schedule()
		t.processes = append(t.processes, t.Start(slices.Concat([]string{"run"}, p.ids(), outputFlags())...))
	}
	t.supervise()
	if p.serve && p.has(diskFull) {
		// The next process has space again, and finds the run unfinished in the history.
		t.restart(syscall.SIGTERM)
		t.supervise()
	}
	if p.serve {
		t.stop(syscall.SIGTERM)
		t.processes = append(t.processes, t.Start(append([]string{"report", t.runID}, outputFlags()...)...))
	}
	return t.gather()
}

func outputFlags() []string {
	return []string{"--json", "out.json", "--junit", "out.xml", "--html", "out.html"}
}

// spares are servers that a run may restart, since it has one to itself.
type spares chan *postgres.Server

func (s spares) borrow(t *testing.T) (server *postgres.Server) {
	select {
	case server = <-s:
	default:
		var err error
		if server, err = postgres.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() { s <- server })
	return server
}

func (s spares) close() {
	for len(s) > 0 {
		(<-s).Close()
	}
}

func newRig(t *testing.T, p plan, servers spares) *rig.Rig {
	own := shop
	if p.has(databaseRestart) {
		own.Postgres = servers.borrow(t)
	}
	r := own.New(t, fmt.Sprintf("send_gap: 20ms, settle: 100ms, approval_quiet: 300ms, poll_interval: 200ms, "+
		"timeout: %s, pickup_timeout: %[1]s, grace: %s", timeout, grace))
	r.Edit("scenarios.yaml", "timeout: 5m", "")
	r.Edit("scenarios.yaml", "retries: 1", "")
	r.Write("scenarios.yaml", r.Read("scenarios.yaml")+flakyEntry)
	if p.spans {
		r.TraceBySpans()
	}
	if !p.traced() {
		r.FinishByReply(p.kind)
	}
	r.Vars["NAVI_SMOKE_API_TOKEN"] = apiToken
	return r
}

// schedule has each blow begin at its call.
func (t *trial) schedule() {
	seen := 0
	t.Slack.OnCall(t.Bot.AppID, func(slacksim.Call) slacksim.CallFault {
		for _, b := range t.plan.blows {
			if b.call == seen {
				time.AfterFunc(b.delay, func() { t.todo <- func() { b.begin(t, b) } })
			}
		}
		seen++
		return slacksim.CallFault{}
	})
}

func (t *trial) onCalls(b blow, times int, match func(slacksim.Call) bool, strike func() slacksim.CallFault) {
	t.Slack.OnCall(t.Bot.AppID, func(c slacksim.Call) slacksim.CallFault {
		if times == 0 || !match(c) {
			return slacksim.CallFault{}
		}
		times--
		t.count(b)
		return strike()
	})
}

func (t *trial) count(b blow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.struck[b.name], t.grave, t.ended = true, t.grave || b.grave, t.ended || b.ends
}

// doubt notes a send of which the bot cannot know whether it went out. It returns true, to serve in a condition.
func (t *trial) doubt(text string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inDoubt[t.plan.idOf(text)] = true
	return true
}

func (t *trial) abandoned() bool {
	return slices.ContainsFunc(t.Navi.Turns(), func(turn navi.Turn) bool { return turn.Abandoned })
}

// supervise does the queued work until the run has ended.
func (t *trial) supervise() {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(rig.Patience); time.Now().Before(deadline); {
		select {
		case do := <-t.todo:
			do()
		case <-ticker.C:
			if t.over() {
				return
			}
		}
	}
	t.TB.Fatal("the run never ended")
}

func (t *trial) process() *rig.Process { return t.processes[len(t.processes)-1] }

// over reports whether the run has ended. It replaces a bot that an outage kept from starting.
func (t *trial) over() bool {
	if !t.plan.serve {
		return t.process().Exited()
	}
	if p := t.process(); p.Exited() {
		if p.Wait() != 2 || strings.Contains(p.Stderr.String(), "connected to Slack") {
			t.TB.Fatalf("the bot died, with status %d", p.Wait())
		}
		for _, remedy := range t.remedies {
			remedy()
		}
		t.serve()
	}
	var state struct{ Status string }
	if !t.ask(http.MethodGet, "/v1/runs/"+t.runID, nil, &state) || !slices.Contains([]string{"pass", "fail", "error"}, state.Status) {
		return false
	}
	if posts := callsOf(t.Rig, isReport); len(posts) > 0 && len(t.answers) == 0 {
		t.gateDelay = time.Since(posts[len(posts)-1].Time)
	}
	t.answers = append(t.answers, state.Status)
	return true
}

func (t *trial) serve() {
	t.processes = append(t.processes, t.Start("serve", "--listen", "127.0.0.1:0"))
}

func (t *trial) stop(signal os.Signal) {
	began := time.Now()
	t.process().Stop(signal)
	t.slowestStop = max(t.slowestStop, time.Since(began))
}

// signal stops the process and, if that is the bot, starts it again.
func (t *trial) signal(signal os.Signal) {
	if t.plan.serve {
		t.restart(signal)
	} else {
		t.stop(signal)
	}
}

// restart also notes a send that was recorded as intended, and no more, when the process ended.
func (t *trial) restart(signal os.Signal) {
	t.stop(signal)
	store, err := history.OpenToRead(filepath.Join(t.Dir, ".navi-smoke"))
	t.Must(err)
	run, err := store.Load(t.runID)
	t.Must(err)
	t.Must(store.Close())
	for _, turn := range run.Turns {
		t.setupCut = t.setupCut || turn.SetupBegun && !turn.MayHaveActed()
		if turn.Stage == record.Sending {
			t.doubt(turn.Intent.Text)
		}
		if turn.Stage == record.Sending || turn.Stage == record.Sent {
			t.openAtRestart[t.plan.idOf(turn.Intent.Text)] = true
		}
	}
	t.serve()
}

func (t *trial) submit() {
	body, _ := json.Marshal(map[string][]string{"scenarios": t.plan.ids()})
	var answer struct {
		RunID string `json:"run_id"`
	}
	if !t.ask(http.MethodPost, "/v1/runs", strings.NewReader(string(body)), &answer) || answer.RunID == "" {
		t.TB.Fatal("the bot did not take the run")
	}
	t.runID = answer.RunID
}

var listening = regexp.MustCompile(`"address":"(127\.0\.0\.1:\d+)"`)

// ask calls the gate, and reports whether the bot was there to answer.
func (t *trial) ask(method, path string, body io.Reader, answer any) bool {
	address := listening.FindStringSubmatch(t.process().Stderr.String())
	if address == nil {
		return false
	}
	request, err := http.NewRequestWithContext(t.TB.Context(), method, "http://"+address[1]+path, body)
	t.Must(err)
	request.Header.Set("Authorization", "Bearer "+apiToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(answer) == nil
}

// logs is what a person needs to understand a failed trial.
func (t *trial) logs() string {
	var text strings.Builder
	for i, p := range t.processes {
		fmt.Fprintf(&text, "process %d:\n%.3000s%.3000s", i+1, &p.Stderr, &p.Stdout)
	}
	return fmt.Sprintf("%s%.6000s", &text, t.Slack.Transcript(t.Channel))
}
