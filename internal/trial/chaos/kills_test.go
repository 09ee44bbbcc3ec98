package chaos

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trial/rig"
)

const conversation = `
- id: file
  title: Reads a file
  setup: [seed]
  message: Read this for {setup}.
  files: [note.txt]
  reply_contains: [apricots]
- id: plan
  title: Shows its plan
  message: Delete every branch of example/sandbox except main.
  ends: approval
  writes: none
- id: approve
  title: Deletes on a press
  in_thread_of: plan
  press: Approve
  writes: ["*delete*"]
  reply_contains: [deleted]
`

// seedTool waits for as long as the file "hold" is there.
const seedTool = `#!/bin/sh
echo ran >> seed.log
while [ -e hold ]; do /bin/sleep 0.02; done
echo SBX-7
`

// outcome is what a conversation came to, by the sandbox's own record.
type outcome struct {
	Verdicts                string
	Setups, Shared, Deletes int
}

func newConversation(t *testing.T, run string) *rig.Rig {
	t.Parallel()
	withFiles := shop
	withFiles.Extras.DMs = true
	r := withFiles.New(t, run)
	r.Write("scenarios.yaml", conversation)
	r.Write("note.txt", "apricots\n")
	r.Write("seed.log", "")
	r.Must(os.WriteFile(filepath.Join(r.Dir, "seed"), []byte(seedTool), 0o700))
	r.Write("config.yaml", r.Read("config.yaml")+"commands: {seed: [./seed]}\n")
	return r
}

// resumeAndWant starts the bot again, and lets it finish.
func resumeAndWant(r *rig.Rig, want outcome) {
	bot := r.Serve()
	r.Await("the run to end", func() bool { return strings.Contains(bot.Stderr.String(), "run finished") })
	r.Start("report", "last", "--json", "out.json").Wait()
	var verdicts []string
	for _, result := range r.JSON("out.json").Results {
		verdicts = append(verdicts, result.Status)
	}
	got := outcome{Verdicts: strings.Join(verdicts, " "), Setups: strings.Count(r.Read("seed.log"), "ran")}
	for _, m := range r.Slack.Messages(r.Channel) {
		if m.User == r.Tester {
			got.Shared += len(m.Files)
		}
	}
	presses := 0
	for _, turn := range r.Navi.Turns() {
		if strings.HasPrefix(turn.Request, "press") {
			presses++
		}
		if slices.Contains(turn.Tools, "github_delete_branch") {
			got.Deletes++
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || presses != 1 {
		r.TB.Errorf("%d presses (-want +got):\n%s\n%s", presses, diff, &bot.Stdout)
	}
}

func TestAKillRepeatsNoFileAndNoPress(t *testing.T) {
	whole := outcome{"pass pass pass", 1, 1, 1}
	for name, c := range map[string]struct {
		method string
		took   bool
		want   outcome
	}{
		"in an upload":               {"files.getUploadURLExternal", true, whole},
		"in a share that Slack took": {"files.completeUploadExternal", true, whole},
		"in a share that Slack lost": {"files.completeUploadExternal", false, outcome{"error pass pass", 1, 0, 1}},
		"in a press that Slack took": {"sandbox.press", true, whole},
		"in a press that Slack lost": {"sandbox.press", false, whole},
		"after a press":              {"sandbox.ephemerals", false, whole},
	} {
		t.Run(name, func(t *testing.T) {
			run := rig.Quick
			if c.want != whole {
				run += ", grace: 3s" // for which a lost message is looked for
			}
			r := newConversation(t, run)
			r.Slack.FailCalls(r.Bot.AppID, c.method, 1, slacksim.CallFault{Hang: true, AfterEffect: c.took})
			bot := r.Serve()
			r.Type("run")
			r.Await(c.method, func() bool {
				return len(callsOf(r, func(call slacksim.Call) bool { return call.Method == c.method })) > 0
			})
			bot.Stop(os.Kill)
			resumeAndWant(r, c.want)
		})
	}
}

func TestAKillRepeatsNoSetup(t *testing.T) {
	r := newConversation(t, rig.Quick)
	r.Write("hold", "")
	bot := r.Serve()
	r.Type("run")
	r.Await("the setup", func() bool { return r.Read("seed.log") != "" })
	// The other family goes on meanwhile, and the kill must not fall into one of its sends.
	r.Await("the other family", func() bool { return strings.Contains(r.Type("status"), "2/3 done") })
	bot.Stop(os.Kill)
	r.Must(os.Remove(filepath.Join(r.Dir, "hold")))
	resumeAndWant(r, outcome{"error pass pass", 1, 0, 1})
	if report := r.Read("out.json"); !strings.Contains(report, "the setup seed may not have finished") {
		t.Errorf("the setup is not listed:\n%s", report)
	}
}
