package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"navismoke/internal/trial/manual"
	"navismoke/internal/trial/rig"
)

// project is a folder after testbot init --any-agent, with shorter waits.
type project struct {
	*testing.T
	dir string
	env []string
}

func newProject(t *testing.T) *project {
	t.Parallel()
	p := &project{T: t, dir: t.TempDir(), env: []string{"PATH=" + os.Getenv("PATH")}}
	p.expect(0, "init", "--any-agent")
	p.edit("config.yaml", "agent:\n", "run: {settle: 50ms, send_gap: 0, poll_interval: 50ms}\nagent:\n  quiet: 100ms\n")
	return p
}

func (p *project) read(name string) string { return sandboxFile(p.T, p.dir, name) }

func (p *project) edit(name, old, replacement string) {
	p.Helper()
	p.holds(p.read(name), old)
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(strings.Replace(p.read(name), old, replacement, 1)), 0o600); err != nil {
		p.Fatal(err)
	}
}

func (p *project) start(args ...string) (*exec.Cmd, *rig.Output) {
	self, _ := os.Executable()
	cmd, output := exec.CommandContext(p.Context(), self, append([]string{"as-testbot"}, args...)...), new(rig.Output)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, p.env, output, output
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	return cmd, output
}

func (p *project) wait(want int, cmd *exec.Cmd, output *rig.Output) string {
	p.Helper()
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != want {
		p.Fatalf("%v: %v, want %d:\n%s", cmd.Args[2:], cmd.ProcessState, want, output)
	}
	return output.String()
}

// expect runs testbot, and returns all that it printed.
func (p *project) expect(want int, args ...string) string {
	p.Helper()
	cmd, output := p.start(args...)
	return p.wait(want, cmd, output)
}

func (p *project) holds(text string, wants ...string) {
	p.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			p.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func (p *project) lacks(text string, unwanted ...string) {
	p.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			p.Errorf("%q is in:\n%s", word, text)
		}
	}
}

func (p *project) await(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(rig.Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatal("gave up waiting for", what)
		}
	}
}

