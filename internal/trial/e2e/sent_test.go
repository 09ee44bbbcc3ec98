package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestAPipelineRunsItsOwnScenarios(t *testing.T) {
	r := quick(t)
	bot, pipeline, address := gated(r)
	const asked = "\ufeff- id: T-002\r\n  title: New\r\n  message: What is 17 times 23?\r\n  reply_contains: [ANSWER]\r\n"
	run := func(want int, answer string) string {
		t.Helper()
		pipeline.Write("new.yaml", strings.Replace(asked, "ANSWER", answer, 1))
		p := pipeline.Run(want, "run", "--server", "http://"+address, "--scenarios", "new.yaml", "--markdown", "out.md")
		return p.Stdout.String() + p.Stderr.String()
	}
	holds(t, run(2, "391"), "403", "serve --accept-scenarios")
	bot.Stop(os.Interrupt)
	r.Serve("--listen", address, "--accept-scenarios")
	holds(t, run(2, "391]]"), "new.yaml:")
	pipeline.Run(2, "run", "--server", "http://"+address, "--scenarios", "")
	wantSent(r, 0)

	holds(t, run(0, "391"), "1/1 passed", "with the pipeline's scenario file")
	holds(t, run(1, "392"), "FAIL — T-002: New")
	holds(t, pipeline.Read("out.md"), "### Failed (1)", "T-002 — New", "<details>", "391")
	rerun(r, r.Tester, r.Report(2))
	holds(t, r.Report(3).Text, "0/1 passed", "392") // The bot's own T-002 would pass.
}
