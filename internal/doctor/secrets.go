package doctor

import (
	"slices"
	"strings"
	"unicode"

	"navismoke/internal/config"
)

const (
	botToken  = "SLACK_BOT_TOKEN"
	userToken = "SLACK_USER_TOKEN"
	appToken  = "SLACK_APP_TOKEN"

	userPrefix = "xoxp-"

	botSource  = "the Bot User OAuth Token (xoxb-) on the app's OAuth & Permissions page"
	userSource = "the User OAuth Token (xoxp-) on the app's OAuth & Permissions page, once the test user has installed the app"
	appSource  = "an App-Level Token (xapp-) with the scope connections:write, from the app's Basic Information page"
)

// Missing names, one a line, each needed variable that is unset or holds the
// wrong kind of token. It uses no network. Socket asks for the app token too.
func Missing(cfg config.Config, secrets config.Secrets, traces Traces, socket bool) error {
	r := Report{Checks: slices.Concat(
		botVariable(secrets).faults(), userVariable(secrets).faults(), appVariable(secrets, socket).faults(),
		traces.Missing(), modelVariable(cfg, secrets).faults(),
	)}
	return r.Err()
}

// MissingBotToken is Missing for a command that only reads Slack.
func MissingBotToken(secrets config.Secrets) error {
	return Report{Checks: botVariable(secrets).faults()}.Err()
}

// variable is a secret in the environment. The zero variable is not needed.
type variable struct {
	name, value string
	// prefix is how a Slack token of the right kind starts.
	prefix string
	source string
}

func botVariable(s config.Secrets) variable {
	return variable{botToken, s.BotToken, "xoxb-", botSource}
}

func userVariable(s config.Secrets) variable {
	return variable{userToken, s.UserToken, userPrefix, userSource}
}

func appVariable(s config.Secrets, socket bool) variable {
	if !socket {
		return variable{}
	}
	return variable{appToken, s.AppToken, "xapp-", appSource}
}

func modelVariable(cfg config.Config, s config.Secrets) variable {
	name, key, needed := cfg.Judge.Key(s)
	if !needed {
		return variable{}
	}
	issuer := map[string]string{config.ProviderAnthropic: "the Anthropic Console", config.ProviderOpenAI: "the OpenAI platform"}[cfg.Judge.Provider]
	return variable{name, key, "", "an API key from " + issuer + ", or set judge.provider to rules, which leaves expect unjudged"}
}

// faults returns the variable's fault, if it has one. No fault quotes the value.
func (v variable) faults() []Check {
	var detail string
	token := strings.TrimPrefix(v.value, "xoxe.") // the mark of a token that rotates
	switch {
	case v.name == "":
		return nil
	case strings.TrimSpace(v.value) == "":
		detail = "not set"
	case v.prefix == "":
		return nil
	case strings.ContainsFunc(token, unicode.IsSpace) || strings.ContainsAny(token, `"'`):
		detail = "holds a space, a line break or a quote"
	case !strings.HasPrefix(token, v.prefix):
		detail = "holds " + kind(token)
	default:
		return nil
	}
	return []Check{fail(v.name, detail, "set it to "+v.source)}
}

func kind(token string) string {
	switch prefix, _, _ := strings.Cut(token, "-"); prefix {
	case "xoxb":
		return "a bot token (xoxb-)"
	case "xoxp":
		return "a user token (xoxp-)"
	case "xapp":
		return "an app-level token (xapp-)"
	}
	return "no Slack token of a kind that we use"
}
