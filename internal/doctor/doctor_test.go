package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"navismoke/internal/agent"
	"navismoke/internal/config"
	"navismoke/internal/record"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/slackchat"
)

// service is a database or a model whose check returns err.
type service struct{ err error }

func (s service) Check(context.Context) error { return s.err }

// site is a workspace that is set up well, until a test breaks it.
type site struct {
	Target
	database           Checker
	slack              *slacksim.Server
	app                slacksim.App
	ours               slacksim.Installation
	tess, navi, smokes string
}

func newSite(t *testing.T) *site {
	t.Helper()
	var manifest struct {
		OAuth struct {
			Scopes struct{ Bot, User []string }
		} `yaml:"oauth_config"`
	}
	raw, err := os.ReadFile("../../manifest.yaml")
	if err := errors.Join(err, yaml.Unmarshal(raw, &manifest)); err != nil {
		t.Fatal(err)
	}
	slack, err := slacksim.Start(slacksim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(slack.Close)
	s := &site{slack: slack, tess: slack.AddUser("tess"), navi: slack.Install(slacksim.App{Name: "Navi"}).BotUserID}
	s.smokes = slack.AddChannel("smokes", s.tess, s.navi)
	s.Target = Target{Config: config.Default(), Model: service{}, Socket: true}
	s.database = service{}
	s.Config.Slack = config.Slack{TestChannel: s.smokes, ReportChannel: s.smokes, APIURL: slack.URL()}
	s.Secrets = config.Secrets{DatabaseURL: "postgres://127.0.0.1/navi", AnthropicKey: "fake"}
	s.app = slacksim.App{Name: "navi-smoke", Installer: s.tess, BotScopes: manifest.OAuth.Scopes.Bot, UserScopes: manifest.OAuth.Scopes.User}
	s.installWithout()
	return s
}

func (s *site) installWithout(botScopes ...string) {
	app := s.app
	app.BotScopes = slices.DeleteFunc(slices.Clone(app.BotScopes), func(scope string) bool { return slices.Contains(botScopes, scope) })
	s.ours = s.slack.Install(app)
	s.slack.Join(s.smokes, s.ours.BotUserID)
	s.Secrets.BotToken, s.Secrets.UserToken, s.Secrets.AppToken = s.ours.BotToken, s.ours.UserToken, s.ours.AppToken
}

func (s *site) goPrivate() {
	s.smokes = s.slack.AddPrivateChannel("closed", s.tess, s.navi, s.ours.BotUserID)
	s.Config.Slack.TestChannel, s.Config.Slack.ReportChannel = s.smokes, s.smokes
}

func (s *site) preflight(t *testing.T) Report {
	if s.Bot == nil {
		s.Bot = slackchat.New(s.slack.URL(), s.Secrets.BotToken)
	}
	if s.Tester == nil {
		s.Tester = slackchat.New(s.slack.URL(), s.Secrets.UserToken)
	}
	target := s.Target
	if target.Traces == nil {
		target.Traces = Database{s.Config, s.Secrets, s.database}
	}
	return Preflight(t.Context(), target)
}

// elsewhere is a client for a workspace that gives one answer to everything.
func elsewhere(t *testing.T, answer string) *slackchat.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return slackchat.New(server.URL+"/", "fake")
}

func TestPreflightOfAGoodSetUpOnlyReads(t *testing.T) {
	s := newSite(t)
	r := s.preflight(t)
	if err := r.Err(); err != nil || r.BotID != s.ours.BotUserID {
		t.Fatalf("bot %s, error %v", r.BotID, err)
	}
	want := record.Setup{
		Environment: "dev", Sandbox: true, Judge: s.Config.Judge.Model, Workspace: strings.TrimSuffix(s.slack.URL(), "api/"),
		Channel: s.smokes, AgentID: s.navi, AgentHandle: "Navi", TesterID: s.tess,
	}
	if want.AgentBotID = r.Setup.AgentBotID; !strings.HasPrefix(want.AgentBotID, "B") {
		t.Errorf("the agent's bot id is %q", want.AgentBotID)
	}
	if diff := cmp.Diff(want, r.Setup); diff != "" {
		t.Error(diff)
	}
	var methods []string
	for _, call := range s.slack.Calls() {
		methods = append(methods, call.Method)
	}
	slices.Sort(methods)
	if diff := cmp.Diff([]string{"auth.test", "auth.test", "conversations.info", "conversations.members", "users.list"}, methods); diff != "" {
		t.Error(diff)
	}
}

func TestPreflightByRulesNeedsNoModel(t *testing.T) {
	s := newSite(t)
	s.Config.Judge.Provider, s.Model, s.Secrets.AnthropicKey = config.ProviderRules, nil, ""
	if r := s.preflight(t); r.Err() != nil || r.Setup.Judge != record.ByRules {
		t.Errorf("judge %q, error %v", r.Setup.Judge, r.Err())
	}
}