func (p *project) workerIsGone() bool {
	lock, err := os.Open(filepath.Join(p.dir, "worker.lock"))
	if err != nil {
		p.Fatal(err)
	}
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

func line(words string, rest []string) []string { return append(strings.Fields(words), rest...) }

var agentLog = regexp.MustCompile(`\S*agent-logs/[\d-]+\.log`)

func TestOneCommandTestsAnAgent(t *testing.T) {
	p := newProject(t)
	out := p.expect(0, line("run --sandbox", agentWith("worker"))...)
	p.holds(out, "3/3 passed", "sandbox")
	p.lacks(out, "agent-logs")
	p.await("the agent's worker to end", p.workerIsGone)
	p.holds(p.expect(0, "explain", "T-003"), "It is Paris.", "reads the runs in the sandbox")
	p.lacks(p.expect(0, "rejudge", "last", "--sandbox"), "warning")
	p.holds(p.expect(0, line("run T-001 --sandbox --events-url http://127.0.0.1:0/events", agentWith("http"))...), "1/1 passed")
}

func TestTheSandboxedAgentGetsNothingThatLeadsToTheRealDeployment(t *testing.T) {
	p := newProject(t)
	p.edit("config.yaml", "slack:\n", "slack:\n  api_url: http://127.0.0.1:1/real/\n  report_channel: C0REAL\n")
	p.edit("config.yaml", "agent:\n", "agent:\n  user_id: U0REAL\n")
	p.env = append(p.env, "MY_MODEL_KEY=plain-words-that-open-it", "OPENAI_API_KEY=for-both", "SLACK_LOG_LEVEL=debug",
		"SLACK_BOT_TOKEN=xoxb-real", "SLACK_USER_TOKEN=xoxp-real", "SLACK_SIGNING_SECRET=real", "ALERTS=xoxb-real", "NAVI_DATABASE_URL=real",
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1/real", "OTEL_EXPORTER_OTLP_HEADERS=real", "LANGFUSE_SECRET_KEY=real")
	p.edit("scenarios.yaml", `reply_contains: ["391"]`, `reply_contains: ["391"]`+"\n  reply_excludes: [Hello]")
	p.edit("config.yaml", "slack:\n", "slack:\n  users: {intern: INTERN}\n")
	p.env = append(p.env, "INTERN=real", "NO_PROXY=.example.com")
	out := p.expect(1, line("run T-001 --html report.html --sandbox", agentWith("wrong"))...)
	p.holds(p.read("agent.env"), "MY_MODEL_KEY=plain-words", "OPENAI_API_KEY=for-both", "SLACK_LOG_LEVEL=debug", "OTEL_TRACES_EXPORTER=none",
		"SMOKE_USER_ID_INTERN=U", "no_proxy=.example.com,127.0.0.1\n")
	p.lacks(p.read("agent.env"), "real")
	path := agentLog.FindString(out)
	p.holds(p.read("report.html"), path)
	p.holds(p.read(path), "starting with [secret: ")
	p.lacks(p.read(path), "xoxb-", "plain-words")
}

func TestASandboxedAgentThatDoesNotWorkIsExplained(t *testing.T) {
	advice := []string{"slackApiUrl", "base_url", "createSlackAdapter", "OptionAPIURL", "| starting with [secret: "}
	for name, c := range map[string]struct {
		args   []string
		status int
		want   []string
	}{
		"crash":      {agentWith("crashes"), 2, append(advice, "exited (exit status 3) before it connected", "no module named", "Nothing was sent")},
		"no socket":  {line("--start-timeout 2s", agentWith("never-connects")), 2, append(advice, "did not connect within 2s", "--events-url")},
		"no server":  {line("--start-timeout 2s --events-url http://127.0.0.1:0/", agentWith()), 2, append(advice, "did not answer Slack's challenge within 2s")},
		"no call":    {line("--events-url http://127.0.0.1:0/", agentWith("http", "calls-nothing")), 2, append(advice, "may ignore SLACK_API_URL", "ERROR — T-001")},
		"death":      {agentWith("dies"), 2, []string{"exited (exit status 4) during the run", "| out of memory", "ERROR — T-001", "The agent's output is in"}},
		"bot_id":     {agentWith("drops-bots"), 1, []string{"in the channel for their bot_id", "SMOKE_USER_IDS"}},
		"top level":  {agentWith("top-level"), 1, []string{"answers_in"}},
		"mute":       {agentWith("mute"), 1, []string{"FAIL — T-001"}},
		"no program": {[]string{"--", "npm start"}, 2, []string{"no shell splits"}},
		"no command": {nil, 2, []string{"--sandbox -- npm start"}},
		"bad id":     {line("T-404", agentWith("never-connects")), 2, []string{"T-404"}},
		"server":     {line("--server http://127.0.0.1:1", agentWith()), 2, []string{"one or the other"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.edit("config.yaml", "run: {", "run: {pickup_timeout: 2s, ")
			out := p.expect(c.status, line("run T-001 --sandbox", c.args)...)
			if p.holds(out, c.want...); name != "bot_id" {
				p.lacks(out, "for their bot_id")
			}
		})
	}
}

func TestNoProcessOfTheSandboxedAgentOutlivesASignal(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 2, syscall.SIGHUP: 2, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			p, habits := newProject(t), []string{"worker", "hangs"}
			if signal == syscall.SIGINT {
				habits = append(habits, "stubborn")
			}
			cmd, output := p.start(line("run T-001 --sandbox", agentWith(habits...))...)
			p.await("the first message", func() bool {
				asked, _ := filepath.Glob(filepath.Join(p.dir, "asked-*"))
				return asked != nil
			})
			if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if out := p.wait(status, cmd, output); signal != syscall.SIGKILL {
				p.holds(out, "0/1 passed", "interrupted")
			}
			p.await("the agent's worker to end", p.workerIsGone)
		})
	}
}

// Neither agent answers until both have been asked.
func TestTwoSandboxedRunsGoSideBySideInOneFolder(t *testing.T) {
	p := newProject(t)
	p.edit("config.yaml", "run: {", "run: {pickup_timeout: 2m, ")
	args := line("run T-001 --sandbox --events-url http://127.0.0.1:0/", agentWith("http", "waits-for-another"))
	first, output := p.start(args...)
	p.holds(p.expect(0, args...), "1/1 passed")
	p.holds(p.wait(0, first, output), "1/1 passed")
}

func TestAgentLogsAreBounded(t *testing.T) {
	dir := t.TempDir()
	for range keptAgentLogs + 3 {
		path, err := newAgentLog(dir)
		logs, _ := filepath.Glob(filepath.Join(dir, "agent-logs", "*"))
		if err != nil || len(logs) > keptAgentLogs || !slices.Contains(logs, path) {
			t.Fatalf("%d logs beside %s: %v", len(logs), path, err)
		}
	}
}

