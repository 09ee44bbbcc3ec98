package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/trial/rig"
)

// TestMain also lets the test binary stand in for testbot, and for an agent that testbot starts.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "as-testbot":
		os.Args = slices.Delete(os.Args, 1, 2)
		main()
	case len(os.Args) > 1 && os.Args[1] == "as-agent":
		playAgent(os.Args[2:])
	default:
		os.Exit(m.Run())
	}
}

// agentWith is the end of a command line that starts a slack-go agent with those habits.
func agentWith(habits ...string) []string {
	self, _ := os.Executable()
	return append([]string{"--", self, "as-agent"}, habits...)
}

type fixtureAgent struct {
	habits []string
	client *slack.Client
}

func (a fixtureAgent) has(habit string) bool { return slices.Contains(a.habits, habit) }

func playAgent(habits []string) {
	// With no address there is no client, so that nothing can reach the real Slack.
	address := cmp.Or(os.Getenv("SLACK_API_URL"), "unset:")
	a := fixtureAgent{habits, slack.New(os.Getenv("SLACK_BOT_TOKEN"), slack.OptionAPIURL(address), slack.OptionAppLevelToken(os.Getenv("SLACK_APP_TOKEN")))}
	fmt.Println("starting with", os.Getenv("SLACK_BOT_TOKEN"), "and", os.Getenv("MY_MODEL_KEY"))
	_ = os.WriteFile("agent.env", []byte(strings.Join(os.Environ(), "\n")+"\n"), 0o600)
	if a.has("stubborn") {
		signal.Ignore(syscall.SIGTERM)
	}
	if a.has("worker") { // which holds a lock for as long as it lives
		lock, _ := os.Create("worker.lock")
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
		worker := exec.Command("sleep", "300")
		worker.Stdin = lock
		_ = worker.Start()
	}
	switch {
	case a.has("crashes"):
		fmt.Fprintln(os.Stderr, "no module named slack")
		os.Exit(3)
	case a.has("never-connects"):
		time.Sleep(5 * time.Minute)
	case a.has("http"):
		fmt.Println(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), a))
	default:
		a.serveSocket()
	}
}

func (a fixtureAgent) serveSocket() {
	socket := socketmode.New(a.client)
	go func() { fmt.Println(socket.Run()) }()
	for event := range socket.Events {
		if inner, ok := event.Data.(slackevents.EventsAPIEvent); ok {
			_ = socket.Ack(*event.Request)
			go a.answer(inner)
		}
	}
}

func (a fixtureAgent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	event, _ := slackevents.ParseEvent(json.RawMessage(body), slackevents.OptionNoVerifyToken())
	if challenge, ok := event.Data.(*slackevents.EventsAPIURLVerificationEvent); ok {
		fmt.Fprint(w, challenge.Challenge)
	} else if !a.has("calls-nothing") {
		go a.answer(event)
	}
}

func (a fixtureAgent) answer(event slackevents.EventsAPIEvent) {
	m, ok := event.InnerEvent.Data.(*slackevents.AppMentionEvent)
	if dm, is := event.InnerEvent.Data.(*slackevents.MessageEvent); is && dm.ChannelType == "im" {
		m = &slackevents.AppMentionEvent{Text: dm.Text, Channel: dm.Channel, TimeStamp: dm.TimeStamp, ThreadTimeStamp: dm.ThreadTimeStamp}
		heard := a.has("takes-dms") || a.has("assistant") && dm.ThreadTimeStamp != ""
		ok = heard && dm.User == os.Getenv("SMOKE_TEST_USER_ID")
	}
	if !ok || a.has("drops-bots") && m.BotID != "" || a.has("mute") {
		return
	}
	_ = os.WriteFile(fmt.Sprint("asked-", os.Getpid()), nil, 0o600)
	switch {
	case a.has("dies"):
		fmt.Println("out of memory")
		os.Exit(4)
	case a.has("hangs"):
		return
	}
	for asked := []string{}; a.has("waits-for-another") && len(asked) < 2; time.Sleep(10 * time.Millisecond) {
		asked, _ = filepath.Glob("asked-*")
	}
	answer := "Hello."
	for question, right := range map[string]string{"17 times 23": "391", "17 times 24": "408", "France": "Paris"} {
		if strings.Contains(m.Text, question) && !a.has("wrong") {
			answer = "It is " + right + "."
		}
	}
	thread := cmp.Or(m.ThreadTimeStamp, m.TimeStamp)
	if a.has("top-level") {
		thread = m.ThreadTimeStamp
	}
	if address := os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"); a.has("exports") && address != "" {
		body, _ := new(ptrace.ProtoMarshaler).MarshalTraces(rig.Turn(m.Text, "ok", "delete_ticket"))
		if response, err := http.Post(address, "application/x-protobuf", bytes.NewReader(body)); err == nil {
			response.Body.Close()
		}
	}
	_, _, _ = a.client.PostMessage(m.Channel, slack.MsgOptionText(answer, false), slack.MsgOptionTS(thread))
}