func TestAnAgentWithNoTracesNeedsNoDatabase(t *testing.T) {
	s := newSite(t)
	s.Config.Trace.Source, s.Config.Agent.Finishes = config.SourceNone, agent.ByReply
	s.Secrets.DatabaseURL, s.Traces = "", Untraced{}
	r := s.preflight(t)
	if err := errors.Join(r.Err(), Missing(s.Config, s.Secrets, s.Traces, true)); err != nil || !r.Setup.Untraced || !r.Setup.ByReply {
		t.Errorf("error %v, and %+v", err, r.Setup)
	}
}

func TestAnErrorWithARemedyGetsNoSecond(t *testing.T) {
	s := newSite(t)
	s.Model = service{errors.New("not usable; check judge.model")}
	if got, want := lines(s.preflight(t).Err()), []string{"judge: not usable; check judge.model"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPreflightNamesEachFault(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*site)
		// want has, for each check that is not OK, "status name|words in its line".
		want []string
	}{
		"private channel": {func(s *site) { s.goPrivate(); s.installWithout("channels:read", "channels:history") }, nil},
		"run needs no events": {func(s *site) {
			s.installWithout("commands", "reactions:read")
			s.Socket, s.Secrets.AppToken = false, ""
		}, nil},
		"report as a DM":   {func(s *site) { s.Config.Slack.ReportChannel = s.tess }, nil},
		"report elsewhere": {func(s *site) { s.Config.Slack.ReportChannel = s.slack.AddChannel("out", s.ours.BotUserID) }, nil},
		"Navi by id":       {func(s *site) { s.Config.Agent = agent.Profile{UserID: s.navi, Handle: "other"} }, nil},

		"nothing set": {func(s *site) { s.Secrets, s.database, s.Model = config.Secrets{}, nil, nil }, []string{
			"fail SLACK_BOT_TOKEN|not set", "fail SLACK_USER_TOKEN|not set", "fail SLACK_APP_TOKEN|connections:write",
			"fail NAVI_DATABASE_URL|not set", "fail ANTHROPIC_API_KEY|not set"}},
		"swapped tokens": {func(s *site) { s.Secrets.BotToken, s.Secrets.UserToken = s.ours.UserToken, s.ours.BotToken },
			[]string{"fail SLACK_BOT_TOKEN|holds a user token", "fail SLACK_USER_TOKEN|holds a bot token"}},
		"Slack disagrees with the prefixes": {func(s *site) {
			s.Bot, s.Tester = slackchat.New(s.slack.URL(), s.ours.UserToken), slackchat.New(s.slack.URL(), s.ours.BotToken)
		}, []string{"fail SLACK_BOT_TOKEN|a person's token", "fail SLACK_USER_TOKEN|a bot's token"}},
		"revoked bot":        {func(s *site) { s.slack.Revoke(s.ours.BotToken) }, []string{"fail SLACK_BOT_TOKEN|token_revoked; reinstall"}},
		"mistyped user":      {func(s *site) { s.Secrets.UserToken += "x" }, []string{"fail SLACK_USER_TOKEN|invalid_auth; copy"}},
		"bot scopes":         {func(s *site) { s.installWithout("channels:history", "commands") }, []string{"fail bot scopes|missing channels:history, commands"}},
		"private scopes":     {func(s *site) { s.goPrivate(); s.installWithout("groups:history") }, []string{"fail bot scopes|missing groups:history"}},
		"cannot see channel": {func(s *site) { s.installWithout("channels:read") }, []string{"fail test channel|add the scope channels:read"}},
		"no attachment":      {func(s *site) { s.installWithout("files:write") }, []string{"warn bot scopes|files:write"}},
		"no files read":      {func(s *site) { s.installWithout("files:read") }, []string{"warn bot scopes|files:read"}},
		"another name": {func(s *site) { s.Config.Agent = agent.Profile{Handle: "Ada", UserID: s.slack.AddUser("pat")} },
			[]string{"warn Ada|unless Ada runs as that person, set agent.user_id to the id of Ada's", "fail Ada in channel|/invite"}},
		"no hint":     {func(s *site) { s.installWithout("reactions:write") }, []string{"warn bot scopes|reactions:write"}},
		"user scopes": {func(s *site) { s.app.UserScopes = []string{"users:read"}; s.installWithout() }, []string{"fail test user scopes|missing chat:write"}},
		"two workspaces": {func(s *site) { s.Tester = elsewhere(t, `{"ok":true,"user_id":"U9","team_id":"T9"}`) },
			[]string{"warn test user scopes|did not list", "fail workspace|T9"}},

		"unknown handle":   {func(s *site) { s.Config.Agent.Handle = "Nivi" }, []string{`fail Nivi|called "Nivi": set agent.user_id`}},
		"two Navis":        {func(s *site) { s.slack.Install(slacksim.App{Name: "NAVI"}) }, []string{"fail Navi|2 bots"}},
		"unknown id":       {func(s *site) { s.Config.Agent.UserID = "U404" }, []string{"fail Navi|agent.user_id U404"}},
		"Navi is our bot":  {func(s *site) { s.Config.Agent.UserID = s.ours.BotUserID }, []string{"fail Navi|app of its own"}},
		"Navi is the user": {func(s *site) { s.Config.Agent.UserID = s.tess }, []string{"fail Navi|is the test user"}},
		"Navi is a person": {func(s *site) { s.Config.Agent.UserID = s.slack.AddUser("pat") }, []string{"warn Navi|a person's", "fail Navi in channel|/invite @pat"}},

		"nobody invited": {func(s *site) {
			s.Config.Slack = config.Slack{TestChannel: s.slack.AddChannel("other", s.slack.AddUser("pat"))}
		},
			[]string{"fail test channel|/invite @navi-smoke", "fail test user in channel|/invite @tess", "fail Navi in channel|/invite @Navi"}},
		"hidden channel": {func(s *site) { s.goPrivate(); s.slack.Leave(s.smokes, s.ours.BotUserID) }, []string{"fail test channel|private, type /invite"}},
		"archived":       {func(s *site) { s.slack.Archive(s.smokes) }, []string{"fail test channel|archived"}},
		"members unread": {func(s *site) {
			s.slack.FailCalls(s.ours.AppID, "conversations.members", 0, slacksim.CallFault{Status: 429, RetryAfter: "86400"})
		}, []string{"fail test channel members|try again in 24h"}},
		"not in report channel": {func(s *site) { s.Config.Slack.ReportChannel = s.slack.AddChannel("out") }, []string{"fail report channel|not in #out"}},
		"report to a bot":       {func(s *site) { s.Config.Slack.ReportChannel = s.navi }, []string{"fail report channel|is a bot"}},
		"report to nobody":      {func(s *site) { s.Config.Slack.ReportChannel = "U404" }, []string{"fail report channel|user_not_found"}},
		"report to a DM's id":   {func(s *site) { s.Config.Slack.ReportChannel = "D123" }, []string{"fail report channel|person's user id"}},

		"services not opened": {func(s *site) { s.database = nil }, []string{"fail trace database|opened"}},
		"all at once": {func(s *site) {
			s.slack.Leave(s.smokes, s.navi)
			s.database, s.Model = service{errors.New("refused:\n\ttwice")}, service{errors.New("no such model; set judge.model")}
		}, []string{"fail Navi in channel|not in #smokes", "fail trace database|refused: twice", "fail judge|no such model"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			c.arrange(s)
			r := s.preflight(t)
			faults := slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.Status == OK })
			if len(faults) != len(c.want) {
				t.Fatalf("got %q, want %q", faults, c.want)
			}
			var failed []string
			for i, got := range faults {
				head, words, _ := strings.Cut(c.want[i], "|")
				if string(got.Status)+" "+got.Name != head || !strings.Contains(got.String(), words) || got.Remedy == "" && !strings.Contains(got.Detail, "set ") {
					t.Errorf("got %s %s, want %s", got.Status, got, c.want[i])
				}
				if got.Status == Fail {
					failed = append(failed, got.String())
				}
			}
			if got, want := lines(r.Err()), failed; !slices.Equal(got, want) {
				t.Errorf("Err has %q, want %q", got, want)
			}
			if all := fmt.Sprint(r); strings.Contains(all, s.ours.BotToken) || strings.Contains(all, s.ours.UserToken) {
				t.Errorf("a token is in %s", all)
			}
		})
	}
}

