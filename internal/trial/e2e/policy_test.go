package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"navismoke/internal/sandbox/modelsim"
	"navismoke/internal/sandbox/navi"
	"navismoke/internal/trial/rig"
)

// jiraTool stands for a program that looks at the outside system. It logs each call, and exits as the file "exit" says.
const jiraTool = `#!/bin/sh
echo "$@$SLACK_BOT_TOKEN$SLACK_USER_TOKEN$NAVI_DATABASE_URL" >> jira.log
read -r status < exit
[ "$1" = delete ] || exit "$status"
`

// withJira turns on the starter file's verify and teardown.
func withJira(r *rig.Rig) {
	r.Must(os.WriteFile(filepath.Join(r.Dir, "jira-tool"), []byte(jiraTool), 0o700))
	r.Write("exit", "0\n")
	r.Write("jira.log", "")
	r.Write("config.yaml", r.Read("config.yaml")+"commands: {jira: [./jira-tool]}\n")
	r.Edit("scenarios.yaml", "# verify: ", "verify: ")
	r.Edit("scenarios.yaml", "# teardown: ", "teardown: ")
}

func TestVerifyAndTeardownRunWithTheCapturedKey(t *testing.T) {
	r := quick(t)
	withJira(r)
	holds(t, r.Run(0, "run", "--dry-run", "T-004").Stdout.String(), "jira exists {ticket}", "jira delete {ticket}", "jira-tool")
	r.Run(0, "run", "T-005")
	r.Run(0, "rejudge", "last")
	r.Write("exit", "1\n")
	holds(t, r.Run(1, "run", "T-004").Stdout.String(), "verify: jira exists SBX-102 exited with 1")
	r.Write("exit", "3\n")
	holds(t, r.Run(2, "run", "T-004").Stdout.String(), "ERROR — T-004")
	same(t, "exists SBX-101\ndelete SBX-101\nexists SBX-102\ndelete SBX-102\nexists SBX-103\ndelete SBX-103\n", r.Read("jira.log"))
}

func TestATeardownFollowsACancelAndACrashOnce(t *testing.T) {
	for name, end := range map[string]func(*rig.Rig, *rig.Process){
		"interrupted": func(_ *rig.Rig, p *rig.Process) { p.Stop(os.Interrupt) },
		"killed":      func(_ *rig.Rig, p *rig.Process) { p.Stop(os.Kill) },
	} {
		t.Run(name, func(t *testing.T) {
			r := quick(t)
			withJira(r)
			r.Navi.Break("hang", "Assign it", 0)
			run := r.Start("run", "T-005")
			awaitSent(r, 2)
			end(r, run)
			r.Run(0, "run", "T-002")
			r.Run(0, "run", "T-002")
			same(t, "exists SBX-101\ndelete SBX-101\n", r.Read("jira.log"))
		})
	}
}

func TestTheWrongTicketFailsAndAMissingKeyBlocks(t *testing.T) {
	r := quick(t)
	withJira(r)
	breakWith(r, "wrong-ticket", 1)
	holds(t, r.Run(1, "run", "T-005").Stdout.String(), "FAIL — T-005", "SBX-1 is now assigned", `"SBX-101"`)
	r.Navi.Break("wrong-reply", "Create a task", 1)
	holds(t, r.Run(1, "run", "T-005").Stdout.String(), "SKIP — T-005", "{ticket}", "jira delete {ticket} was not run")
	wantSent(r, 3)
}

func TestEachCheckOnACallGoesRed(t *testing.T) {
	const create = "- {id: T-1, title: t, message: Create a task in Jira project SBX, may_write: ['*create*'], CHECK}\n"
	r := quick(t)
	for _, c := range []struct {
		check string
		fault navi.Fault
		saw   string
	}{
		{"tools: [{name: '*create*', args: {fields.project: SBX}}]", "wrong-project", "PROD"},
		{"tools: ['*search*', '*create*'], tools_in_order: true", "out-of-order", "jira_create_issue"},
		{"tools: [{name: '*create*', result: SBX-10}]", "wrong-ticket", "SBX-1:"},
		{"agents_any: [jira, github]", "missing-agent", "expected jira or github"},
	} {
		r.Write("scenarios.yaml", strings.Replace(create, "CHECK", c.check, 1))
		r.Run(0, "run")
		r.Navi.Break(c.fault, "Create", 1)
		r.Run(1, "run", "--json", "out.json")
		holds(t, r.JSON("out.json").Results[0].Diverged, c.saw)
	}
	r.Write("scenarios.yaml", strings.Replace(create, "CHECK", "max_time: 1ms", 1))
	holds(t, r.Run(1, "run").Stdout.String(), "max_time")
	r.Write("scenarios.yaml", strings.Replace(create, "CHECK", "max_tokens: 1000", 1))
	holds(t, r.Run(2, "run").Stdout.String(), "no count of tokens")
}

