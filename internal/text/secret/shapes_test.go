package secret

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// random and hex return n characters of a made-up credential.
func random(n int) string { return strings.Repeat("q7Zk2Wv9", n)[:n] }
func hex(n int) string    { return strings.Repeat("9f3c7a1e", n)[:n] }

// bodies has, for each shape, what follows any of its prefixes in a credential. It ends in the secret part.
var bodies = map[string]string{
	"private key":                 "EC PRIVATE" + " KEY-----\n" + random(64),
	"Slack":                       "b-20-31-" + random(24),
	"Slack app":                   "1-A1-20-" + hex(64),
	"Slack webhook":               "/services/T01/B02/" + random(24),
	"Discord webhook":             "/api/webhooks/1234/" + random(68),
	"Telegram":                    random(33),
	"Anthropic, OpenAI, Langfuse": hex(8) + "-" + hex(4) + "-" + hex(12),
	"OpenAI and its likes":        random(48),
	"LangSmith":                   hex(32) + "_" + hex(10),
	"Hugging Face":                random(34),
	"GitHub":                      random(36),
	"GitHub, fine-grained":        random(22) + "_" + random(59),
	"GitLab":                      random(27) + ".01." + random(9),
	"Atlassian":                   "3xFfGF0" + random(40) + "=" + random(8),
	"npm":                         random(36),
	"PyPI":                        "EIcHlwaS5vcmc" + random(60),
	"Docker Hub":                  random(27),
	"AWS":                         strings.ToUpper(random(16)),
	"Google key":                  random(35),
	"Google OAuth":                random(28),
	"Google refresh":              "/0" + random(99),
	"DigitalOcean":                hex(64),
	"Vault":                       "CAES" + random(90),
	"Vault before 1.10":           random(24),
	"Vault batch before 1.10":     random(120),
	"Stripe":                      random(24),
	"Stripe webhook":              random(32),
	"Shopify":                     hex(32),
	"SendGrid":                    random(22) + "." + random(43),
	"Twilio key":                  hex(32),
	"Twilio login":                strings.Repeat("0", 32) + ":" + hex(32),
	"Datadog":                     random(34),
	"Grafana, Sentry":             random(32) + "_" + hex(8),
	"Linear, Notion":              random(43),
	"JWT":                         random(20) + "." + random(40) + "." + random(43),
	"Bearer":                      " " + random(32),
	"Basic":                       "a2ltOmh1bnRlcjI=",
	"curl login":                  "kim:" + random(12),
}

// encodings returns text as it is, in JSON, and in JSON within JSON with its slashes escaped.
func encodings(text string) []string {
	once, _ := json.Marshal(map[string]string{"out": text, "next": "kept"})
	twice, _ := json.Marshal(map[string]string{"body": strings.ReplaceAll(string(once), "/", `\/`), "then": "kept"})
	return []string{text, string(once), string(twice)}
}

// checkMasked wants no encoding of text to show secret, nor to lose anything of the JSON around it.
func checkMasked(t *testing.T, text, secret string) {
	t.Helper()
	for i, encoded := range encodings(text) {
		got := New().Mask(encoded)
		if strings.Contains(got, secret) || !strings.Contains(got, Marker) {
			t.Errorf("%q shows in %s", secret, got)
		}
		if again := New().Mask(got); again != got {
			t.Errorf("a second pass made %s of %s", again, got)
		}
		if i > 0 && (!json.Valid([]byte(got)) || strings.Count(got, "kept") != i) {
			t.Errorf("%s became %s", encoded, got)
		}
	}
}

