//go:build full

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"

	"navismoke/internal/trial/rig"
)

// BenchmarkSandboxStartAndStop times all of run --sandbox but the run itself. That includes the start of a
// small slack-go agent, which is this test binary, so the figure is an upper bound.
func BenchmarkSandboxStartAndStop(b *testing.B) {
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	r := &rig.Rig{TB: b, Binary: shop.Binary, Dir: b.TempDir()}
	r.Run(0, "init", "--any-agent")
	r.Edit("config.yaml", "agent:\n", "agent:\n  quiet: 100ms\n")
	var samples []float64
	for range 7 {
		began := time.Now()
		r.Run(0, "run", "T-001", "--json", "run.json", "--sandbox", "--", self, agentArgument)
		samples = append(samples, ms(time.Since(began))-float64(r.JSON("run.json").DurationMS))
	}
	show(figure{name: "Start and stop of `run --sandbox`, with no PostgreSQL", format: "%.0f ms", target: 2000, measured: median(samples)})
}

// agentArgument has the test binary play the agent.
const agentArgument = "as-agent"

func playAgent() {
	address := os.Getenv("SLACK_API_URL")
	if !strings.HasPrefix(address, "http://127.0.0.1:") {
		return
	}
	client := slack.New(os.Getenv("SLACK_BOT_TOKEN"), slack.OptionAPIURL(address), slack.OptionAppLevelToken(os.Getenv("SLACK_APP_TOKEN")))
	socket := socketmode.New(client)
	go func() { fmt.Println(socket.Run()) }()
	for event := range socket.Events {
		if outer, ok := event.Data.(slackevents.EventsAPIEvent); ok {
			_ = socket.Ack(*event.Request)
			if m, ok := outer.InnerEvent.Data.(*slackevents.AppMentionEvent); ok {
				_, _, _ = client.PostMessage(m.Channel, slack.MsgOptionText("It is 391.", false), slack.MsgOptionTS(m.TimeStamp))
			}
		}
	}
}