func TestThePullRequestWorkflow(t *testing.T) {
	type step struct {
		Run  string
		With map[string]string
	}
	var workflow struct {
		Jobs map[string]struct{ Steps []step }
	}
	if err := yaml.Unmarshal([]byte(manual.Example(t, "../../docs/ci.md", "yaml", "pull_request")), &workflow); err != nil {
		t.Fatal(err)
	}
	steps := workflow.Jobs["smoke"].Steps
	at := slices.IndexFunc(steps, func(s step) bool { return strings.HasPrefix(s.Run, "testbot ") })
	words := strings.NewReplacer("testbot ", "", `"$GITHUB_SHA"`, "4f2a9c1", `"$GITHUB_STEP_SUMMARY"`, "summary", "-- npm start", "").Replace(steps[at].Run)

	p := newProject(t)
	p.expect(0, line(words, agentWith())...)
	p.holds(p.read("summary"), "3/3 passed", "4f2a9c1")
	p.edit("scenarios.yaml", "reply_contains: [Paris]", "reply_excludes: [Hello]\n  reply_contains: [Paris]") // which no later text could mend
	p.expect(1, line(strings.Replace(words, "4f2a9c1", "77b01de", 1)+" T-003", agentWith("wrong"))...)
	p.holds(p.read("summary"), "T-003", "Hello.", "since", "agent-logs")
	for _, kept := range []step{steps[at-1], steps[at+1]} {
		if files, _ := os.ReadDir(filepath.Join(p.dir, kept.With["path"])); kept.With["path"] == "" || len(files) == 0 {
			t.Errorf("the workflow keeps %q, which holds nothing", kept.With["path"])
		}
	}
}

func TestTheDoctorTakesANewAgentToWorkingSettings(t *testing.T) {
	p, agent := newProject(t), agentWith("top-level", "assistant", "worker")
	p.edit("config.yaml", "run: {", "run: {pickup_timeout: 4s, ")
	p.edit("config.yaml", "finishes: reply", "finishes: reaction")
	out := p.expect(2, line("doctor --live --sandbox", agent)...)
	p.holds(out, "so via: dm does not reach", `"It is 391.", so via: dm_thread reaches`, "The agent's output is in")
	p.await("the agent's worker to end", p.workerIsGone)

	const settings = "agent:\n  finishes: reply\n  answers_in: channel\n"
	p.holds(out, "\n\n"+settings)
	p.edit("config.yaml", "  finishes: reaction", "#")
	p.edit("config.yaml", "agent:\n", settings)
	p.holds(p.expect(0, line("run --sandbox", agent)...), "3/3 passed")
}

func TestTheDoctorInTheSandbox(t *testing.T) {
	for name, c := range map[string]struct {
		args   []string
		status int
		want   []string
	}{
		"an apology":       {agentWith("wrong", "takes-dms"), 2, []string{`FAIL  live reply: "Hello."`, "391"}},
		"bot_id":           {line("--message Hi", agentWith("drops-bots")), 2, []string{"in the channel for their bot_id"}},
		"death":            {agentWith("dies"), 2, []string{"exited (exit status 4) during the checks", "| out of memory"}},
		"no call":          {line("--message Hi --events-url http://127.0.0.1:0/", agentWith("http", "calls-nothing")), 2, []string{"OptionAPIURL"}},
		"spans":            {line("--message France", agentWith("exports")), 0, []string{`"It is Paris.", which was not checked`, "trace:\n  source: otlp"}},
		"an empty message": {line("--message=", agentWith()), 2, []string{"--message is empty"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			if silent := name == "bot_id" || name == "no call"; silent {
				p.edit("config.yaml", "run: {", "run: {pickup_timeout: 2s, ")
			}
			p.holds(p.expect(c.status, line("doctor --live --sandbox", c.args)...), c.want...)
		})
	}
}

func TestTheSandboxReceivesSpansInPlaceOfAStore(t *testing.T) {
	p := newProject(t)
	p.edit("config.yaml", "  source: none", "  source: langfuse\n  url: http://127.0.0.1:1")
	p.holds(p.expect(1, line("run T-001 --sandbox", agentWith("exports"))...), "FAIL — T-001", "delete_ticket")
	p.edit("scenarios.yaml", `reply_contains: ["391"]`, `reply_contains: ["391"]`+"\n  writes: [delete_ticket]")
	p.holds(p.expect(0, line("run T-001 --sandbox", agentWith("exports"))...), "1/1 passed")
}
