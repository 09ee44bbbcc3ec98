package e2e

import (
	"fmt"
	"strings"
	"testing"

	"navismoke/internal/trial/rig"
)

// published is all that the bot has put into the channel, its uploaded pages included.
func published(r *rig.Rig) string {
	r.TB.Helper()
	var all strings.Builder
	for _, m := range r.Slack.Messages(r.Channel) {
		if m.User == r.Bot.BotUserID {
			all.WriteString(m.Text)
		}
	}
	if len(r.Slack.Files()) == 0 {
		r.TB.Error("no page was uploaded")
	}
	for _, f := range r.Slack.Files() {
		all.Write(f.Content)
	}
	return all.String()
}

func TestNeitherACredentialNorADMReachesTheChannel(t *testing.T) {
	t.Parallel()
	const credential = "9f3c7a1e5b2d4c60"
	e := rig.NewExporter(t, rig.Quick, func(e *rig.Exporter, m rig.Heard) {
		answer := "It is sunny."
		if strings.Contains(m.Text, "salary") {
			answer = "You earn 71,000."
		}
		e.Answer(m, answer)
		e.Export(rig.Turn(m.Text, fmt.Sprintf(`{"client_secret":%q,"said":%q}`, credential, answer), "get_facts"), "")
	})
	e.Binary = shop.Binary
	e.Write("scenarios.yaml", `
- {id: A, title: Weather, message: How is the weather today, reply_contains: [rain], verify: [env]}
- {id: B, title: Private, message: What is my salary now, reply_contains: [euros], via: dm}`)
	e.Write("config.yaml", e.Read("config.yaml")+"commands: {env: [/bin/echo, DB_PASSWORD="+credential+"]}\n")
	run := e.Run(1, "run", "--json", "out.json", "--html", "out.html", "--junit", "out.xml")

	channel := published(e.Rig)
	holds(t, channel, "It is sunny.", "[secret: credential]", "see explain B")
	lacks(t, channel, credential, "salary", "71,000", "euros")
	explained := e.Run(0, "explain", "A").Stdout.String() + e.Run(0, "explain", "B").Stdout.String()
	holds(t, explained, "71,000", "DB_PASSWORD=[secret: credential]")
	for _, text := range []string{explained, run.Stdout.String(), e.Read("out.json"), e.Read("out.html"), e.Read("out.xml")} {
		lacks(t, text, credential)
	}
	if strings.Contains(e.Read(".navi-smoke/history.db"), credential) {
		t.Error("the history has the credential")
	}
}

func TestTheDoctorsOwnWordsAreNotTakenForSecrets(t *testing.T) {
	r := quick(t)
	out := r.Run(0, "doctor").Stdout.String()
	holds(t, out, "SLACK_BOT_TOKEN: belongs to @")
	lacks(t, out, "[secret")
}