func lines(err error) []string {
	if err == nil {
		return nil
	}
	return strings.Split(err.Error(), "\n")
}

func TestMissing(t *testing.T) {
	good := config.Secrets{BotToken: "xoxb-" + "fake", UserToken: "xoxe.xoxp-" + "fake", DatabaseURL: "host=127.0.0.1 user=fake"}
	odd := config.Secrets{BotToken: good.BotToken + "\r", UserToken: "fake", AppToken: good.BotToken, DatabaseURL: " "}
	rules, openAI := config.Judge{Provider: config.ProviderRules}, config.Judge{Provider: config.ProviderOpenAI}
	for name, c := range map[string]struct {
		judge   config.Judge
		secrets config.Secrets
		socket  bool
		want    []string
	}{
		"rules":       {rules, good, false, nil},
		"serve":       {rules, good, true, []string{"SLACK_APP_TOKEN: not set"}},
		"anthropic":   {config.Default().Judge, good, false, []string{"ANTHROPIC_API_KEY: not set"}},
		"openai":      {openAI, good, false, []string{"OPENAI_API_KEY: not set"}},
		"local model": {config.Judge{Provider: config.ProviderOpenAI, BaseURL: "http://127.0.0.1:1/v1"}, good, false, nil},
		"odd values": {rules, odd, true, []string{
			"SLACK_BOT_TOKEN: holds a space, a line break or a quote", "SLACK_USER_TOKEN: holds no Slack token of a kind that we use",
			"SLACK_APP_TOKEN: holds a bot token (xoxb-)", "NAVI_DATABASE_URL: not set"}},
	} {
		var got []string
		for _, line := range lines(Missing(config.Config{Judge: c.judge}, c.secrets, Database{Secrets: c.secrets}, c.socket)) {
			fault, remedy, _ := strings.Cut(line, "; set it to ")
			if got = append(got, fault); remedy == "" || strings.Contains(line, "fake") {
				t.Errorf("%s: %q has no remedy, or quotes the value", name, line)
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
