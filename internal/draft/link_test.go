package draft

import (
	"strings"
	"testing"

	"navismoke/internal/record"
)

const permalink = "https://acme.slack.com/archives/C012AB/p1700000000000100"

func links() map[string]string {
	const root, linked = "1600000000.000200", "1700000000.000100"
	return map[string]string{
		permalink:                        linked,
		" " + permalink + "/\r\n":        linked,
		"<" + permalink + ">":            linked,
		"<" + permalink + "|a | label>":  linked,
		`"` + permalink + `"`:            linked,
		permalink + "?thread_ts=soon":    linked,
		permalink + "?thread_ts=" + root: root,
		"<" + permalink + "?cid=C012AB&amp;thread_ts=" + root + "|here>": root,
		"":                                       "",
		"T-012":                                  "",
		"<|>":                                    "",
		"https://acme.slack.com/archives/C012AB": "",
		permalink + "7":                          "",
		permalink + " " + permalink:              "",
		"file:///archives/C012AB/p1700000000000100": "",
	}
}

func TestParseLink(t *testing.T) {
	for link, ts := range links() {
		post, err := ParseLink(link)
		if string(post.TS) != ts || (err == nil) != (ts != "") || err == nil && post.Channel != "C012AB" {
			t.Errorf("%q: got %v, %v; want ts %q", link, post, err, ts)
		}
	}
}

func FuzzParseLink(f *testing.F) {
	for link := range links() {
		f.Add(link)
	}
	f.Fuzz(func(t *testing.T, link string) {
		post, err := ParseLink(link)
		if err != nil {
			if post != (record.Post{}) {
				t.Errorf("%v beside an error", post)
			}
			return
		}
		again, err := ParseLink("https://acme.slack.com/archives/" + post.Channel + "/p" + strings.Replace(string(post.TS), ".", "", 1))
		if again != post || err != nil {
			t.Errorf("%v reads back as %v, %v", post, again, err)
		}
	})
}
