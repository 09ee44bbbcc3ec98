package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"navismoke/internal/sandbox/navi"
)

// markTool takes "setup" or "teardown", an id and maybe a ticket. It leaves a file as it begins and another
// as it ends. They are empty, so a full disk takes them too. It is slow once if it finds a file that says so.
const markTool = `#!/bin/sh
PATH=/usr/bin:/bin
mktemp "begun-$1.$2.$3.XXXXXX" > /dev/null
if rm "slow-$1" 2> /dev/null; then sleep 25; fi
sleep 0.1
mktemp "ended-$1.$2.$3.XXXXXX" > /dev/null
`

const (
	// creator is the scenario that captures a ticket. Its teardown is given that.
	creator = "T-004"
	// prepared is the scenario that has a setup.
	prepared = "T-002"
)

// addCommands gives a teardown to each scenario of the plan, and a setup to one.
func (t *trial) addCommands() {
	t.Must(os.WriteFile(filepath.Join(t.Dir, "mark"), []byte(markTool), 0o700))
	t.Write("config.yaml", t.Read("config.yaml")+"commands: {mark: [./mark]}\n")
	add := func(id, line string) { t.Edit("scenarios.yaml", "- id: "+id+"\n", "- id: "+id+"\n  "+line+"\n") }
	add(prepared, "setup: [mark, setup, "+prepared+"]")
	for _, id := range t.plan.ids() {
		ticket := ""
		if id == creator {
			ticket = `, "{ticket}"`
		}
		add(id, fmt.Sprintf("teardown: [mark, teardown, %s%s]", id, ticket))
	}
}

// marks returns the files of the setups or teardowns that have begun or ended, for a glob of ids.
func (t *trial) marks(stage, kind, id string) []string {
	found, _ := filepath.Glob(filepath.Join(t.Dir, stage+"-"+kind+"."+id+".*"))
	return found
}

// stopInCommand has the process signalled while a setup or a teardown runs. At the largest size, that one takes 25 s.
func stopInCommand(kind string, signal syscall.Signal) fault {
	return fault{name: signalNames[signal] + ": in a " + kind, early: kind == "setup", begin: func(t *trial, b blow) {
		running := func() bool { return len(t.marks("begun", kind, "*")) > len(t.marks("ended", kind, "*")) }
		if b.size == 3 && signal != syscall.SIGKILL {
			t.Write("slow-"+kind, "")
			running = func() bool {
				_, err := os.Stat(filepath.Join(t.Dir, "slow-"+kind))
				return err != nil
			}
		}
		var look func()
		look = func() {
			if running() {
				t.count(b)
				t.signal(signal)
				return
			}
			time.AfterFunc(20*time.Millisecond, func() { t.todo <- look })
		}
		look()
	}}
}

// countCommands adds what was set up and torn down, and what the report says of the teardowns that did not run.
func (t *trial) countCommands(turns map[string]*turnFacts, report string) {
	for id, turn := range turns {
		lists := func(outcome string) bool {
			return regexp.MustCompile(`the teardown mark teardown ` + id + `( \S+)? ` + outcome).MatchString(report)
		}
		begun := t.marks("begun", "teardown", id)
		turn.setups, turn.teardowns = len(t.marks("begun", "setup", id)), len(begun)
		turn.teardownInDoubt, turn.teardownListed = lists("may not have finished"), lists("was (not run|cut off)")
		for _, mark := range begun {
			ticket := strings.Split(filepath.Base(mark), ".")[2]
			if ticket != "" && !slices.ContainsFunc(t.Navi.Turns(), func(own navi.Turn) bool { return own.Created == ticket }) {
				turn.foreignTeardown = ticket
			}
		}
	}
}
