package e2e

import "testing"

func TestRejudgeCarriesValuesAndRunsNoCommand(t *testing.T) {
	r := quick(t)
	r.Write("config.yaml", r.Read("config.yaml")+`commands: {jira: [/bin/sh, -c, 'echo "$@" >> ran.txt', jira]}`+"\n")
	r.Write("scenarios.yaml", `
- id: A
  title: Creates
  message: Create a task.
  writes: ["*create*"]
  reply_matches: ['(?P<ticket>SBX-\d+)']
  verify: [jira, exists, "{ticket}"]
  teardown: [jira, delete, "{ticket}"]
- {id: B, title: Assigns, in_thread_of: A, message: 'Assign {ticket} to me.', writes: ["*assign*"], reply_contains: ["{ticket} is now"]}
`)
	r.Run(0, "run")
	holds(t, r.Run(0, "rejudge", "last").Stdout.String(), "2/2 passed")
	r.Edit("scenarios.yaml", "is now", "was")
	holds(t, r.Run(1, "rejudge", "last").Stdout.String(), "SBX-101 was")
	r.Edit("scenarios.yaml", "{ticket} was", "{ticket} is")
	r.Edit("scenarios.yaml", "exists", "is-open")
	holds(t, r.Run(2, "rejudge", "last").Stdout.String(), "ERROR — A", "rejudge runs no command")
	if got := r.Read("ran.txt"); got != "exists SBX-101\ndelete SBX-101\n" {
		t.Errorf("the commands that ran:\n%s", got)
	}
}
