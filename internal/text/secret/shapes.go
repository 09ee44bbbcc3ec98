package secret

import (
	"encoding/base64"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// shape is a form of credential that a fixed text opens.
type shape struct {
	name, kind string
	// prefixes has the openings, of two bytes or more, with | between them.
	prefixes string
	// body is the pattern of what follows a prefix. If it has a group, that alone is masked.
	// It must not fail after reading far, since it is tried at every prefix.
	body string
	// midWord lets a letter or a digit come before the prefix.
	midWord bool
	// confirm, if set, tells a credential's body from an ordinary word.
	confirm func(body string) bool
}

const (
	pemLabel = `[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----`
	// pemWhole takes all that lies before the END line, however its lines are quoted.
	pemWhole = `(?:-{0,4}[^-])*-----END ` + pemLabel
	// pemCut takes the headers and the body of a key whose end was cut off.
	pemCut = `(?:(?:Proc-Type|DEK-Info): *[\w,-]*|(?:Version|Comment): [^\n\\"]*|&gt;|[A-Za-z0-9+/=\s>]|\\+[nr/])*`

	// slash is also how JSON and a query string write one.
	slash = `(?:\\*/|%2[Ff])`
	// dotted is the body of a token in parts, without the full stop of a sentence.
	dotted = `[\w-]{20,}(?:\.[\w-]+)*`
)

var shapes = []shape{
	{
		name: "private key", kind: privateKey, prefixes: "-----BEGIN ",
		body: pemLabel + `(?:` + pemWhole + `|` + pemCut + `)`, midWord: true,
	},
	{name: "Slack", kind: SlackToken, prefixes: "xoxe.xox|xox", body: `[a-z]-[A-Za-z0-9-]{8,}`, midWord: true},
	{name: "Slack app", kind: SlackToken, prefixes: "xapp-|xwfp-", body: `[A-Za-z0-9-]{8,}`, midWord: true},
	{
		name: "Slack webhook", kind: SlackToken, prefixes: "hooks.slack.com",
		body: slash + `[a-z]+` + slash + `((?:[\w-]|` + slash + `){20,})`,
	},
	{
		name: "Discord webhook", kind: APIKey, prefixes: "discord.com|discordapp.com",
		body: slash + `api` + slash + `webhooks` + slash + `\d+` + slash + `([\w-]{30,})`,
	},
	{name: "Telegram", kind: APIKey, prefixes: ":AA", body: `[\w-]{33}\b`, midWord: true, confirm: isRandom},

	{name: "Anthropic, OpenAI, Langfuse", kind: APIKey, prefixes: "sk-ant-|sk-proj-|sk-svcacct-|sk-admin-|sk-lf-", body: `[\w-]{8,}`},
	{name: "OpenAI and its likes", kind: APIKey, prefixes: "sk-|xai-|gsk_|pplx-", body: `[\w-]{20,}`, confirm: longRun.MatchString},
	{name: "LangSmith", kind: APIKey, prefixes: "lsv2_pt_|lsv2_sk_", body: `\w{30,}`},
	{name: "Hugging Face", kind: APIKey, prefixes: "hf_|hf_oauth_|api_org_", body: `[A-Za-z0-9]{30,}`},

	{name: "GitHub", kind: APIKey, prefixes: "ghp_|gho_|ghu_|ghs_|ghr_", body: `[A-Za-z0-9]{20,}`},
	{name: "GitHub, fine-grained", kind: APIKey, prefixes: "github_pat_", body: `\w{20,}`},
	{
		name: "GitLab", kind: APIKey, body: dotted,
		prefixes: "glpat-|gldt-|glrt-|glrtr-|glcbt-|glptt-|glft-|glimt-|glagent-|gloas-|glsoat-|glffct-|glwt-|GR1348941",
	},
	{name: "Atlassian", kind: APIKey, prefixes: "ATATT|ATCTT|ATBB|ATOA|BBDC-", body: `[\w=+/-]{20,}`},
	{name: "npm", kind: APIKey, prefixes: "npm_", body: `[A-Za-z0-9]{30,}`},
	{name: "PyPI", kind: APIKey, prefixes: "pypi-Ag", body: `[\w-]{30,}`},
	{name: "Docker Hub", kind: APIKey, prefixes: "dckr_pat_|dckr_oat_", body: `[\w-]{20,}`},

	{name: "AWS", kind: APIKey, prefixes: "AKIA|ASIA", body: `[A-Z0-9]{16}`},
	{name: "Google key", kind: APIKey, prefixes: "AIza", body: `[\w-]{30,}`},
	{name: "Google OAuth", kind: APIKey, prefixes: "GOCSPX-|ya29.|ya29.c.|AQ.Ab", body: dotted},
	{name: "Google refresh", kind: APIKey, prefixes: `1/|1\`, body: `(?:\\*/){1,2}0[\w-]{40,}`, confirm: isRandom},
	{name: "DigitalOcean", kind: APIKey, prefixes: "dop_v1_|doo_v1_|dor_v1_", body: `[a-f0-9]{64}`},
	{name: "Vault", kind: APIKey, prefixes: "hvs.|hvb.|hvr.", body: `[\w-]{20,}`},
	{name: "Vault before 1.10", kind: suspected, prefixes: "s.|r.", body: `[A-Za-z0-9]{24}\b`, confirm: isRandom},
	{name: "Vault batch before 1.10", kind: APIKey, prefixes: "b.AAAAA", body: `[\w-]{20,}`},

	{name: "Stripe", kind: APIKey, prefixes: "sk_live_|sk_test_|sk_prod_|sk_org_|rk_live_|rk_test_|rk_prod_", body: `[A-Za-z0-9]{16,}`},
	{name: "Stripe webhook", kind: APIKey, prefixes: "whsec_", body: `[A-Za-z0-9+/=]{20,}`},
	{name: "Shopify", kind: APIKey, prefixes: "shpat_|shpca_|shppa_|shpss_", body: `[a-fA-F0-9]{32}`},
	{name: "SendGrid", kind: APIKey, prefixes: "SG.", body: `[\w-]{16,32}\.[\w-]{16,}`},
	{name: "Twilio key", kind: APIKey, prefixes: "SK", body: `[a-fA-F0-9]{32}\b`},
	{name: "Twilio login", kind: APIKey, prefixes: "AC|SK", body: `[a-fA-F0-9]{32}:([A-Za-z0-9]{32})`},
	{name: "Datadog", kind: APIKey, prefixes: "ddapp_|ddpat_|ddsat_", body: `\w{20,}`},
	{name: "Grafana, Sentry", kind: APIKey, prefixes: "glsa_|glc_|sntrys_|sntryu_", body: `[\w+/=]{30,}`, confirm: longRun.MatchString},
	{name: "Linear, Notion", kind: APIKey, prefixes: "lin_api_|lin_oauth_|ntn_|secret_", body: `[A-Za-z0-9]{40,}`},

	{
		name: "JWT", kind: APIKey, prefixes: "eyJ",
		body: `[\w-]{8,}(?:\.[\w-]{8,})*`, confirm: func(body string) bool { return strings.Count(body, ".") >= 2 },
	},
	{name: "Bearer", kind: suspected, prefixes: "Bearer|bearer|BEARER", body: `(?:[ \t]+|%20)([\w.~+/=-]{24,})`},
	{name: "Basic", kind: suspected, prefixes: "Basic |basic |BASIC ", body: ` *([A-Za-z0-9+/]{4,}=*)`, confirm: isLogin},
	{name: "curl login", kind: suspected, prefixes: "-u |--user ", body: `\\*["']?[^\s:"'$]+:([^\s"'$\\\[<{][^\s"'\\]{7,})`},
}

// opener is one prefix of a shape.
type opener struct {
	*shape
	prefix  string
	pattern *regexp.Regexp
}

// openers lists them by their first byte, so that one pass over a text finds every shape.
var openers = sync.OnceValue(func() *[256][]*opener {
	var byByte [256][]*opener
	for i, s := range shapes {
		pattern := regexp.MustCompile(`^(?:` + s.body + `)`)
		for prefix := range strings.SplitSeq(s.prefixes, "|") {
			byByte[prefix[0]] = append(byByte[prefix[0]], &opener{&shapes[i], prefix, pattern})
		}
	}
	return &byByte
})

func findShapes(text string) []span {
	spans, byByte := findURLPasswords(text), openers()
	readTo := map[*opener]int{} // No opener reads the same text twice.
	for at := range len(text) - 1 {
		for _, o := range byByte[text[at]] {
			if o.prefix[1] != text[at+1] || !strings.HasPrefix(text[at:], o.prefix) || at < readTo[o] {
				continue
			}
			found, ok := o.match(text, at)
			if readTo[o] = found.end; ok {
				spans = append(spans, found)
			}
		}
	}
	return spans
}

// match returns what the pattern takes after a prefix, and whether that is a credential.
func (o *opener) match(text string, at int) (found span, ok bool) {
	if !o.midWord && !startsWord(text, at) {
		return found, false
	}
	body := at + len(o.prefix)
	switch m := o.pattern.FindStringSubmatchIndex(text[body:]); len(m) {
	case 0:
		return found, false
	case 2:
		found = between(at, body+m[1], o.kind)
	default:
		found = between(body+m[2], body+m[3], o.kind)
	}
	return found, o.confirm == nil || o.confirm(text[max(found.start, body):found.end])
}

// escapeAtEnd matches an escape of JSON, a URL or a terminal, whose last letter belongs to no word.
var escapeAtEnd = regexp.MustCompile(`(?:\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-9a-fA-F]{2}|\[[0-9;]*m)$`)

func startsWord(text string, at int) bool {
	return at == 0 || !alphanumeric(text[at-1]) || escapeAtEnd.MatchString(text[max(0, at-8):at])
}

func alphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// longRun matches more letters and digits in a row than a word has.
var longRun = regexp.MustCompile(`[A-Za-z0-9]{20}`)

// isRandom reports whether text mixes both letter cases with digits, as a name in code seldom does.
func isRandom(text string) bool {
	has := func(class func(rune) bool) bool { return strings.ContainsFunc(text, class) }
	return has(unicode.IsDigit) && has(unicode.IsUpper) && has(unicode.IsLower)
}

// isLogin reports whether text is "user:password" in base64, and not a word such as the one in "basic setup".
func isLogin(text string) bool {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	login := string(decoded)
	return err == nil && utf8.ValidString(login) && strings.Contains(login, ":") && !strings.ContainsFunc(login, unicode.IsControl)
}

const (
	// urlUser ends where an address's password begins. JSON may write a slash as \/.
	urlUser = `:\\*/\\*/[^\s/:@\["]*:`
	// notPort starts a password that cannot be a port number followed by a path.
	notPort = `(?:/|\d*[^\s\d/\\\[?#"'<>|,)])`
	// serviceScheme starts an address whose path holds no @, so that even "123/abc" is a password.
	serviceScheme = `\b(?:postgres|mysql|mariadb|mssql|mongodb|redis|amqp)[\w+]*`
)

var urlPassword = regexp.MustCompile(serviceScheme + urlUser + `([^\s\["<>][^\s"<>]*)@` +
	`|` + urlUser + `(` + notPort + `[^\s"<>]*|[^\s/\["](?:[^\s/"]*[^\s/\\"])?)@`)

func findURLPasswords(text string) (spans []span) {
	const breaks = " \t\r\n\"<>"
	for at, end := index(text, "@", 0), 0; at >= 0; at = index(text, "@", end) {
		start := strings.LastIndexAny(text[:at], breaks) + 1
		if end = at + strings.IndexAny(text[at:], breaks); end < at {
			end = len(text)
		}
		for _, m := range urlPassword.FindAllStringSubmatchIndex(text[start:end], -1) {
			spans = append(spans, between(start+max(m[2], m[4]), start+max(m[3], m[5]), Password)) // the other group is at -1
		}
	}
	return spans
}
