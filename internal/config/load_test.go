package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/agent"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadStoresEverySetting(t *testing.T) {
	const text = `scenarios: /s.yaml
state_dir: state
keep_runs: 7
slack: {test_channel: C1, allowed_users: [U1, <FILL>, W2], api_url: "http://127.0.0.1:1/api", users: {Intern: INTERN_TOKEN}}
navi: {user_id: U9, handle: "@Bot", rate_limit_text: slow, approval_button: go, finishes: Reply, answers_in: Channel, quiet: 2s,
  reactions: {success: ":TADA:"}, placeholders: "Wait*", error_texts: []}
trace: {environment: 2024, sender_email: a@b.test, clean_statuses: a, running_statuses: [b], failed_statuses: [c], poll_interval: 0.5,
  source: OTLP, listen: ":4000", link: "https://t.test/x?id={trace_id}", arguments_column: args, database_url_env: DB}
run: {timeout: 1m, pickup_timeout: 2, max_concurrency: 9, send_gap: 0, settle: 4S, grace: 5, approval_quiet: 6, poll_interval: 7, command_timeout: 8,
  silence: 9}
judge: {provider: OpenAI, model: m, base_url: "http://127.0.0.1:2", timeout: 8, votes: 2, allow: Leaked_Markup, max_tokens: 0, response_format: none}
commands: {Jira: [./jira, --site, 7]}
vars: {version: 1.10, todo: <FILL me>, empty: "", nothing: }
`
	path := write(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	got, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	const s = time.Second
	want := Config{
		Path: path, Scenarios: "/s.yaml", StateDir: filepath.Join(filepath.Dir(path), "state"), KeepRuns: 7,
		Slack: Slack{"C1", "C1", []string{"U1", "W2"}, map[string]string{"intern": "INTERN_TOKEN"}, "http://127.0.0.1:1/api/"},
		Agent: agent.Profile{
			UserID: "U9", Handle: "Bot", RateLimitText: "slow", ApprovalButton: "go", Finishes: "reply", AnswersIn: "channel", Quiet: 2 * s,
			Reactions: agent.Reactions{Success: "tada"}.OrDefault(), Placeholders: []string{"Wait*"},
		},
		Trace: Trace{
			Environment: "2024", SenderEmail: "a@b.test", PollInterval: s / 2,
			Source: "otlp", Listen: ":4000", Link: "https://t.test/x?id={trace_id}", ArgumentsColumn: "args", DatabaseURLEnv: "DB",
		},
		Run:      Run{60 * s, 2 * s, 9, 0, 4 * s, 5 * s, 6 * s, 7 * s, 9 * s, 8 * s},
		Judge:    Judge{"openai", "m", "http://127.0.0.1:2", 8 * s, 2, []string{"leaked_markup"}, 0, "none"},
		Commands: map[string][]string{"jira": {"./jira", "--site", "7"}},
		Vars:     map[string]string{"version": "1.10"},
	}
	statuses := &want.Trace.Statuses
	statuses.Clean, statuses.Running, statuses.Failed = []string{"a"}, []string{"b"}, []string{"c"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if err := got.Require(); err != nil {
		t.Error(err)
	}
}

func TestLoadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"run:\n  timeot: 3":                                   `:2: unknown key "run.timeot" (did you mean run.timeout?)`,
		"test_channel: C1":                                    "did you mean slack.test_channel?",
		"keep_runs: 1\nkeep_runs: 2":                          `:2: key "keep_runs" repeats line 1`,
		"run.grace: 1\nrun: {grace: 2}":                       "repeats line 1",
		"slack: {bot_token: hunter2}":                         "secrets come from the environment",
		"vars: {api_key: hunter2}":                            "secrets come from the environment",
		"judge: {base_url: 'http://a:hunter2@b'}":             "secrets come from the environment",
		"keep_runs: *hunter2":                                 "alias has no anchor",
		"slack: {test_channel: hunter2}":                      "bottom of About",
		"slack:\n  report_channel: #general\n":                ":2: slack.report_channel is not a channel or user id",
		"slack: {allowed_users: [ann]}":                       "Copy member ID",
		"slack: {api_url: localhost}":                         "starts with https://",
		"slack: {users: {intern: xoxp-hunter2}}":              "slack.users.intern is not the name of the variable",
		"slack: {users: {'the intern': TOKEN}}":               "needs another name",
		"slack: {users: [intern]}":                            "slack.users must hold `key: value` lines",
		"agent: {answers_in: dm}":                             "must be thread or channel",
		"slack: C1":                                           "must hold `key: value` lines",
		"run: {timeout: 0}":                                   "duration from 1ms",
		"run: {send_gap: -1}":                                 "duration from 0s",
		"run: {settle: NaN}":                                  "must be a duration",
		"run: {max_concurrency: 0}":                           "from 1 to 1000",
		"judge: {votes: 3}":                                   "from 1 to 2",
		"judge: {provider: opnai}":                            "did you mean openai?",
		"judge: {provider: openai}":                           "set judge.model",
		"trace: {clean_statuses: [Failed]}":                   `:1: status "failed" is in both`,
		"trace: {clean_statuses: []}":                         "is empty",
		"navi: {rate_limit_text: ''}":                         "empty value",
		"vars: {Repo: a}":                                     "never be filled in",
		"run: {zzz: 1}":                                       "The keys here are approval_quiet, command_timeout, grace,",
		"navi: {handle: a}\nagent: {quiet: 1}":                ":2: agent and navi are two names",
		"navi: {finishes: done}":                              "navi.finishes must be reaction or reply",
		"agent: {reactions: {success: x}}":                    "the same reaction",
		"agent: {reactions: {success: ✅}}":                    "the name that Slack shows",
		"agent: {placeholders: ['*']}":                        "matches every message",
		"trace: {source: zipkin}":                             "postgres, otlp, jaeger, phoenix, langfuse or none",
		"trace: {link: 'https://t.test/'}":                    "with {trace_id} in it",
		"trace: {database_url_env: 'postgres://a:hunter2@b'}": "the name of an environment variable",
		"trace: {arguments_column: 'a; drop'}":                "the name of a column",
		"judge: {allow: [leaked_markups]}":                    "did you mean leaked_markup?",
		"commands: {jira: ./jira delete}":                     "no shell splits it",
		"targets: {dev: {}}":                                  "target dev and the top level have the same environment",
		"targets: {a: {}, b: {trace: {environment: A}}}":      "target b and target a",
		"targets: {a: {judge: {votes: 2}}}":                   "judge is the same for every target",
		"targets: {a: {targets: {}}}":                         "targets is the same for every target",
		"targets: {a: {}, A: {trace: {environment: b}}}":      "two targets called a",
		"targets: {a: {slack: {allowed_users: [U1]}}}":        "slack.allowed_users is the same for every target",
		"targets: [staging]":                                  "targets must hold `key: value` lines",
		"targets: {'a b': {}}":                                "needs another name",
		"vars: {today: a}":                                    "another name",
		"vars:\n  pr: PR #12\n":                               `vars.pr stops at " #"`,
	} {
		t.Run(want, func(t *testing.T) {
			_, err := Load(write(t, text))
			if err == nil {
				t.Fatal("no error")
			}
			if got := err.Error(); !strings.Contains(got, want) || strings.Contains(got, "\n") || strings.Contains(got, "hunter2") {
				t.Errorf("got %q, want one problem with no secret", got)
			}
		})
	}
}

func TestLoadReportsEveryProblem(t *testing.T) {
	_, err := Load(write(t, "keep_runs: x\nbogus: 1\njudge: {provider: openai}"))
	if err == nil || strings.Count(err.Error(), "config.yaml:") != 3 {
		t.Errorf("got %v", err)
	}
}

func TestMissingFilePointsToInit(t *testing.T) {
	if _, err := Load(filepath.Join(t.TempDir(), "none.yaml")); err == nil || !strings.Contains(err.Error(), "testbot init") {
		t.Errorf("got %v", err)
	}
}
