package secret

import (
	"fmt"
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	body := strings.Repeat("a1B2", 9)
	masker := New(append(URLPassword("postgres://ro:open%20sesame@db/navi"), Value{APIKey, "our-own-token"}, Value{APIKey, "navi"})...)
	for text, want := range map[string]string{
		"use xox" + "b-12-34-" + body + ", then": "use [secret: slack token], then",
		"_xapp" + "-1-A1-" + body + "_":          "_[secret: slack token]_",
		`{"key":"x\nsk-` + body + `"}`:           `{"key":"x\n[secret: api key]"}`,
		"sk-" + "ant-api03-" + body:              "[secret: api key]",
		"gh" + "p_" + body:                       "[secret: api key]",
		"AKIA" + strings.Repeat("Z", 16):         "[secret: api key]",
		"Authorization: Bearer " + body:          "Authorization: Bearer [secret: credential]",
		"redis://:p@ss@cache:6379/0":             "redis://:[secret: password]@cache:6379/0",
		"https://me:pw@example.com/a":            "https://me:[secret: password]@example.com/a",
		"jdbc:x://h/d?user=a&password=pw&ssl=1":  "jdbc:x://h/d?user=a&password=[secret: credential]&ssl=1",
		"open sesame or open%20sesame":           "[secret: password] or [secret: password]",
		"?pwd=x":                                 "?pwd=[secret: credential]",
		"://:x@":                                 "://:[secret: password]@",
		"with our-own-token.":                    "with [secret: api key].",
		"-----BEGIN RSA PRIVATE" + " KEY-----\n" + body + "\n-----END RSA PRIVATE KEY-----!": "[secret: private key]!",
	} {
		if got := masker.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{
		"navi made task-" + body, "https://example.com:8443/@someone", "sk-learn-is-a-library-for-python", "xoxo, see a@b.c at 10:30",
	} {
		if got := masker.Mask(text); got != text {
			t.Errorf("Mask(%q) = %q, want it unchanged", text, got)
		}
	}
}

func TestWriter(t *testing.T) {
	var out strings.Builder
	fmt.Fprint(New(URLPassword("host=db password='open sesame'")...).Writer(&out), "tried open sesame")
	if out.String() != "tried [secret: password]" {
		t.Errorf("wrote %q", out.String())
	}
}

func FuzzMask(f *testing.F) {
	f.Add("token: ", "\n")
	f.Add("https://a:", "@host")
	f.Add("sk-", "[secret: ")
	masker := New(Value{APIKey, "our-own-token"})
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, secret := range []string{"our-own-token", "xox" + "p-1234-5678-abcd"} {
			if got := masker.Mask(before + secret + after); strings.Contains(got, secret) {
				t.Errorf("%q survives in %q", secret, got)
			}
		}
	})
}

func TestMaskLeavesNoPartOfACredential(t *testing.T) {
	const begin, end, body = "-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE KEY-----", "hunter2hunter2hunter2hunter2"
	const encrypted = begin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n" + body + "\n"
	masker := New()
	for _, text := range []string{
		encrypted + end, encrypted, "> " + begin + "\n> " + body + "\n> " + end, begin + "\n&gt; " + body,
		begin + "\n10:30 - " + body + "\n10:30 - " + end,
		"https://me:a/hunter2@host/x", "https://me:p@ss/hunter2@host", "postgres://me:12/hunter2@db/x", `{"u":"https:\/\/me:hunter2@host\/x"}`,
		"host=db password=hunter2 user=a", "host=db password = 'a hunter2'", "Server=a;Password=hunter2;", "PGPASSWORD=hunter2 psql",
		`{"password": "hunter2"}`, `{\"db_password\":\"hunter2\"}`,
		"bearer " + body, "authorization: BEARER hunter2x", "Basic aHVudGVyMjpodW50ZXIy",
	} {
		got := masker.Mask(text)
		if strings.Contains(got, "hunter2") || strings.Contains(got, "aHVu") || masker.Mask(got) != got {
			t.Errorf("Mask(%q) = %q, then %q", text, got, masker.Mask(got))
		}
	}
	for _, text := range []string{
		"a basic understanding of Basic Authentication", "the bearer of news", "reset your password: see the wiki",
		`https:\/\/example.com:8443\/@someone`, "https://[::1]:80/@a", "PWD=/home/kim",
	} {
		if got := masker.Mask(text); got != text {
			t.Errorf("Mask(%q) = %q, want it unchanged", text, got)
		}
	}
}
