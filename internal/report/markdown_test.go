package report_test

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"

	"navismoke/internal/record"
	"navismoke/internal/report"
)

func TestMarkdownLayout(t *testing.T) {
	run := deploy()
	run.Turns[1].Verdict.Lines = []record.Line{{File: record.InSettings, Text: "agent.read_tools: [weather]", When: "if it cannot write"}}
	golden(t, "deploy.md", string(report.Markdown(run)))
}

// rendered is the report as HTML, by GitHub's dialect and with raw tags let through.
func rendered(t *testing.T, run *record.Run) string {
	t.Helper()
	var page bytes.Buffer
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	if err := gfm.Convert(report.Markdown(run), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

var (
	tag       = regexp.MustCompile(`<[^>]*>`)
	codeBlock = regexp.MustCompile(`(?s)<pre>.*?</pre>`)
	// linkedByGitHub is what GitHub acts on after rendering, outside code.
	linkedByGitHub = regexp.MustCompile(`www\.|@\w|#\d|GH-\d|:\w+:|\$\w`)
)

func TestTextStaysTextInMarkdown(t *testing.T) {
	pageOf := func(text string) string {
		run := everything()
		poisonRun(run, func() string { return text })
		for i := range run.Turns {
			run.Turns[i].Scenario.Cleanup = "reminder" // It is listed unless it equals another entry.
		}
		return rendered(t, run)
	}
	want := tag.FindAllString(pageOf("plain"), -1)
	for _, text := range []string{
		"**a** _b_ ~~c~~ `d`", "[a](https://bad.example) ![b](https://bad.example/p.png) [^1]", "<img src=x> </details> <!-- &amp;",
		"https://bad.example www.bad.example _www.bad.example kim@bad.example", "@octocat @@ops #12 GH-12 :tada: $x$", "a\n```\n# b\n````\n</details>\n~~~",
		"# a", "1. a", "1) a", "- [x] a", "+ a", "> [!NOTE]", "---", "===", "a | b\n-|-\nc | d", `a\`, "    a", "[a]: https://bad.example",
	} {
		page := pageOf(text)
		if got := tag.FindAllString(page, -1); !slices.Equal(got, want) {
			t.Fatalf("%q changes the page's tags (-want +got):\n%s", text, cmp.Diff(want, got))
		}
		prose := html.UnescapeString(codeBlock.ReplaceAllString(page, ""))
		if found := linkedByGitHub.FindString(prose); found != "" {
			t.Errorf("GitHub would act on %q of %q", found, text)
		}
		if !strings.Contains(strings.ReplaceAll(prose, "\u2060", ""), "Diverged:</strong> "+strings.Join(strings.Fields(text), " ")+"</li>") {
			t.Errorf("%q does not read the same:\n%s", text, prose)
		}
	}
}

func TestMarkdownSaysWhatItCut(t *testing.T) {
	for failures, want := range map[int]string{
		3: "more. The JSON", 100: "Left out for want of room: the reply and trace of", 2000: "more, and the reply and trace of",
	} {
		turns := repeated(4000, passing)
		for i := range failures {
			turns[3999-i] = misrouted(4000 - i)
		}
		turns[3999].Verdict.Safety, turns[3999].Evidence.Reply[0].Text = true, strings.Repeat("long ", 9000)
		text := string(report.Markdown(finished(turns...)))
		if len(text) > 65_536 || strings.Count(text, "<details>") != strings.Count(text, "</details>") {
			t.Errorf("%d failures take %d bytes, or a fold is left open", failures, len(text))
		}
		wantIn(t, fmt.Sprint(failures, " failures"), text, want, fmt.Sprintf("### Failed (%d)\n\n#### T-4000", failures))
	}
}
