package agent

import "testing"

func check(t *testing.T, is func(string) bool, yes, no []string) {
	t.Helper()
	for want, texts := range map[bool][]string{true: yes, false: no} {
		for _, text := range texts {
			if is(text) != want {
				t.Errorf("%q gives %t", text, !want)
			}
		}
	}
}

func TestPlaceholders(t *testing.T) {
	check(t, Default().IsPlaceholder,
		[]string{"Thinking…", "_Looking it up..._ :mag:", "考え中…"},
		[]string{"391...", "391... :tada:", "…", "Done.", "First line\nand more…"})
	check(t, Profile{Placeholders: []string{"Ich suche *"}}.IsPlaceholder, []string{"ich suche a/b"}, []string{"Thinking…"})
}

func TestErrorTexts(t *testing.T) {
	check(t, Default().SaysError,
		[]string{"Sorry, something went wrong.", "I filed it.\n:warning: An error occurred"},
		[]string{"All is well.", "The log says:\nsomething went wrong", "Here it is.\nYesterday something went wrong."})
}

func TestTheRateLimitersAnswerIsNotAQuotation(t *testing.T) {
	check(t, Default().SaysRateLimited,
		[]string{"You are sending messages too fast."},
		[]string{`It said "sending messages too fast".`, "> sending messages too fast"})
}

func TestWhichReactionsEndATurn(t *testing.T) {
	check(t, Profile{Reactions: Reactions{Success: "tada"}}.Ends, []string{"tada", Failed}, []string{Succeeded, Working})
	check(t, Profile{Finishes: ByReply}.Ends, nil, []string{Succeeded})
}