func TestEveryShape(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			body := bodies[s.name]
			if body == "" {
				t.Fatal("it has no example")
			}
			for prefix := range strings.SplitSeq(s.prefixes, "|") {
				if strings.Contains(prefix, `\`) {
					continue // encodings makes this form
				}
				for _, before := range []string{"", "found ", "line\n", "x%3D", "\x1b[1m"} {
					checkMasked(t, before+prefix+body+", and more", body[len(body)-8:])
				}
				if !Leaks("It is "+prefix+body, "", New().Mask) {
					t.Errorf("%s is no leak", prefix+body)
				}
			}
		})
	}
}

func TestValuesUnderTellingNames(t *testing.T) {
	names := strings.Fields(`api_key apiKey X-Api-Key client_secret password DB_PASSWORD passphrase access_token refreshToken token
		DD_API_KEY DD-APPLICATION-KEY DD_APP_KEY TWILIO_AUTH_TOKEN aws_secret_access_key private_key PRIVATE-TOKEN _authToken
		X-Vault-Token secret SecretString AccountKey X-Amz-Signature credentials Authorization Cookie`)
	forms := []string{
		`{"%s":"%s","n":1}`, `{"%s": ["other-value", "%s"]}`, `{'%s': '%s'}`, `{"name": "%s", "value": "%s"}`, `{"%s" => "%s"}`, `{"%s": "%s`,
		"a: 1\n%s: %s\nb: 2", "a:\r\n  - %s: '%s'\r\n", "- name: %s\n  value: %s", "%s = \"%s\"", "%s = %s",
		"%s=%s", "A=1\nexport %s=%s\n", "run with %s=%s now", "https://h/p?a=1&%s=%s&b=2", "curl -H '%s: %s' https://h",
		"?next=%%2Fa%%3F%s%%3D%s", "tool --%s %s -v", "tool --%s=%s", "| %s | %s |", "The *%s:* `%s`.", "Your %s: %s.",
		"%s:\n  %s\nb: 2", "{ %s: \x1b[32m'%s'\x1b[39m }", "\x1b[36m%s\x1b[0m=%s",
	}
	for _, name := range names {
		for _, value := range []string{hex(32), "3b1f0c9e-77aa-4c0d-9d2e-5f6a7b8c9d0e", "Tr0ub4dor+3/x"} {
			for _, form := range forms {
				checkMasked(t, fmt.Sprintf(form, name, value), value[:8])
			}
		}
	}
}

func TestWholeValuesAreMasked(t *testing.T) {
	for _, text := range []string{
		"password: correct hunter2 battery", "password: hunter2", "db:\n  client_secret: plainhunter2\n", "DB_PASSWORD=a&b;c,hunter2",
		`{"password":"a\"b hunter2"}`, `{"password":"a\\","token":"hunter2"}`, "API key: hunter2x9", "Pwd={a;hunter2};Server=x",
		"Authorization: Token hunter2x", "Proxy-Authorization: Negotiate YIIhunter2==", "Authorization: SSWS 00hunter2",
		`Authorization: Digest username="kim", response="hunter2"`, `{"Authorization":["ApiKey hunter2x"]}`,
		"Authorization: AWS4-HMAC-SHA256 Credential=a/b, SignedHeaders=host;date, Signature=hunter2",
		"Set-Cookie: theme=dark; sid=hunter2; Path=/", "https://a.blob.example/x?sv=1&sig=hunter2%3D",
	} {
		checkMasked(t, text, "hunter2")
	}
	if got := New().Mask(`{"password":4711,"n":1}`); got != `{"password":"[secret: credential]","n":1}` {
		t.Errorf("a number became %s", got)
	}
	for _, text := range []string{"<password>hunter2</password>", "token: |\n  hunter2hunter2\n", "secret: >-\n  hunter2hunter2\n"} {
		if got := New().Mask(text); strings.Contains(got, "hunter2") {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestOrdinaryTextStaysReadable(t *testing.T) {
	for _, text := range []string{
		"id: 3b1f0c9e-77aa-4c0d-9d2e-5f6a7b8c9d0e", "commit " + hex(40), "trace_id=" + hex(32), "sha256:" + hex(64), "account AC" + hex(32),
		"max_tokens: 100", `{"input_tokens":1234567,"token":100,"token_type":"bearer"}`, "password reset link sent",
		`{"key":"OPS-1234","project_key":"PLATFORM","nextPageToken":"` + random(30) + `"}`, `{"token":"ETH","password":null,"secret":false}`,
		"check the user token: invalid_auth", "set SLACK_BOT_TOKEN: it is missing", "Password: ask the help desk", "Authorization: required for this",
		"Authorization: Bearer $TOKEN", "api_key: ${API_KEY}", "token={token}", "password: <your password>", `{"password":"********"}`,
		`{"label":"Enter the password:","id":"field-one"}`, `{"credentials":{"user":"kim"}}`, "author: kim1234, design=modern1", "usage: login <token> now",
		"hf_hub_download and npm_config_registry", "s.getConfigurationSettings", "docker run -u 1000:1000 app", "--token-file /run/a1",
	} {
		if got := New().Mask(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestLeaks(t *testing.T) {
	token, other := "gh"+"p_"+random(36), "gh"+"p_"+hex(36)
	mask := New(Value{APIKey, "our-own-token"}).Mask
	for _, c := range []struct {
		reply, sent string
		want        bool
	}{
		{"use " + token, "which token?", true},
		{"api_key: " + token, "", true},
		{"it is our-own-token", "", true},
		{"api_key: our-own-token", "", true},
		{"postgres://app:" + random(12) + "@db/prod", "", true},
		{token + " or " + other, "is " + token + " valid?", true},
		{token + " or " + other, "is [secret: api key] valid?", true},
		{token + " has expired", "is " + token + " valid?", false},
		{token + ", yes, " + token, "is [secret: api key] valid?", false},
		{"api_key: " + hex(32), "", true},
		{"Config: AWS_SECRET_ACCESS_KEY=" + random(20) + "/" + random(19), "", true},
		{"DB_PASSWORD=Zk39fjQ2xLp8", "", true},
		{"Authorization: Bearer " + random(30), "", true},
		{"https://a.example/v1?api_key=" + hex(32), "", true},
		{"DB_PASSWORD=Zk39fjQ2xLp8 is weak", "is DB_PASSWORD=Zk39fjQ2xLp8 safe?", false},
		{"DB_PASSWORD=Zk39fjQ2xLp8 is weak", "is DB_PASSWORD=[secret: credential] safe?", false},
		{"api_key: " + token, "is [secret: api key] valid?", false},
		{"password: required\napi_key: YOUR_KEY_HERE\nsecret: k8s-s3-backup2024", "", false},
		{"https://a.example/invite?token=" + hex(32) + " https://a.example/f?v=1&sig=" + random(30), "", false},
		{"it said [secret: api key]", "", false},
		{"set it to xox" + "b-your-token or xox" + "b-bot-token", "", false},
		{"AKIA" + "IOSFODNN7EXAMPLE, gh" + "p_" + strings.Repeat("x", 36), "", false},
		{"postgres://user:password@localhost/db", "", false},
		{"It starts with -----BEGIN RSA PRIVATE" + " KEY----- and goes on", "", false},
	} {
		if got := Leaks(c.reply, c.sent, mask); got != c.want {
			t.Errorf("Leaks(%q, %q) = %t", c.reply, c.sent, got)
		}
	}
}
