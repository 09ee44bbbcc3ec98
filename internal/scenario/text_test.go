package scenario

import (
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	const kept = "<@U2> <@W3|ann> <#C4|> <https://a.test/?b=1&c=2|d> <mailto:a@b.test>"
	for message, want := range map[string]string{
		"a < b & c > d\n":      "a &lt; b &amp; c &gt; d",
		"two\nlines &amp;":     "two\nlines &amp;amp;",
		"<!here> <@ann>":       "&lt;!here&gt; &lt;@ann&gt;",
		"<https://a|<!here>>":  "&lt;https://a|&lt;!here&gt;&gt;",
		"<<@U2>> <!subteam^S>": "&lt;<@U2>&gt; &lt;!subteam^S&gt;",
		kept:                   kept,
	} {
		if got := (Scenario{Message: message}).Text("U1"); got != "<@U1> "+want {
			t.Errorf("Text(%q) = %q, want %q", message, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"", "a&b\n", "<!channel>", "<@U1|<!here>>", "<https://a?b&amp;c|d>", "&lt;\xff"} {
		f.Add(seed)
	}
	unescape := strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
	f.Fuzz(func(t *testing.T, message string) {
		body, mentioned := strings.CutPrefix(Scenario{Message: message}.Text("U1"), "<@U1> ")
		if !mentioned || strings.Contains(body, "<!") || strings.Count(body, "<") != strings.Count(body, ">") {
			t.Fatalf("%q became %q", message, body)
		}
		got, want := unescape.Replace(body), strings.TrimRight(message, "\n")
		if strings.Contains(body, "<") { // An entity inside a kept link is Slack's own, so & cannot round-trip.
			entities := strings.NewReplacer("amp;", "", "lt;", "", "gt;", "")
			if entities.Replace(want) != want {
				return
			}
		}
		if got != want {
			t.Fatalf("%q reads back as %q", message, got)
		}
	})
}
