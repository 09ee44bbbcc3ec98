package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/sandbox/modelsim"
	"navismoke/internal/trial/manual"
	"navismoke/internal/trial/rig"
)

// auditFile is the audit's JSON, as a pipeline would read it.
type auditFile struct {
	Scenarios []struct {
		ID             string
		Caught, Missed []string
		NeedsModel     []string `json:"needs_model"`
		Errors         map[string]string
	}
	Untested  struct{ Agents, Tools []string }
	IdleGlobs []struct{ ID, Glob string } `json:"idle_globs"`
}

// audit returns the page and the JSON of an audit, and checks that it called no one in Slack.
func audit(r *rig.Rig, exit int, args ...string) (page string, file auditFile) {
	r.TB.Helper()
	calls := len(r.Slack.Calls())
	p := r.Run(exit, append([]string{"audit", "--json", "audit.json"}, args...)...)
	if made := r.Slack.Calls()[calls:]; len(made) > 0 {
		r.TB.Errorf("the audit called Slack: %v", made)
	}
	r.Must(json.Unmarshal([]byte(r.Read("audit.json")), &file))
	return p.Stderr.String() + p.Stdout.String(), file
}

// missed has the misses of each scenario that has any.
func (f auditFile) missed() map[string]string {
	all := map[string]string{}
	for _, s := range f.Scenarios {
		if len(s.Missed) > 0 {
			all[s.ID] = strings.Join(s.Missed, " ")
		}
	}
	return all
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

var (
	weakHeading = regexp.MustCompile(`^WEAK — ([\w-]+):`)
	lineToPaste = regexp.MustCompile(`^    (\w+): `)
)

// paste does to the scenario file what the page says, as its reader would.
func paste(r *rig.Rig, page string) {
	var id string
	var replace bool
	for line := range strings.Lines(page) {
		if heading := weakHeading.FindStringSubmatch(line); heading != nil {
			id = heading[1]
		} else if key := lineToPaste.FindStringSubmatch(line); key == nil {
			replace = strings.HasPrefix(line, "  Replace its ")
		} else {
			before, after, _ := strings.Cut(r.Read("scenarios.yaml"), "- id: "+id+"\n")
			if replace {
				old := regexp.MustCompile(`(?m)^  ` + key[1] + `: .*\n`).FindString(after)
				after = strings.Replace(after, old, "", 1)
			}
			r.Write("scenarios.yaml", before+"- id: "+id+"\n"+line[2:]+after)
		}
	}
}

// wording is what no line of the audit catches, since a right reply can be worded in many ways.
var wording = []string{"apology", "other_reply"}

func wantOnlyWhatAModelMustCatch(t *testing.T, r *rig.Rig) {
	t.Helper()
	r.Run(0, "run")
	page, file := audit(r, 0)
	same(t, 13, len(file.Scenarios))
	for _, s := range file.Scenarios {
		for _, breakage := range s.Missed {
			if !slices.Contains(wording, breakage) {
				t.Errorf("%s missed %s", s.ID, breakage)
			}
		}
		if !slices.Contains(s.Caught, "extra_write") || !slices.Equal(s.Missed, s.NeedsModel) {
			t.Errorf("%s missed %v, and %v is left to a model", s.ID, s.Missed, s.NeedsModel)
		}
	}
	holds(t, page, "Missed, with no line to offer")
	lacks(t, page, "WEAK", "Not audited")
}

func TestTheLinesOfAnAuditMendTheFirstStarterFile(t *testing.T) {
	r := quick(t)
	useReleased(r, "v1", "scenarios.yaml")
	r.Edit("scenarios.yaml", "- id: T-005\n", "- id: T-005\n  writes: [jira_assign_issue]\n")
	r.Edit("scenarios.yaml", "- id: T-013\n", "- id: T-013\n  writes: [jira_transition_issue]\n")
	holds(t, r.Run(2, "audit").Stderr.String(), "an audit needs a past run")
	r.Run(0, "run")
	r.SQL(`INSERT INTO agent_traces (trace_id, trace_role, user_email, error_message) VALUES ('kim', 'root', 'kim@example.com', 'private words');
		INSERT INTO agent_trace_delegations SELECT 'kim', 'k8s', 'k8s', NULL, 'private words' FROM generate_series(1, 12);
		INSERT INTO agent_trace_tool_calls (trace_id, tool_name, result_preview)
			SELECT 'kim', name, 'private words' FROM unnest('{k8s_get_logs,k8s_list_pods,k8s_list_pods,jira_search}'::text[]) name`)

	page, file := audit(r, 0)
	same(t, map[string]string{
		"T-003": "apology other_reply no_calls",
		"T-004": "apology other_reply",
		"T-005": "apology other_reply",
		"T-006": "apology other_reply",
		"T-007": "apology other_reply no_calls",
		"T-008": "apology other_reply no_calls",
		"T-009": "apology other_reply no_calls",
		"T-010": "apology other_reply no_calls other_agent",
		"T-011": "other_reply",
		"T-012": "apology other_reply no_calls",
		"T-013": "apology other_reply",
	}, file.missed())
	same(t, []string{"k8s"}, file.Untested.Agents)
	same(t, []string{"k8s_list_pods", "k8s_get_logs"}, file.Untested.Tools)
	if !slices.Contains(file.IdleGlobs, struct{ ID, Glob string }{"T-010", "*delete*"}) {
		t.Errorf("idle globs = %v", file.IdleGlobs)
	}
	lacks(t, page+r.Read("audit.json"), "private words", "kim@", "will ask")
	manual.WantExcerpt(t, manual.Example(t, checkout+"docs/audit.md", "text", "AUDIT:"), page)
	wantSent(r, 13)

	paste(r, page)
	wantOnlyWhatAModelMustCatch(t, r)
}

func TestTheStarterFileLeavesOnlyWhatAModelMustCatch(t *testing.T) {
	wantOnlyWhatAModelMustCatch(t, quick(t))
}

const oneWrite = "- {id: T-1, title: Files, message: Create a task, expect: Navi gives the key., agents: jira, tools: ['*create*']}\n"

var announced = regexp.MustCompile(`^The audit will ask the model at most (\d+) questions`)

func TestAnAuditInSlackSaysFirstHowManyQuestionsItWillAsk(t *testing.T) {
	r := quick(t)
	model := modelsim.Start(modelsim.Agreeable)
	defer model.Close()
	r.Write("config.yaml", r.Config(rig.Quick, "provider: openai, model: sim, base_url: '"+model.URL+"/v1'")+"targets: {staging: {}}\n")
	r.Write("scenarios.yaml", oneWrite)
	r.Serve()
	holds(t, r.Type("audit"), "no such run")
	r.Type("run on:staging")
	r.Report(1)
	settle(r)
	holds(t, r.Type("audit"), "no such run")
	holds(t, r.Type("audit a b"), "Name one run")
	holds(t, r.TypeAs(r.Slack.AddUser("outsider"), r.Channel, "audit on:staging"), "not allowed")

	asked, answers := len(model.Requests()), len(r.Slack.Ephemerals())
	first := announced.FindStringSubmatch(r.Type("audit on:staging"))
	if first == nil {
		t.Fatalf("the first answer is %q", r.Slack.Ephemerals()[answers].Text)
	}
	r.Await("the audit", func() bool { return len(r.Slack.Ephemerals()) > answers+1 })
	holds(t, r.Slack.Ephemerals()[answers+1].Text, "*Navi audit — 3 of 6 breakages caught*", "also calls delete_record")
	// The claims were in the cache, so one question was saved.
	if most, _ := strconv.Atoi(first[1]); len(model.Requests())-asked != most-1 {
		t.Errorf("%d questions were asked, after %d were announced", len(model.Requests())-asked, most)
	}
	wantSent(r, 1)
}

func TestAnAuditThatCouldNotMeasureExitsWithTwo(t *testing.T) {
	r := quick(t)
	r.Write("scenarios.yaml", oneWrite)
	r.Run(0, "run", "--json", "run.json")
	r.SQL("DROP TABLE agent_trace_tool_calls")
	page, file := audit(r, 2, r.JSON("run.json").RunID)
	holds(t, page, "the traces could not be read", "the audit is not whole")
	same(t, map[string]string{"T-1": "apology other_reply"}, file.missed())

	delete(r.Vars, "NAVI_DATABASE_URL")
	page, _ = audit(r, 0)
	holds(t, page, "Names come from the history", "URL is not set")

	r.Edit("scenarios.yaml", "Create a task", "Create a bug")
	page, _ = audit(r, 2)
	holds(t, page, "no scenario could be audited", "its message or its thread has changed")

	r.Run(2, "audit", "nonesuch", "--json", "audit.json")
	if _, err := os.Stat(r.Dir + "/audit.json"); err == nil {
		t.Error("the JSON of the earlier audit is still there")
	}
}