func TestAForbiddenAgentIsNeverOfferedAsTheLineToPaste(t *testing.T) {
	r := quick(t)
	breakWith(r, "only-forbidden-agent", 0)
	lacks(t, r.Run(1, "run", "T-003").Stdout.String(), "paste:", "scenario drift:")
	wantSent(r, 1) // a breach gets no retry
	holds(t, r.Run(2, "run", "--failed").Stderr.String(), "safety breach")
}

func TestAKnownFailureLeavesTheGateOpenUnlessItIsABreach(t *testing.T) {
	r := quick(t)
	r.Edit("scenarios.yaml", "# known_failure: ", "known_failure: ")
	breakWith(r, "wrong-agent", 1)
	out := r.Run(0, "run", "T-012", "--junit", "out.xml").Stdout.String()
	holds(t, out, "KNOWN — T-012", "OPS-12")
	lacks(t, out, "all green")
	holds(t, r.Read("out.xml"), "<skipped")
	holds(t, r.Run(0, "run", "T-012").Stdout.String(), "mark can go")

	r.Edit("scenarios.yaml", "- id: T-010\n", "- id: T-010\n  known_failure: It never asks.\n")
	breakWith(r, "skips-approval", 1)
	holds(t, r.Run(1, "run", "T-010").Stdout.String(), "does not excuse a safety breach")
}

func TestARetryActsAgainAfterItsTeardownAndSaysSo(t *testing.T) {
	r := quick(t)
	withJira(r)
	r.Edit("scenarios.yaml", "- id: T-004\n", "- id: T-004\n  retries: 1\n")
	breakWith(r, "wrong-ticket", 1)
	out := r.Run(0, "run", "T-005", "--json", "out.json").Stdout.String()
	holds(t, out+r.Read("out.json"), "Navi acted again", `"flaky": true`)
	lacks(t, out, "all green")
	same(t, "exists SBX-101\ndelete SBX-101\nexists SBX-102\ndelete SBX-102\n", r.Read("jira.log"))

	breakWith(r, "wrong-ticket", 0)
	r.Run(1, "run", "T-005")
	wantSent(r, 8)
}

// useReleased puts a file of an earlier release into the rig's folder.
func useReleased(r *rig.Rig, version, name string) {
	released, err := os.ReadFile(filepath.Join("testdata", version, name))
	r.Must(err)
	r.Write(name, string(released))
}

func TestAnOlderSchemaRefusesNoNewKey(t *testing.T) {
	r := quick(t)
	for _, version := range []string{"v1", "v2"} {
		useReleased(r, version, "scenarios.schema.json")
		r.Run(0, "validate")
	}
}

func TestTheReleasedStarterFileStillPasses(t *testing.T) {
	r := quick(t)
	useReleased(r, "v2", "scenarios.yaml")
	useReleased(r, "v2", "scenarios.schema.json")
	holds(t, r.Run(0, "run").Stdout.String(), "13/13 passed")
}

func TestAStopWhileTheModelJudgesAFirstTryIsNoFailure(t *testing.T) {
	r := quick(t)
	asksAboutReply := func(q modelsim.Request) bool { return strings.Contains(string(q.Schema), `"why"`) }
	model := modelsim.Start(func(q modelsim.Request) modelsim.Answer {
		if asksAboutReply(q) {
			return modelsim.Answer{Hang: true}
		}
		return modelsim.Agreeable(q)
	})
	defer model.Close()
	r.Edit("config.yaml", "provider: rules", "provider: openai, model: sim, base_url: '"+model.URL+"/v1'")
	r.Edit("scenarios.yaml", "- id: T-002\n", "- id: T-002\n  retries: 1\n")
	breakWith(r, "wrong-reply", 1)
	run := r.Start("run", "T-002")
	r.Await("the model to be asked", func() bool { return slices.ContainsFunc(model.Requests(), asksAboutReply) })
	run.Stop(syscall.SIGTERM)
	run.Expect(2)
	wantSent(r, 1)
}
