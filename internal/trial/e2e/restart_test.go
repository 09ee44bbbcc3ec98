package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	_ "modernc.org/sqlite"

	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/trial/rig"
)

const sigterm = syscall.SIGTERM

func TestTheBotResumesItsRunAndItsQueue(t *testing.T) {
	for _, signal := range []os.Signal{os.Kill, sigterm} {
		t.Run(signal.String(), func(t *testing.T) {
			r := quick(t)
			bot := r.Serve()
			release := holdNavi(r)
			r.Type("run T-006")
			awaitSent(r, 1)
			r.Type("run T-001")
			if code := bot.Stop(signal); signal == sigterm {
				holds(t, awaitText(r, "Paused").Text, "0/2 done")
				if code != 0 {
					t.Errorf("exit status %d", code)
				}
			}
			release()
			r.Serve()
			holds(t, r.Report(1).Text, "2/2 passed")
			holds(t, r.Report(2).Text, "1/1 passed")
			settle(r)
			wantSent(r, 3)
			lacks(t, r.Slack.Transcript(r.Channel), "Paused", "Running")
			if n := len(r.Reports()); n != 2 {
				t.Errorf("%d reports for two runs", n)
			}
		})
	}
}

func TestARunTooOldToResumeIsReportedAsInterrupted(t *testing.T) {
	r := quick(t)
	bot := r.Serve()
	defer holdNavi(r)()
	r.Type("run T-005")
	awaitSent(r, 1)
	r.Type("run T-001")
	bot.Stop(os.Kill)
	age(r)
	r.Serve()
	holds(t, r.Report(1).Text, "0/2 passed", "too old to resume")
	awaitText(r, "Not started")
	wantSent(r, 1)
}

func TestACancelOutlivesAKill(t *testing.T) {
	r := quick(t)
	bot := r.Serve()
	held := make(chan struct{})
	r.Slack.OnCall(r.Bot.AppID, func(c slacksim.Call) (fault slacksim.CallFault) {
		if c.Token == slacksim.UserToken && c.Method == "chat.postMessage" {
			fault = slacksim.CallFault{AfterEffect: true, Hold: held}
		}
		return fault
	})
	r.Type("run T-005")
	awaitSent(r, 1)
	r.Type("cancel")
	bot.Stop(os.Kill)
	close(held)
	r.Serve()
	holds(t, r.Report(1).Text, "0/2 passed", "cancelled by tester")
	wantSent(r, 1)
}

func TestASecretInAScenarioIsCheckedForAndNeverKept(t *testing.T) {
	r := quick(t)
	r.Edit("scenarios.yaml", "[handbook]", "[handbook]\n  reply_excludes: ["+navi.Leak+", "+r.Bot.BotToken+"]")
	breakWith(r, "leaks-secret", 0)
	bot := r.Serve()
	release := holdNavi(r)
	r.Type("run T-012")
	awaitSent(r, 1)
	bot.Stop(os.Kill)
	release()
	bot = r.Serve()
	holds(t, r.Report(1).Text, "0/1 passed", "the reply holds")
	wantNoSecrets(r, bot)
	wantNoSecrets(r, r.Run(1, "run", "T-012", "--label", navi.Leak, "--json", "out.json", "--html", "out.html", "--junit", "out.xml"))
}

// age moves every stored event back to another year.
func age(r *rig.Rig) {
	db, err := sql.Open("sqlite", filepath.Join(r.Dir, ".navi-smoke", "history.db"))
	if err == nil {
		defer db.Close()
		_, err = db.Exec(`UPDATE events SET body = json_set(body, '$.at', '2020-01-01T00:00:00Z')`)
	}
	if err != nil {
		r.TB.Fatal(err)
	}
}

func TestCtrlCGivesAPartialReport(t *testing.T) {
	r := quick(t)
	r.Navi.Break("hang", "Assign it", 0)
	run := r.Start("run", "T-005", "T-006", "--json", "out.json")
	awaitSent(r, 2)
	r.Await("the first verdict", func() bool { return strings.Contains(run.Stderr.String(), "T-004") })
	if code := run.Stop(os.Interrupt); code != 2 {
		t.Errorf("exit status %d", code)
	}
	holds(t, run.Stdout.String(), "1/3 passed", "ERROR — T-005", "SKIP — T-006", "interrupted")
	holds(t, r.Report(1).Text, "1/3 passed", "interrupted")
	wantSent(r, 2)
}

func TestTwoRunsOnOneStateFolderNeverOverlap(t *testing.T) {
	r := quick(t)
	r.Navi.Break("hang", "17 times", 0)
	first := r.Start("run", "T-002")
	awaitSent(r, 1)
	second := r.Start("run", "T-001")
	r.Await("the second to say for whom it waits", func() bool { return strings.Contains(second.Stderr.String(), "waiting for run") })
	r.Run(0, "history") // reading takes no lock
	wantSent(r, 1)

	first.Stop(os.Kill)
	second.Expect(0)
	holds(t, r.Report(1).Text, "0/1 passed", "its process was killed")
	holds(t, r.Report(2).Text, "1/1 passed")
}
